//! Classifies upstream's changes to an object that ours, the user's copy, holds inside another object (the holder),
//! such as a ClusterServiceVersion.
//!
//! The held part is classified as if it stood alone. What it lacks then becomes unmerged fields of
//! the holder, with paths that start at the holder's root. If upstream removed the object, the part
//! that is left is such a field too.

use super::changed_object;
use super::held::Held;
use super::holders::Extent;
use super::own_branches;
use super::state::MergeState;
use super::unmerged::{ThreeWay, UnmergedField};
use crate::diff::comparison::Pair;
use crate::diff::difference::Difference;
use crate::diff::rbac::{self, Grant};
use crate::finding::Change;
use crate::model::Node;

/// Classifies the changes to a held object that upstream has changed.
pub fn classify_changed<'a>(
    three_way: &mut ThreeWay<'a>,
    held: &'a Held<'a>,
    base_to_upstream: &'a Pair<'a>,
) {
    let Some(upstream_to_ours) = &held.upstream_to_ours else {
        return;
    };

    let first_field = three_way.fields.len();
    let first_change = three_way.changes.len();
    changed_object::classify(
        three_way,
        base_to_upstream,
        Some(&held.base_to_ours),
        upstream_to_ours,
    );

    for field in &mut three_way.fields[first_field..] {
        let steps = &mut field.upstream_to_ours.path.0;
        steps.splice(..0, held.path.0.iter().cloned());

        field.whole = None;
        field.held = Some(held);
    }

    // The holder has no place for the rest of the object, such as its labels.
    if let Some(held_field) = held.extent.field() {
        for change in &mut three_way.changes[first_change..] {
            if !change.base_to_upstream.path.is_under(held_field) {
                change.is_in_dropped = true;
            }
        }
    }
}

/// Lists what is left of a held object that upstream has removed. `cause` is the number of that change.
pub fn classify_removed<'a>(three_way: &mut ThreeWay<'a>, held: &'a Held<'a>, cause: usize) {
    // Of a role, only its own grants go, so our edits to the rules are not in the way.
    let is_edited = held.extent != Extent::Rules
        && (!held.base_to_ours.differences.is_empty()
            || own_branches::in_node(held.source.base.root(), held.node));
    let state = if is_edited {
        MergeState::Conflict
    } else {
        MergeState::Missed
    };

    for upstream_to_ours in leftovers(held) {
        let base_to_upstream = Difference {
            path: upstream_to_ours.path.clone(),
            ..three_way.changes[cause].base_to_upstream.clone()
        };

        // Upstream has no object to pair with ours, so the object from the base, upstream's previous release, is used
        // instead.
        let pair = &held.base_to_ours;
        let mut field =
            UnmergedField::new(state, pair, upstream_to_ours, base_to_upstream, vec![cause]);
        field.grants = field.upstream_to_ours.grants.clone();
        field.held = Some(held);
        three_way.fields.push(field);
    }
}

/// What only ours has, once upstream has removed the object: the held part, or the role's grants in
/// each rule.
fn leftovers<'a>(held: &Held<'a>) -> Vec<Difference<'a>> {
    if held.extent != Extent::Rules {
        return vec![only_in_ours(held, held.node, Vec::new())];
    }

    let base_rules = held.source.base.at("rules");
    let base_grants: Vec<Grant<'a>> = base_rules.items().flat_map(rbac::grants_of).collect();

    let mut leftovers = Vec::new();
    for rule in held.node.get("rules").items() {
        let mut grants = rbac::grants_of(rule);
        grants.retain(|grant| base_grants.contains(grant) && !held.is_needed_by_other_role(*grant));

        if !grants.is_empty() {
            leftovers.push(only_in_ours(held, rule, grants));
        }
    }
    leftovers
}

/// The difference from upstream to ours for a node of the holder that upstream has nothing for.
fn only_in_ours<'a>(held: &Held<'a>, ours: Node<'a>, grants: Vec<Grant<'a>>) -> Difference<'a> {
    let holder = &held.base_to_ours.new[0];

    Difference {
        change: Change::Added,
        path: holder.path_of(ours),
        old: held.source.base.root().lacking_item(),
        new: ours,
        shown: None,
        grants,
    }
}
