//! Volumes and their sources.

use super::mounts::Volumes;
use super::{env, forbid_filled, no_parent_step, relative_path};
use crate::model::{Node, quantity};
use crate::validate::check::Check;
use crate::validate::fields::require_format;
use crate::validate::{format, kinds, metadata};

/// Each source, and the fields that it requires.
const SOURCES: [(&str, &[&str]); 29] = [
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("configMap", &["name"]),
    ("csi", &["driver"]),
    ("downwardAPI", &[]),
    ("emptyDir", &[]),
    ("ephemeral", &["volumeClaimTemplate"]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("flocker", &[]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("hostPath", &["path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("nfs", &["server", "path"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("projected", &[]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("secret", &["secretName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];
const POD_FIELDS: [&str; 5] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
];
const HOST_PATH_TYPES: [&str; 7] = [
    "Directory",
    "DirectoryOrCreate",
    "File",
    "FileOrCreate",
    "Socket",
    "CharDevice",
    "BlockDevice",
];

pub fn check_all(list: Node<'_>, volumes: &Volumes<'_>, check: &mut Check<'_, '_>) {
    let kept = list.items().filter(|volume| {
        !volume
            .get("name")
            .str()
            .is_some_and(|name| volumes.is_replaced(name))
    });
    check.unique(kept.clone().map(|volume| volume.get("name")));
    for volume in kept {
        require_format(volume.get("name"), format::dns_label, check);
        // With no source it is an emptyDir.
        check.at_most_one(volume, &SOURCES.map(|(name, _)| name));
        for (kind, fields) in volume.entries().filter(|(_, fields)| fields.is_map()) {
            source(kind, fields, check);
        }
    }
}

pub fn source(kind: &str, source: Node<'_>, check: &mut Check<'_, '_>) {
    for field in SOURCES
        .iter()
        .filter(|(name, _)| *name == kind)
        .flat_map(|(_, required)| *required)
    {
        check.require(source.get(field));
    }
    mode(source.get("defaultMode"), check);
    match kind {
        "configMap" | "secret" | "downwardAPI" => files(kind, source, check),
        "projected" => projected(source.get("sources"), check),
        "emptyDir" if quantity::of(source.get("sizeLimit")).is_some_and(|size| size < 0) => {
            check.invalid(source.get("sizeLimit"), "must not be negative");
        }
        "hostPath" => {
            check.format(source.get("path"), no_parent_step);
            check.one_of(source.get("type"), &HOST_PATH_TYPES);
        }
        "nfs" => check.format(source.get("path"), |path| {
            (!path.starts_with('/')).then(|| "must start with '/'".into())
        }),
        "csi" => {
            check.format(source.get("driver"), |name| {
                format::longer_than(name, 63)
                    .or_else(|| format::dns_subdomain(&name.to_lowercase()))
            });
            if source.get("nodePublishSecretRef").exists() {
                require_format(
                    source.at("nodePublishSecretRef.name"),
                    format::dns_subdomain,
                    check,
                );
            }
        }
        "ephemeral" if source.get("volumeClaimTemplate").is_known() => {
            let template = source.get("volumeClaimTemplate");
            metadata::check_template(template.get("metadata"), check);
            for field in [
                "name",
                "generateName",
                "namespace",
                "finalizers",
                "ownerReferences",
            ] {
                forbid_filled(
                    template.get("metadata").get(field),
                    "in an ephemeral volume's claim",
                    check,
                );
            }
            kinds::storage::check_claim_spec(template.get("spec"), check);
        }
        "image" if check.since(35) => {
            check.one_of(
                source.get("pullPolicy"),
                &["Always", "IfNotPresent", "Never"],
            );
            let others = source
                .parent()
                .into_iter()
                .flat_map(|volume| SOURCES.map(|(name, _)| volume.get(name)));
            others.for_each(|other| check.forbid(other, "beside image"));
        }
        "gitRepo" => check.format(source.get("directory"), relative_path),
        "awsElasticBlockStore" | "gcePersistentDisk" => {
            check.range(source.get("partition"), 0..=255)
        }
        "flocker" => check.exactly_one(source, &["datasetName", "datasetUUID"]),
        "fc" if source.get("wwids").is_empty() => {
            check.require_when(source.get("targetWWNs"), "without wwids");
            check.require_when(source.get("lun"), "without wwids");
            check.range(source.get("lun"), 0..=255);
        }
        "iscsi" => {
            check.range(source.get("lun"), 0..=255);
            check.format(source.get("iqn"), |name| {
                let is_known = ["iqn", "eui", "naa"]
                    .iter()
                    .any(|prefix| name.starts_with(prefix));
                (!is_known).then(|| "must start with iqn, eui or naa".into())
            });
        }
        _ => {}
    }
}

fn mode(mode: Node<'_>, check: &mut Check<'_, '_>) {
    if mode.int().is_some_and(|bits| !(0..=0o777).contains(&bits)) {
        check
            .invalid(mode, "must be from 0 to 0777 (511)")
            .help("an octal mode needs its leading zero, as in 0644");
    }
}

fn file_path(path: &str) -> Option<String> {
    relative_path(path).or_else(|| {
        path.starts_with("..")
            .then(|| "must not start with '..'".into())
    })
}

fn files(kind: &str, source: Node<'_>, check: &mut Check<'_, '_>) {
    for item in source.get("items").items() {
        require_format(item.get("path"), file_path, check);
        mode(item.get("mode"), check);
        if kind != "downwardAPI" {
            check.require(item.get("key"));
            continue;
        }
        check.exactly_one(item, &["fieldRef", "resourceFieldRef"]);
        env::field_ref(item.get("fieldRef"), &POD_FIELDS, check);
        env::resource_field_ref(item.get("resourceFieldRef"), check);
        if item.get("resourceFieldRef").exists() {
            check.require_when(item.at("resourceFieldRef.containerName"), "in a volume");
        }
    }
}

fn projected(sources: Node<'_>, check: &mut Check<'_, '_>) {
    let mut paths = Vec::new();
    for source in sources.items() {
        check.at_most_one(
            source,
            &["configMap", "secret", "downwardAPI", "serviceAccountToken"],
        );
        for (kind, fields) in source.entries().filter(|(_, fields)| fields.is_map()) {
            match kind {
                "configMap" | "secret" => _ = check.require(fields.get("name")),
                "serviceAccountToken" => {
                    check.range(fields.get("expirationSeconds"), 600..=1 << 32);
                    require_format(fields.get("path"), file_path, check);
                }
                _ => {}
            }
            files(kind, fields, check);
            paths.extend(fields.get("items").items().map(|item| item.get("path")));
        }
    }
    check.unique(paths);
}
