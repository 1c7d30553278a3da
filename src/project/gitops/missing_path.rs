//! Reports an object of Flux or Argo CD that deploys a path which this repository does not have.
//!
//! Only an object that surely names this repository is reported, since a fork or a mirror may have other folders.

use std::path::Path;

use super::this_repository::{Confidence, Target, ThisRepository};
use super::{argo, flux};
use crate::files::View;
use crate::finding::{Finding, Findings, rule};
use crate::model::Object;
use crate::paths;
use crate::text::closest;

rule!(pub MISSING_PATH = "missing-path", Warning);

/// A finding for each path of this repository that an object deploys and that is not there.
pub fn missing_paths(repository: &ThisRepository, view: &View, object: &Object) -> Vec<Finding> {
    let mut targets = argo::targets(repository, view, object);
    if let Some(target) = flux::target(repository, view, object) {
        targets.push(target);
    }

    let mut findings = Findings::new(object);
    for target in targets {
        if target.confidence == Confidence::Sure && view.kind(&target.folder).is_none() {
            report(repository, view, &target, &mut findings);
        }
    }
    findings.found
}

fn report(
    repository: &ThisRepository,
    view: &View,
    target: &Target<'_>,
    findings: &mut Findings<'_>,
) {
    let top = paths::absolute(&repository.top);
    let from_top = paths::relative(&top, &paths::absolute(&target.folder));
    let shown = paths::display_name(&from_top);

    let message = format!("this repository has no {shown}, so nothing is deployed");
    let help = match suggest_name(view, &target.folder) {
        Some(name) => format!("did you mean {name}?"),
        None => "name a folder of this repository, from its top".to_owned(),
    };
    findings
        .report(MISSING_PATH, target.node, message)
        .help(help);
}

/// A name that the first missing part of a path may be a misspelling of: `apps` for `aps/prod`, if `apps` is there.
fn suggest_name(view: &View, folder: &Path) -> Option<String> {
    let first_missing = folder
        .ancestors()
        .take_while(|ancestor| view.kind(ancestor).is_none())
        .last()?;
    let missing_name = first_missing.file_name()?.to_str()?;

    let mut siblings = Vec::new();
    for entry in first_missing.parent()?.read_dir().ok()?.flatten() {
        if let Ok(name) = entry.file_name().into_string()
            && name != missing_name
        {
            siblings.push(name);
        }
    }

    let suggestion = closest(missing_name, siblings.iter().map(String::as_str))?;
    Some(suggestion.to_owned())
}
