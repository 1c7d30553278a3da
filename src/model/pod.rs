//! Finds the pod in any built-in workload.

use super::{Node, Object};

/// The mapping that holds a pod's `metadata` and `spec`.
#[derive(Clone, Copy)]
pub struct Pod<'a>(pub Node<'a>);

impl Object {
    pub fn pod(&self) -> Option<Pod<'_>> {
        self.api?;
        Some(Pod(match self.kind() {
            "Pod" => self.root(),
            "PodTemplate" => self.at("template"),
            "CronJob" => self.at("spec.jobTemplate.spec.template"),
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "ReplicationController" | "Job" => {
                self.at("spec.template")
            }
            _ => return None,
        }))
    }
}

impl<'a> Pod<'a> {
    pub fn spec(self) -> Node<'a> {
        self.0.get("spec")
    }

    pub fn labels(self) -> Node<'a> {
        self.0.at("metadata.labels")
    }

    /// Init containers too.
    pub fn containers(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec().get("containers").items().chain(self.spec().get("initContainers").items())
    }
}
