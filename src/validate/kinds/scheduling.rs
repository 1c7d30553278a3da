//! PodDisruptionBudget and PriorityClass.

use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::optional_one_of;
use crate::validate::selector;

const SYSTEM_CLASSES: [(&str, i64); 2] = [
    ("system-cluster-critical", 2_000_000_000),
    ("system-node-critical", 2_000_001_000),
];

pub fn check_disruption_budget(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let bounds = ["minAvailable", "maxUnavailable"];
    check.at_most_one(spec, &bounds);
    for bound in bounds.map(|field| spec.get(field)) {
        check.at_least(bound, 0);
        if bound.str().is_some_and(|text| !is_percentage(text)) {
            check.invalid(
                bound,
                "must be an unquoted number, or a percentage from 0% to 100%",
            );
        }
    }
    selector::check(spec.get("selector"), check);
    optional_one_of(
        spec.get("unhealthyPodEvictionPolicy"),
        &["IfHealthyBudget", "AlwaysAllow"],
        check,
    );
}

fn is_percentage(text: &str) -> bool {
    text.strip_suffix('%').is_some_and(|digits| {
        !digits.starts_with('+') && digits.parse().is_ok_and(|n: u8| n <= 100)
    })
}

pub fn check_priority_class(class: Node<'_>, check: &mut Check<'_, '_>) {
    let (name, value) = (class.at("metadata.name"), class.get("value"));
    if let Some((_, fixed)) = SYSTEM_CLASSES
        .into_iter()
        .find(|(system, _)| name.is(system))
    {
        if value.is_absent() || value.int().is_some_and(|value| value != fixed) {
            check.invalid(value, format!("must be {fixed} in this built-in class"));
        }
        super::forbid_set(class.get("globalDefault"), "in a built-in class", check);
    } else if name.str().is_some_and(|name| name.starts_with("system-")) {
        check.invalid(name, "must not start with system-, which is reserved");
    } else if !name.is_unknown() && value.int().is_some_and(|value| value > 1_000_000_000) {
        check.invalid(value, "must be at most 1000000000");
    }
    optional_one_of(
        class.get("preemptionPolicy"),
        &["PreemptLowerPriority", "Never"],
        check,
    );
}
