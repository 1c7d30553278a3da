//! Finds the template expression in ours, the user's copy, at the place where upstream made a change.
//!
//! An expression may have any value, so it never differs from upstream, and the change causes no difference. Whether
//! ours has taken the change is then not known. Such a change gets the state `Expression`, so that a person looks at
//! it.

use super::diff3::Diff3;
use super::nearby::{Entry, Nearby};
use super::overlap::contains;
use super::state::MergeState;
use super::text_merge;
use super::unmerged::UnmergedField;
use crate::diff::difference::Difference;
use crate::diff::rbac::Granted;
use crate::finding::Change;
use crate::model::Node;

/// For a change that causes no difference: the field whose expression may or may not produce upstream's new value.
/// `None` if ours has no expression there.
pub fn hiding<'a>(diff3: &Diff3<'a>, change: Entry<'a>) -> Option<UnmergedField<'a>> {
    let base_to_upstream = change.difference;
    let upstream = base_to_upstream.new;
    let ours = our_expression(diff3, base_to_upstream)?;

    let upstream_to_ours = Difference {
        change: Change::Changed,
        old: upstream,
        new: ours,
        ..base_to_upstream.clone()
    };
    Some(diff3.unmerged_field(MergeState::Expression, upstream_to_ours, &[change]))
}

fn our_expression<'a>(diff3: &Diff3<'a>, base_to_upstream: &Difference<'a>) -> Option<Node<'a>> {
    if base_to_upstream.is_in_template() || base_to_upstream.is_reordering() {
        return None;
    }
    if !base_to_upstream.grants.is_empty() {
        return our_templated_rules(diff3, base_to_upstream);
    }

    let base = base_to_upstream.old;
    let upstream = base_to_upstream.new;
    let our_document = diff3.our_form.map(|form| &*form.document);
    let counterpart = diff3
        .upstream_to_ours
        .pair
        .counterparts
        .nearest(upstream, our_document);

    // Our value has an expression, and not the same one as upstream's.
    if let Some(ours) = counterpart
        && ours.is_unknown()
        && ours.text() != upstream.text()
    {
        let is_spelled_out = text_merge::is_text(base, upstream, ours)
            && text_merge::spells_out(base.text(), upstream.text(), ours.text());
        return if is_spelled_out { None } else { Some(ours) };
    }

    // A loop or a hole (an expression of unknown value) in ours may supply what upstream has now.
    if upstream.is_written() {
        let left_to_holes = &diff3.upstream_to_ours.left_to_holes;
        let upstream_to_ours = find_overlapping(left_to_holes, upstream, base_to_upstream)?;
        return Some(upstream_to_ours.new);
    }

    // Or it may still supply what upstream has removed.
    match find_overlapping(&diff3.base_to_ours.left_to_holes, base, base_to_upstream) {
        Some(_) => counterpart,
        None => None,
    }
}

/// Our role's `rules`, if expressions in them leave it open whether they follow upstream's change of grants (single
/// RBAC permissions).
fn our_templated_rules<'a>(
    diff3: &Diff3<'a>,
    base_to_upstream: &Difference<'a>,
) -> Option<Node<'a>> {
    let our_role = diff3
        .our_form
        .unwrap_or(&diff3.upstream_to_ours.pair.new[0]);
    let rules = our_role.at("rules");
    if rules.is_fully_known() {
        return None;
    }
    let Some(granted) = Granted::by(rules) else {
        return Some(rules);
    };

    let mut grants = base_to_upstream.grants.iter();
    let is_open = if base_to_upstream.change == Change::Added {
        !grants.all(|grant| granted.spells_out(*grant))
    } else {
        grants.any(|grant| granted.may_fill_in(grant))
    };
    if is_open { Some(rules) } else { None }
}

/// The first part that ours leaves to a loop or a hole, and whose old side contains `node` or lies
/// in it. `node` is one side of `base_to_upstream`.
fn find_overlapping<'a>(
    left_to_holes: &Nearby<'a>,
    node: Node<'_>,
    base_to_upstream: &Difference<'_>,
) -> Option<&'a Difference<'a>> {
    for entry in left_to_holes.around(node, base_to_upstream) {
        let part = entry.difference.old;
        if contains(part, node) || (node.is_written() && contains(node, part)) {
            return Some(entry.difference);
        }
    }
    None
}
