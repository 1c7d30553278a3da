//! Narrows a job's report to some files: those that a commit changes, or that the user names.
//!
//! The job's whole bundle (all the manifests that are applied together) has been checked, since those files need it as
//! their context. A finding stays if it touches one of those files, or if it is elsewhere and the change brought it
//! about. To find that out, the bundle is linted as it was at the earlier commits, but only if there is a finding
//! elsewhere at all.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use super::{lint, moved_files};
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides};
use crate::files;
use crate::finding::{Finding, Rule, Severity};
use crate::load::PAST_LIMIT;
use crate::model::{Bundle, Identity, Object, Path};
use crate::outcome::Outcome;
use crate::project::{PathSet, Unit};
use crate::read::Loaded;

/// What identifies a finding across commits. It has no line number, since lines move.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static Rule,
    is_error: bool,
    object: Option<Arc<Identity>>,
    path: Path,
    file: PathBuf,
    /// For a finding about no object, such as a key of a values file, the text that it points at.
    text: Option<String>,
}

impl Key {
    fn new(finding: &Finding) -> Self {
        let place = &finding.place;
        let text = match finding.object {
            Some(_) => None,
            None => place.file.text.get(place.range()).map(str::to_owned),
        };

        Self {
            rule: finding.rule,
            is_error: finding.severity == Severity::Error,
            object: finding.object.clone(),
            path: finding.path.clone(),
            file: files::path_of(&place.file.name),
            text,
        }
    }
}

/// Keeps the findings that touch the `focus` files, and those elsewhere that the change brought about.
pub fn narrow(
    focus: &PathSet,
    job: &Job,
    sides: &Sides,
    earlier_definitions: &Definitions,
    outcome: &mut Outcome,
) {
    let of_readers = sides.ours.skipped_by_readers_of(focus);
    outcome
        .skipped
        .retain(|entry| focus.touches_name(&entry.file) || of_readers.contains(&entry));
    outcome.coverage = sides.ours.coverage_of(focus);

    if job.ours.unit.as_ref().is_some_and(Unit::is_loose) {
        count_only(focus, &sides.ours.bundle, outcome);
    }

    let findings = &mut outcome.findings;
    downgrade_old_build_failures(sides, findings);
    moved_files::excuse(job, sides, earlier_definitions, findings);

    // A failed build may hide the very files in focus. A file past a limit hides only itself.
    let hides_others = |finding: &Finding| finding.rule.is_failure && finding.rule != PAST_LIMIT;
    // A fault in someone else's chart is only shown at the line of its version, and a bump that keeps it is not to blame.
    let needs_blame =
        |finding: &Finding| finding.foreign_source.is_some() && !job.earlier.is_empty();
    let always_stays = |finding: &Finding| {
        hides_others(finding) || (touches(finding, focus) && !needs_blame(finding))
    };

    if findings.iter().all(always_stays) {
        return;
    }

    if job.earlier.is_empty() {
        if !may_change_any_object(focus, job, sides) {
            findings.retain(always_stays);
        }
        return;
    }

    let old = earlier_findings(job, sides, earlier_definitions);
    findings.retain(|finding| always_stays(finding) || !old.contains(&Key::new(finding)));
}

/// Makes the report count only the objects and files in focus.
fn count_only(focus: &PathSet, bundle: &Bundle, outcome: &mut Outcome) {
    let mut objects = 0;
    let mut files = HashSet::default();

    for family in bundle.families() {
        let file = &family[0].document.provenance.file().name;
        if focus.touches_name(file) {
            objects += 1;
            files.insert(file);
        }
    }

    outcome.objects = objects;
    outcome.files = files.len();
}

/// Downgrades the failure of a Helm or kustomize build to a warning, if it failed in the same way before the change.
fn downgrade_old_build_failures(sides: &Sides, findings: &mut [Finding]) {
    let earlier = sides.readable_earlier();
    let old_failures: Vec<&Finding> = earlier.flat_map(Loaded::failed_builds).collect();

    for finding in findings {
        let is_same = |old: &&Finding| old.rule == finding.rule && old.message == finding.message;
        if old_failures.iter().any(is_same) {
            finding.downgrade("as it did before this change");
        }
    }
}

/// Whether a finding, or a place that it refers to, is in one of these files.
fn touches(finding: &Finding, focus: &PathSet) -> bool {
    let mut related = finding.related.iter();
    related.any(|related| focus.touches_name(&related.place.file.name))
        || focus.touches_name(&finding.place.file.name)
}

/// Whether these files may be to blame for a finding anywhere in the bundle.
///
/// Any file of a build can change any of its objects. And if the bundle has none of the files, the job runs because of
/// a CRD or a file of variables, which can change any object at all.
fn may_change_any_object(focus: &PathSet, job: &Job, sides: &Sides) -> bool {
    let has_build = sides.ours.bundle.objects().iter().any(Object::is_built);
    has_build || !job.ours.is_affected(focus)
}

/// Lints the bundle as it was at each earlier commit that could be read.
fn earlier_findings(job: &Job, sides: &Sides, definitions: &Definitions) -> HashSet<Key> {
    let mut keys = HashSet::default();

    for (manifests, read_result) in job.earlier.iter().zip(&sides.earlier) {
        let Ok(earlier) = read_result else {
            continue;
        };
        for finding in lint::findings(earlier, definitions, &manifests.settings) {
            keys.insert(Key::new(&finding));
        }
    }
    keys
}
