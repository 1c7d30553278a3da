//! How a container uses the pod's volumes.

use foldhash::HashSet;

use super::{Names, forbid_filled, is_filled, is_off, no_parent_step, relative_path};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format};

pub struct Volumes<'a> {
    names: Names<'a>,
    /// A StatefulSet's claim templates, each of which replaces a volume of its name.
    templates: Names<'a>,
    /// Those that surely are no claim, and so cannot be a block device.
    unclaimed: HashSet<&'a str>,
}

impl<'a> Volumes<'a> {
    pub fn of(volumes: Node<'a>, claim_templates: Node<'a>) -> Self {
        let templates = claim_templates.is_list() || claim_templates.is_unknown();
        let lists = [(volumes, "name"), (claim_templates, "metadata.name")];
        let lists = &lists[..if templates { 2 } else { 1 }];
        let is_unclaimed = |v: &Node<'_>| {
            v.get("persistentVolumeClaim").is_absent() && v.get("ephemeral").is_absent()
        };
        let unclaimed = volumes
            .items()
            .filter(is_unclaimed)
            .filter_map(|volume| volume.get("name").str())
            .collect();
        Self {
            names: Names::of(lists),
            templates: Names::of(&lists[1..]),
            unclaimed,
        }
    }

    pub fn is_replaced(&self, name: &str) -> bool {
        self.templates.known.contains(name)
    }
}

pub fn check(container: Node<'_>, volumes: &Volumes<'_>, check: &mut Check<'_, '_>) {
    let (mounts, devices) = (
        container.get("volumeMounts").items(),
        container.get("volumeDevices").items(),
    );
    for mount in mounts.clone() {
        volumes
            .names
            .check_reference(mount.get("name"), "volume", check);
        check.require(mount.get("mountPath"));
        check.format(mount.get("subPath"), relative_path);
        check.format(mount.get("subPathExpr"), relative_path);
        if is_filled(mount.get("subPath")) {
            forbid_filled(mount.get("subPathExpr"), "beside subPath", check);
        }
        options(mount, container, check);
    }
    let mounted: HashSet<_> = mounts
        .clone()
        .filter_map(|mount| mount.get("name").str())
        .collect();
    for device in devices.clone() {
        let name = device.get("name");
        volumes.names.check_reference(name, "volume", check);
        require_format(device.get("devicePath"), no_parent_step, check);
        if name
            .str()
            .is_some_and(|name| volumes.unclaimed.contains(name) && !volumes.is_replaced(name))
        {
            check.invalid(
                name,
                "must name a persistentVolumeClaim or an ephemeral volume to be a device",
            );
        } else if name.str().is_some_and(|name| mounted.contains(name)) {
            check.invalid(name, "must not be in both volumeMounts and volumeDevices");
        }
    }
    check.unique(devices.clone().map(|device| device.get("name")));
    check.unique(
        mounts
            .map(|mount| mount.get("mountPath"))
            .chain(devices.map(|device| device.get("devicePath"))),
    );
}

fn options(mount: Node<'_>, container: Node<'_>, check: &mut Check<'_, '_>) {
    let (propagation, recursive) = (
        mount.get("mountPropagation"),
        mount.get("recursiveReadOnly"),
    );
    optional_one_of(
        propagation,
        &["None", "HostToContainer", "Bidirectional"],
        check,
    );
    if propagation.is("Bidirectional") && is_off(container.at("securityContext.privileged")) {
        check.invalid(propagation, "needs a privileged container");
    }
    optional_one_of(recursive, &["Disabled", "IfPossible", "Enabled"], check);
    if recursive.is("Enabled") || recursive.is("IfPossible") {
        if is_off(mount.get("readOnly")) {
            check.invalid(recursive, "needs readOnly: true");
        } else if propagation.str().is_some_and(|mode| mode != "None") {
            check.invalid(recursive, "needs mountPropagation to be None");
        }
    }
}
