//! The kubelet does not start a container that must not be root and is told to be.

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::Object;

rule!(pub NON_ROOT_AS_ROOT = "non-root-as-root", Error);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(pod) = object.pod() else { return };
    let shared = pod.spec().get("securityContext");
    for container in pod.containers() {
        let own = container.get("securityContext");
        let effective = |field| {
            if own.get(field).is_absent() {
                shared.get(field)
            } else {
                own.get(field)
            }
        };
        let user = effective("runAsUser");
        if user.int() != Some(0) || !effective("runAsNonRoot").is_true() {
            continue;
        }
        let name = container.get("name").show();
        let finding = findings
            .report(
                NON_ROOT_AS_ROOT,
                user,
                format!("container {name} never starts: runAsNonRoot forbids its user 0"),
            )
            .related(effective("runAsNonRoot").place(), "this applies to it")
            .help("give it another user, or set runAsNonRoot: false in its own securityContext");
        if inputs.settings.partial {
            finding.downgrade("unless a patch outside these inputs changes that");
        }
    }
}
