//! Tells manifests from other YAML, and finds the objects in a document.

use std::sync::Arc;

use crate::catalog;
use crate::finding::{Finding, rule};
use crate::model::{Document, Node, Object};
use crate::settings::Settings;
use crate::text::{Place, closest};

rule!(pub MISSING_TYPE = "missing-type", Error);

/// A document that is no object.
pub struct Stray {
    pub place: Place,
    pub reason: String,
    /// What to report when it stands among manifests.
    pub finding: Option<Finding>,
    /// Whether it was plainly meant as a manifest, so that its finding is reported even when it stands alone.
    pub is_manifest: bool,
    pub may_be_object: bool,
    pub configuration: Option<Object>,
}

/// The object that a document is, or those that it lists.
pub fn objects(
    document: &Arc<Document>,
    variants: u32,
    settings: &Settings,
) -> Vec<Result<Object, Stray>> {
    // Nearly every document is one object, and `push` would make room for four.
    let mut found = Vec::with_capacity(1);
    let mut pending = vec![document.root()];
    while let Some(node) = pending.pop() {
        let items = node.get("items");
        let has_items = items.is_written() && !items.is_map();
        let kind = node.get("kind").text();
        if kind.ends_with("List")
            && has_items
            && (kind == "List" || !node.at("metadata.name").exists())
        {
            let first = pending.len();
            pending.extend(items.items());
            pending[first..].reverse();
        } else if node.exists() {
            let object = Object::new(
                Arc::clone(document),
                node.id(),
                variants,
                settings.namespace.as_deref(),
            );
            found.push(match stray(&object) {
                Some(stray) => Err(stray),
                None => Ok(object),
            });
        }
    }
    found
}

fn stray(object: &Object) -> Option<Stray> {
    let root = object.root();
    let (api_version, kind) = (root.get("apiVersion"), root.get("kind"));
    let skip = |reason: String, may_be_object| Stray {
        place: root.place(),
        reason,
        finding: None,
        is_manifest: false,
        may_be_object,
        configuration: None,
    };
    if root.get("sops").get("mac").exists() && !kind.is_known() {
        return Some(skip(
            "encrypted with SOPS, kind and all".to_owned(),
            kind.exists(),
        ));
    }
    if root.items().any(is_object) {
        let mut finding = Finding::new(
            MISSING_TYPE,
            root.place(),
            "kubectl does not read a bare list of objects",
        );
        finding
            .help("put them under `items` of a `kind: List`, or make each a document of its own");
        if is_only_document(object) {
            finding.downgrade("unless another tool reads this file");
        }
        return Some(Stray {
            finding: Some(finding),
            is_manifest: true,
            ..skip("a list of objects".to_owned(), true)
        });
    }
    if kind.is_unknown() && (api_version.exists() || root.get("metadata").exists()) {
        return Some(skip(
            "a template expression decides its kind".to_owned(),
            true,
        ));
    }
    if api_version.is("v1") && kind.text().eq_ignore_ascii_case("List") && !root.is_open() {
        let holds_more = root
            .entries()
            .any(|(key, _)| !matches!(key, "apiVersion" | "kind" | "metadata"));
        let finding = (holds_more && !root.at("metadata.name").exists()).then(|| {
            let mut finding = Finding::new(MISSING_TYPE, root.place(), "this List cannot be read");
            finding.help("it needs `kind: List`, and a `- ` before each object under `items`");
            finding.object = Some(Arc::clone(&object.identity));
            finding
        });
        if finding.is_some() {
            return Some(Stray {
                finding,
                is_manifest: true,
                ..skip("not a List".to_owned(), true)
            });
        }
    }
    if !kind.text().is_empty() && (!api_version.text().is_empty() || api_version.is_unknown()) {
        return is_configuration(object).then(|| Stray {
            configuration: Some(object.clone()),
            ..skip(configuration_reason(object), false)
        });
    }
    let mut stray = skip(untyped_reason(root).to_owned(), false);
    if root.is_open() || is_helm_preamble(root) || names_tool_in_other_case(root) {
        return Some(stray);
    }
    let missing = if kind.text().is_empty() {
        kind
    } else {
        api_version
    };
    let name = if kind.text().is_empty() {
        "kind"
    } else {
        "apiVersion"
    };
    let mut finding = Finding::new(
        MISSING_TYPE,
        root.place(),
        format!("this document has no {name}"),
    );
    match key_like(name, root).filter(|key| *key != name) {
        Some(key) => finding.help(format!("rename {key} to {name}")),
        None => finding.help(
            "give it an apiVersion and a kind, or remove the --- that cut it from its object",
        ),
    };
    let is_built_in = catalog::apis_of_kind(object.kind()).next().is_some()
        || api_version.exists()
            && catalog::apis()
                .iter()
                .any(|api| api_version.is(&api.api_version()));
    let is_misspelt = key_like("apiVersion", root).is_some() && key_like("kind", root).is_some();
    let is_custom = api_version.text().contains("/v")
        && !is_tool_group(object.identity.group())
        && root.at("metadata.name").exists();
    // An installer's settings may start as an object does, and go on with fields that no kind has.
    let is_of_a_kind = |key: &str| {
        catalog::apis()
            .iter()
            .any(|api| api.schema().field(key).is_some())
    };
    let is_foreign =
        !kind.exists() && root.entries().filter(|(key, _)| !is_of_a_kind(key)).count() > 1;
    if (is_built_in && !is_foreign || is_misspelt || is_custom) && root.get("metadata").is_map() {
        finding.object = Some(Arc::clone(&object.identity));
        finding.path = object.path_of(missing);
    }
    let lists_objects = root.get("items").items().any(is_object);
    if lists_objects && finding.object.is_none() && is_only_document(object) {
        finding.downgrade("unless another tool reads this file");
    }
    stray.is_manifest = finding.object.is_some() || lists_objects;
    stray.finding = Some(finding);
    Some(stray)
}

fn key_like<'a>(name: &str, map: Node<'a>) -> Option<&'a str> {
    closest(name, map.entries().map(|(key, _)| key))
}

/// A reference to an object has an apiVersion and a kind too.
fn is_object(node: Node<'_>) -> bool {
    ["apiVersion", "kind", "metadata"]
        .into_iter()
        .all(|key| node.get(key).exists())
}

fn is_only_document(object: &Object) -> bool {
    object.document.provenance.build().is_none()
        && crate::yaml::split(&object.document.text).len() == 1
}

fn untyped_reason(root: Node<'_>) -> &'static str {
    if root.text().starts_with("$ANSIBLE_VAULT;") {
        "encrypted with Ansible Vault"
    } else if root.text().starts_with("version https://git-lfs") {
        "a Git LFS pointer; run `git lfs pull`"
    } else {
        "no apiVersion and kind"
    }
}

pub fn configuration_reason(object: &Object) -> String {
    format!("{} is a tool's configuration", object.kind())
}

/// Files for kubeadm, kind, kustomize and others have an apiVersion and a kind too.
fn is_configuration(object: &Object) -> bool {
    let group = object.identity.group();
    if object.api.is_some() {
        return false;
    }
    let is_misspelt =
        || closest(object.kind(), catalog::apis().iter().map(|api| api.kind)).is_some();
    // istioctl installs from a file that needs no name.
    let is_for_istioctl = object.is("install.istio.io", "IstioOperator")
        && object.at("metadata.name").is_absent()
        && object.document.provenance.build().is_none();

    is_tool_group(group)
        || is_for_istioctl
        || object.identity.api_version == "builtin"
        || object.at("metadata").is_absent()
            && key_like("metadata", object.root()).is_none_or(|key| key == "metadata")
            && !(catalog::is_builtin_group(group) && is_misspelt())
}

/// A tool that reads its file with Go's JSON decoder takes `apiversion` for `apiVersion`.
fn names_tool_in_other_case(root: Node<'_>) -> bool {
    let api_version = root.get("apiversion").text();
    api_version
        .split_once('/')
        .is_some_and(|(group, _)| is_tool_group(group))
}

fn is_tool_group(group: &str) -> bool {
    const GROUPS: &[&str] = &[
        "apiserver.config.k8s.io",
        "audit.k8s.io",
        "backstage.io",
        "chainsaw.kyverno.io",
        "cli.kyverno.io",
        "eksctl.io",
        "k3d.io",
        "kapp.k14s.io",
        "kind.x-k8s.io",
        "kops.k8s.io",
        "kpt.dev",
        "kubeadm.k8s.io",
        "kubelet.config.k8s.io",
        "kubeproxy.config.k8s.io",
        "kubescheduler.config.k8s.io",
        "kustomize.config.k8s.io",
        "kuttl.dev",
        "scaffolder.backstage.io",
        "score.dev",
        "scorecard.operatorframework.io",
        "skaffold",
        "vendir.k14s.io",
    ];
    GROUPS.contains(&group)
}

/// What `helm install --dry-run` and `helm template oci://…` print around the manifests.
fn is_helm_preamble(root: Node<'_>) -> bool {
    root.is_map()
        && root
            .entries()
            .all(|(key, _)| matches!(key, "Pulled" | "Digest") || !key.contains(char::is_lowercase))
}
