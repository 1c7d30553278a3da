//! kustomize leaves `$(NAME)` as it is when it has no such variable, and nothing else will replace it.

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::{Crd, Node, Object};

rule!(pub UNEXPANDED_VARIABLE = "unexpanded-variable", Warning);
check!(Object, check);

/// Fields that hold a name. In others, such as scripts, `$(…)` may well be meant.
const NAMING_FIELDS: [&str; 12] = [
    "name",
    "namespace",
    "secretName",
    "serviceName",
    "serviceAccountName",
    "claimName",
    "image",
    "host",
    "hosts",
    "dnsNames",
    "commonName",
    "cert-manager.io/inject-ca-from",
];

fn check(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let parts = match Crd::of(object) {
        Some(_) => vec![object.at("metadata"), object.at("spec.conversion")],
        // Tekton has its own use for this syntax.
        None if object.group().ends_with("tekton.dev") => vec![object.at("metadata")],
        None => vec![object.root()],
    };
    let may_hold_one = |part: &Node<'_>| {
        let text = part
            .document()
            .text
            .get(part.span().start as usize..part.span().end as usize);
        part.exists() && text.is_some_and(|text| text.contains("$("))
    };
    for node in parts
        .into_iter()
        .filter(may_hold_one)
        .flat_map(Node::descendants)
        .filter(|node| !node.is_key())
    {
        let mut references = node
            .text()
            .split("$(")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .bytes()
                    .all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))
        };
        if let Some(name) = references.find(|name| is_name(name) && is_leftover(node, name, object))
            && !node.is_secret()
        {
            findings
                .report(
                    UNEXPANDED_VARIABLE,
                    node,
                    format!("$({name}) was not replaced"),
                )
                .help("define the variable in env or in the kustomization, or write the value");
        }
    }
}

fn is_leftover(node: Node<'_>, name: &str, object: &Object) -> bool {
    let field = if node.key().is_some() {
        Some(node)
    } else {
        node.parent()
    };
    let Some((field, owner)) = field.and_then(|field| Some((field.name(), field.parent()?))) else {
        return false;
    };
    let container = match (field, owner.parent()) {
        ("args" | "command", _) => Some(owner),
        ("value", Some(env)) if env.name() == "env" => env.parent(),
        _ => None,
    };
    let container = container.filter(|it| object.pod().is_some() && !it.get("image").is_absent());
    let Some(container) = container else {
        return NAMING_FIELDS.contains(&field) && !matches!(owner.name(), "data" | "stringData");
    };

    // Kubernetes replaces a container's own variables, and a shell runs `$(date)`.
    let env = container.get("env");
    if field == "value" && !object.is_deployed() && !is_meant_for_kubelet(node, name, env) {
        return false;
    }

    let may_be_defined = !env.is_fully_known()
        || !container.get("envFrom").is_empty()
        || env.items().any(|variable| variable.get("name").is(name))
        || name.contains("_SERVICE_")
        || name.contains("_PORT");
    !may_be_defined
        && !name.contains(char::is_lowercase)
        && !node.text().contains(char::is_whitespace)
        && !node.text().contains("$$(")
}

/// Whether an `env` value seems to refer to other entries. If not, an overlay that was not read may define the variable.
fn is_meant_for_kubelet(value: Node<'_>, name: &str, env: Node<'_>) -> bool {
    let own_entry = value.parent().map(Node::id);
    let others = env.items().filter(|entry| Some(entry.id()) != own_entry);
    let mut defined = others.filter_map(|entry| entry.get("name").str());

    defined.any(|other| {
        strsim::osa_distance(name, other) <= 1 || value.text().contains(&format!("$({other})"))
    })
}
