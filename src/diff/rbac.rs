//! Compares roles by what they grant, however the rules are grouped.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::walk::{Trail, Walk};
use crate::finding::Change;
use crate::model::{Node, Step};

/// Rules that multiply out to more are compared as written.
const MOST_GRANTS: usize = 200_000;
/// Stands in the place of the API group for a URL.
const URL: &str = "/";

/// API group, resource, resource name (empty for any) and verb.
pub type Grant<'a> = [&'a str; 4];

impl<'a> Walk<'a, '_> {
    /// `false` when holes hide the grants, which leaves the rules to the ordinary walk.
    pub fn grants(&mut self, their_role: Node<'a>, our_role: Node<'a>) -> bool {
        let (theirs, ours) = (their_role.get("rules"), our_role.get("rules"));
        let is_aggregated = |role: Node<'_>| role.get("aggregationRule").exists();
        if theirs.is_identical(ours) || is_aggregated(their_role) && is_aggregated(our_role) {
            return true;
        }
        let (Some(their_grants), Some(our_grants)) = (grants(theirs), grants(ours)) else { return false };
        for (change, rules, other) in [(Change::Removed, theirs, &our_grants), (Change::Added, ours, &their_grants)] {
            let mut reported = HashSet::default();
            for (index, rule) in rules.items().enumerate() {
                let mut lone = grants_of(rule);
                lone.retain(|grant| !is_covered(*grant, other) && reported.insert(*grant));
                if lone.is_empty() {
                    continue;
                }
                let shown = as_rules(&lone);
                let (a, b) =
                    if change == Change::Removed { (rule, ours.lacking("")) } else { (theirs.lacking(""), rule) };
                let step = lone_label(&lone).map_or(Step::Index(index), Step::Item);
                self.below(Trail::Key("rules"), |walk| {
                    walk.below(Trail::Step(step), |walk| walk.report_as(change, a, b, Some([shown.clone(), shown])));
                });
                if let Some(difference) = self.delta.differences.last_mut() {
                    difference.grants = lone;
                }
            }
        }
        true
    }
}

fn grants(rules: Node<'_>) -> Option<HashSet<Grant<'_>>> {
    const FIELDS: [&str; 5] = ["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs"];
    let size = |rule: Node<'_>| rule.entries().fold(1_usize, |size, (_, list)| size.saturating_mul(list.len().max(1)));
    let is_regular = |rule: Node<'_>| {
        rule.is_map() && rule.entries().all(|(key, list)| FIELDS.contains(&key) && (list.is_list() || list.is_absent()))
    };
    let is_plain = rules.is_absent() || rules.is_list() && rules.is_fully_known() && rules.items().all(is_regular);
    (is_plain && rules.items().map(size).fold(0, usize::saturating_add) <= MOST_GRANTS)
        .then(|| rules.items().flat_map(grants_of).collect())
}

pub fn grants_of(rule: Node<'_>) -> Vec<Grant<'_>> {
    let list = |key| rule.get(key).items().map(Node::text);
    let mut names: Vec<&str> = list("resourceNames").collect();
    if names.is_empty() {
        names.push("");
    }
    let mut grants = Vec::new();
    for group in list("apiGroups") {
        for resource in list("resources") {
            grants.extend(names.iter().flat_map(|name| list("verbs").map(move |verb| [group, resource, name, verb])));
        }
    }
    grants.extend(list("nonResourceURLs").flat_map(|url| list("verbs").map(move |verb| [URL, url, "", verb])));
    grants
}

fn is_covered([group, resource, name, verb]: Grant<'_>, by: &HashSet<Grant<'_>>) -> bool {
    let groups = [group, if group == URL { URL } else { "*" }];
    let has = |group, resource| {
        [name, ""].iter().any(|&name| [verb, "*"].iter().any(|&verb| by.contains(&[group, resource, name, verb])))
    };
    groups.iter().any(|group| has(*group, resource) || has(*group, "*"))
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

/// The grants as few rules: resources with the same verbs and names share one.
pub fn as_rules(grants: &[Grant<'_>]) -> Value {
    let mut verbs = BTreeMap::<[&str; 3], Vec<&str>>::new();
    grants
        .iter()
        .for_each(|&[group, resource, name, verb]| verbs.entry([group, resource, name]).or_default().push(verb));
    let mut resources = BTreeMap::<(&str, &str, Vec<&str>), Vec<&str>>::new();
    for ([group, resource, name], mut verbs) in verbs {
        verbs.sort_unstable();
        resources.entry((group, name, verbs)).or_default().push(resource);
    }
    let rule = |((group, name, verbs), resources)| match (group, name) {
        (URL, _) => json!({"nonResourceURLs": resources, "verbs": verbs}),
        (_, "") => json!({"apiGroups": [group], "resources": resources, "verbs": verbs}),
        _ => json!({"apiGroups": [group], "resources": resources, "resourceNames": [name], "verbs": verbs}),
    };
    let mut rules: Vec<Value> = resources.into_iter().map(rule).collect();
    if rules.len() == 1 { rules.remove(0) } else { rules.into() }
}
