//! Remembers what each source (a file, a chart or a kustomization) gave, so that a report can say how much was seen: of
//! a whole bundle, or only of the sources that read the files of a commit.

use std::path::PathBuf;

use super::loaded::Loaded;
use crate::files::View;
use crate::helm::Release;
use crate::load::Contents;
use crate::model::{Coverage, Renderable, Rendering, Skipped, Unrendered};
use crate::paths;
use crate::project::{Build, PathSet, Source};

/// What one source gave.
pub(super) struct Yield {
    view: View,
    source: Source,
    /// Whether it gave an object to check, or a finding about its text.
    is_checked: bool,
    /// What it counts as, if it is a release or a build that was rendered in full, or a file of such a build.
    rendering: Option<Rendering>,
    unrendered: Vec<Unrendered>,
    skipped: Vec<Skipped>,
}

impl Yield {
    pub(super) fn new(view: &View, source: &Source, contents: &Contents) -> Self {
        let has_objects = !contents.families.is_empty();
        let is_file = matches!(source.unplaced(), Source::File(_));

        let mut rendering = None;
        if contents.unrendered.is_empty() && !contents.is_not_installed {
            rendering = rendering_of(source, view);
        }

        Self {
            view: view.clone(),
            source: source.clone(),
            is_checked: has_objects || (is_file && contents.files > 0),
            rendering,
            unrendered: contents.unrendered.clone(),
            skipped: contents.skipped.clone(),
        }
    }

    fn reads_any(&self, files: &PathSet) -> bool {
        self.source.is_affected(&self.view, files)
    }
}

impl Loaded {
    /// Which releases and builds were rendered, and which were not.
    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for one in &self.yields {
            if let Some(rendering) = &one.rendering {
                coverage.add_rendered(rendering.clone());
            }
        }
        for record in &self.bundle.unrendered {
            coverage.add_unrendered(record);
        }
        coverage
    }

    /// Like `coverage`, for the releases and builds that read any of these files or are written in one.
    pub fn coverage_of(&self, files: &PathSet) -> Coverage {
        let mut coverage = Coverage::default();

        for one in &self.yields {
            let counts = one.rendering.is_some() || !one.unrendered.is_empty();
            if !counts || !one.reads_any(files) {
                continue;
            }

            if let Some(rendering) = &one.rendering {
                coverage.add_rendered(rendering.clone());
            }
            for record in &one.unrendered {
                coverage.add_unrendered(record);
            }
        }

        for record in &self.bundle.unrendered {
            if files.touches_name(&record.file) {
                coverage.add_unrendered(record);
            }
        }
        coverage
    }

    /// What was skipped of the sources that read any of these files, such as a library chart.
    pub fn skipped_by_readers_of(&self, files: &PathSet) -> Vec<&Skipped> {
        let mut skipped = Vec::new();
        for one in &self.yields {
            if !one.is_checked && !one.skipped.is_empty() && one.reads_any(files) {
                skipped.extend(&one.skipped);
            }
        }
        skipped
    }

    /// The absolute paths that are read by a source which gave something to check.
    pub fn paths_checked(&self) -> Vec<PathBuf> {
        let mut checked = Vec::new();
        for one in &self.yields {
            if one.is_checked {
                checked.extend(one.source.real_reads(&one.view));
            }
        }
        checked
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
