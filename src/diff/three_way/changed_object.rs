//! Classifies upstream's changes to one object that ours, the user's copy, has too.
//!
//! If ours is a template, the object has a form (a rendered version) for each choice of its `if` branches, and each
//! form is compared by itself. The results are then combined. A change that one form has taken, or could take without a
//! conflict, is no conflict in the others, and a field that several forms share is listed once.

use foldhash::HashSet;

use super::diff3::Diff3;
use super::form::{self, FormResult};
use super::state::MergeState;
use super::unmerged::{OurBranches, ThreeWay, UnmergedField, UpstreamChange};
use crate::diff::comparison::Pair;
use crate::finding::Change;
use crate::model::Node;

/// What the forms of ours together say about one of upstream's changes.
#[derive(Clone)]
struct ChangeStatus<'a> {
    is_taken_by_some_form: bool,
    /// There are several forms, and one of them lacks the change without a conflict.
    is_open_to_some_form: bool,
    is_dropped_by_all_forms: bool,
    /// Our node in the first unmerged field that the change causes.
    our_node: Option<Node<'a>>,
}

/// Adds the object's changes to `three_way`, and the fields in which ours lacks them.
///
/// `base_to_ours` is `None` where our object was paired with no object of the base, the release of upstream that ours
/// last followed.
pub fn classify<'a>(
    three_way: &mut ThreeWay<'a>,
    base_to_upstream: &'a Pair<'a>,
    base_to_ours: Option<&'a Pair<'a>>,
    upstream_to_ours: &'a Pair<'a>,
) {
    let first_number = three_way.changes.len();
    let changes = &base_to_upstream.differences;

    let forms = Diff3::of_each_form(
        base_to_upstream,
        base_to_ours,
        upstream_to_ours,
        first_number,
    );
    let results: Vec<FormResult<'a>> = forms.iter().map(form::classify).collect();
    let mut statuses = combine(&results, first_number, changes.len());

    // Only likeness pairs ours with upstream's, so what we have changed since the base is not
    // known.
    let are_our_edits_unknown =
        base_to_ours.is_none() && !upstream_to_ours.is_update() && base_to_upstream.is_update();
    let has_several_forms = upstream_to_ours.new.len() > 1;

    let mut listed = HashSet::default();
    for mut field in results.into_iter().flat_map(|result| result.fields) {
        let first_cause = field.causes[0];
        if is_our_choice(&field, &statuses[first_cause - first_number]) {
            continue;
        }

        // Forms share most of their text, and so most of their unmerged fields.
        if has_several_forms {
            let offset = field.our_node().place().span.start;
            if !listed.insert((first_cause, field.upstream_node().id(), offset)) {
                continue;
            }
        }

        if are_our_edits_unknown && field.state == MergeState::Missed {
            field.state = MergeState::Conflict;
        }
        for cause in &field.causes {
            let status = &mut statuses[cause - first_number];
            status.our_node.get_or_insert(field.our_node());
        }
        three_way.fields.push(field);
    }

    let ours = &upstream_to_ours.new[0];
    for (change, status) in changes.iter().zip(statuses) {
        let upstream = change.new;
        let any_form = None;
        let nearest = || upstream_to_ours.counterparts.nearest(upstream, any_form);

        three_way.changes.push(UpstreamChange {
            base_to_upstream: change.clone(),
            object: ours,
            at: status.our_node.or_else(nearest).unwrap_or(ours.root()),
            is_in_dropped: status.is_dropped_by_all_forms,
        });
    }
}

/// The status of each of the object's changes, which are numbered from `first_number` on.
fn combine<'a>(
    forms: &[FormResult<'a>],
    first_number: usize,
    change_count: usize,
) -> Vec<ChangeStatus<'a>> {
    let unseen = ChangeStatus {
        is_taken_by_some_form: false,
        is_open_to_some_form: false,
        is_dropped_by_all_forms: true,
        our_node: None,
    };
    let mut statuses = vec![unseen; change_count];

    for form in forms {
        let mut is_unmerged = vec![false; change_count];
        for field in &form.fields {
            for cause in &field.causes {
                let position = cause - first_number;
                is_unmerged[position] = true;
                if field.state != MergeState::Conflict && forms.len() > 1 {
                    statuses[position].is_open_to_some_form = true;
                }
            }
        }

        for (position, status) in statuses.iter_mut().enumerate() {
            if form.is_in_dropped[position] {
                continue;
            }

            status.is_dropped_by_all_forms = false;
            if !is_unmerged[position] {
                status.is_taken_by_some_form = true;
            }
        }
    }
    statuses
}

/// Whether one form lacks a change only because of a branch that we wrote. A branch that never was
/// like upstream is ours, and so is an `if` around what upstream added.
fn is_our_choice(field: &UnmergedField<'_>, status: &ChangeStatus<'_>) -> bool {
    let upstream_did = field.base_to_upstream.change;

    match field.state {
        MergeState::Conflict if field.our_branches == OurBranches::OnlyConflict => false,
        MergeState::Conflict => status.is_taken_by_some_form || status.is_open_to_some_form,
        MergeState::Expression => status.is_taken_by_some_form && upstream_did != Change::Removed,
        MergeState::Missed => status.is_taken_by_some_form && upstream_did == Change::Added,
    }
}
