//! Security contexts and host namespaces.

use super::{Names, forbid_filled, is_off, relative_path};
use crate::model::{Node, Pod};
use crate::validate::check::Check;
use crate::validate::fields::{optional_format, optional_one_of, require_format, require_one_of};
use crate::validate::format;

const IDS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;
const LINUX_ONLY: [&str; 15] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
];

pub fn check_pod(pod: Pod<'_>, check: &mut Check<'_, '_>) {
    let (spec, context) = (pod.spec(), pod.spec().get("securityContext"));
    shared_fields(context, spec, check);
    check.range(context.get("fsGroup"), IDS);
    context
        .get("supplementalGroups")
        .items()
        .for_each(|group| check.range(group, IDS));
    optional_one_of(
        context.get("fsGroupChangePolicy"),
        &["Always", "OnRootMismatch"],
        check,
    );
    optional_one_of(
        context.get("supplementalGroupsPolicy"),
        &["Merge", "Strict"],
        check,
    );
    optional_one_of(
        context.get("seLinuxChangePolicy"),
        &["Recursive", "MountOption"],
        check,
    );
    let sysctls = context
        .get("sysctls")
        .items()
        .map(|sysctl| sysctl.get("name"));
    sysctls
        .clone()
        .for_each(|name| require_format(name, sysctl_name, check));
    for name in sysctls.clone() {
        let dotted = name.text().replace('/', ".");
        let is_ipc = ["kernel.shm", "kernel.msg", "fs.mqueue."]
            .iter()
            .any(|prefix| dotted.starts_with(prefix));
        for (flag, applies) in [
            ("hostNetwork", dotted.starts_with("net.")),
            ("hostIPC", is_ipc || dotted == "kernel.sem"),
        ] {
            if applies && check.since(29) && spec.get(flag).is_true() {
                check.invalid(name, format!("is not allowed when {flag} is true"));
            }
        }
    }
    check.unique(sysctls);
    for container in pod.containers() {
        shared_fields(container.get("securityContext"), spec, check);
        container_fields(container.get("securityContext"), spec, check);
    }
    host_namespaces(pod, check);
    host_process(pod, check);
    profile_annotations(pod, check);
}

fn sysctl_name(name: &str) -> Option<String> {
    let is_valid = name
        .split(['.', '/'])
        .all(|part| format::dns_subdomain(&part.replace('_', "-")).is_none());
    format::longer_than(name, 253)
        .or_else(|| (!is_valid).then(|| "must be a name such as net.core.somaxconn".into()))
}

/// What a pod's context and a container's have in common.
fn shared_fields(context: Node<'_>, spec: Node<'_>, check: &mut Check<'_, '_>) {
    if !context.exists() {
        return;
    }

    check.range(context.get("runAsUser"), IDS);
    check.range(context.get("runAsGroup"), IDS);
    for profile in [
        context.get("seccompProfile"),
        context.get("appArmorProfile"),
    ]
    .into_iter()
    .filter(|p| p.exists())
    {
        let (kind, file) = (profile.get("type"), profile.get("localhostProfile"));
        require_one_of(kind, &["RuntimeDefault", "Localhost", "Unconfined"], check);
        match (kind.str(), profile.name()) {
            (Some("Localhost"), "seccompProfile") if file.exists() => {
                check.format(file, relative_path)
            }
            (Some("Localhost"), _) if check.require_when(file, "when type is Localhost") => {
                check.format(file, |name| {
                    (name.trim() != name).then(|| "must not be padded with spaces".into())
                });
            }
            (Some("RuntimeDefault" | "Unconfined"), _) => {
                check.forbid(file, "unless type is Localhost")
            }
            _ => {}
        }
    }
    let windows = context.get("windowsOptions");
    optional_format(
        windows.get("gmsaCredentialSpecName"),
        format::dns_subdomain,
        check,
    );
    optional_format(
        windows.get("gmsaCredentialSpec"),
        |text| format::longer_than(text, 64 << 10),
        check,
    );
    optional_format(windows.get("runAsUserName"), windows_user, check);
    match spec.at("os.name").str() {
        Some("linux") => check.forbid(windows, "when os.name is linux"),
        Some("windows") => {
            LINUX_ONLY
                .iter()
                .for_each(|field| check.forbid(context.get(field), "when os.name is windows"));
            forbid_filled(context.get("sysctls"), "when os.name is windows", check);
        }
        _ => {}
    }
}

fn windows_user(name: &str) -> Option<String> {
    let user = name.split_once('\\').map_or(name, |(_, user)| user);
    let is_wrong = user.contains(|c: char| c.is_control() || "\"/\\:;|=,+*?<>@[]".contains(c))
        || user.trim_matches(['.', ' ']).is_empty();
    format::longer_than(user, 104)
        .or_else(|| is_wrong.then(|| "must be a Windows user, or DOMAIN\\user".into()))
}

fn container_fields(context: Node<'_>, spec: Node<'_>, check: &mut Check<'_, '_>) {
    let (escalation, proc_mount) = (
        context.get("allowPrivilegeEscalation"),
        context.get("procMount"),
    );
    if escalation.bool() == Some(false) {
        if context.get("privileged").is_true() {
            check.invalid(escalation, "contradicts privileged: true");
        } else if context
            .at("capabilities.add")
            .strings()
            .any(|name| name == "CAP_SYS_ADMIN")
        {
            check.invalid(escalation, "contradicts adding CAP_SYS_ADMIN");
        }
    }
    if check.since(33) {
        optional_one_of(proc_mount, &["Default", "Unmasked"], check);
        if proc_mount.is("Unmasked")
            && (spec.get("hostUsers").is_absent() || spec.get("hostUsers").is_true())
        {
            check.invalid(proc_mount, "needs hostUsers: false on the pod");
        }
    }
}

fn host_namespaces(pod: Pod<'_>, check: &mut Check<'_, '_>) {
    let spec = pod.spec();
    let enabled = |fields: &'static [&str]| {
        fields
            .iter()
            .map(|field| spec.get(field))
            .filter(|flag| flag.is_true())
    };
    if spec.get("hostPID").is_true() {
        enabled(&["shareProcessNamespace"])
            .for_each(|flag| check.forbid(flag, "when hostPID is true"));
    }
    if check.since(33) && spec.get("hostUsers").bool() == Some(false) {
        enabled(&["hostNetwork", "hostPID", "hostIPC"])
            .for_each(|flag| check.forbid(flag, "when hostUsers is false"));
        for container in pod
            .containers()
            .filter(|_| check.since(34))
            .collect::<Vec<_>>()
        {
            forbid_filled(
                container.get("volumeDevices"),
                "when hostUsers is false",
                check,
            );
        }
    }
    if spec.at("os.name").is("windows") {
        let set = ["hostUsers", "shareProcessNamespace", "resources"].map(|field| spec.get(field));
        enabled(&["hostPID", "hostIPC"])
            .chain(set)
            .for_each(|node| check.forbid(node, "when os.name is windows"));
    }
}

fn host_process(pod: Pod<'_>, check: &mut Check<'_, '_>) {
    const FLAG: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = pod.spec().at(FLAG);
    let flags = pod.containers().map(|container| container.at(FLAG));
    for flag in flags.clone().filter(|flag| {
        flag.bool()
            .zip(of_pod.bool())
            .is_some_and(|(own, pods)| own != pods)
    }) {
        check.invalid(flag, "must equal the pod's hostProcess");
    }
    let mut effective = flags.map(|flag| if flag.is_absent() { of_pod } else { flag });
    if let Some(enabled) = effective.clone().find(|flag| flag.is_true()) {
        if effective.any(is_off) {
            check.invalid(
                enabled,
                "must hold for all of the pod's containers, or none",
            );
        } else if is_off(pod.spec().get("hostNetwork")) {
            check.invalid(
                pod.spec().get("hostNetwork"),
                "must be true in a pod with hostProcess containers",
            );
        }
    }
}

fn profile_annotations(pod: Pod<'_>, check: &mut Check<'_, '_>) {
    let annotations = pod.0.at("metadata.annotations");
    if !annotations.exists() {
        return;
    }

    let containers =
        Names::of(&["containers", "initContainers"].map(|field| (pod.spec().get(field), "name")));
    for (key, value) in annotations.entries() {
        if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
            if containers.is_complete
                && value.key().is_some_and(Node::is_known)
                && !containers.known.contains(name)
            {
                check.invalid(
                    value.key().unwrap_or(value),
                    "names no container of this pod",
                );
            }
        } else if key != "seccomp.security.alpha.kubernetes.io/pod"
            && !key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
        {
            continue;
        }
        if !value.is("docker/default") || key.contains(".apparmor.") {
            check.format(value, |name| {
                let is_valid = matches!(name, "runtime/default" | "unconfined")
                    || name.starts_with("localhost/");
                (!is_valid)
                    .then(|| "must be runtime/default, unconfined or localhost/<profile>".into())
            });
        }
    }
}
