//! Ports that clash within a pod, whose containers share one network.

use super::seen::Seen;
use super::{IGNORED_SETTING, OVERLAPPING_ENTRY};
use crate::model::{Node, Pod};
use crate::validate::check::{Check, subject};

pub fn check(pod: Pod<'_>, is_template: bool, check: &mut Check<'_, '_>) {
    if !check.since(28) {
        return;
    }
    let (mut names, mut numbers, mut on_host) = (Seen::new(), Seen::new(), Seen::new());
    let spec = pod.spec();
    let containers = spec
        .get("initContainers")
        .items()
        .chain(spec.get("containers").items());
    for port in containers.flat_map(|container| container.get("ports").items()) {
        let (name, number) = (port.get("name"), port.get("containerPort"));
        if let Some(first) = name
            .str()
            .filter(|it| !it.is_empty())
            .and_then(|it| names.meet(it, name))
            && check.since(33)
        {
            let message = format!(
                "port {} is used twice in the pod, and a Service gets only one",
                subject(name)
            );
            check
                .warning(OVERLAPPING_ENTRY, name, message)
                .related(first.place(), "also here")
                .help("rename one");
        }
        let Some((outer, address)) = binding(port) else {
            continue;
        };
        // On the host's network, a pod's hostPort defaults to its containerPort.
        if outer == 0 && !address.is_empty() && (is_template || !spec.get("hostNetwork").is_true())
        {
            let finding = check.warning(
                IGNORED_SETTING,
                port.get("hostIP"),
                "hostIP has no hostPort to bind",
            );
            finding.help("set hostPort, or remove hostIP");
        }
        let Some(key) = number.int().zip(port.get("protocol").str_or("TCP")) else {
            continue;
        };
        let clashes = |other: &Node<'_>| {
            binding(*other).is_some_and(|(other, its_address)| {
                let shares_address =
                    address == its_address || address.is_empty() || its_address.is_empty();
                outer == 0 || other == 0 || outer == other && shares_address
            })
        };
        let earlier = [numbers.meet(key, port), on_host.meet((key, outer), port)];
        if let Some(first) = earlier.into_iter().flatten().find(clashes) {
            let message = format!("port {}/{} is declared twice in the pod", key.0, key.1);
            let finding = check.warning(OVERLAPPING_ENTRY, number, message);
            finding.related(first.get("containerPort").place(), "also here");
            finding.help("declare it once: apply merges ports by number, and may lose one");
        }
    }
}

/// The port and address on the host, which are 0 and empty where none is given.
fn binding(port: Node<'_>) -> Option<(i64, &str)> {
    let outer = port.get("hostPort");
    (if outer.is_absent() {
        Some(0)
    } else {
        outer.int()
    })
    .zip(port.get("hostIP").str_or(""))
}
