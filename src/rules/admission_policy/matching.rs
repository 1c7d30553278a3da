//! Whether a policy or a binding applies to a request. Each answer is `None` where kcheck cannot tell.

use crate::model::{Node, variable};
use crate::validate::cel::{Admitted, Home, Label, Request};

/// For a policy's `matchConstraints`, or a binding's `matchResources`.
pub fn matches(constraints: Node<'_>, request: &Request<'_, '_>) -> Option<bool> {
    let is_exact = constraints.get("matchPolicy").is("Exact");

    let rules = constraints.get("resourceRules");
    let is_included = if rules.is_empty() {
        Some(true)
    } else {
        any_rule_matches(rules, request, is_exact)
    };
    if is_included == Some(false) {
        return Some(false);
    }

    let exclusions = constraints.get("excludeResourceRules");
    let is_excluded = any_rule_matches(exclusions, request, is_exact);

    let object_selector = constraints.get("objectSelector");
    let forms = [Some(request.object), request.old_object];
    let is_selected = any(forms
        .iter()
        .flatten()
        .map(|it| selects(object_selector, it)));

    all([
        is_included,
        is_excluded.map(|it| !it),
        is_selected,
        selects_namespace(constraints.get("namespaceSelector"), request),
    ])
}

pub fn any_rule_matches(
    rules: Node<'_>,
    request: &Request<'_, '_>,
    is_exact: bool,
) -> Option<bool> {
    if rules.is_unknown() {
        return None;
    }
    any(rules
        .items()
        .map(|rule| rule_matches(rule, request, is_exact)))
}

fn rule_matches(rule: Node<'_>, request: &Request<'_, '_>, is_exact: bool) -> Option<bool> {
    let has = |key, wanted: &str| any_text(rule.get(key), |it| Some(it == "*" || it == wanted));

    // The server converts an object to the version that the rule names, which kcheck cannot do.
    let has_version = match has("apiVersions", request.version) {
        Some(false) if !is_exact => None,
        answer => answer,
    };

    let names = rule.get("resourceNames");
    let has_name = if names.is_empty() {
        Some(true)
    } else {
        any_text(names, |name| Some(*request.object.name()? == *name))
    };

    let has_scope = match (rule.get("scope").str_or("*"), request.home) {
        (Some("*"), _) => Some(true),
        (None, _) | (_, Home::Unknown) => None,
        (Some(scope), home) => Some((scope == "Cluster") == (home == Home::Cluster)),
    };

    all([
        has("operations", request.operation()),
        has("apiGroups", request.group),
        any_text(rule.get("resources"), |it| is_resource(it, request)),
        has_version,
        has_name,
        has_scope,
    ])
}

fn is_resource(pattern: &str, request: &Request<'_, '_>) -> Option<bool> {
    // `pods/*` takes in `pods` itself, and `pods/status` does not.
    let name = pattern.strip_suffix("/*").unwrap_or(pattern);
    if name == "*" {
        return Some(true);
    }
    if let Some(resource) = request.resource {
        return Some(name == resource);
    }

    // With no CRD at hand, only a regular plural is sure.
    let singular = request.kind.to_lowercase();
    let stem = singular.strip_suffix('y').unwrap_or(&singular);
    match name.strip_prefix(stem) {
        Some("s" | "es" | "ies" | "ys") => Some(true),
        Some(ending) if !ending.contains('/') => None,
        _ => Some(false),
    }
}

fn selects_namespace(selector: Node<'_>, request: &Request<'_, '_>) -> Option<bool> {
    if request.group.is_empty() && request.kind == "Namespace" {
        return selects(selector, request.object);
    }

    match request.namespace {
        Some(namespace) => selects(selector, namespace),
        None => Some(true),
    }
}

/// Whether a label selector picks an object. One that is left out picks all.
pub fn selects(selector: Node<'_>, object: &Admitted<'_>) -> Option<bool> {
    let mut answers = Vec::new();
    if !selector.is_absent() && !selector.is_fully_known() {
        answers.push(None);
    }

    for (key, wanted) in selector.get("matchLabels").entries() {
        answers.push(match object.label(key) {
            Label::Is(value) => known_text(wanted).map(|wanted| *wanted == *value),
            Label::Absent if wanted.key().and_then(known_text).is_some() => Some(false),
            Label::Absent | Label::Unknown => None,
        });
    }

    for requirement in selector.get("matchExpressions").items() {
        answers.push(meets(requirement, object));
    }
    all(answers)
}

fn meets(requirement: Node<'_>, object: &Admitted<'_>) -> Option<bool> {
    let value = match object.label(known_text(requirement.get("key"))?) {
        Label::Is(value) => Some(value),
        Label::Absent => None,
        Label::Unknown => return None,
    };
    let is_among = match &value {
        Some(value) => any_text(requirement.get("values"), |it| Some(*it == **value)),
        None => Some(false),
    };

    match requirement.get("operator").str()? {
        "In" => is_among,
        "NotIn" => is_among.map(|it| !it),
        "Exists" => Some(value.is_some()),
        "DoesNotExist" => Some(value.is_none()),
        _ => None,
    }
}

/// A string in which neither a template nor a `${NAME}` leaves anything open.
pub fn known_text(node: Node<'_>) -> Option<&str> {
    node.str().filter(|text| !variable::is_in(text))
}

fn any_text(list: Node<'_>, test: impl Fn(&str) -> Option<bool>) -> Option<bool> {
    if !list.is_list() && !list.is_absent() {
        return None;
    }
    any(list.items().map(|item| test(known_text(item)?)))
}

fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let opposites = answers.into_iter().map(|answer| answer.map(|it| !it));
    all(opposites).map(|it| !it)
}

pub fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return Some(false),
            Some(true) => {}
            None => result = None,
        }
    }
    result
}
