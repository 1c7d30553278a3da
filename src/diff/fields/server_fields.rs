//! The fields that the API server and its controllers write.
//!
//! They are in the output of `kubectl get -o yaml`, and are no difference from a manifest that
//! lacks them. A `parent_type` is the name of the Go struct that has the field, as `ObjectMeta`.
//! It is empty for a mapping that is no struct, such as `labels`.

use crate::model::{Node, Object};

/// Whether a field belongs to the server, whatever its value.
pub fn is_server_field(parent_type: &str, key: &str) -> bool {
    match parent_type {
        "ObjectMeta" => matches!(
            key,
            "uid"
                | "resourceVersion"
                | "generation"
                | "creationTimestamp"
                | "deletionTimestamp"
                | "deletionGracePeriodSeconds"
                | "managedFields"
                | "selfLink"
        ),
        // The server adds these to each of a StatefulSet's `volumeClaimTemplates`.
        "PersistentVolumeClaim" => matches!(key, "apiVersion" | "kind" | "status"),
        _ => false,
    }
}

/// Whether kubectl or a controller writes this annotation.
pub fn is_server_annotation(key: &str) -> bool {
    matches!(
        key,
        "kubectl.kubernetes.io/last-applied-configuration"
            | "deployment.kubernetes.io/revision"
            | "deprecated.daemonset.template.generation"
            | "pv.kubernetes.io/bind-completed"
            | "pv.kubernetes.io/bound-by-controller"
            | "volume.kubernetes.io/storage-provisioner"
            | "volume.beta.kubernetes.io/storage-provisioner"
    )
}

/// Whether the server chose this value, as it does a Service's `clusterIP`. An author may set
/// these fields too, so this holds only for an object that was read back from a cluster.
pub fn is_assigned_by_server(object: &Object, value: Node<'_>, parent_type: &str) -> bool {
    let may_be_assigned = match (object.kind(), parent_type, value.name()) {
        (_, "ServiceSpec", "clusterIP") => !value.is("None"),
        (_, "ServiceSpec", "clusterIPs" | "ipFamilies" | "healthCheckNodePort") => true,
        (_, "ServicePort", "nodePort") => true,
        ("PersistentVolumeClaim", _, "volumeName" | "storageClassName") => true,
        ("ServiceAccount", _, "secrets") => true,
        (_, "ObjectMeta", "finalizers") => {
            value.strings().all(|name| name.ends_with("-protection"))
        }
        ("Job", "JobSpec", "selector") => !object.at("spec.manualSelector").is_true(),
        ("Job", "", label) => label.ends_with("controller-uid") || label.ends_with("job-name"),
        ("Pod", "PodSpec", "nodeName" | "priority" | "preemptionPolicy") => true,
        _ => false,
    };

    may_be_assigned && object.is_server_dump()
}
