//! Says where one bundle of manifests is, and loads it. A bundle is the objects that are applied together.
//!
//! It is read either from the paths that the user named, or from one *unit* that kcheck found below them, such as a
//! cluster or an overlay. Both come down to a list of sources: files, charts and kustomizations. From that list alone,
//! without running Helm or kustomize, `Manifests` also tells which files the bundle depends on.

use std::path::PathBuf;

use foldhash::HashSet;
use memchr::memmem;

use super::loaded::{Loaded, ValueKeys};
use crate::failure::Result;
use crate::files::{self, View};
use crate::paths;
use crate::project::{self, PathSet, Source, Unit};
use crate::settings::Settings;

/// Where one bundle is, and how to read it.
#[derive(Clone)]
pub struct Manifests {
    /// Where the files are read from: the work tree, git's index or a commit.
    pub view: View,
    /// The paths as the user named them. One may be of another commit, as `v1.2:deploy/`.
    pub paths: Vec<String>,
    /// The part of those paths to read, when not all of them.
    pub unit: Option<Unit>,
    /// What to do with a path that the commit or the index lacks: if true it counts as empty, and if false it is read
    /// from disk.
    pub may_be_absent: bool,
    pub settings: Settings,
}

impl Manifests {
    pub fn new(view: &View, paths: Vec<String>, settings: Settings) -> Self {
        Self {
            view: view.clone(),
            paths,
            unit: None,
            may_be_absent: false,
            settings,
        }
    }

    /// The manifests at another path, with the same view and settings.
    pub fn at_path(&self, path: &str) -> Self {
        Self::new(&self.view, vec![path.to_owned()], self.settings.clone())
    }

    /// The sources of each path, or of the unit, with the view to read them in.
    pub fn sources(&self) -> Result<Vec<(View, Vec<Source>)>> {
        if let Some(unit) = &self.unit {
            return Ok(vec![(self.view.clone(), unit.sources.clone())]);
        }

        let mut groups = Vec::new();
        let mut seen = HashSet::default();
        for named in &self.paths {
            let Some((view, path)) = self.locate(named)? else {
                continue;
            };
            let mut sources = project::sources_at(&view, &path, self.settings.excludes.as_ref())?;

            // Paths may overlap, and a file that is read twice would define each of its objects twice.
            if self.paths.len() > 1 {
                sources.retain(|source| match real_name(source, &view) {
                    Some(name) => seen.insert(name),
                    None => true,
                });
            }
            groups.push((view, sources));
        }
        Ok(groups)
    }

    /// The view and the path that a named path refers to. `None` if the path is absent and `may_be_absent` is set.
    fn locate(&self, named: &str) -> Result<Option<(View, PathBuf)>> {
        if self.may_be_absent {
            self.view.find(named)
        } else {
            self.view.locate(named).map(Some)
        }
    }

    /// The absolute paths that loading reads or looks for, leaving out those of other commits. A folder covers
    /// everything below it.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        let mut current = self.clone();
        current
            .paths
            .retain(|path| files::split_revision(path).is_none());

        // A path that cannot be listed now still matters, since a change there may mend it.
        let Ok(groups) = current.sources() else {
            return current.paths.iter().map(paths::absolute).collect();
        };

        let mut paths_read = Vec::new();
        for (view, sources) in &groups {
            for source in sources {
                paths_read.extend(source.real_reads(view));
            }
        }
        for source in self.unit.iter().flat_map(|unit| &unit.shaped_by) {
            paths_read.extend(source.real_reads(&self.view));
        }
        paths_read
    }

    /// A measure of how long the builds of its unit take.
    pub fn build_size(&self) -> usize {
        let sources = self.unit.iter().flat_map(|unit| &unit.sources);
        let sizes = sources.map(|source| source.build_size(&self.view, &self.settings));
        sizes.sum()
    }

    /// Whether loading reads any of the changed paths.
    pub fn is_affected(&self, changed: &PathSet) -> bool {
        self.paths_read().iter().any(|path| changed.touches(path))
    }

    /// Whether any file that loading reads holds one of these words. It is also true if the files cannot be listed.
    pub fn mentions(&self, words: &[String]) -> bool {
        let Ok(groups) = self.sources() else {
            return true;
        };

        for (view, sources) in &groups {
            let mut files = sources.iter().flat_map(|source| source.contents(view));
            if files.any(|bytes| holds_any(&bytes, words)) {
                return true;
            }
        }
        false
    }

    /// Reads every source. The bundle may turn out empty, and a build that fails is only a finding.
    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        for (view, sources) in self.sources()? {
            loaded.read(&view, sources, &self.settings)?;
        }

        self.finish_loading(&mut loaded);
        Ok(loaded)
    }

    /// Like `load`, but fails if a build fails or if there is no manifest. This is for a command that has no report in
    /// which to say so.
    pub fn load_whole(&self) -> Result<Loaded> {
        let loaded = self.load()?;
        loaded.require_all_built()?;
        loaded.require_manifests(&self.paths)?;
        Ok(loaded)
    }

    /// The last step of loading, once all sources are read. It notes the user's values files, and reports the paths that
    /// a unit's Flux and Argo CD objects deploy and that are not there.
    pub(super) fn finish_loading(&self, loaded: &mut Loaded) {
        let values_files = self.settings.values.iter();
        loaded.values_files = values_files.map(|name| files::path_of(name)).collect();
        loaded.hide_secret_values(&ValueKeys::new());

        let Some(unit) = &self.unit else {
            return;
        };
        for family in loaded.bundle.families() {
            let findings = unit.missing_paths(&self.view, &family[0]);
            loaded.findings.extend(findings);
        }
    }
}

/// A name that is the same however a source was reached, even through a link. `None` for a source that is not read.
fn real_name(source: &Source, view: &View) -> Option<String> {
    if let Source::Stdin = source {
        return Some(files::STDIN_NAME.to_owned());
    }
    let real_path = view.real(source.path()?);
    Some(view.name(&real_path))
}

fn holds_any(bytes: &[u8], words: &[String]) -> bool {
    words
        .iter()
        .any(|word| memmem::find(bytes, word.as_bytes()).is_some())
}
