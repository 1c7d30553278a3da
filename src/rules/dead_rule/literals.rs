//! The server compares each word of a rule as it is written. It splits no list and expands no pattern.

use super::RULE_MATCHES_NOTHING;
use crate::finding::Findings;
use crate::model::Node;
use crate::rules::graph::settled;

/// Whether an item is several words in one string, as in `"get,update"`.
pub fn is_joined(item: &str) -> bool {
    item.trim().contains([',', ' '])
}

pub fn check(rule: Node<'_>, findings: &mut Findings<'_>) {
    for field in ["apiGroups", "resources", "verbs"] {
        for item in rule.get(field).items() {
            if settled(item).is_some_and(is_joined) {
                let message = format!("{} is read as one name, and matches nothing", item.show());
                findings
                    .report(RULE_MATCHES_NOTHING, item, message)
                    .help("make each word an item of the list");
            }
        }
    }

    // Other authorizers may read patterns in the names of their own resources.
    let is_built_in = rule.get("apiGroups").strings().all(super::is_known_in_full);
    let has_plain_verb = rule.get("verbs").strings().any(super::words::is_plain_verb);
    if !is_built_in || !has_plain_verb {
        return;
    }

    for name in rule.get("resourceNames").items() {
        if settled(name).is_some_and(|name| name.contains('*')) {
            let message = format!(
                "resourceNames has no wildcards, so {} matches nothing",
                name.show()
            );
            findings
                .report(RULE_MATCHES_NOTHING, name, message)
                .help("list each name, or leave resourceNames out to allow all");
        }
    }
}
