//! Checks the other kustomize and Helm builds that read an edited file. They must change only in the way that ours, the
//! build that is being edited, does.
//!
//! A *reader* is any build of the repository that reads the file: another overlay, our own chart with other values, or
//! our own kustomization as Flux or Argo CD patches it. Each is built before and after an edit, and `strays` compares.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::draft::Draft;
use super::strays::OwnChanges;
use crate::diff;
use crate::edit::{Refusal, Revision, Splice, SpliceIndex, VerifyError};
use crate::engine::plan::Job;
use crate::engine::workspace::FoundUnits;
use crate::helm::Values;
use crate::model::{Bundle, Crds, Skipped};
use crate::paths;
use crate::project::{Build, PathSet, Source, Unit};
use crate::read::{Loaded, Manifests};
use crate::settings::Settings;
use crate::text::atomic::repository_of;

const SHARED: Refusal = Refusal("another build reads that file, and would change in other ways");

/// The splices (text replacements) of one round of edits, and our manifests before and after them.
pub struct Edit<'e> {
    pub splices: &'e [Splice],
    pub before: &'e Draft<'e>,
    pub after: &'e Draft<'e>,
    /// The release that the splices follow, if they follow one.
    pub upstream: Option<&'e Bundle>,
}

/// One build of the repository.
struct Reader {
    manifests: Manifests,
    /// It is our own chart or kustomization, with other values or patches.
    is_variant_of_ours: bool,
}

/// A reader's objects at one revision.
pub struct Built {
    /// The reader's position among the candidates.
    position: usize,
    pub loaded: Arc<Loaded>,
}

/// A reader's objects before and after an edit.
pub struct Rebuilt {
    pub is_kustomization: bool,
    pub before: Arc<Loaded>,
    pub after: Arc<Loaded>,
}

pub struct DependentBuilds<'a> {
    job: &'a Job,
    ours: &'a Loaded,
    /// Carries the settings with which the other builds are read.
    template: &'a Manifests,
    units: &'a FoundUnits,
    /// Every build but ours. They are looked for when a file is first edited.
    candidates: Option<Vec<Reader>>,
    /// The builds by position in `candidates`, with the edits that have been proven so far.
    built: HashMap<usize, Arc<Loaded>>,
    /// The positions of the readers that have refused an edit.
    objectors: HashSet<usize>,
    /// The readers that could not be checked.
    pub skipped: Vec<Skipped>,
}

impl<'a> DependentBuilds<'a> {
    pub fn new(job: &'a Job, ours: &'a Loaded, units: &'a FoundUnits) -> Self {
        Self {
            job,
            ours,
            template: &units.template,
            units,
            candidates: None,
            built: HashMap::default(),
            objectors: HashSet::default(),
            skipped: Vec::new(),
        }
    }

    /// The builds that read a spliced file, as they are at this revision.
    pub fn of(&mut self, splices: &[Splice], revision: &Revision) -> Vec<Built> {
        let names = splices.iter().map(|splice| splice.file.name.as_str());
        self.of_files(&names.collect(), revision)
    }

    /// Leaves out the builds whose kustomization file or values file passes a test. It must come before any build.
    pub fn pass_over(&mut self, is_left_out: impl Fn(&Path) -> bool) {
        if self.candidates.is_none() {
            let mut candidates = self.find_candidates();
            candidates.retain(|reader| !reader.defining_file().is_some_and(&is_left_out));
            self.candidates = Some(candidates);
        }
    }

    /// Each build that reads one of these files and that builds at the `old` revision, with its objects at both.
    pub fn rebuilt(&mut self, names: &[&str], old: &Revision, new: &Revision) -> Vec<Rebuilt> {
        let mut readers = self.of_files(&names.iter().copied().collect(), old);
        readers.retain(|reader| self.is_checkable(&reader.loaded));

        let rebuild = |reader: &Built| Rebuilt {
            is_kustomization: matches!(
                self.candidates()[reader.position].source(),
                Some(Source::Build(Build::Kustomization(_)))
            ),
            before: Arc::clone(&reader.loaded),
            after: self.build(reader.position, new).loaded,
        };
        readers.par_iter().map(rebuild).collect()
    }

    /// Whether a reader built before the edit. One that did not is listed as skipped.
    fn is_checkable(&mut self, before: &Loaded) -> bool {
        let Some(failure) = before.failed_builds().next() else {
            return true;
        };

        self.skipped.push(Skipped {
            file: failure.place.file.name.clone(),
            reason: format!(
                "it reads an edited file, and was not checked: {}",
                failure.message
            ),
        });
        false
    }

    fn of_files(&mut self, names: &HashSet<&str>, revision: &Revision) -> Vec<Built> {
        if self.candidates.is_none() {
            self.candidates = Some(self.find_candidates());
        }

        let view = &self.template.view;
        let files: PathSet = names.iter().map(|name| view.real(name.as_ref())).collect();

        let positions = (0..self.candidates().len()).into_par_iter();
        let readers: Vec<Built> = positions
            .filter_map(|position| self.build_if_affected(position, &files, revision))
            .collect();

        self.remember(&readers);
        readers
    }

    fn build_if_affected(
        &self,
        position: usize,
        files: &PathSet,
        revision: &Revision,
    ) -> Option<Built> {
        if !self.candidates()[position].manifests.is_affected(files) {
            return None;
        }

        match self.built.get(&position) {
            Some(loaded) => Some(Built {
                position,
                loaded: Arc::clone(loaded),
            }),
            None => Some(self.build(position, revision)),
        }
    }

    fn build(&self, position: usize, revision: &Revision) -> Built {
        let loaded = Arc::new(self.candidates()[position].build(revision));
        Built { position, loaded }
    }

    fn remember(&mut self, readers: &[Built]) {
        for reader in readers {
            self.built
                .insert(reader.position, Arc::clone(&reader.loaded));
        }
    }

    /// What an edit does to the readers of its files, beyond what it does to ours.
    pub fn verify(&mut self, edit: &Edit<'_>) -> Vec<VerifyError> {
        let mut readers = self.of(edit.splices, &edit.before.revision);
        if readers.is_empty() {
            return Vec::new();
        }

        let crds = Crds::default();
        let settings = Settings::default();
        let old = &edit.before.ours().bundle;
        let new = &edit.after.ours().bundle;
        let own_result = diff::compare(old, new, &diff::Context::new(old, new, &crds, &settings));
        let own = OwnChanges::new(
            &own_result,
            &crds,
            SpliceIndex::new(edit.splices),
            edit.upstream,
        );

        // While edits are bisected, a reader that has objected mostly objects again, which saves building the rest.
        let has_objected = |reader: &mut Built| self.objectors.contains(&reader.position);
        let objectors: Vec<Built> = readers.extract_if(.., has_objected).collect();
        let mut proven = Vec::new();

        for batch in [objectors, readers] {
            let rebuild = |reader: &Built| self.build(reader.position, &edit.after.revision);
            let rebuilt: Vec<Built> = batch.par_iter().map(rebuild).collect();

            let mut errors = Vec::new();
            for (before, after) in batch.iter().zip(&rebuilt) {
                for edits in self.check(before.position, &before.loaded, &after.loaded, &own) {
                    errors.push(VerifyError {
                        edits,
                        why: Some(SHARED),
                    });
                }
            }

            if !errors.is_empty() {
                return errors;
            }
            proven.extend(rebuilt);
        }

        self.remember(&proven);
        Vec::new()
    }

    /// For each change in one reader that ours does not explain, the edits that may have caused it.
    fn check(
        &mut self,
        position: usize,
        before: &Loaded,
        after: &Loaded,
        own: &OwnChanges<'_>,
    ) -> Vec<Vec<usize>> {
        if !self.is_checkable(before) {
            return Vec::new();
        }

        let blamed = if after.failed_builds().next().is_some() {
            // No edit can be named as the cause.
            vec![Vec::new()]
        } else {
            let is_variant = self.candidates()[position].is_variant_of_ours;
            own.strays(
                &before.bundle,
                &after.bundle,
                &self.job.ours.settings,
                is_variant,
            )
        };

        if !blamed.is_empty() {
            self.objectors.insert(position);
        }
        blamed
    }

    fn candidates(&self) -> &[Reader] {
        self.candidates.as_deref().unwrap_or_default()
    }

    fn find_candidates(&mut self) -> Vec<Reader> {
        let top = self.folder_to_search();

        let units = match self.units.below(&top) {
            Ok(units) => units,
            Err(failure) => {
                let reason = format!(
                    "not searched for builds that read the edited files: {}",
                    failure.message
                );
                self.skipped.push(Skipped {
                    file: paths::display_name(&top),
                    reason,
                });
                return Vec::new();
            }
        };

        // Each build stands alone, so that only those that read an edited file are built.
        let mut candidates = Vec::new();
        for unit in units.iter() {
            for source in unit.sources.iter().filter(|source| source.is_build()) {
                let has_our_folder = source
                    .path()
                    .is_some_and(|folder| self.ours.has_build(folder));
                if has_our_folder && self.renders_as_ours(source) {
                    continue;
                }

                let alone = Unit {
                    sources: vec![source.clone()],
                    ..unit.clone()
                };
                let manifests = Manifests {
                    unit: Some(alone),
                    ..self.template.clone()
                };
                candidates.push(Reader {
                    manifests,
                    is_variant_of_ours: has_our_folder,
                });
            }
        }
        candidates
    }

    /// Our repository, or outside one, the folder that holds both ours and the current folder.
    fn folder_to_search(&self) -> PathBuf {
        let here = paths::absolute(".");
        let ours = paths::absolute(&self.job.ours.paths[0]);
        let outside_git = if ours.starts_with(&here) {
            &here
        } else {
            ours.parent().unwrap_or(&ours)
        };

        paths::from_here(repository_of(&ours).unwrap_or(outside_git))
    }

    /// Whether a build of one of our own folders gets the same values and patches as it does in our job.
    fn renders_as_ours(&self, source: &Source) -> bool {
        match source {
            Source::Build(Build::Kustomization(kustomization)) => kustomization.rewritten.is_none(),
            Source::Build(Build::Chart(release)) => {
                let mut files = Vec::new();
                for values in &release.values {
                    let Values::File(path) = values else {
                        return false;
                    };
                    files.push(paths::absolute(path));
                }
                files.extend(self.template.settings.values.iter().map(paths::absolute));

                files
                    .into_iter()
                    .eq(self.job.ours.settings.values.iter().map(paths::absolute))
            }
            _ => false,
        }
    }
}

impl Reader {
    fn source(&self) -> Option<&Source> {
        Some(self.manifests.unit.as_ref()?.sources.first()?.unplaced())
    }

    /// The file that makes it a build of its own: a kustomization file, or a chart's last values file.
    fn defining_file(&self) -> Option<&Path> {
        match self.source()? {
            Source::Build(Build::Kustomization(build)) => Some(build.root_file()),
            Source::Build(Build::Chart(release)) => match release.values.last()? {
                Values::File(path) => Some(path.as_ref()),
                _ => None,
            },
            _ => None,
        }
    }

    fn build(&self, revision: &Revision) -> Loaded {
        let view = revision.laid_over(&self.manifests.view);
        Manifests {
            view,
            ..self.manifests.clone()
        }
        .load()
        .unwrap_or_default()
    }
}
