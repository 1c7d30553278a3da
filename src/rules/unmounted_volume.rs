//! A container that is told to read a file of a ConfigMap or Secret needs that volume mounted.

use foldhash::HashSet;

use super::Inputs;
use super::containers::{self, CommandLine};
use super::graph::{self, settled};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};

rule!(UNMOUNTED_VOLUME = "unmounted-volume", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(pod) = object.pod() else { return };
    let Some(mounted) = mounted_volumes(pod.spec()) else {
        return;
    };

    for volume in pod.spec().get("volumes").items() {
        let name = volume.get("name");
        if settled(name).is_none_or(|name| mounted.contains(name)) {
            continue;
        }

        let files = files_of(volume, object, inputs);
        let mut containers = containers::of(object).into_iter();
        let Some(reader) = containers.find_map(|container| setting_that_names(&files, container))
        else {
            continue;
        };

        let message = format!(
            "no container mounts volume {}, though one is told to read a file of it",
            name.show()
        );
        findings
            .report(UNMOUNTED_VOLUME, name, message)
            .related(reader.place(), "this names the file")
            .help("add the volume to that container's volumeMounts");
    }
}

/// The names of the volumes that some container mounts. `None` if a template may add to them.
fn mounted_volumes(pod_spec: Node<'_>) -> Option<HashSet<&str>> {
    let mut mounted = HashSet::default();

    for containers in ["containers", "initContainers"].map(|key| pod_spec.get(key)) {
        if containers.is_open() {
            return None;
        }
        for container in containers.items() {
            let mounts = container.get("volumeMounts");
            if container.is_open() || mounts.is_open() {
                return None;
            }
            for mount in mounts.items() {
                mounted.insert(settled(mount.get("name"))?);
            }
        }
    }
    Some(mounted)
}

/// The files that a volume gets from ConfigMaps and Secrets, as far as the inputs tell.
fn files_of<'a, 'i: 'a>(
    volume: Node<'a>,
    workload: &'a Object,
    inputs: &Inputs<'i>,
) -> HashSet<&'a str> {
    let mut files = HashSet::default();

    for source in graph::references_by(workload, |it| matches!(it.kind, "ConfigMap" | "Secret")) {
        if !source.name.ancestors().any(|it| it.id() == volume.id()) {
            continue;
        }

        let items = source.holder.get("items");
        if !items.is_empty() {
            files.extend(items.items().filter_map(|item| settled(item.get("path"))));
            continue;
        }

        for target in source.sure_targets(inputs) {
            for section in ["data", "stringData", "binaryData"] {
                files.extend(target.at(section).entries().map(|(key, _)| key));
            }
        }
    }
    files
}

/// The argument or variable that has the path of one of these files, where no other volume is mounted.
fn setting_that_names<'a>(files: &HashSet<&str>, container: Node<'a>) -> Option<Node<'a>> {
    let may_be_mounted = |path: &str| {
        let mut mounts = container.get("volumeMounts").items();
        mounts.any(|mount| settled(mount.get("mountPath")).is_none_or(|it| path.starts_with(it)))
    };
    let is_lacking = |path: &str| {
        let file_name = path.rsplit('/').next().unwrap_or_default();
        // The kubelet mounts a service account's `token` and `ca.crt` by itself.
        path.starts_with('/')
            && !path.contains("/run/secrets/")
            && files.contains(file_name)
            && !may_be_mounted(path)
    };

    let mut settings = CommandLine::main(container).words;
    settings.extend(container.get("env").items().map(|it| it.get("value")));

    settings.into_iter().find(|setting| {
        let mut words = setting.text().split([' ', '\n', '=', ',', '"', '\'']);
        words.any(is_lacking)
    })
}
