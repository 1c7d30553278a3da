//! The controls that the restricted level adds.

use super::review::Review;
use crate::model::Node;

const VOLUME_FIELDS: [&str; 10] = [
    "name",
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub fn check(review: &mut Review<'_>) {
    let spec = review.pod.spec();
    for (kind, source) in spec.get("volumes").items().flat_map(Node::entries) {
        if source.is_map()
            && source.key().is_some_and(Node::is_known)
            && !VOLUME_FIELDS.contains(&kind)
        {
            review.forbid(source, format_args!("{kind} volumes"));
        }
    }
    if !review.may_spare_user_namespace() {
        non_root(review);
    }
    let system = spec.at("os.name");
    if review.before(25) || !system.is("windows") && !system.is_unknown() {
        review
            .pod
            .containers()
            .for_each(|container| privileges(container, review));
        seccomp(review);
    }
}

fn non_root(review: &mut Review<'_>) {
    for context in review.contexts() {
        let (flag, user) = (context.get("runAsNonRoot"), context.get("runAsUser"));
        if flag.bool() == Some(false) {
            review.forbid(flag, "runAsNonRoot: false");
        }
        if user.int() == Some(0) && review.since(23) {
            review.forbid(user, "runAsUser: 0");
        }
    }
    require_inherited("securityContext.runAsNonRoot", "runAsNonRoot: true", review);
}

fn seccomp(review: &mut Review<'_>) {
    // Before 1.27 a server fills the field from the annotations.
    let annotations = review.pod.0.at("metadata.annotations");
    let is_annotated = || {
        annotations.is_open()
            || annotations
                .entries()
                .any(|(key, _)| key.contains("seccomp."))
    };
    if review.since(19) && (review.newest_server >= 27 || !is_annotated()) {
        require_inherited("securityContext.seccompProfile", "a seccompProfile", review);
    }
}

/// A field that the pod or each container must have. One finding does, since the pod's own would mend all.
fn require_inherited(field: &'static str, what: &str, review: &mut Review<'_>) {
    if review.pod.spec().at(field).is_absent()
        && let Some(container) = review
            .pod
            .containers()
            .find(|container| container.at(field).is_absent())
    {
        review.require(container.at(field), what, container);
    }
}

fn privileges<'a>(container: Node<'a>, review: &mut Review<'a>) {
    let context = container.get("securityContext");
    let escalation = context.get("allowPrivilegeEscalation");
    if review.since(8) && (escalation.is_absent() || escalation.is_true()) {
        review.require(escalation, "allowPrivilegeEscalation: false", container);
    }
    if !review.since(22) {
        return;
    }
    let dropped = context.at("capabilities.drop");
    if !dropped.is_open()
        && !dropped
            .items()
            .any(|name| name.is("ALL") || name.is_unknown())
    {
        match dropped
            .items()
            .find(|name| name.text().eq_ignore_ascii_case("all"))
        {
            Some(misspelt) => {
                review.require(misspelt, "capabilities.drop: [ALL], in capitals", container)
            }
            None => review.require(dropped, "capabilities.drop: [ALL]", container),
        }
    }
    for capability in context.at("capabilities.add").items() {
        review.allow_only(capability, "adding the capability", |name| {
            name == "NET_BIND_SERVICE"
        });
    }
}
