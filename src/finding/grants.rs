//! A role's rules in words.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Phrase;

const MOST_CLAUSES: usize = 3;
const MOST_RESOURCES: usize = 3;
const VERB_SETS: [(&str, &[&str]); 2] = [
    ("write", &["create", "delete", "patch", "update"]),
    ("read", &["get", "list", "watch"]),
];

/// `None` unless the value is a role's rule, or a list of them.
pub fn describe_grants(value: &Value) -> Option<String> {
    let rules = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    let has = |rule: &Value, key: &str| {
        rule[key]
            .as_array()
            .is_some_and(|list| !list.is_empty() && list.iter().all(Value::is_string))
    };
    let is_rule = |rule: &Value| {
        has(rule, "verbs")
            && (has(rule, "apiGroups") && has(rule, "resources") || has(rule, "nonResourceURLs"))
    };
    (!rules.is_empty() && rules.iter().all(is_rule)).then(|| describe_rules(rules).to_plain())
}

/// `read, patch on pods, jobs.batch; any verb on secrets named tls`. The widest clause is first.
pub fn describe_rules(rules: &[Value]) -> Phrase {
    let mut targets = BTreeMap::<(Vec<&str>, Vec<&str>), Vec<String>>::new();
    for rule in rules {
        let list = |key: &str| {
            rule[key]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
        };
        let resources = list("apiGroups")
            .flat_map(|group| list("resources").map(move |it| resource_name(it, group)));
        let of_verbs = targets
            .entry((list("verbs").collect(), list("resourceNames").collect()))
            .or_default();
        of_verbs.extend(resources.chain(list("nonResourceURLs").map(str::to_owned)));
    }
    let mut targets: Vec<_> = targets.into_iter().collect();
    targets.sort_by_key(|((verbs, _), _)| (!verbs.contains(&"*"), std::cmp::Reverse(verbs.len())));
    let clauses = targets.into_iter().map(|((verbs, names), mut resources)| {
        resources.sort_by_key(|resource| (!resource.starts_with('*'), resource != "secrets"));
        let verbs = if verbs.contains(&"*") {
            Phrase::own("any verb")
        } else {
            Phrase::quoted(abridge(verbs))
        };
        let words = verbs.say(" on ").quote_all(resources, MOST_RESOURCES);
        if names.is_empty() {
            words
        } else {
            words.say(" named ").quote_all(names, MOST_RESOURCES)
        }
    });
    Phrase::default().list(clauses.collect(), "; ", MOST_CLAUSES)
}

/// As kubectl spells it: `deployments.apps/scale`.
pub fn resource_name(resource: &str, group: &str) -> String {
    match resource.split_once('/') {
        _ if group.is_empty() => resource.to_owned(),
        Some((resource, part)) => format!("{resource}.{group}/{part}"),
        None => format!("{resource}.{group}"),
    }
}

fn abridge(mut verbs: Vec<&str>) -> String {
    for (name, set) in VERB_SETS {
        if set.iter().all(|verb| verbs.contains(verb)) {
            verbs.retain(|verb| !set.contains(verb));
            verbs.insert(0, name);
        }
    }
    verbs.join(", ")
}
