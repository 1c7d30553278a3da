//! Finds the pod in any built-in workload.

use super::{Node, Object};
use crate::yaml::Id;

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

/// Where an object has its pod. A dozen rules ask, so each object keeps the answer.
#[derive(Clone, Copy)]
pub(super) enum PodPosition {
    NoWorkload,
    At(Id),
    /// It is a workload, but its text lacks the pod.
    Unwritten,
}

impl Object {
    #[inline]
    pub fn pod(&self) -> Option<Pod<'_>> {
        match self.pod_position {
            PodPosition::NoWorkload => None,
            PodPosition::At(id) => Some(Pod(Node::new(&self.document, id))),
            PodPosition::Unwritten => self.find_pod().map(Pod),
        }
    }

    /// Call it once the object's root and kind are set.
    pub(super) fn with_pod_located(mut self) -> Self {
        self.pod_position = match self.find_pod() {
            None => PodPosition::NoWorkload,
            Some(pod) if pod.is_written() => PodPosition::At(pod.id()),
            Some(_) => PodPosition::Unwritten,
        };
        self
    }

    fn find_pod(&self) -> Option<Node<'_>> {
        self.api?;
        match self.kind() {
            "Pod" => Some(self.root()),
            "PodTemplate" => Some(self.at("template")),
            "CronJob" => Some(self.at("spec.jobTemplate.spec.template")),
            kind if WORKLOAD_KINDS.contains(&kind) => Some(self.at("spec.template")),
            _ => None,
        }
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
