//! The controls of the baseline level, which the restricted level has too.

use super::review::Review;
use crate::model::Node;

const CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
/// The allowed sysctls, each with the minor version that first allowed it.
const SYSCTLS: [(&str, u8); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];
const HANDLERS: [&str; 5] = [
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

pub fn check(review: &mut Review<'_>, is_restricted: bool) {
    let spec = review.pod.spec();
    for field in ["hostNetwork", "hostPID", "hostIPC"]
        .into_iter()
        .filter(|field| spec.get(field).is_true())
    {
        review.forbid(spec.get(field), field);
    }
    for source in spec
        .get("volumes")
        .items()
        .map(|volume| volume.get("hostPath"))
        .filter(|it| it.is_known())
    {
        review.forbid(source, "hostPath volumes");
    }
    for name in spec
        .at("securityContext.sysctls")
        .items()
        .map(|sysctl| sysctl.get("name"))
    {
        let is_safe = SYSCTLS
            .iter()
            .any(|&(safe, since)| name.is(safe) && !review.before(since));
        review.allow_only(name, "the sysctl", |_| is_safe);
    }
    review
        .contexts()
        .for_each(|context| shared_context(context, review));
    review
        .pod
        .containers()
        .for_each(|it| container(it, is_restricted, review));
    profile_annotations(review);
}

/// What a pod's context and a container's have in common.
fn shared_context<'a>(context: Node<'a>, review: &mut Review<'a>) {
    let host_process = context.at("windowsOptions.hostProcess");
    if host_process.is_true() {
        review.forbid(host_process, "hostProcess");
    }
    let (seccomp, app_armor) = (
        context.at("seccompProfile.type"),
        context.at("appArmorProfile.type"),
    );
    if seccomp.is("Unconfined") && review.since(19) {
        review.forbid(seccomp, "an Unconfined seccompProfile");
    }
    if app_armor.is("Unconfined") {
        review.forbid(app_armor, "an Unconfined appArmorProfile");
    }
    let (options, knows_engines) = (context.get("seLinuxOptions"), !review.before(31));
    review.allow_only(options.get("user"), "the SELinux user", |_| false);
    review.allow_only(options.get("role"), "the SELinux role", |_| false);
    review.allow_only(options.get("type"), "the SELinux type", |kind| {
        matches!(kind, "container_t" | "container_init_t" | "container_kvm_t")
            || knows_engines && kind == "container_engine_t"
    });
}

fn container<'a>(container: Node<'a>, is_restricted: bool, review: &mut Review<'a>) {
    let context = container.get("securityContext");
    if context.get("privileged").is_true() {
        review.forbid(context.get("privileged"), "privileged containers");
    }
    for capability in context.at("capabilities.add").items() {
        review.allow_only(capability, "adding the capability", |name| {
            CAPABILITIES.contains(&name)
        });
    }
    // Before 1.33 a server drops the field.
    if review.newest_server >= 33 && (is_restricted || !review.may_spare_user_namespace()) {
        review.allow_only(context.get("procMount"), "procMount", |kind| {
            kind == "Default"
        });
    }
    for port in container
        .get("ports")
        .items()
        .map(|port| port.get("hostPort"))
    {
        if let Some(number) = port.int().filter(|number| *number != 0) {
            review.forbid(port, format_args!("hostPort {number}"));
        }
    }
    if review.since(34) {
        for handler in HANDLERS.map(|handler| container.at(handler)) {
            for host in [handler.at("httpGet.host"), handler.at("tcpSocket.host")] {
                review.allow_only(host, "a probe or hook with the host", |_| false);
            }
        }
    }
}

fn profile_annotations(review: &mut Review<'_>) {
    let pod = review.pod;
    for (key, value) in pod
        .0
        .at("metadata.annotations")
        .entries()
        .filter(|(_, value)| value.is("unconfined"))
    {
        let is_forbidden = match key.split_once('/').unwrap_or_default() {
            ("container.apparmor.security.beta.kubernetes.io", _) => true,
            ("seccomp.security.alpha.kubernetes.io", "pod") => review.before(19),
            ("container.seccomp.security.alpha.kubernetes.io", name) => {
                review.before(19)
                    && pod
                        .containers()
                        .any(|container| container.get("name").is(name))
            }
            _ => false,
        };
        if is_forbidden {
            review.forbid(value, "an unconfined profile");
        }
    }
}
