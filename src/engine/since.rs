//! Holds our files against themselves at an earlier commit.

use foldhash::HashSet;

use super::job::{Job, Sides};
use super::lint;
use crate::diff;
use crate::failure::Result;
use crate::finding::{Finding, Severity};
use crate::model::Skipped;
use crate::outcome::Outcome;
use crate::rules::{self, Inputs};
use crate::settings::{Mapping, Settings};
use crate::source::{self, Loaded, git};

/// A commit that mends a broken build must not be stopped by it, so that is only noted.
pub fn load(job: &Job, outcome: &mut Outcome) -> Result<Option<Loaded>> {
    let Some(revision) = &job.since else { return Ok(None) };
    git::Repository::open(&job.settings)?.require(revision)?;
    let paths: Vec<String> = job.ours.iter().map(|path| git::at(revision, path)).collect();
    let loaded = source::load_present(&paths, &job.settings);
    if loaded.as_ref().is_ok_and(|earlier| earlier.bundle.files == 0) && !job.may_be_empty {
        outcome.skipped.push(Skipped { file: paths.join(" "), reason: "that commit has no manifest there".to_owned() });
    }
    Ok(loaded
        .map_err(|failure| {
            let reason =
                format!("not compared with it: {}", failure.message.split_whitespace().collect::<Vec<_>>().join(" "));
            outcome.skipped.push(Skipped { file: paths.join(" "), reason });
        })
        .ok())
}

pub fn add_regressions(earlier: &Loaded, inputs: &Inputs<'_>, outcome: &mut Outcome) {
    let settings = Settings { mapping: Mapping::default(), ..inputs.settings.clone() };
    let context = diff::Context::new(&earlier.bundle, inputs.bundle, inputs.crds, &settings).of_one_project();
    let comparison = diff::compare(&earlier.bundle, inputs.bundle, &context);
    for mut finding in rules::check_comparison(&comparison, inputs).into_iter().filter(Finding::is_regression) {
        let mut of_object = outcome.drift.iter().filter(|drift| Some(&drift.object) == finding.object.as_ref());
        let is_our_own = of_object.any(|drift| finding.causes.iter().any(|cause| drift.path.overlaps(cause)));
        if outcome.tally.is_some() && finding.rule.is_upstreams_call && !is_our_own {
            finding.soften("as upstream has it too");
        }
        outcome.findings.push(finding);
    }
}

/// Keeps the findings that touch these files, and those elsewhere that the change brought about.
pub fn focus(
    files: &HashSet<String>,
    earlier: Option<&Loaded>,
    sides: &Sides,
    settings: &Settings,
    outcome: &mut Outcome,
) {
    let touches = |finding: &Finding| {
        let places = finding.related.iter().map(|related| &related.place).chain([&finding.place]);
        places.into_iter().any(|place| files.contains(&place.file.name))
    };
    outcome.skipped.retain(|skipped| files.contains(&skipped.file) || skipped.file.starts_with("git:"));
    if outcome.findings.iter().all(touches) {
        return;
    }
    let Some(earlier) = earlier else {
        // Any file of a build can change any of its objects.
        let is_built = sides.ours.bundle.objects().iter().any(|object| object.document.provenance.build().is_some());
        return outcome.findings.retain(|finding| is_built || touches(finding));
    };
    let old = lint::findings(earlier, &sides.crds, settings);
    let key = |finding: &Finding| {
        (finding.rule, finding.severity == Severity::Error, finding.object.clone(), finding.path.clone())
    };
    let old: HashSet<_> = old.iter().map(key).collect();
    outcome.findings.retain(|finding| touches(finding) || !old.contains(&key(finding)));
}
