//! Probes and lifecycle hooks.

use super::int_or;
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::require_format;
use crate::validate::format;

pub fn check(container: Node<'_>, pod_spec: Node<'_>, check: &mut Check<'_, '_>) {
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let probe = container.get(name);
        if !probe.is_known() {
            continue;
        }
        handler(probe, "grpc", check);
        for field in [
            "initialDelaySeconds",
            "timeoutSeconds",
            "periodSeconds",
            "successThreshold",
            "failureThreshold",
        ] {
            check.at_least(probe.get(field), 0);
        }
        let (grace, successes) = (
            probe.get("terminationGracePeriodSeconds"),
            probe.get("successThreshold"),
        );
        check.at_least(grace, 1);
        if name == "readinessProbe" {
            check.forbid(grace, "in a readinessProbe");
        } else if successes.int().is_some_and(|count| count > 1) {
            check.invalid(successes, format!("must be 1 in a {name}"));
        }
    }
    for hook in [
        container.at("lifecycle.postStart"),
        container.at("lifecycle.preStop"),
    ] {
        if !hook.is_known() {
            continue;
        }
        handler(hook, "sleep", check);
        let (seconds, grace) = (
            hook.at("sleep.seconds"),
            int_or(pod_spec.get("terminationGracePeriodSeconds"), 30),
        );
        check.at_least(seconds, check.before(33).into());
        if let Some((_, grace)) = seconds
            .int()
            .zip(grace)
            .filter(|(seconds, grace)| *seconds > (*grace).max(1))
        {
            check.invalid(
                seconds,
                format!("must not exceed the pod's terminationGracePeriodSeconds, {grace}"),
            );
        }
    }
}

/// `own_action` is the one that probes and hooks do not share.
fn handler(handler: Node<'_>, own_action: &str, check: &mut Check<'_, '_>) {
    check.exactly_one(handler, &["exec", "httpGet", "tcpSocket", own_action]);
    if handler.get("exec").exists() {
        check.require(handler.at("exec.command"));
    }
    for action in ["httpGet", "tcpSocket", "grpc"]
        .map(|name| handler.get(name))
        .into_iter()
        .filter(|a| a.exists())
    {
        require_format(action.get("port"), format::port_name, check);
        check.range(action.get("port"), 1..=65535);
    }
    check.one_of(handler.at("httpGet.scheme"), &["HTTP", "HTTPS"]);
    for header in handler.at("httpGet.httpHeaders").items() {
        require_format(header.get("name"), header_name, check);
    }
}

fn header_name(name: &str) -> Option<String> {
    name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .then(|| "must be letters, digits and '-'".into())
}
