//! Some fields cannot change once their object exists.

use super::{Inputs, Update, data_loss, respelled};
use crate::diff::Difference;
use crate::finding::{Change, Findings, Needs, rule};
use crate::model::{Node, Object, pattern, quantity, variable};

rule!(pub IMMUTABLE_FIELD = "immutable-field", Error, needs: Needs::Before);
check!(Write, check);

/// The immutable fields of each built-in kind. `is_allowed` has the exceptions.
const FIELDS: &[(&[&str], &[&str])] = &[
    (
        &[
            "Deployment",
            "DaemonSet",
            "ReplicaSet",
            "StatefulSet",
            "Job",
        ],
        &["spec.selector"],
    ),
    (
        &["StatefulSet"],
        &[
            "spec.serviceName",
            "spec.volumeClaimTemplates",
            "spec.podManagementPolicy",
        ],
    ),
    (
        &["Job"],
        &[
            "spec.template",
            "spec.completions",
            "spec.completionMode",
            "spec.podFailurePolicy",
        ],
    ),
    (
        &["Job"],
        &[
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
            "spec.successPolicy",
        ],
    ),
    (&["Pod"], &["spec"]),
    (&["RoleBinding", "ClusterRoleBinding"], &["roleRef"]),
    (
        &["Service"],
        &[
            "spec.clusterIP",
            "spec.loadBalancerClass",
            "spec.healthCheckNodePort",
        ],
    ),
    (&["Secret"], &["type"]),
    (
        &["Secret", "ConfigMap"],
        &["data", "stringData", "binaryData", "immutable"],
    ),
    (
        &["PersistentVolumeClaim"],
        &[
            "spec.accessModes",
            "spec.storageClassName",
            "spec.volumeName",
            "spec.selector",
        ],
    ),
    (
        &["PersistentVolumeClaim"],
        &[
            "spec.dataSource",
            "spec.dataSourceRef",
            "spec.resources.requests.storage",
        ],
    ),
    (
        &["PersistentVolumeClaim", "PersistentVolume"],
        &["spec.volumeMode"],
    ),
    (
        &["PersistentVolume"],
        &[
            "spec.csi",
            "spec.hostPath",
            "spec.local",
            "spec.nfs",
            "spec.iscsi",
        ],
    ),
    (
        &["StorageClass"],
        &[
            "provisioner",
            "parameters",
            "reclaimPolicy",
            "volumeBindingMode",
        ],
    ),
    (&["VolumeAttributesClass"], &["driverName", "parameters"]),
    (
        &["CSIDriver"],
        &["spec.attachRequired", "spec.volumeLifecycleModes"],
    ),
    (&["PriorityClass"], &["value", "preemptionPolicy"]),
    (&["IngressClass"], &["spec.controller"]),
    (&["RuntimeClass"], &["handler"]),
    (&["EndpointSlice"], &["addressType"]),
    (&["ResourceQuota"], &["spec.scopes"]),
    (
        &["CustomResourceDefinition"],
        &["spec.group", "spec.names.kind", "spec.names.plural"],
    ),
];

fn check(update: &Update<'_>, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    if update.new.api.is_none() || !update.is_in_place() {
        return;
    }
    let kind = update.new.kind();

    // Each create of an object with a generated name makes another.
    let metadata = update.new.at("metadata");
    if metadata.get("name").is_absent() && metadata.get("generateName").exists() {
        return;
    }

    let deployer = update.new.deployer.as_ref();
    if deployer.is_some_and(|deployer| !deployer.updates(update.new)) {
        return;
    }

    let is_recreated = deployer.is_some_and(|deployer| deployer.recreates(update.new));
    let data = data_loss::data_of(update.old);
    if is_recreated && data.is_none() {
        return;
    }

    for field in FIELDS
        .iter()
        .filter(|(kinds, _)| kinds.contains(&kind))
        .flat_map(|(_, fields)| *fields)
    {
        let is_refused = |difference: &&Difference<'_>| {
            difference.path.is_under(field)
                && is_sure(difference, false)
                && !is_allowed(update, field, difference)
        };
        let unseen = respelled::changes(update, field);
        let mut refused: Vec<&Difference<'_>> = update
            .differences
            .iter()
            .chain(&unseen)
            .filter(is_refused)
            .collect();
        let is_certain = refused.iter().any(|difference| is_sure(difference, true));
        refused.retain(|difference| !is_certain || is_sure(difference, true));
        let Some(first) = refused.first() else {
            continue;
        };
        let why = if is_frozen(update.old) && *field != "type" {
            " once immutable is true"
        } else {
            ""
        };
        let finding = findings.report(
            IMMUTABLE_FIELD,
            first.new,
            format!("{field} cannot be changed{why}"),
        );
        finding.path = first.path.clone();
        finding.causes = refused
            .iter()
            .map(|difference| difference.path.clone())
            .collect();
        finding.related(first.old.place(), "before");

        if is_recreated && let Some(data) = &data {
            finding.note(format!("so it is made anew, which deletes {data}"));
            finding.help("keep the old value, or first copy the data elsewhere");
        } else {
            finding.help(format!(
                "keep the old value, or delete and recreate the {kind}, since the server refuses the update"
            ));
        }

        if deployer.is_none() && is_marked_to_recreate(update.new) {
            finding.downgrade("unless its hook deletes it first");
        } else if expires(update.old) {
            finding.downgrade("unless the Job has finished and been deleted by then");
        } else if *field == "spec.clusterIP" && may_pin_address(first) {
            finding.downgrade("unless this is the address that the server gave it");
        } else if !is_certain {
            finding.downgrade(variable::UNLESS_REPLACED);
        }
    }
}

/// Whether the two differ whatever fills their holes, and with `fills_variables` their variables too.
fn is_sure(difference: &Difference<'_>, fills_variables: bool) -> bool {
    let text = |node: Node<'_>| match fills_variables {
        true => variable::as_holes(node.text()).into_owned(),
        false => node.text().to_owned(),
    };
    let (was, now) = (difference.old, difference.new);
    let is_open =
        |node: Node<'_>| node.is_unknown() || fills_variables && variable::is_in(node.text());
    match difference.change {
        Change::Added => !was.is_unknown() && is_surely_set(now, &is_open),
        Change::Removed => !now.is_unknown() && is_surely_set(was, &is_open),
        Change::Changed if difference.is_reordering() => {
            let order = |list: Node<'_>| {
                list.items()
                    .filter(|item| !is_open(*item))
                    .map(Node::fingerprint)
                    .collect::<Vec<_>>()
            };
            order(was) != order(now)
        }
        Change::Changed if !is_open(was) && !is_open(now) => true,
        Change::Changed => {
            // One amount has many spellings.
            let is_amount = now
                .parent()
                .is_some_and(|map| matches!(map.name(), "requests" | "limits"));
            let is_text = |node: Node<'_>| !node.is_map() && !node.is_list() && !node.is_splice();
            is_text(was) && is_text(now) && !is_amount && !pattern::may_stay(&text(was), &text(now))
        }
    }
}

/// Whether it says something even if every hole in it is left empty.
fn is_surely_set(node: Node<'_>, is_open: &dyn Fn(Node<'_>) -> bool) -> bool {
    const OF_ANY_KEYS: [&str; 8] = [
        "matchLabels",
        "labels",
        "annotations",
        "nodeSelector",
        "parameters",
        "data",
        "stringData",
        "binaryData",
    ];
    let is_in_loop = !node.is_fully_known() && node.located().is_some_and(|at| at.repeated);
    if node.is_splice() || is_in_loop || node.key().is_some_and(is_open) {
        return false;
    }
    let is_entry = node
        .parent()
        .is_some_and(|owner| owner.is_list() || OF_ANY_KEYS.contains(&owner.name()));
    let mut parts = node.items().chain(node.entries().map(|(_, value)| value));
    match node.len() {
        _ if is_entry => true,
        0 if is_open(node) => pattern::literal_length(&variable::as_holes(node.text())) > 0,
        0 => !node.is_open(),
        _ => parts.any(|part| is_surely_set(part, is_open)),
    }
}

/// Whether a Service that left its address to the server now names one.
fn may_pin_address(difference: &Difference<'_>) -> bool {
    difference.old.is_empty() && !difference.new.is("None")
}

fn is_frozen(object: &Object) -> bool {
    object.at("immutable").is_true()
}

/// Whether the cluster deletes a Job some time after it ends, and nothing makes it again.
fn expires(job: &Object) -> bool {
    let deployer = job.deployer.as_ref();
    job.at("spec.ttlSecondsAfterFinished").exists()
        && !deployer.is_some_and(|deployer| deployer.keeps_applied())
}

/// Whether some tool would delete the object before it applies it again, where it is not known which tool does.
fn is_marked_to_recreate(object: &Object) -> bool {
    [
        "helm.sh/hook",
        "argocd.argoproj.io/hook",
        "kustomize.toolkit.fluxcd.io/force",
    ]
    .iter()
    .any(|key| object.annotation(key).exists())
        || object
            .annotation("argocd.argoproj.io/sync-options")
            .text()
            .contains("Force=true")
}

fn is_allowed(update: &Update<'_>, field: &str, difference: &Difference<'_>) -> bool {
    let Update {
        old: before,
        new: after,
        ..
    } = update;
    let is_under = |keys: &[&str]| keys.iter().any(|keys| difference.path.is_under(keys));
    let has_type = |name| [before, after].map(|service| service.at("spec.type").is(name));
    match (after.kind(), field) {
        // stringData is only ever merged into data, so a key left out of it stays.
        ("Secret", "stringData") if difference.change == Change::Removed => true,
        ("Secret" | "ConfigMap", _) if field != "type" => !is_frozen(before),
        ("Deployment" | "DaemonSet" | "ReplicaSet", _) => {
            after.identity.version() != "v1" || before.at("spec.selector").is_absent()
        }
        ("Job", "spec.completions") => {
            let parallelism = after.at("spec.parallelism");
            after.at("spec.completionMode").is("Indexed")
                && (parallelism.is_unknown()
                    || difference.new.int() == parallelism.int().or(Some(1)))
        }
        ("Job", "spec.template") => {
            before.at("spec.suspend").is_true()
                && (is_under(&["spec.template.metadata", "spec.template.spec.tolerations"])
                    || is_under(&["spec.template.spec.schedulingGates"])
                    || only_picks_nodes("spec.template.spec", difference))
        }
        ("Pod", _) => is_allowed_on_pod(before, difference),
        // The server keeps what it allocated when an update leaves it out.
        ("Service", "spec.clusterIP") => {
            let needs_address = has_type("NodePort")[1] || has_type("LoadBalancer")[1];
            difference.new.is_empty() && !(needs_address && difference.old.is("None"))
                || has_type("ExternalName").contains(&true)
        }
        ("Service", "spec.loadBalancerClass") => has_type("LoadBalancer").contains(&false),
        ("Service", _) => difference.change != Change::Changed,
        ("Secret", _) => [before, after]
            .iter()
            .all(|secret| secret.at("type").str_or("Opaque") == Some("Opaque")),
        (_, "roleRef") => is_under(&["roleRef.apiGroup"]),
        (_, "spec.resources.requests.storage") => {
            quantity::of(difference.new) >= quantity::of(difference.old)
        }
        (_, "spec.storageClassName") => difference.change == Change::Added,
        (_, "spec.volumeName") => difference.old.is_empty(),
        // The server fills in each of the two from the other.
        (_, "spec.dataSourceRef") => {
            difference.new.fingerprint() == before.at("spec.dataSource").fingerprint()
        }
        (_, "spec.dataSource") => {
            difference.new.fingerprint() == before.at("spec.dataSourceRef").fingerprint()
        }
        (_, "spec.csi") => {
            before.at("spec.csi.controllerExpandSecretRef").is_absent()
                && is_under(&["spec.csi.controllerExpandSecretRef"])
        }
        (_, "spec.volumeLifecycleModes") => [before, after]
            .iter()
            .all(|driver| driver.at(field).strings().all(|mode| mode == "Persistent")),
        _ => false,
    }
}

fn is_allowed_on_pod(before: &Object, difference: &Difference<'_>) -> bool {
    let is_under = |keys: &[&str]| keys.iter().any(|keys| difference.path.is_under(keys));
    let (old, new) = (difference.old.int(), difference.new.int());
    // Admission and defaults fill these in, so writing one out may change nothing.
    let filled_in = [
        "spec.priority",
        "spec.containers.resources.requests",
        "spec.initContainers.resources.requests",
    ];
    let is_gated = !before.at("spec.schedulingGates").is_empty();
    is_under(&["spec.tolerations.tolerationSeconds"])
        || is_under(&["spec.terminationGracePeriodSeconds"])
            && old.is_some_and(|old| old < 0)
            && new == Some(1)
        || match difference.change {
            Change::Added => {
                is_under(&["spec.tolerations", "spec.activeDeadlineSeconds"])
                    || is_under(&filled_in)
                    || is_gated && only_picks_nodes("spec", difference)
            }
            Change::Removed => is_under(&["spec.schedulingGates"]) || is_under(&filled_in),
            Change::Changed => {
                is_under(&["spec.containers.image", "spec.initContainers.image"])
                    || is_under(&["spec.activeDeadlineSeconds"]) && new < old
            }
        }
}

/// Whether the difference is in the node selector or node affinity of the pod spec at `spec`.
fn only_picks_nodes(spec: &str, difference: &Difference<'_>) -> bool {
    let is_under = |key| difference.path.is_under(&format!("{spec}.{key}"));
    let is_node_affinity = |side: &Node<'_>| {
        side.name() == "affinity" && side.entries().all(|(key, _)| key == "nodeAffinity")
    };
    is_under("nodeSelector")
        || is_under("affinity.nodeAffinity")
        || is_under("affinity")
            && [difference.old, difference.new]
                .iter()
                .all(is_node_affinity)
}
