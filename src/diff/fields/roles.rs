//! Compares roles by what they grant, however the rules are grouped.

use foldhash::HashSet;
use serde_json::Value;

use super::walk::{Trail, Walk};
use crate::diff::rbac::{Grant, Granted, URL, grants_of, is_spelled_out, rules_for};
use crate::finding::Change;
use crate::model::{Node, Step};
use crate::template::hole;

impl<'a> Walk<'a, '_> {
    /// `false` when holes hide the grants, which leaves the rules to the ordinary walk.
    pub fn grants(&mut self, their_role: Node<'a>, our_role: Node<'a>) -> bool {
        let (theirs, ours) = (their_role.get("rules"), our_role.get("rules"));
        let is_aggregated = |role: Node<'_>| role.get("aggregationRule").exists();
        if self.are_identical(theirs, ours) || is_aggregated(their_role) && is_aggregated(our_role)
        {
            return true;
        }
        // Rules that only look alike must not be edited as one, so with a base ours are grants even with holes.
        let takes_holes = self.context.lineage.is_some() && !self.is_edited_copy && ours.is_list();
        if !theirs.is_fully_known() || !ours.is_fully_known() && !takes_holes {
            return false;
        }
        let (Some(their_grants), Some(our_grants)) = (Granted::by(theirs), Granted::by(ours))
        else {
            return false;
        };
        for (change, rules, other) in [
            (Change::Removed, theirs, &our_grants),
            (Change::Added, ours, &their_grants),
        ] {
            let mut reported = HashSet::default();
            for (index, rule) in rules
                .items()
                .enumerate()
                .filter(|(_, rule)| is_spelled_out(*rule))
            {
                let is_fresh = change == Change::Removed && self.is_fresh(rule);
                let mut lone = grants_of(rule);
                lone.retain(|grant| !other.covers(*grant, is_fresh) && reported.insert(*grant));
                if lone.is_empty() || other.is_open && !is_fresh {
                    continue;
                }
                let shown = shown(as_rules(&lone));
                let (a, b) = if change == Change::Removed {
                    (rule, ours.lacking(""))
                } else {
                    (theirs.lacking(""), rule)
                };
                let step = lone_label(&lone).map_or(Step::Index(index), Step::Item);
                self.below(Trail::Key("rules"), |walk| {
                    walk.below(Trail::Step(step), |walk| {
                        walk.report_as(change, a, b, Some([shown.clone(), shown]))
                    });
                });
                if let Some(difference) = self.delta.differences.last_mut() {
                    difference.grants = lone;
                }
            }
        }
        true
    }
}

fn shown(value: Value) -> Value {
    match value {
        Value::String(text) => hole::display(&text).into(),
        Value::Array(items) => items.into_iter().map(shown).collect(),
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, shown(value)))
            .collect(),
        other => other,
    }
}

/// Names the grants by their first resource, which stays the same when rules move.
fn lone_label(grants: &[Grant<'_>]) -> Option<String> {
    let [group, resource, ..] = grants.iter().min()?;
    Some(match *group {
        URL => format!("url={resource}"),
        "" => format!("resource={resource}"),
        _ => format!("resource={resource}.{group}"),
    })
}

/// One rule, or a list of several.
fn as_rules(grants: &[Grant<'_>]) -> Value {
    let mut rules = rules_for(grants);
    if rules.len() == 1 {
        rules.remove(0)
    } else {
        rules.into()
    }
}
