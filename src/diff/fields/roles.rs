//! Compares two Roles or ClusterRoles by what they grant, however the rules are grouped.
//!
//! Each rule is multiplied out to grants, of one API group, resource, name and verb each. A rule
//! is reported with only those grants that the other role does not give.

use foldhash::HashSet;
use serde_json::Value;

use super::walk::{Trail, Walk};
use crate::diff::rbac::{Grant, Granted, URL, grants_of, is_spelled_out, rules_for};
use crate::finding::Change;
use crate::model::{Node, Step};
use crate::template::hole;

/// One role's `rules`, and all that they grant.
struct Rules<'a> {
    list: Node<'a>,
    granted: Granted<'a>,
}

impl<'a> Rules<'a> {
    fn read(list: Node<'a>) -> Option<Self> {
        let granted = Granted::by(list)?;
        Some(Self { list, granted })
    }
}

impl<'a> Walk<'a, '_> {
    /// Compares the `rules` of two roles. Returns `false` when their grants cannot be listed, as
    /// when a template hides them. That leaves the rules to the ordinary walk.
    pub fn grants(&mut self, old_role: Node<'a>, new_role: Node<'a>) -> bool {
        let old = old_role.get("rules");
        let new = new_role.get("rules");
        if self.are_identical(old, new) || (is_aggregated(old_role) && is_aggregated(new_role)) {
            return true;
        }

        // Rules that only look alike must not be edited as if they were the same rule. So in a three-way comparison,
        // the new rules are read as grants even if they hold template expressions.
        let allows_holes =
            self.context.lineage.is_some() && !self.is_same_template && new.is_list();
        let can_read_new = allows_holes || new.is_fully_known();
        if !old.is_fully_known() || !can_read_new {
            return false;
        }

        let (Some(old), Some(new)) = (Rules::read(old), Rules::read(new)) else {
            return false;
        };
        self.report_extra_grants(Change::Removed, &old, &new);
        self.report_extra_grants(Change::Added, &new, &old);
        true
    }

    /// Reports each rule of `own` that grants something that `other` does not.
    fn report_extra_grants(&mut self, change: Change, own: &Rules<'a>, other: &Rules<'a>) {
        let mut reported = HashSet::default();

        for (index, rule) in own.list.items().enumerate() {
            if !is_spelled_out(rule) {
                continue;
            }

            let is_added_upstream = change == Change::Removed && self.is_added_upstream(rule);
            let mut extra = grants_of(rule);
            extra.retain(|&grant| {
                !other.granted.may_give(grant, is_added_upstream) && reported.insert(grant)
            });

            // A loop or an expression may supply the rule, unless the rule was added upstream after that loop or
            // expression was written.
            let may_be_supplied = other.granted.is_open && !is_added_upstream;
            if extra.is_empty() || may_be_supplied {
                continue;
            }

            let step = match label_of(&extra) {
                Some(label) => Step::Item(label),
                None => Step::Index(index),
            };
            let lacking = other.list.lacking_item();
            self.below(Trail::Key("rules"), |walk| {
                walk.below(Trail::Step(step), |walk| {
                    walk.report_rule(change, rule, lacking, extra)
                });
            });
        }
    }

    /// Reports that a rule's `grants` were added or removed. `lacking` is the place for the rule
    /// on the other side.
    fn report_rule(
        &mut self,
        change: Change,
        rule: Node<'a>,
        lacking: Node<'a>,
        grants: Vec<Grant<'a>>,
    ) {
        let mut difference = if change == Change::Removed {
            self.difference(change, rule, lacking)
        } else {
            self.difference(change, lacking, rule)
        };

        let shown = with_readable_holes(as_rules(&grants));
        difference.shown = Some([shown.clone(), shown]);
        difference.grants = grants;
        self.delta.differences.push(difference);
    }
}

/// Whether the control plane fills in this role's rules, so that what is written does not count.
fn is_aggregated(role: Node<'_>) -> bool {
    role.get("aggregationRule").exists()
}

/// Names grants by their first resource, which stays the same when rules move.
fn label_of(grants: &[Grant<'_>]) -> Option<String> {
    let [group, resource, ..] = grants.iter().min()?;

    let label = match *group {
        URL => format!("url={resource}"),
        "" => format!("resource={resource}"),
        _ => format!("resource={resource}.{group}"),
    };
    Some(label)
}

/// The grants as one rule, or as a list of several.
fn as_rules(grants: &[Grant<'_>]) -> Value {
    let mut rules = rules_for(grants);

    if rules.len() == 1 {
        rules.remove(0)
    } else {
        Value::Array(rules)
    }
}

/// Replaces the holes, which are markers for template expressions, with text that a person can read.
fn with_readable_holes(value: Value) -> Value {
    match value {
        Value::String(text) => hole::display(&text).into(),
        Value::Array(items) => items.into_iter().map(with_readable_holes).collect(),
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, with_readable_holes(value)))
            .collect(),
        other => other,
    }
}
