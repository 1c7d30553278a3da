//! Reports the changes to the files of upstream's chart that ours, the user's copy of that chart, lacks after
//! `kcheck sync`.
//!
//! This needs the base, the release that ours last followed, as a chart. A base that kcheck keeps holds only rendered
//! objects, and the report then says so.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::edit::Revision;
use crate::engine::plan::Job;
use crate::files::View;
use crate::finding::{Finding, Unchecked};
use crate::model::Bundle;
use crate::outcome::Outcome;
use crate::project::Build;
use crate::rules::upstream_change;
use crate::sync::SourceFile;
use crate::text::File;

const UNRENDERED: Unchecked = Unchecked {
    noun: "upstream chart",
    why: "in the branches that its values switch off (pass --base with the old chart)",
};

/// A chart's folder, in the work tree or at a commit.
struct ChartFolder {
    view: View,
    path: PathBuf,
}

impl ChartFolder {
    fn find(view: &View, named: &str) -> Option<Self> {
        let (view, path) = view.locate(named).ok()?;
        let is_chart = matches!(Build::in_folder(&view, &path), Some(Build::Chart(_)));

        is_chart.then_some(Self { view, path })
    }

    /// The files that decide what it renders, relative to its folder.
    fn sources(&self) -> BTreeSet<PathBuf> {
        let mut sources = BTreeSet::from([PathBuf::from("values.yaml")]);

        for folder in ["templates", "crds"] {
            for path in self
                .view
                .all_below(&self.path.join(folder))
                .unwrap_or_default()
            {
                if let Ok(relative) = path.strip_prefix(&self.path)
                    && !relative.ends_with("NOTES.txt")
                    && !relative.starts_with("templates/tests")
                {
                    sources.insert(relative.to_owned());
                }
            }
        }
        sources
    }

    fn file(&self, relative: &Path) -> Option<Arc<File>> {
        self.view.text(&self.path.join(relative)).ok()
    }
}

/// The three versions of one chart, and ours with the edits of the sync.
struct Charts {
    base: ChartFolder,
    upstream: ChartFolder,
    ours: ChartFolder,
    edited: ChartFolder,
}

/// Adds to `outcome` a finding for each file with changes that ours lacks. `rendered` are upstream's objects.
pub fn check(
    job: &Job,
    rendered: &Bundle,
    revision: &Revision,
    will_write: bool,
    outcome: &mut Outcome,
) {
    let view = &job.ours.view;
    let Some(upstream) = job
        .upstream
        .as_ref()
        .and_then(|named| ChartFolder::find(view, named))
    else {
        return;
    };
    let Some(ours) = ChartFolder::find(view, &job.ours.paths[0]) else {
        return;
    };

    // Two charts for one program may share a few names, such as `deployment.yaml`, without being copies.
    let upstream_sources = upstream.sources();
    let shared = upstream_sources.intersection(&ours.sources()).count();
    // Ours counts as a copy only if it has over half of upstream's files.
    if shared * 2 <= upstream_sources.len() {
        return;
    }

    let Some(base) = job
        .base
        .as_ref()
        .and_then(|named| ChartFolder::find(view, named))
    else {
        *outcome.unchecked.entry(UNRENDERED).or_default() += 1;
        return;
    };

    let edited = ChartFolder {
        view: ours.view.with_edits(revision.texts()),
        path: ours.path.clone(),
    };
    let charts = Charts {
        base,
        upstream,
        ours,
        edited,
    };

    for relative in upstream_sources.union(&charts.base.sources()) {
        outcome
            .findings
            .extend(charts.check_file(relative, rendered, will_write));
    }
}

impl Charts {
    fn check_file(&self, relative: &Path, rendered: &Bundle, will_write: bool) -> Option<Finding> {
        let base = self.base.file(relative);
        let upstream = self.upstream.file(relative);

        let Some(edited) = self.edited.file(relative) else {
            // Ours lacks the file. If the base had it, we dropped it on purpose. If it renders an object, the merge has
            // dealt with that object. Any other such file is reported.
            let new =
                upstream.filter(|file| base.is_none() && !renders_an_object(file, rendered))?;
            return Some(upstream_change::of_unrendered_file(&new));
        };

        // A file that the sync has made has no earlier text.
        let ours = self
            .ours
            .file(relative)
            .unwrap_or_else(|| Arc::clone(&edited));
        let missed = SourceFile {
            base,
            upstream,
            ours,
            edited,
        }
        .missed_lines();

        let mut places = Vec::new();
        for lines in missed {
            let ours = if will_write { lines.edited } else { lines.ours };
            places.push((ours, lines.upstream));
        }
        upstream_change::of_unrendered_lines(places)
    }
}

fn renders_an_object(template: &File, rendered: &Bundle) -> bool {
    rendered
        .objects()
        .iter()
        .any(|object| object.at("kind").place().file.name == template.name)
}
