//! Finds the problems that `kcheck sync` brings in when it merges a new upstream release into the user's files: new
//! lint errors, and regressions for a cluster that runs the unedited files.
//!
//! The edits are made all the same, since upstream's release may have these problems too. But the problems are reported
//! as findings, so the command exits with a failure. An object that upstream does not have gets a note if it changes
//! with a variable.
//!
//! The functions take the user's manifests as read before the edits and after them. `job` has the settings to read them
//! with, and `definitions` has the CRDs to check custom resources against.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::diff::{self, Comparison};
use crate::engine::check::lint;
use crate::engine::plan::Job;
use crate::engine::workspace::Definitions;
use crate::finding::{Finding, Rule, Severity};
use crate::model::{Identity, Path, Step};
use crate::read::Loaded;
use crate::rules::{Inputs, upgrade, upstream_change};
use crate::sync::OwnObject;

/// What the edited files do to a cluster that runs the unedited files.
pub struct Effects {
    pub findings: Vec<Finding>,
    /// The notes among them, at their places before any edit.
    pub first_findings: Vec<Finding>,
}

/// What would go wrong when the edited files are applied over the unedited ones, and which of `own_objects` would
/// change.
pub fn of_update(
    job: &Job,
    definitions: &Definitions,
    unedited: &Loaded,
    edited: &Loaded,
    own_objects: &[OwnObject],
) -> Effects {
    let crds = definitions.for_bundle(&edited.bundle);
    let settings = &job.ours.settings;

    // Both sides are the user's files, so the mapping from upstream's names to the user's is turned off.
    let context = diff::Context::new(&unedited.bundle, &edited.bundle, &crds, settings).unmapped();
    let comparison = diff::compare(&unedited.bundle, &edited.bundle, &context);

    let inputs = Inputs::new(&edited.bundle, &crds, settings);
    let mut findings = upgrade::check_after_sync(&comparison, &inputs);
    let mut first_findings = Vec::new();

    let mut changed_paths = changed_paths(&comparison);
    for own in own_objects {
        let mut paths = changed_paths.remove(&*own.identity).unwrap_or_default();
        paths.extend(&own.changed_holes);
        if paths.is_empty() {
            continue;
        }

        if let Some(object) = edited.bundle.find(own.identity.key()) {
            findings.push(upstream_change::of_own_object(object, &paths));
        }
        if let Some(object) = unedited.bundle.find(own.identity.key()) {
            first_findings.push(upstream_change::of_own_object(object, &paths));
        }
    }
    Effects {
        findings,
        first_findings,
    }
}

/// The paths at which each edited object differs from what it was.
fn changed_paths<'c>(comparison: &'c Comparison<'_>) -> HashMap<&'c Identity, BTreeSet<&'c Path>> {
    let mut by_object = HashMap::default();

    for pair in &comparison.pairs {
        let paths = pair.differences.iter().map(|difference| &difference.path);
        by_object.insert(&*pair.new[0].identity, paths.collect());
    }
    by_object
}

/// The lint errors that the edits bring in.
pub fn new_errors(
    job: &Job,
    definitions: &Definitions,
    unedited: &Loaded,
    edited: &Loaded,
) -> Vec<Finding> {
    let errors = |side: &Loaded| {
        let mut findings = lint::findings(side, definitions, &job.ours.settings);
        findings.retain(|finding| finding.severity == Severity::Error);
        findings
    };
    let (old, new) = rayon::join(|| errors(unedited), || errors(edited));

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

/// A key that identifies a finding both before and after an edit. It leaves out list indexes, since an edit may move
/// items.
fn stable_key(finding: &Finding) -> (&'static Rule, Option<String>, Vec<Step>) {
    let mut steps = finding.path.0.clone();
    steps.retain(|step| !matches!(step, Step::Index(_)));

    (
        finding.rule,
        finding.object.as_ref().map(ToString::to_string),
        steps,
    )
}
