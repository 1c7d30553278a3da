//! ResourceQuota and LimitRange.

use foldhash::HashMap;

use super::forbid_set;
use crate::model::{Node, quantity};
use crate::validate::check::Check;
use crate::validate::fields::{require_format, require_one_of};
use crate::validate::format;

const COUNTED: [&str; 9] = [
    "pods",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
];
/// The first four are pairs of opposites, and take no values.
const SCOPES: [&str; 7] = [
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "CrossNamespacePodAffinity",
    "PriorityClass",
    "VolumeAttributesClass",
];
/// The amounts of a limit, from the least to the most.
const BOUNDS: [&str; 4] = ["min", "defaultRequest", "default", "max"];

/// A name with a domain, or one that Kubernetes defines.
fn resource(name: &str, is_standard: bool) -> Option<String> {
    let is_unknown = !is_standard && !name.contains('/');
    format::qualified_name(name)
        .or_else(|| is_unknown.then(|| "is no standard resource here, and has no domain".into()))
}

pub fn container_resource(name: &str) -> Option<String> {
    resource(
        name,
        matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-"),
    )
}

fn quota_resource(name: &str) -> Option<String> {
    let is_compute = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    let is_requested =
        is_compute(requested) || requested.starts_with("hugepages-") || name == "requests.storage";
    resource(
        name,
        is_requested
            || name.strip_prefix("limits.").is_some_and(is_compute)
            || COUNTED.contains(&name),
    )
}

pub fn check_quota(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let hard = spec.get("hard");
    for (name, amount) in hard.entries() {
        let Some(key) = amount.key().filter(|key| key.is_known()) else {
            continue;
        };
        check.format(key, quota_resource);
        let is_extended = name.contains('/')
            && !name.contains("kubernetes.io/")
            && !name.starts_with("requests.");
        match quantity::of(amount) {
            Some(..0) => _ = check.invalid(amount, "must not be negative"),
            Some(value)
                if value % quantity::UNIT != 0 && (is_extended || COUNTED.contains(&name)) =>
            {
                check.invalid(amount, "must be a whole number");
            }
            _ => {}
        }
    }
    let requirements = spec.at("scopeSelector.matchExpressions");
    scopes(spec.get("scopes").items(), hard, check);
    scopes(
        requirements
            .items()
            .map(|requirement| requirement.get("scopeName")),
        hard,
        check,
    );
    for requirement in requirements.items() {
        let (operator, values) = (requirement.get("operator"), requirement.get("values"));
        let is_flag = requirement
            .get("scopeName")
            .str()
            .is_some_and(|scope| SCOPES[..5].contains(&scope));
        require_one_of(
            operator,
            if is_flag {
                &["Exists"]
            } else {
                &["In", "NotIn", "Exists", "DoesNotExist"]
            },
            check,
        );
        match operator.str() {
            Some(name @ ("In" | "NotIn")) => {
                _ = check.require_when(values, &format!("when operator is {name}"))
            }
            Some(name @ ("Exists" | "DoesNotExist")) => {
                forbid_set(values, &format!("when operator is {name}"), check)
            }
            _ => {}
        }
    }
}

fn scopes<'a>(
    scopes: impl Iterator<Item = Node<'a>> + Clone,
    hard: Node<'_>,
    check: &mut Check<'_, '_>,
) {
    scopes
        .clone()
        .for_each(|scope| require_one_of(scope, &SCOPES, check));
    let find = |name: &str| scopes.clone().find(|scope| scope.is(name));
    for pair in SCOPES[..4].chunks(2) {
        if let (Some(_), Some(second)) = (find(pair[0]), find(pair[1])) {
            check.invalid(second, format!("conflicts with {}", pair[0]));
        }
    }
    for scope in SCOPES.into_iter().filter_map(find) {
        let applies = |name: &str| match scope.text() {
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => {
                matches!(name, "persistentvolumeclaims" | "requests.storage")
            }
            _ => matches!(name.rsplit('.').next(), Some("pods" | "cpu" | "memory")),
        };
        let is_standard = |name: &&str| !name.contains('/') && quota_resource(name).is_none();
        if let Some(name) = hard
            .entries()
            .map(|(name, _)| name)
            .filter(is_standard)
            .find(|name| !applies(name))
        {
            check.invalid(scope, format!("does not apply to {name}"));
        }
    }
}

pub fn check_limit_range(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let limits = spec.get("limits");
    for limit in limits.items() {
        let kind = limit.get("type");
        if !kind.text().contains('/') {
            check.one_of(kind, &["Container", "Pod", "PersistentVolumeClaim"]);
        }
        require_format(kind, format::qualified_name, check);
        if kind.is("Pod") {
            forbid_set(limit.get("default"), "when type is Pod", check);
            forbid_set(limit.get("defaultRequest"), "when type is Pod", check);
        } else if kind.is("PersistentVolumeClaim") && limit.at("min.storage").is_absent() {
            check.require_when(
                limit.at("max.storage"),
                "in min or max when type is PersistentVolumeClaim",
            );
        }
        amounts(limit, check);
    }
    check.unique(limits.items().map(|limit| limit.get("type")));
}

fn amounts(limit: Node<'_>, check: &mut Check<'_, '_>) {
    let name_format: format::TextFormat = match limit.get("type").str() {
        Some("Container" | "Pod") => container_resource,
        _ => |name| quota_resource(name).filter(|_| name != "storage"),
    };
    let mut by_resource: HashMap<&str, [Option<i128>; 4]> = HashMap::default();
    for (index, field) in BOUNDS.into_iter().enumerate() {
        for (name, amount) in limit.get(field).entries() {
            amount
                .key()
                .into_iter()
                .for_each(|key| check.format(key, name_format));
            let (known, Some(value)) = (by_resource.entry(name).or_default(), quantity::of(amount))
            else {
                continue;
            };
            known[index] = Some(value);
            let can_overcommit = name.contains("kubernetes.io/")
                || !name.contains('/') && !name.starts_with("hugepages-");
            if let Some(lower) = known[..index].iter().position(|lower| *lower > Some(value)) {
                // A default is blamed before a bound.
                if lower > 0 {
                    let fault =
                        format!("in {} must be at most its value in {field}", BOUNDS[lower]);
                    check.invalid(limit.get(BOUNDS[lower]).get(name), fault);
                } else {
                    check.invalid(
                        amount,
                        format!("in {field} must be at least its value in min"),
                    );
                }
            } else if field == "default"
                && !can_overcommit
                && known[1].is_some_and(|request| request != value)
            {
                check.invalid(amount, "in default must equal its value in defaultRequest");
            }
        }
    }
    for (name, ratio) in limit.get("maxLimitRequestRatio").entries() {
        ratio
            .key()
            .into_iter()
            .for_each(|key| check.format(key, name_format));
        match (quantity::of(ratio), by_resource.get(name)) {
            (Some(..quantity::UNIT), _) => {
                _ = check.invalid(ratio, "in maxLimitRequestRatio must be at least 1")
            }
            (Some(value), Some(&[Some(least), _, _, Some(most)]))
                if value.saturating_mul(least) > most.saturating_mul(quantity::UNIT) =>
            {
                check.invalid(
                    ratio,
                    "in maxLimitRequestRatio must be at most max divided by min",
                );
            }
            _ => {}
        }
    }
}
