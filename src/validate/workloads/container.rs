//! Containers and their ports.

use super::mounts::{self, Volumes};
use super::{env, int_or, probe};
use crate::model::{Node, Pod};
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format, require_one_of, required_range};
use crate::validate::format;

pub fn check_all(
    pod: Pod<'_>,
    is_template: bool,
    volumes: &Volumes<'_>,
    check: &mut Check<'_, '_>,
) {
    let spec = pod.spec();
    check.require(spec.get("containers"));
    check.unique(pod.containers().map(|container| container.get("name")));
    for container in pod.containers() {
        require_format(container.get("name"), format::dns_label, check);
        let image = container.get("image");
        if check.require(image)
            && !is_template
            && image.str().is_some_and(|name| name.trim() != name)
        {
            check.invalid(image, "must not start or end with white space");
        }
        check.one_of(
            container.get("imagePullPolicy"),
            &["Always", "IfNotPresent", "Never"],
        );
        check.one_of(
            container.get("terminationMessagePolicy"),
            &["File", "FallbackToLogsOnError"],
        );
        ports(container.get("ports"), check);
        env::check(container, check);
        mounts::check(container, volumes, check);
        probe::check(container, spec, check);
        if check.since(33) {
            resize_policy(container.get("resizePolicy"), spec, check);
        }
    }
    let is_on_host = spec.get("hostNetwork").is_true();
    let shares_ports = is_on_host && (!is_template || check.before(28));
    host_ports(spec.get("containers").items(), shares_ports, check);
    for container in spec.get("containers").items() {
        // 1.34 drops a restartPolicy that older servers refuse and newer ones honour.
        if check.before(34) {
            check.forbid(
                container.get("restartPolicy"),
                "on a container that is no init container",
            );
        }
        for port in container.get("ports").items().filter(|_| is_on_host) {
            let (outer, inner) = (port.get("hostPort"), port.get("containerPort"));
            if outer
                .int()
                .zip(inner.int())
                .is_some_and(|(outer, inner)| outer != 0 && outer != inner)
            {
                check.invalid(outer, "must equal containerPort when hostNetwork is true");
            }
        }
    }
    if check.since(35) {
        let policies = pod
            .containers()
            .map(|container| container.get("restartPolicy"));
        policies
            .for_each(|policy| optional_one_of(policy, &["Always", "OnFailure", "Never"], check));
    }
    for container in spec.get("initContainers").items() {
        host_ports(std::iter::once(container), shares_ports, check);
        init_container(container, check);
    }
}

fn init_container(container: Node<'_>, check: &mut Check<'_, '_>) {
    let policy = container.get("restartPolicy");
    if check.before(34) {
        optional_one_of(policy, &["Always"], check);
    }
    if !policy.is_unknown() && !policy.is("Always") {
        for field in [
            "lifecycle",
            "livenessProbe",
            "readinessProbe",
            "startupProbe",
        ] {
            check.forbid(
                container.get(field),
                "on an init container, unless its restartPolicy is Always",
            );
        }
    }
}

fn ports(ports: Node<'_>, check: &mut Check<'_, '_>) {
    check.unique(ports.items().map(|port| port.get("name")));
    for port in ports.items() {
        check.format(port.get("name"), format::port_name);
        required_range(port.get("containerPort"), 1..=65535, check);
        check.range(port.get("hostPort"), 0..=65535);
        check.one_of(port.get("protocol"), &["TCP", "UDP", "SCTP"]);
    }
}

/// With `shares_ports`, a hostPort defaults to its containerPort.
fn host_ports<'a>(
    containers: impl Iterator<Item = Node<'a>>,
    shares_ports: bool,
    check: &mut Check<'_, '_>,
) {
    check.unique_by(
        containers
            .flat_map(|container| container.get("ports").items())
            .filter_map(|port| {
                let is_defaulted = shares_ports && int_or(port.get("hostPort"), 0) == Some(0);
                let number = port.get(if is_defaulted {
                    "containerPort"
                } else {
                    "hostPort"
                });
                let (protocol, address) = (
                    port.get("protocol").str_or("TCP")?,
                    port.get("hostIP").str_or("")?,
                );
                Some((
                    (
                        number.int().filter(|number| *number != 0)?,
                        protocol,
                        address,
                    ),
                    number,
                ))
            }),
    );
}

fn resize_policy(policies: Node<'_>, spec: Node<'_>, check: &mut Check<'_, '_>) {
    check.unique(policies.items().map(|policy| policy.get("resourceName")));
    for policy in policies.items() {
        let restart = policy.get("restartPolicy");
        require_one_of(policy.get("resourceName"), &["cpu", "memory"], check);
        require_one_of(restart, &["NotRequired", "RestartContainer"], check);
        if restart.is("RestartContainer") && spec.get("restartPolicy").is("Never") {
            check.invalid(
                restart,
                "must be NotRequired when the pod's restartPolicy is Never",
            );
        }
    }
}
