//! PersistentVolume, PersistentVolumeClaim and StorageClass.

use crate::model::{Node, quantity};
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format, require_one_of};
use crate::validate::{MISSING_FIELD, format, selector, workloads};

const ACCESS_MODES: [&str; 4] = [
    "ReadWriteOnce",
    "ReadOnlyMany",
    "ReadWriteMany",
    "ReadWriteOncePod",
];

pub fn check_claim(spec: Node<'_>, check: &mut Check<'_, '_>) {
    claim_request(spec, check);
    // The server drops a claim's lone dataSource unless it is a claim or a snapshot.
    let source = spec.get("dataSource");
    let is_kept = matches!(
        (source.get("apiGroup").str_or(""), source.get("kind").str()),
        (Some(""), Some("PersistentVolumeClaim"))
            | (Some("snapshot.storage.k8s.io"), Some("VolumeSnapshot"))
    );
    if is_kept || spec.get("dataSourceRef").is_known() {
        data_sources(spec, check);
    }
}

/// The spec of a claim template.
pub fn check_claim_spec(spec: Node<'_>, check: &mut Check<'_, '_>) {
    claim_request(spec, check);
    data_sources(spec, check);
}

fn claim_request(spec: Node<'_>, check: &mut Check<'_, '_>) {
    if !check.require(spec) {
        return;
    }
    access_modes(spec.get("accessModes"), check);
    selector::check(spec.get("selector"), check);
    let size = spec.at("resources.requests.storage");
    if size.is_absent() {
        check.error(
            MISSING_FIELD,
            size,
            "resources.requests.storage is required",
        );
    } else if quantity::of(size).is_some_and(|size| size <= 0) {
        check.invalid(size, "must be more than 0");
    }
    check.format(spec.get("storageClassName"), format::dns_subdomain);
    check.format(spec.get("volumeAttributesClassName"), format::dns_subdomain);
    optional_one_of(spec.get("volumeMode"), &["Filesystem", "Block"], check);
}

fn access_modes(modes: Node<'_>, check: &mut Check<'_, '_>) {
    check.require(modes);
    modes
        .items()
        .for_each(|mode| require_one_of(mode, &ACCESS_MODES, check));
    if let Some(single) = modes.items().find(|mode| mode.is("ReadWriteOncePod"))
        && modes
            .strings()
            .any(|mode| ACCESS_MODES[..3].contains(&mode))
    {
        check.invalid(single, "may not be used with another mode");
    } else if let Some(single) = modes
        .items()
        .find(|mode| mode.is("ReadWriteOncePod") && check.before(27))
    {
        check.invalid(single, "needs Kubernetes 1.27");
    }
}

fn data_sources(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    // A feature gate decides whether a reference into another namespace is kept.
    let is_local = reference.is_map() && reference.get("namespace").is_empty();
    for source in [
        Some(source).filter(|source| source.is_map()),
        is_local.then_some(reference),
    ]
    .into_iter()
    .flatten()
    {
        let (group, kind) = (source.get("apiGroup"), source.get("kind"));
        check.require(source.get("name"));
        if check.require(kind)
            && group.is_empty()
            && kind
                .str()
                .is_some_and(|kind| kind != "PersistentVolumeClaim")
        {
            check.invalid(
                kind,
                "must be PersistentVolumeClaim when there is no apiGroup",
            );
        }
        if check.since(29) {
            check.format(group, format::dns_subdomain);
        }
    }
    let differs = |field| {
        let (ours, theirs) = (
            source.get(field).str_or(""),
            reference.get(field).str_or(""),
        );
        ours.zip(theirs)
            .is_some_and(|(ours, theirs)| ours != theirs)
    };
    if source.is_map() && is_local && ["apiGroup", "kind", "name"].into_iter().any(differs) {
        check.invalid(source, "must match dataSourceRef");
    }
}

pub fn check_volume(spec: Node<'_>, check: &mut Check<'_, '_>) {
    const SOURCES: &str = "csi hostPath local nfs awsElasticBlockStore azureDisk azureFile cephfs cinder fc flexVolume \
        flocker gcePersistentDisk glusterfs iscsi photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos \
        vsphereVolume";
    if !check.require(spec) {
        return;
    }
    access_modes(spec.get("accessModes"), check);
    check.require(spec.at("capacity.storage"));
    check.exactly_one(spec, &SOURCES.split(' ').collect::<Vec<_>>());
    check.one_of(
        spec.get("persistentVolumeReclaimPolicy"),
        &["Retain", "Delete", "Recycle"],
    );
    check.format(spec.get("storageClassName"), format::dns_subdomain);
    optional_one_of(spec.get("volumeMode"), &["Filesystem", "Block"], check);
    for kind in ["hostPath", "nfs"]
        .into_iter()
        .filter(|kind| spec.get(kind).is_map())
    {
        workloads::check_volume_source(kind, spec.get(kind), check);
    }
    if spec.get("csi").is_map() {
        check.require(spec.at("csi.driver"));
        check.require(spec.at("csi.volumeHandle"));
    }
    if spec.get("local").is_map() {
        check.require(spec.at("local.path"));
        check.require_when(spec.get("nodeAffinity"), "for a local volume");
    }
}

pub fn check_class(class: Node<'_>, check: &mut Check<'_, '_>) {
    require_format(
        class.get("provisioner"),
        |name| format::qualified_name(&name.to_lowercase()),
        check,
    );
    check.one_of(class.get("reclaimPolicy"), &["Delete", "Retain"]);
    optional_one_of(
        class.get("volumeBindingMode"),
        &["Immediate", "WaitForFirstConsumer"],
        check,
    );
    let parameters = class.get("parameters");
    if parameters.find("").is_some() {
        check.invalid(parameters, "must not have an empty key");
    }
    let size: usize = parameters
        .entries()
        .map(|(key, value)| key.len() + value.text().len())
        .sum();
    if parameters.len() > 512 || size > 256 << 10 {
        check.invalid(parameters, "may hold at most 512 entries and 256 KiB");
    }
    let terms = class.get("allowedTopologies");
    for requirements in terms.items().map(|term| term.get("matchLabelExpressions")) {
        check.require(requirements);
        for requirement in requirements.items() {
            require_format(requirement.get("key"), format::qualified_name, check);
            check.require(requirement.get("values"));
            check.unique(requirement.get("values").items());
        }
        check.unique(
            requirements
                .items()
                .map(|requirement| requirement.get("key")),
        );
    }
    check.unique(terms.items().filter(|term| term.is_fully_known()));
}
