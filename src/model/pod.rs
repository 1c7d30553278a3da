//! Finds the pod in any built-in workload.

use super::{Node, Object};

/// The mapping that holds a pod's `metadata` and `spec`.
#[derive(Clone, Copy)]
pub struct Pod<'a>(pub Node<'a>);

pub const WORKLOAD_KINDS: [&str; 9] = [
    "Pod",
    "PodTemplate",
    "CronJob",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "ReplicationController",
    "Job",
];

impl Object {
    pub fn pod(&self) -> Option<Pod<'_>> {
        self.api?;
        Some(Pod(match self.kind() {
            "Pod" => self.root(),
            "PodTemplate" => self.at("template"),
            "CronJob" => self.at("spec.jobTemplate.spec.template"),
            kind if WORKLOAD_KINDS.contains(&kind) => self.root().get("spec").get("template"),
            _ => return None,
        }))
    }
}

impl<'a> Pod<'a> {
    pub fn spec(self) -> Node<'a> {
        self.0.get("spec")
    }

    pub fn labels(self) -> Node<'a> {
        self.0.get("metadata").get("labels")
    }

    /// The pod's containers, then its init containers.
    pub fn containers(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let spec = self.spec();
        spec.get("containers")
            .items()
            .chain(spec.get("initContainers").items())
    }
}
