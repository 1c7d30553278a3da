//! Finds the problems that `kcheck sync` brings in when it merges a new upstream release into the user's files: new
//! lint errors, and regressions for a cluster that runs the unedited files.
//!
//! The edits are made all the same, since upstream's release may have these problems too. But the problems are reported
//! as findings, so the command exits with a failure.
//!
//! The functions take the user's manifests as read before the edits and after them. `job` has the settings to read them
//! with, and `definitions` has the CRDs to check custom resources against.

use foldhash::HashMap;

use crate::diff;
use crate::engine::check::lint;
use crate::engine::plan::Job;
use crate::engine::workspace::Definitions;
use crate::finding::{Finding, Rule, Severity};
use crate::model::Step;
use crate::read::Loaded;
use crate::rules::{Inputs, upgrade};

/// What would go wrong in a cluster that runs ours, when the edited files are applied over it.
pub fn regressions(
    job: &Job,
    definitions: &Definitions,
    ours: &Loaded,
    edited: &Loaded,
) -> Vec<Finding> {
    let crds = definitions.for_bundle(&edited.bundle);
    let settings = &job.ours.settings;

    let context = diff::Context::new(&ours.bundle, &edited.bundle, &crds, settings).unmapped();
    let upgrade = diff::compare(&ours.bundle, &edited.bundle, &context);

    upgrade::check_after_sync(&upgrade, &Inputs::new(&edited.bundle, &crds, settings))
}

/// The lint errors that the edits bring in.
pub fn new_errors(
    job: &Job,
    definitions: &Definitions,
    ours: &Loaded,
    edited: &Loaded,
) -> Vec<Finding> {
    let errors = |side: &Loaded| {
        let mut findings = lint::findings(side, definitions, &job.ours.settings);
        findings.retain(|finding| finding.severity == Severity::Error);
        findings
    };
    let (old, new) = rayon::join(|| errors(ours), || errors(edited));

    let mut known: HashMap<_, usize> = HashMap::default();
    for finding in &old {
        *known.entry(stable_key(finding)).or_default() += 1;
    }

    let mut introduced = Vec::new();
    for mut finding in new {
        match known.get_mut(&stable_key(&finding)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => {
                finding.note("once the changes are made");
                introduced.push(finding);
            }
        }
    }
    introduced
}

/// What tells a finding from others before and after an edit, which may move the items of a list.
fn stable_key(finding: &Finding) -> (&'static Rule, Option<String>, Vec<Step>) {
    let mut steps = finding.path.0.clone();
    steps.retain(|step| !matches!(step, Step::Index(_)));

    (
        finding.rule,
        finding.object.as_ref().map(ToString::to_string),
        steps,
    )
}
