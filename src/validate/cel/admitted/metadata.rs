//! An object's metadata, with what the server, the deployer or a pod's controller adds to it.

use super::super::data::UNKNOWN;
use super::super::value::Value;
use super::{Fields, Home, Reader, entries, items, scalar};
use crate::model::Node;

pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

const SERVER_FIELDS: &[&str] = &[
    "creationTimestamp",
    "finalizers",
    "generation",
    "managedFields",
    "resourceVersion",
    "uid",
];
const DEPLOYER_LABELS: &[&str] = &[
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/instance",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
];
const DEPLOYER_ANNOTATIONS: &[&str] = &[
    "argocd.argoproj.io/tracking-id",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
];
const APPLIED_ANNOTATIONS: &[&str] = &[
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "kubectl.kubernetes.io/last-applied-configuration",
];
pub const JOB_LABELS: &[&str] = &[
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "controller-uid",
    "job-name",
];
const CONTROLLER_LABELS: &[&str] = &[
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
    "controller-revision-hash",
    "pod-template-generation",
    "pod-template-hash",
    "statefulset.kubernetes.io/pod-name",
];

impl<'a> Reader<'a> {
    pub(super) fn metadata(&mut self, namespace: Home<'_>) -> Value {
        let node = self.object.at("metadata");
        let mut labels = entries(node.get("labels"), text);
        let mut annotations = entries(node.get("annotations"), text);

        if self.object.is("", "Namespace") {
            labels.set_present(NAME_LABEL, scalar(node.get("name")));
        }

        // These kinds take their pods' labels if they have none.
        let inherits = matches!(self.kind, "Job" | "ReplicationController");
        if self.object.api.is_some() && inherits && node.get("labels").is_empty() {
            labels = entries(self.object.at("spec.template.metadata.labels"), text);
            allow(&mut labels, JOB_LABELS);
        }

        allow(&mut annotations, APPLIED_ANNOTATIONS);
        if self.object.deployer.is_some() || self.object.document.provenance.chart().is_some() {
            allow(&mut labels, DEPLOYER_LABELS);
            allow(&mut annotations, DEPLOYER_ANNOTATIONS);
        }

        let mut fields = common_fields(node, namespace);
        match node.get("name") {
            name if name.is_empty() => fields.set_present("name", UNKNOWN),
            name => fields.set_present("name", scalar(name)),
        }
        if !node.get("generateName").is_empty() {
            fields.set("generateName", scalar(node.get("generateName")));
        }
        if !node.get("ownerReferences").is_empty() {
            fields.set_present("ownerReferences", UNKNOWN);
        }

        self.set_map(&mut fields, "labels", labels, node.get("labels"));
        self.set_map(
            &mut fields,
            "annotations",
            annotations,
            node.get("annotations"),
        );
        self.finish(fields, node)
    }

    /// The metadata of a pod that is made from this template.
    pub(super) fn pod_metadata(&mut self, template: Node<'a>, namespace: Home<'_>) -> Value {
        let node = template.get("metadata");

        let mut labels = entries(node.get("labels"), text);
        allow(&mut labels, CONTROLLER_LABELS);
        allow(&mut labels, JOB_LABELS);

        let mut annotations = entries(node.get("annotations"), text);
        allow(
            &mut annotations,
            &["batch.kubernetes.io/job-completion-index"],
        );

        let mut fields = common_fields(node, namespace);
        for name in ["name", "generateName", "ownerReferences"] {
            fields.set_present(name, UNKNOWN);
        }

        self.set_map(&mut fields, "labels", labels, node.get("labels"));
        self.set_map(
            &mut fields,
            "annotations",
            annotations,
            node.get("annotations"),
        );
        self.finish(fields, node)
    }
}

fn common_fields(metadata: Node<'_>, namespace: Home<'_>) -> Fields {
    let mut fields = Fields::default();
    fields.set_namespace(namespace);

    let finalizers = metadata.get("finalizers");
    if !finalizers.is_empty() {
        let mut all = items(finalizers, scalar);
        all.push(super::UNSEEN);
        fields.set("finalizers", Value::List(all.into()));
    }

    allow(&mut fields, SERVER_FIELDS);
    if metadata.is_open() || metadata.is_unknown() {
        fields.open();
    }
    fields
}

/// Lets a map have these keys, with any value, unless it has them already.
pub fn allow(fields: &mut Fields, keys: &[&str]) {
    for key in keys {
        if !fields.has(key) {
            fields.set_unseen(key);
        }
    }
}

/// A value in a map of strings, where Go reads a null as the empty string.
pub fn text(node: Node<'_>) -> Value {
    if node.is_absent() {
        Value::text("")
    } else {
        scalar(node)
    }
}
