//! Finds which of upstream's changes are missing from one form of our object. Ours is the user's copy of upstream, and
//! a form is the object as it reads for one choice of its template's `if` branches.
//!
//! First each difference between upstream and ours is traced to the changes that cause it. A change that causes no
//! difference of its own is then one of three things: it lies in a block that we dropped, a template expression of ours
//! is in its place, or ours has taken the change.

use super::diff3::Diff3;
use super::overlap::contains;
use super::unmerged::UnmergedField;
use super::{causes, expressions, grant_merge, removals};
use crate::diff::difference::Difference;
use crate::finding::Change;

pub struct FormResult<'a> {
    pub fields: Vec<UnmergedField<'a>>,
    /// For each of upstream's changes to the object, whether it lies in what this form has dropped.
    pub is_in_dropped: Vec<bool>,
}

pub fn classify<'a>(diff3: &Diff3<'a>) -> FormResult<'a> {
    let mut fields = trace_differences(diff3);

    let mut is_cause = vec![false; diff3.base_to_upstream.all.len()];
    for field in &fields {
        for cause in &field.causes {
            is_cause[cause - diff3.first_number] = true;
        }
    }

    let mut is_in_dropped = vec![false; is_cause.len()];
    for change in diff3.base_to_upstream.entries() {
        if is_cause[change.position] {
            continue;
        }

        if lies_in_dropped(diff3, change.difference) {
            is_in_dropped[change.position] = true;
        } else if let Some(field) = expressions::hiding(diff3, change) {
            fields.push(field);
        }
    }

    FormResult {
        fields,
        is_in_dropped,
    }
}

/// The differences between upstream and ours that upstream's changes cause.
fn trace_differences<'a>(diff3: &Diff3<'a>) -> Vec<UnmergedField<'a>> {
    let has_changed_grants = diff3.base_to_upstream.all.iter().any(is_of_grants);

    let mut fields = Vec::new();
    if has_changed_grants {
        fields = grant_merge::judge(diff3);
    }

    for upstream_to_ours in diff3.upstream_to_ours.all() {
        if has_changed_grants && is_of_grants(upstream_to_ours) {
            continue;
        }
        let Some(field) = causes::trace(diff3, upstream_to_ours) else {
            continue;
        };

        if removals::is_removal(&field) {
            fields.extend(removals::judge(diff3, field, upstream_to_ours));
        } else {
            fields.push(field);
        }
    }
    fields
}

/// Whether a change lies in something that ours lacks, or removes a grant (an RBAC permission) that a grant of our own
/// still allows.
fn lies_in_dropped<'a>(diff3: &Diff3<'a>, base_to_upstream: &Difference<'a>) -> bool {
    if is_of_grants(base_to_upstream) && grant_merge::is_overridden(diff3, base_to_upstream) {
        return true;
    }

    let upstream = base_to_upstream.new;
    let differences = &diff3.upstream_to_ours.by_upstream;
    for nearby in differences.around(upstream, base_to_upstream) {
        let upstream_to_ours = nearby.difference;
        let is_dropped =
            upstream_to_ours.change == Change::Removed && !is_of_grants(upstream_to_ours);
        if is_dropped && contains(upstream_to_ours.old, upstream) {
            return true;
        }
    }
    false
}

fn is_of_grants(difference: &Difference<'_>) -> bool {
    !difference.grants.is_empty()
}
