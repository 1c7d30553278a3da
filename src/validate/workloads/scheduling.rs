//! Where a pod may run: affinity, spreading and tolerations.

use foldhash::HashSet;

use super::{forbid_filled, is_filled};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{
    optional_one_of, require_format, require_one_of, required_range, sure_items,
};
use crate::validate::{format, metadata, selector};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn check(spec: Node<'_>, check: &mut Check<'_, '_>) {
    metadata::check_labels(spec.get("nodeSelector"), check);
    let nodes = spec.at("affinity.nodeAffinity");
    if nodes.get(REQUIRED).exists() {
        let terms = nodes.get(REQUIRED).get("nodeSelectorTerms");
        check.require(terms);
        terms
            .items()
            .for_each(|term| node_term(term, check.since(33), check));
    }
    for preference in nodes.get(PREFERRED).items() {
        weight(preference.get("weight"), check);
        node_term(preference.get("preference"), false, check);
    }
    for pods in [
        spec.at("affinity.podAffinity"),
        spec.at("affinity.podAntiAffinity"),
    ] {
        pods.get(REQUIRED)
            .items()
            .for_each(|term| pod_term(term, check));
        for preference in pods.get(PREFERRED).items() {
            weight(preference.get("weight"), check);
            pod_term(preference.get("podAffinityTerm"), check);
        }
    }
    spread(spec.get("topologySpreadConstraints"), check);
    spec.get("tolerations")
        .items()
        .for_each(|item| toleration(item, check));
}

fn weight(weight: Node<'_>, check: &mut Check<'_, '_>) {
    required_range(weight, 1..=100, check);
}

fn node_term(term: Node<'_>, wants_label_values: bool, check: &mut Check<'_, '_>) {
    let has_several = |values: Node<'_>| sure_items(values).nth(1).is_some();
    for requirement in term.get("matchExpressions").items() {
        let (operator, values) = (requirement.get("operator"), requirement.get("values"));
        require_format(requirement.get("key"), format::qualified_name, check);
        require_one_of(
            operator,
            &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"],
            check,
        );
        let when = format!("when operator is {}", operator.text());
        match operator.str() {
            Some("Gt" | "Lt") if has_several(values) => {
                _ = check.invalid(values, format!("must hold one item {when}"))
            }
            Some("In" | "NotIn" | "Gt" | "Lt") => _ = check.require_when(values, &when),
            Some("Exists" | "DoesNotExist") => forbid_filled(values, &when, check),
            _ => {}
        }
        values
            .items()
            .filter(|_| wants_label_values)
            .for_each(|value| check.format(value, format::label_value));
    }
    for requirement in term.get("matchFields").items() {
        let values = requirement.get("values");
        require_one_of(requirement.get("key"), &["metadata.name"], check);
        require_one_of(requirement.get("operator"), &["In", "NotIn"], check);
        if check.require(values) && has_several(values) {
            check.invalid(values, "must hold one item in matchFields");
        }
        values
            .items()
            .for_each(|value| require_format(value, format::dns_subdomain, check));
    }
}

fn pod_term(term: Node<'_>, check: &mut Check<'_, '_>) {
    require_format(term.get("topologyKey"), format::qualified_name, check);
    selector::check(term.get("labelSelector"), check);
    selector::check(term.get("namespaceSelector"), check);
    term.get("namespaces")
        .items()
        .for_each(|name| require_format(name, format::dns_label, check));
    if check.since(31) {
        label_keys(term, "matchLabelKeys", check);
        label_keys(term, "mismatchLabelKeys", check);
        let mismatched: HashSet<_> = term.get("mismatchLabelKeys").strings().collect();
        for key in term
            .get("matchLabelKeys")
            .items()
            .filter(|key| mismatched.contains(key.text()))
        {
            check.invalid(key, "must not be in mismatchLabelKeys too");
        }
    }
}

fn label_keys(term: Node<'_>, field: &'static str, check: &mut Check<'_, '_>) {
    if term.get("labelSelector").is_absent() {
        forbid_filled(term.get(field), "without a labelSelector", check);
    }
    term.get(field)
        .items()
        .for_each(|key| require_format(key, format::qualified_name, check));
    // The server adds a new Pod's values for these keys to the selector, and then refuses a key that it holds twice.
    let object = check.findings.object;
    if field == "matchLabelKeys"
        && check.since(34)
        && object.kind() == "Pod"
        && !object.is_server_dump()
    {
        let (labels, selected) = (
            object.at("metadata.labels"),
            term.at("labelSelector.matchLabels"),
        );
        let is_repeated = |key: &Node<'_>| {
            labels
                .find(key.text())
                .and(selected.find(key.text()))
                .is_some()
        };
        for key in term.get(field).items().filter(is_repeated) {
            check.invalid(key, "must not be in labelSelector too");
        }
    }
}

fn spread(constraints: Node<'_>, check: &mut Check<'_, '_>) {
    for constraint in constraints.items() {
        let (action, domains) = (
            constraint.get("whenUnsatisfiable"),
            constraint.get("minDomains"),
        );
        check.require(constraint.get("maxSkew"));
        check.at_least(constraint.get("maxSkew"), 1);
        check.require(constraint.get("topologyKey"));
        require_one_of(action, &["DoNotSchedule", "ScheduleAnyway"], check);
        if check.since(26) {
            for field in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
                optional_one_of(constraint.get(field), &["Honor", "Ignore"], check);
            }
        }
        if check.since(27) {
            check.at_least(domains, 1);
            if action.is("ScheduleAnyway") {
                check.forbid(domains, "when whenUnsatisfiable is ScheduleAnyway");
            }
            selector::check(constraint.get("labelSelector"), check);
            label_keys(constraint, "matchLabelKeys", check);
        }
    }
    check.unique_by(constraints.items().filter_map(|constraint| {
        let key = constraint.get("topologyKey");
        Some((
            (key.str()?, constraint.get("whenUnsatisfiable").str()?),
            key,
        ))
    }));
}

fn toleration(toleration: Node<'_>, check: &mut Check<'_, '_>) {
    let [key, operator, value, effect] =
        ["key", "operator", "value", "effect"].map(|field| toleration.get(field));
    check.format(key, format::qualified_name);
    check.one_of(
        operator,
        if check.before(35) {
            &["Equal", "Exists"]
        } else {
            &["Equal", "Exists", "Gt", "Lt"]
        },
    );
    check.one_of(effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    match operator.str_or("Equal") {
        Some("Equal") if key.is_empty() => {
            _ = check.invalid(operator, "must be Exists when there is no key")
        }
        Some("Equal") => check.format(value, format::label_value),
        Some("Exists") if is_filled(value) => {
            _ = check.invalid(operator, "must be Equal when there is a value")
        }
        _ => {}
    }
    if toleration.get("tolerationSeconds").is_known()
        && effect.str_or("").is_some_and(|name| name != "NoExecute")
    {
        check.invalid(effect, "must be NoExecute when tolerationSeconds is set");
    }
}
