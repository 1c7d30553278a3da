//! Holds our files against themselves at an earlier commit.

use foldhash::HashSet;

use super::lint;
use crate::diff;
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides};
use crate::files;
use crate::finding::{Finding, Severity};
use crate::model::{Object, Skipped};
use crate::outcome::Outcome;
use crate::paths;
use crate::project::PathSet;
use crate::read::{Loaded, Manifests};
use crate::rules::{self, Inputs};
use crate::settings::{Mapping, Settings};

/// A merge is not blamed for what one of its parents had already done. What could not be compared is listed as skipped.
/// `all` has the sides of every job, to which an object may have moved.
pub fn regressions(
    job: &Job,
    sides: &Sides,
    all: &[&Sides],
    inputs: &Inputs<'_>,
    outcome: &mut Outcome,
) -> Vec<Finding> {
    for (then, loaded) in job
        .earlier
        .iter()
        .zip(&sides.earlier)
        .filter(|_| sides.ours.failed_builds().next().is_none())
    {
        let reasons: Vec<String> = match loaded {
            Ok(loaded)
                if loaded.bundle.files == 0 && !job.ours.may_be_absent && job.focus.is_none() =>
            {
                vec!["that commit has no manifest there".to_owned()]
            }
            Ok(loaded) => loaded
                .failed_builds()
                .map(|it| format!("not compared with it: {}", it.message))
                .collect(),
            Err(failure) => vec![format!("not compared with it: {}", failure.message)],
        };
        outcome
            .skipped
            .extend(reasons.into_iter().map(|reason| Skipped {
                file: name_of(then),
                reason,
            }));
    }
    let with_gaps: Vec<&Loaded> = all
        .iter()
        .map(|other| &other.ours)
        .filter(|ours| !ours.gaps().is_empty())
        .collect();
    let gap_with = |old: &Object| with_gaps.iter().find_map(|ours| ours.gap_with(old));
    let old_objects = sides
        .earlier
        .iter()
        .flatten()
        .flat_map(|earlier| earlier.bundle.objects());
    for gap in old_objects.filter_map(gap_with) {
        outcome.skipped.push(Skipped {
            file: gap.name.clone(),
            reason: gap.cause.reason().to_owned(),
        });
    }

    let is_elsewhere = |object: &Object| {
        let has = |side: &Loaded| side.bundle.find(object.identity.key()).is_some();
        let has_moved = all
            .iter()
            .any(|other| has(&other.ours) && !other.earlier.iter().flatten().any(has));
        has_moved || gap_with(object).is_some()
    };
    let is_built = sides.ours.failed_builds().next().is_none();
    let of_parent = |parent: &Loaded| {
        let lost = is_built.then(|| rules::data_loss::check(&parent.bundle, inputs, &is_elsewhere));
        against(parent, inputs)
            .into_iter()
            .chain(lost.into_iter().flatten())
            .collect()
    };
    let parents: Vec<(&Loaded, Vec<Finding>)> = sides
        .earlier
        .iter()
        .flatten()
        .map(|parent| (parent, of_parent(parent)))
        .collect();
    let is_new_to = |(parent, own): &(&Loaded, Vec<Finding>), finding: &Finding| {
        own.iter().any(|it| {
            (it.rule, &it.object, &it.path) == (finding.rule, &finding.object, &finding.path)
        }) || finding.rule != rules::data_loss::DATA_LOSS
            && finding
                .object
                .as_ref()
                .is_none_or(|object| parent.bundle.find(object.key()).is_none())
    };
    let found = parents.iter().flat_map(|(_, findings)| findings);
    let mut found: Vec<Finding> = found
        .filter(|it| parents.len() == 1 || parents.iter().all(|parent| is_new_to(parent, it)))
        .cloned()
        .collect();
    for finding in found
        .iter_mut()
        .filter(|finding| outcome.tally.is_some() && finding.rule.is_upstreams_call)
    {
        let mut of_object = outcome
            .drift
            .iter()
            .filter(|drift| Some(&drift.object) == finding.object.as_ref());
        if !of_object.any(|drift| {
            finding
                .causes
                .iter()
                .any(|cause| drift.path.overlaps(cause))
        }) {
            finding.downgrade("as upstream has it too");
        }
    }
    let is_vendored = |name: &str| {
        job.vendored
            .iter()
            .any(|it| paths::absolute(name).starts_with(paths::absolute(it)))
    };
    for finding in found
        .iter_mut()
        .filter(|it| it.rule.is_upstreams_call && is_vendored(&it.place.file.name))
    {
        finding.downgrade("in upstream's own copy");
    }
    found
}

fn name_of(earlier: &Manifests) -> String {
    let paths = earlier
        .unit
        .as_ref()
        .filter(|unit| !unit.is_loose())
        .map_or(&earlier.paths[..], |unit| std::slice::from_ref(&unit.name));
    paths
        .iter()
        .map(|path| earlier.view.name(path.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

fn against(earlier: &Loaded, inputs: &Inputs<'_>) -> Vec<Finding> {
    let settings = Settings {
        mapping: Mapping::default(),
        ..inputs.settings.clone()
    };
    let context =
        diff::Context::new(&earlier.bundle, inputs.bundle, inputs.crds, &settings).of_one_project();
    let comparison = diff::compare(&earlier.bundle, inputs.bundle, &context);
    rules::check_comparison(&comparison, inputs)
        .into_iter()
        .filter(Finding::is_regression)
        .collect()
}

/// Keeps the findings that touch these files, and those elsewhere that the change brought about.
pub fn focus(
    files: &PathSet,
    job: &Job,
    sides: &Sides,
    definitions: &Definitions,
    outcome: &mut Outcome,
) {
    let touches = |finding: &Finding| {
        let places = finding
            .related
            .iter()
            .map(|related| &related.place)
            .chain([&finding.place]);
        places
            .into_iter()
            .any(|place| files.touch_name(&place.file.name))
    };
    outcome
        .skipped
        .retain(|skipped| files.touch_name(&skipped.file));
    if job.ours.unit.as_ref().is_some_and(|unit| unit.is_loose()) {
        let names = sides
            .ours
            .bundle
            .families()
            .map(|family| &family[0].document.provenance.file().name);
        let names: Vec<&String> = names.filter(|name| files.touch_name(name)).collect();
        (outcome.objects, outcome.files) =
            (names.len(), names.into_iter().collect::<HashSet<_>>().len());
    }
    let failed_before: Vec<&Finding> = sides
        .earlier
        .iter()
        .flatten()
        .flat_map(Loaded::failed_builds)
        .collect();
    for finding in &mut outcome.findings {
        if failed_before
            .iter()
            .any(|old| (old.rule, &old.message) == (finding.rule, &finding.message))
        {
            finding.downgrade("as it did before this change");
        }
    }
    let is_kept = |finding: &Finding| finding.rule.is_failure || touches(finding);
    if outcome.findings.iter().all(is_kept) {
        return;
    }
    if job.earlier.is_empty() {
        // Any file of a build can change any of its objects, and a CRD or a file of variables any object at all.
        let is_built = sides
            .ours
            .bundle
            .objects()
            .iter()
            .any(|object| object.document.provenance.build().is_some());
        let is_all_in_doubt = is_built || !job.ours.is_affected(files);
        return outcome
            .findings
            .retain(|finding| is_all_in_doubt || is_kept(finding));
    }
    let key = |finding: &Finding| {
        let file = files::path_of(&finding.place.file.name);
        (
            finding.rule,
            finding.severity == Severity::Error,
            finding.object.clone(),
            finding.path.clone(),
            file,
        )
    };
    let parents = job
        .earlier
        .iter()
        .zip(&sides.earlier)
        .filter_map(|(then, loaded)| Some((then, loaded.as_ref().ok()?)));
    let old =
        parents.flat_map(|(then, loaded)| lint::findings(loaded, definitions, &then.settings));
    let old: HashSet<_> = old.map(|finding| key(&finding)).collect();
    outcome
        .findings
        .retain(|finding| is_kept(finding) || !old.contains(&key(finding)));
}
