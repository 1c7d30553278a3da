//! Gives our role the grants that upstream has added to its own, and no others.
//!
//! Three edits are tried in turn: rewrite a rule that upstream replaced with a wildcard, add values to one list of a
//! rule, or append new rules.
//!
//! A grant is one combination of API group, resource, resource name and verb. Ours is the user's copy of upstream, and
//! the base is the release of upstream that the copy last followed.

use foldhash::{HashMap, HashSet};

use super::rule_lists::{
    ANY_NAME, RuleList, add_rules, add_values, fit_in_rule, lists_for, rules_around, set_lists,
    sorted_unique, values_at,
};
use crate::diff::rbac::{self, Grant, NAME, grants_of, rules_for};
use crate::diff::{Pair, UnmergedField};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::finding::Change;
use crate::model::{Document, Node};
use crate::sync::unmerged::Sides;
use crate::yaml::Id;

/// Remembers which rules have gained grants in one pass (a round of edits). New values in two lists of one rule would
/// multiply, and grant combinations that nobody asked for.
#[derive(Default)]
pub struct RuleGrowth {
    by_rule: HashMap<(*const Document, Id), Growth>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Growth {
    /// The list for this position of a grant has new values.
    Extended(usize),
    /// A wildcard took the place of what the rule spelled out.
    Widened,
}

impl RuleGrowth {
    /// Says whether a rule may grow in this way after what the pass has done to it, and if so, records the growth.
    fn claim(&mut self, rule: Node<'_>, growth: Growth) -> bool {
        let key = (std::ptr::from_ref(rule.document()), rule.id());
        if let Some(&earlier) = self.by_rule.get(&key) {
            return earlier == growth && growth != Growth::Widened;
        }

        self.by_rule.insert(key, growth);
        true
    }
}

/// Adds the grants of an unmerged field to our role.
pub fn grant<'a>(
    field: &UnmergedField<'a>,
    growth: &mut RuleGrowth,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let rules = rules_around(Sides::of(field).ours);
    let wanted = sorted_unique(field.grants.clone());
    if !rules.is_list() {
        return editor.set(rules, &rules_for(&wanted).into());
    }

    let candidates = rules_that_may_grow(rules, field.pair);

    for &rule in &candidates {
        if is_replaced_by_wildcard(rule, field)
            && fit_in_rule(&wanted, rule)
            && growth.claim(rule, Growth::Widened)
        {
            return set_lists(rule, &wanted, editor);
        }
    }

    for &rule in &candidates {
        for &list in lists_for(&wanted) {
            if let Some(values) = values_to_add(rule, list, &wanted)
                && growth.claim(rule, Growth::Extended(list.position))
            {
                return add_values(rule.get(list.key), &values, editor);
            }
        }
    }

    add_rules(rules, rules.items().last(), &wanted, editor)
}

/// The rules of ours that may take new grants: those with no template code, and no grant that upstream lacks.
fn rules_that_may_grow<'a>(rules: Node<'a>, pair: &Pair<'a>) -> Vec<Node<'a>> {
    let mut only_ours: HashSet<&Grant<'_>> = HashSet::default();
    for difference in &pair.differences {
        if difference.change == Change::Added {
            only_ours.extend(&difference.grants);
        }
    }

    let mut candidates = Vec::new();
    for rule in rules.items() {
        let grants = grants_of(rule);
        let may_lose_grants = grants.iter().any(|grant| only_ours.contains(grant));

        // Upstream needs the grant whatever our `if`s and variables say.
        if is_free_of_template_code(rule) && !may_lose_grants {
            candidates.push(rule);
        }
    }
    candidates
}

fn is_free_of_template_code(rule: Node<'_>) -> bool {
    let Ok(source) = SourceNode::of(rule) else {
        return false;
    };
    !source.is_switched() && source.tags().within(&source.lines()).is_empty()
}

/// Whether all of our rule came from upstream, which now has a wildcard in its place. If the rule were left in, it
/// would be mistaken for a rule that we added when upstream narrows that wildcard again.
fn is_replaced_by_wildcard(rule: Node<'_>, field: &UnmergedField<'_>) -> bool {
    let grants = grants_of(rule);
    let is_covered = |grant| field.grants.iter().any(|wide| rbac::covers(wide, grant));
    if grants.is_empty() || !grants.iter().all(is_covered) {
        return false;
    }

    let Sides { base, upstream, .. } = Sides::of(field);
    let in_base = written_grants(rules_around(base));
    let in_upstream = written_grants(rules_around(upstream));

    grants
        .iter()
        .all(|grant| in_base.contains(grant) && !in_upstream.contains(grant))
}

/// The grants of a list of rules as they are written, with no wildcard expanded.
fn written_grants(rules: Node<'_>) -> HashSet<Grant<'_>> {
    rules.items().flat_map(grants_of).collect()
}

/// The values by which one list of a rule must grow so that the rule gains exactly the `wanted` grants, which are
/// sorted. `None` if no values in that list would do so.
fn values_to_add<'a>(rule: Node<'a>, list: RuleList, wanted: &[Grant<'a>]) -> Option<Vec<&'a str>> {
    let values = values_at(wanted, list.position);

    let is_for_any_name = list.position == NAME && values.contains(&ANY_NAME);
    if rule.get(list.key).len() == 0 || is_for_any_name {
        return None;
    }

    let mut gained = Vec::new();
    for mut grant in grants_of(rule) {
        for value in &values {
            grant[list.position] = value;
            gained.push(grant);
        }
    }

    if sorted_unique(gained) == wanted {
        Some(values)
    } else {
        None
    }
}

/// Refuses to edit a field inside a rule of ours that grants more than the base's rule did.
///
/// Where template expressions on both sides hide the grants, rules are compared as they are written. A resource that
/// upstream adds to such a rule would then get the verbs that we added.
pub fn require_unedited_rule(field: &UnmergedField<'_>) -> Result<(), Refusal> {
    let path = &field.upstream_to_ours.path;
    let is_role = matches!(field.pair.new[0].kind(), "Role" | "ClusterRole");
    let is_inside_rule = is_role && path.is_under("rules") && path.0.len() > 2;
    if !is_inside_rule {
        return Ok(());
    }

    let Sides { base, ours, .. } = Sides::of(field);
    let base_grants = grants_of_enclosing_rule(base);

    for our_grant in grants_of_enclosing_rule(ours) {
        let is_from_base = |grant| rbac::may_equal(&our_grant, grant);
        if !base_grants.iter().any(is_from_base) {
            return Err(Refusal(
                "our rule grants more than upstream's did, and that would spread",
            ));
        }
    }
    Ok(())
}

/// The grants of the rule that a node is in. Empty if the node is in no rule.
fn grants_of_enclosing_rule(node: Node<'_>) -> Vec<Grant<'_>> {
    for ancestor in node.ancestors() {
        let is_rule = ancestor.parent().is_some_and(|list| list.name() == "rules");
        if is_rule && ancestor.is_written() {
            return grants_of(ancestor);
        }
    }
    Vec::new()
}
