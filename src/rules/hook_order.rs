//! Helm waits for a hook's Job or Pod to end, so all that it needs must be there already.

use super::{Inputs, graph};
use crate::finding::{Findings, rule};
use crate::model::Object;

rule!(HOOK_NEEDS_LATER_OBJECT = "hook-needs-later-object", Error);
check!(Object, check);

/// The hooks that run while the release's ordinary objects do not exist, each with why.
const PHASES: [(&str, &str); 2] = [
    ("pre-install", "makes only after this hook has ended"),
    ("post-delete", "has deleted before this hook starts"),
];

fn phases(object: &Object) -> impl Iterator<Item = &str> {
    object
        .annotation("helm.sh/hook")
        .text()
        .split(',')
        .map(str::trim)
        .filter(|phase| !phase.is_empty())
}

/// Helm runs the hooks of one phase by weight, then by name. It takes a weight that is no number for 0.
fn turn(hook: &Object) -> (i64, &str) {
    (
        hook.annotation("helm.sh/hook-weight")
            .text()
            .parse()
            .unwrap_or(0),
        hook.name(),
    )
}

/// Whether an object is in the cluster when a hook of this phase starts.
fn is_there(target: &Object, hook: &Object, phase: &str) -> bool {
    let outlives_release = match phases(target).next() {
        Some(_) => !target
            .annotation("helm.sh/hook-delete-policy")
            .text()
            .contains("hook-succeeded"),
        None => target.annotation("helm.sh/resource-policy").is("keep"),
    };
    target.document.provenance.build() != hook.document.provenance.build()
        || phases(target).any(|own| own == phase) && turn(target) <= turn(hook)
        || phase == "post-delete" && outlives_release
}

fn check(hook: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !matches!(hook.kind(), "Job" | "Pod") || hook.document.provenance.chart().is_none() {
        return;
    }
    let mut said = Vec::new();
    for (phase, why) in PHASES
        .into_iter()
        .filter(|(phase, _)| phases(hook).any(|own| own == *phase))
    {
        for reference in graph::references(hook)
            .into_iter()
            .filter(|it| !it.is_optional)
        {
            let targets = reference.targets(inputs);
            let is_late = |target: &&&Object| !is_there(target, hook, phase);
            let Some(target) = targets
                .first()
                .filter(|_| targets.iter().all(|it| is_late(&it)))
            else {
                continue;
            };
            if said.contains(&&target.identity) {
                continue;
            }
            said.push(&target.identity);
            let is_in_phase = phases(target).any(|own| own == phase);
            let why = if is_in_phase { PHASES[0].1 } else { why };
            let message = format!(
                "this {phase} hook needs {} {}, which Helm {why}",
                target.kind(),
                target.name()
            );
            let finding = findings.report(HOOK_NEEDS_LATER_OBJECT, reference.name, message);
            finding.related(target.place(), format!("the {}", target.kind()));
            finding.help(format!(
                "make that a {phase} hook too, with a lower helm.sh/hook-weight"
            ));
            if is_in_phase && turn(target).0 == turn(hook).0 {
                finding.downgrade("Argo CD orders hooks of one weight by kind, and would not");
            } else if hook.is_deployed() && phase == "pre-install" {
                finding.downgrade("unless the release is installed already");
            } else if reference
                .name
                .parent()
                .and_then(|it| it.parent())
                .is_some_and(|it| it.name() == "imagePullSecrets")
            {
                finding.downgrade("unless the image is public");
            }
        }
    }
}
