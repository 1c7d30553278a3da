//! The record of what one source (a file, a chart or a kustomization) gave, and of the release or build that it counts as.

use std::ops::Range;

use crate::build::{BUILD_FAILED, BUILD_SKIPPED};
use crate::files::View;
use crate::helm::Release;
use crate::load::Contents;
use crate::model::{Renderable, Rendering, Skipped, Unrendered};
use crate::paths;
use crate::project::{Build, PathSet, Source};

/// What one source gave.
pub struct Yield {
    pub view: View,
    pub source: Source,
    /// Whether it gave an object to check, or a finding about its text.
    pub is_checked: bool,
    /// What it counts as, if it is a release or a build that was rendered in full, or a file of such a build.
    pub rendering: Option<Rendering>,
    /// Whether it is of this repository, and may have objects that were not seen.
    pub has_gaps: bool,
    pub unrendered: Vec<Unrendered>,
    pub skipped: Vec<Skipped>,
    /// Where its objects are among those of the bundle.
    pub objects: Range<usize>,
}

impl Yield {
    pub fn new(view: &View, source: &Source, contents: &Contents) -> Self {
        let has_objects = !contents.families.is_empty();
        let is_file = matches!(source.unplaced(), Source::File(_));

        let mut rendering = None;
        if contents.unrendered.is_empty() && !contents.is_not_installed {
            rendering = rendering_of(source, view);
        }

        let mut findings = contents.findings.iter();
        let has_failed =
            findings.any(|finding| [BUILD_FAILED, BUILD_SKIPPED].contains(&finding.rule));
        let is_followed = !matches!(source.unplaced(), Source::Unrendered(_))
            && (source.path().is_some() || has_objects);
        let is_unrendered = is_followed && !contents.unrendered.is_empty();

        Self {
            view: view.clone(),
            source: source.clone(),
            is_checked: has_objects || (is_file && contents.files > 0),
            rendering,
            has_gaps: contents.has_gaps || has_failed || is_unrendered,
            unrendered: contents.unrendered.clone(),
            skipped: contents.skipped.clone(),
            objects: 0..0,
        }
    }

    pub fn deployer_name(&self) -> Option<&str> {
        match &self.source {
            Source::Placed(_, placement) => Some(&placement.deployer.name),
            _ => None,
        }
    }

    pub fn reads_any(&self, files: &PathSet) -> bool {
        self.source.is_affected(&self.view, files)
    }
}

/// The release or the build that a source is, or is a file of. `None` for a file that nothing deploys.
fn rendering_of(source: &Source, view: &View) -> Option<Rendering> {
    let deployer = match source {
        Source::Placed(_, placement) => Some(placement),
        _ => None,
    };

    let (what, inputs) = match source.unplaced() {
        Source::Build(Build::Chart(release)) => (Renderable::Release, inputs_of(release)),
        Source::Build(build) => (Renderable::Build, paths::display_name(build.folder())),
        Source::File(_) if deployer.is_some() => (Renderable::Build, String::new()),
        _ => return None,
    };

    // One deployer may be given another folder or other values in each cluster, and then it makes several.
    let (file, name) = match deployer {
        Some(placement) if inputs.is_empty() => {
            (view.name(&placement.file), placement.deployer.name.clone())
        }
        Some(placement) => {
            let name = format!("{} with {inputs}", placement.deployer.name);
            (view.name(&placement.file), name)
        }
        None => (view.name(source.path()?), inputs),
    };
    Some(Rendering { what, file, name })
}

/// A release's chart and values files.
fn inputs_of(release: &Release) -> String {
    let mut names = vec![paths::display_name(&release.chart.folder)];
    names.extend(release.values_files().map(paths::display_name));
    names.join(", ")
}
