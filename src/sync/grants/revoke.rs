//! Takes the grants that upstream has removed out of one rule of our role.
//!
//! The rule keeps its other grants. If it loses a wildcard, it gets the part of that wildcard which upstream still
//! grants: `verbs: ["*"]` may become `verbs: [get, list]`. What no longer fits in one rule goes into new rules after it.
//!
//! A grant is one combination of API group, resource, resource name and verb. Ours is the user's copy of upstream.

use foldhash::HashSet;

use super::rule_lists::{add_rules, fit_in_rule, rules_around, set_lists};
use crate::diff::UnmergedField;
use crate::diff::rbac::{self, Grant, Granted, grants_of};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::Node;
use crate::sync::removal::remove_entry;
use crate::sync::unmerged::Sides;

/// Revokes the grants of an unmerged field, whose node in ours is the rule that gives them.
pub fn revoke<'a>(field: &UnmergedField<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let rule = Sides::of(field).ours;
    let rules = rules_around(rule);

    let revoked: HashSet<&Grant<'_>> = field.grants.iter().collect();
    let mut kept = grants_of(rule);
    kept.retain(|grant| !revoked.contains(grant));

    let narrowed = narrowed_grants(field);
    let remaining = [&kept[..], &narrowed[..]].concat();

    if fit_in_rule(&remaining, rule) {
        return set_lists(rule, &remaining, editor);
    }

    if fit_in_rule(&kept, rule) {
        set_lists(rule, &kept, editor)?;
        return add_rules(rules, Some(rule), &narrowed, editor);
    }

    remove_entry(rule, editor)?;
    add_rules(rules, Some(rule), &remaining, editor)
}

/// The parts of the revoked grants that upstream still grants, and that no other rule of our role will grant.
fn narrowed_grants<'a>(field: &UnmergedField<'a>) -> Vec<Grant<'a>> {
    let Sides { upstream, ours, .. } = Sides::of(field);
    let upstream_rules = rules_around(upstream);
    let Some(granted_upstream) = Granted::by(upstream_rules) else {
        return Vec::new();
    };

    let upstream_grants: Vec<Grant<'a>> = upstream_rules.items().flat_map(grants_of).collect();
    let staying = grants_that_stay(rules_around(ours), &granted_upstream);
    let mut narrowed = Vec::new();

    for revoked in &field.grants {
        for granted in &upstream_grants {
            let Some(part) = rbac::overlap(revoked, granted) else {
                continue;
            };

            // With a partial wildcard such as `*/scale`, two grants can overlap though neither covers the other.
            // Upstream's grant then counts as new, and has an edit of its own.
            let is_narrowing = rbac::covers(revoked, &part) && rbac::covers(granted, &part);
            if !is_narrowing {
                continue;
            }

            let mut present = staying.iter().chain(&narrowed);
            if !present.any(|other| rbac::covers(other, &part)) {
                narrowed.push(part);
            }
        }
    }
    narrowed
}

/// Our grants that can be counted on after the sync. What upstream grants too is never revoked, but an `if` of ours
/// around its rule may turn it off.
fn grants_that_stay<'a>(our_rules: Node<'a>, granted_upstream: &Granted<'_>) -> Vec<Grant<'a>> {
    let mut grants = Vec::new();

    for rule in our_rules.items() {
        if SourceNode::of(rule).is_ok_and(|source| !source.is_switched()) {
            grants.extend(grants_of(rule));
        }
    }

    grants.retain(|grant| granted_upstream.spells_out(*grant));
    grants
}
