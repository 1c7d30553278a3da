//! Names, labels, annotations, owners and finalizers.

use super::check::Check;
use super::format::{self, TextFormat};
use crate::model::{Crds, Node, Object};
use crate::validate::MISSING_FIELD;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;
pub const STANDARD_FINALIZERS: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];

pub fn check_object(object: &Object, crds: &Crds<'_>, check: &mut Check<'_, '_>) {
    let metadata = object.at("metadata");
    let crd = crds.defining(object);
    // An aggregated API server may have other rules for names than a CRD's.
    let is_surely_known = object.api.is_some() || crd.is_some();
    name(
        metadata,
        if is_surely_known {
            name_format(object, check)
        } else {
            format::path_segment
        },
        check,
    );
    if object.api.map_or_else(
        || !crd.is_some_and(|crd| crd.is_cluster_scoped()),
        |api| api.namespaced,
    ) {
        check.format(metadata.get("namespace"), format::dns_label);
    }
    check_template(metadata, check);
    owners(metadata.get("ownerReferences"), check);
    finalizers(metadata.get("finalizers"), object, check);
}

/// The metadata of a template inside an object, of which only labels and annotations are checked.
pub fn check_template(metadata: Node<'_>, check: &mut Check<'_, '_>) {
    check_labels(metadata.get("labels"), check);
    let annotations = metadata.get("annotations");
    for key in annotations.entries().filter_map(|(_, value)| value.key()) {
        check.format(key, |key| format::qualified_name(&key.to_lowercase()));
    }
    let size: usize = annotations
        .entries()
        .map(|(key, value)| key.len() + value.text().len())
        .sum();
    if size > MOST_ANNOTATION_BYTES {
        check.invalid(
            annotations,
            format!("hold {size} bytes, and may hold {MOST_ANNOTATION_BYTES}"),
        );
    }
}

/// Any mapping of labels, such as a `nodeSelector`.
pub fn check_labels(labels: Node<'_>, check: &mut Check<'_, '_>) {
    for (_, value) in labels.entries() {
        value
            .key()
            .into_iter()
            .for_each(|key| check.format(key, format::qualified_name));
        check.format(value, format::label_value);
    }
}

fn name(metadata: Node<'_>, format: TextFormat, check: &mut Check<'_, '_>) {
    let (name, prefix) = (metadata.get("name"), metadata.get("generateName"));
    check.format(name, format);
    if let Some(text) = prefix.str().filter(|text| !text.is_empty()) {
        // The server shortens a prefix to make room for its five random characters.
        let masked = text
            .strip_suffix('-')
            .filter(|stem| !stem.is_empty())
            .map_or(text.to_owned(), |stem| format!("{stem}a"));
        if let Some(fault) = format(&masked) {
            check.invalid(prefix, fault);
        } else if name.is_empty() && !is_argo_hook(metadata) {
            let message = "generateName works with kubectl create, and kubectl apply refuses it";
            check
                .warning(MISSING_FIELD, prefix, message)
                .help("give the object a name, if it is applied");
        }
    } else if prefix.is_empty() {
        check.require(name);
    }
}

/// Argo CD gives a hook a new name at each sync, and takes a chart's hooks for its own. Helm creates those too.
fn is_argo_hook(metadata: Node<'_>) -> bool {
    let annotations = metadata.get("annotations");
    annotations.get("argocd.argoproj.io/hook").exists() || annotations.get("helm.sh/hook").exists()
}

fn name_format(object: &Object, check: &Check<'_, '_>) -> TextFormat {
    match (object.api.map(|api| api.group), object.kind()) {
        (None, _) => format::dns_subdomain,
        (_, "Namespace") => format::dns_label,
        (_, "StatefulSet") if check.since(27) => format::dns_label,
        (_, "Service") if check.before(36) => format::dns_1035_label,
        (_, "Service") => format::dns_label,
        (_, "CronJob") => {
            |name| format::dns_subdomain(name).or_else(|| format::longer_than(name, 52))
        }
        (
            Some("rbac.authorization.k8s.io" | "certificates.k8s.io" | "apiregistration.k8s.io"),
            _,
        )
        | (
            _,
            "PodDisruptionBudget"
            | "Event"
            | "IPAddress"
            | "CSIDriver"
            | "StorageVersion"
            | "LeaseCandidate",
        ) => format::path_segment,
        _ => format::dns_subdomain,
    }
}

fn owners(owners: Node<'_>, check: &mut Check<'_, '_>) {
    for owner in owners.items() {
        for field in ["apiVersion", "kind", "name", "uid"] {
            check.require(owner.get(field));
        }
        if owner.get("apiVersion").is("v1") && owner.get("kind").is("Event") {
            check.invalid(owner.get("kind"), "cannot own an object");
        }
        let is_malformed = |text: &str| text.ends_with('/') || text.matches('/').count() > 1;
        if owner.get("apiVersion").str().is_some_and(is_malformed) {
            check.invalid(
                owner.get("apiVersion"),
                "must be a version, or a group and a version",
            );
        }
    }
    if let Some(second) = owners
        .items()
        .map(|owner| owner.get("controller"))
        .filter(|flag| flag.is_true())
        .nth(1)
    {
        check.invalid(second, "is allowed on only one owner");
    }
}

fn finalizers(finalizers: Node<'_>, object: &Object, check: &mut Check<'_, '_>) {
    if finalizers.len() == 0 {
        return;
    }

    let needs_domain = object.api.is_some_and(|api| {
        matches!(
            api.group,
            "" | "apps" | "batch" | "autoscaling" | "extensions" | "networking.k8s.io"
        ) || matches!(
            api.group,
            "rbac.authorization.k8s.io"
                | "storage.k8s.io"
                | "scheduling.k8s.io"
                | "discovery.k8s.io"
        ) || api.group == "flowcontrol.apiserver.k8s.io"
    });
    for finalizer in finalizers.items() {
        if finalizer.is_absent() {
            check.missing(finalizer, "");
        }
        check.format(finalizer, format::qualified_name);
        if needs_domain
            && finalizer
                .str()
                .is_some_and(|name| !name.contains('/') && !STANDARD_FINALIZERS.contains(&name))
        {
            check.invalid(finalizer, "must have a domain, as in example.com/cleanup");
        }
    }
    if STANDARD_FINALIZERS[1..]
        .iter()
        .all(|name| finalizers.strings().any(|finalizer| finalizer == *name))
    {
        check.invalid(
            finalizers,
            "may hold only one of orphan and foregroundDeletion",
        );
    }
}
