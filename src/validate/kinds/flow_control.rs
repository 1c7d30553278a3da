//! FlowSchema and PriorityLevelConfiguration, in every version.

use super::{is_set, wildcard_list};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{require_format, require_one_of};
use crate::validate::{MISSING_FIELD, format};

const VERBS: [&str; 10] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "proxy",
    "*",
];
const SUBJECTS: [(&str, &str); 3] = [
    ("ServiceAccount", "serviceAccount"),
    ("User", "user"),
    ("Group", "group"),
];
/// The bits of a flow's hash from which its hand of queues is dealt.
const HASH_BITS: f64 = 60.0;

pub fn check_schema(schema: Node<'_>, check: &mut Check<'_, '_>) {
    let spec = schema.get("spec");
    let precedence = spec.get("matchingPrecedence");
    if is_set(precedence) {
        let is_ordinary = schema
            .at("metadata.name")
            .str()
            .is_some_and(|name| name != "exempt");
        check.range(precedence, if is_ordinary { 2 } else { 1 }..=10000);
    }
    if spec.get("distinguisherMethod").is_map() {
        require_one_of(
            spec.at("distinguisherMethod.type"),
            &["ByUser", "ByNamespace"],
            check,
        );
    }
    require_format(
        spec.at("priorityLevelConfiguration.name"),
        format::dns_subdomain,
        check,
    );
    for rule in spec.get("rules").items() {
        let (resources, others) = (rule.get("resourceRules"), rule.get("nonResourceRules"));
        check.require(rule.get("subjects"));
        rule.get("subjects")
            .items()
            .for_each(|entry| subject(entry, check));
        if resources.is_empty() && others.is_empty() {
            check.error(
                MISSING_FIELD,
                rule,
                "a rule needs resourceRules or nonResourceRules",
            );
        }
        resources
            .items()
            .for_each(|entry| resource_rule(entry, check));
        for other in others.items() {
            verbs(other.get("verbs"), check);
            wildcard_list(other.get("nonResourceURLs"), check);
            other
                .get("nonResourceURLs")
                .items()
                .for_each(|url| require_format(url, url_pattern, check));
        }
    }
}

fn subject(subject: Node<'_>, check: &mut Check<'_, '_>) {
    require_one_of(subject.get("kind"), &SUBJECTS.map(|(kind, _)| kind), check);
    check.at_most_one(subject, &SUBJECTS.map(|(_, field)| field));
    let Some((kind, field)) = SUBJECTS
        .into_iter()
        .find(|(kind, _)| subject.get("kind").is(kind))
    else {
        return;
    };
    let details = subject.get(field);
    if check.require_when(details, &format!("when kind is {kind}")) {
        check.require(details.get("name"));
        if kind == "ServiceAccount" {
            check.format(details.get("name"), |name| {
                format::dns_subdomain(name).filter(|_| name != "*")
            });
            require_format(details.get("namespace"), format::dns_label, check);
        }
    }
}

fn verbs(verbs: Node<'_>, check: &mut Check<'_, '_>) {
    wildcard_list(verbs, check);
    verbs
        .items()
        .for_each(|verb| require_one_of(verb, &VERBS, check));
}

fn resource_rule(rule: Node<'_>, check: &mut Check<'_, '_>) {
    verbs(rule.get("verbs"), check);
    wildcard_list(rule.get("apiGroups"), check);
    wildcard_list(rule.get("resources"), check);
    let (namespaces, cluster_scope) = (rule.get("namespaces"), rule.get("clusterScope"));
    if !namespaces.is_empty() {
        wildcard_list(namespaces, check);
    } else if !cluster_scope.is_true() && !cluster_scope.is_unknown() {
        check.missing(namespaces, "unless clusterScope is true");
    }
    namespaces
        .items()
        .filter(|name| !name.is("*"))
        .for_each(|name| require_format(name, format::dns_label, check));
}

fn url_pattern(url: &str) -> Option<String> {
    let is_path = url.starts_with('/') && !url.contains(' ') && !url.contains("//");
    let is_valid = url == "*" || is_path && !url.strip_suffix("/*").unwrap_or(url).contains('*');
    (!is_valid).then(|| {
        "must be '*', or a path with no space or '//' and with '*' only in a final '/*'".to_owned()
    })
}

pub fn check_level(level: Node<'_>, check: &mut Check<'_, '_>) {
    let spec = level.get("spec");
    let (kind, limited, exempt) = (spec.get("type"), spec.get("limited"), spec.get("exempt"));
    require_one_of(kind, &["Limited", "Exempt"], check);
    if level.at("metadata.name").str().is_some_and(|name| {
        kind.is(if name == "exempt" {
            "Limited"
        } else {
            "Exempt"
        })
    }) {
        check.invalid(
            kind,
            "must be Exempt for the level named exempt, and Limited for any other",
        );
    }
    if kind.is("Exempt") {
        check.forbid(limited, "when type is Exempt");
    } else if kind.is("Limited") {
        check.forbid(exempt, "when type is Limited");
        check.require_when(limited, "when type is Limited");
    }
    for shares in [limited, exempt] {
        for field in [
            "nominalConcurrencyShares",
            "assuredConcurrencyShares",
            "borrowingLimitPercent",
        ] {
            check.at_least(shares.get(field), 0);
        }
        check.range(shares.get("lendablePercent"), 0..=100);
    }
    if !limited.is_empty() {
        limit_response(limited.get("limitResponse"), check);
    }
}

fn limit_response(response: Node<'_>, check: &mut Check<'_, '_>) {
    let (kind, queuing) = (response.get("type"), response.get("queuing"));
    require_one_of(kind, &["Queue", "Reject"], check);
    if kind.is("Reject") {
        return check.forbid(queuing, "when type is Reject");
    }
    if kind.is("Queue") && queuing.is_absent() {
        check.missing(queuing, "when type is Queue");
    }
    let (queues, hand) = (queuing.get("queues"), queuing.get("handSize"));
    check.at_least(queuing.get("queueLengthLimit"), 0);
    check.range(queues, 0..=10_000_000);
    check.at_least(hand, 0);
    let or_default = |node: Node<'_>, default| {
        if is_set(node) || node.is_unknown() {
            node.int()
        } else {
            Some(default)
        }
    };
    if let (Some(queues @ 1..), Some(size)) = (or_default(queues, 64), or_default(hand, 8)) {
        let most = queues.min((HASH_BITS / (queues as f64).log2()) as i64);
        if size > most {
            let default = if is_set(hand) {
                ""
            } else {
                ", and its default is 8"
            };
            check.invalid(
                hand,
                format!("must be at most {most} with {queues} queues{default}"),
            );
        }
    }
}
