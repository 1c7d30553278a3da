//! From paths, or a unit, to a bundle of objects.

mod builds;
mod hidden_vars;
mod source_cache;
mod unread;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use rayon::prelude::*;

use crate::build::{BUILD_FAILED, BUILD_SKIPPED};
use crate::failure::{Failure, Result};
use crate::files::{self, Cause, Gap, View};
use crate::finding::Finding;
use crate::load::{self, Contents, SYNTAX_ERROR, manifest};
use crate::model::{Bundle, Crds, Object, Skipped};
use crate::project::{self, PathSet, Source, ThisRepository, Unit};
use crate::settings::Settings;
use crate::text::{File, count, list};
use crate::{paths, progress};
pub use source_cache::SourceCache;

/// Where one bundle is, and how to read it.
#[derive(Clone)]
pub struct Manifests {
    pub view: View,
    /// As the user named them.
    pub paths: Vec<String>,
    /// The part of those paths to read, when not all of them.
    pub unit: Option<Unit>,
    /// Whether a path that git lacks holds nothing, and is not read where it lies.
    pub may_be_absent: bool,
    pub settings: Settings,
}

/// A bundle, and what was wrong with the text that it came from.
#[derive(Default)]
pub struct Loaded {
    pub bundle: Bundle,
    pub findings: Vec<Finding>,
    /// The files that may hold a comment for kcheck.
    pub commented: Vec<Arc<File>>,
    /// For a kept base, the names of the files that its objects were in.
    pub former_files: Vec<String>,
    builds: Vec<(View, Source)>,
    /// The values files that the user gave its charts.
    values: Vec<PathBuf>,
    unreadable: Vec<String>,
    gaps: Vec<Gap>,
    /// What is in the gaps that can be opened. Few runs need it.
    hidden: OnceLock<Vec<unread::Hidden>>,
    configurations: Vec<Object>,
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

    /// Other paths, read in the same way.
    pub fn beside(&self, path: &str) -> Self {
        Self::new(&self.view, vec![path.to_owned()], self.settings.clone())
    }

    pub fn sources(&self) -> Result<Vec<(View, Vec<Source>)>> {
        if let Some(unit) = &self.unit {
            return Ok(vec![(self.view.clone(), unit.sources.clone())]);
        }
        let find = |named: &String| {
            if self.may_be_absent {
                self.view.find(named)
            } else {
                self.view.locate(named).map(Some)
            }
        };
        let (mut sources, mut seen) = (Vec::new(), HashSet::default());
        for found in self
            .paths
            .iter()
            .filter_map(|named| find(named).transpose())
        {
            let (view, path) = found?;
            let mut own = project::named(&view, &path, self.settings.excludes.as_ref())?;
            if self.paths.len() > 1 {
                own.retain(|source| match source {
                    Source::Stdin => seen.insert(files::STDIN_NAME.to_owned()),
                    _ => source
                        .path()
                        .is_none_or(|path| seen.insert(view.name(&view.real(path)))),
                });
            }
            sources.push((view, own));
        }
        Ok(sources)
    }

    /// The absolute paths that it reads or looks for, leaving out those of other commits. A folder stands for all that it
    /// holds.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        let paths: Vec<String> = self
            .paths
            .iter()
            .filter(|path| files::split_revision(path).is_none())
            .cloned()
            .collect();
        let read = |(view, sources): (View, Vec<Source>)| {
            sources
                .iter()
                .flat_map(|it| it.real_reads(&view))
                .collect::<Vec<_>>()
        };
        match (Self {
            paths: paths.clone(),
            ..self.clone()
        })
        .sources()
        {
            Ok(sources) => sources.into_iter().flat_map(read).collect(),
            Err(_) => paths.iter().map(paths::absolute).collect(),
        }
    }

    pub fn is_affected(&self, changes: &PathSet) -> bool {
        self.paths_read().iter().any(|path| changes.touch(path))
    }

    /// Whether any file that it reads holds one of these words.
    pub fn mentions(&self, words: &[String]) -> bool {
        let has_one = |bytes: Vec<u8>| {
            words
                .iter()
                .any(|word| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
        };
        let mentions = |(view, sources): &(View, Vec<Source>)| {
            sources.iter().flat_map(|it| it.contents(view)).any(has_one)
        };
        self.sources()
            .map_or(true, |sources| sources.iter().any(mentions))
    }

    /// The bundle may turn out empty.
    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        for (view, sources) in self.sources()? {
            loaded.read(&view, sources, &self.settings)?;
        }
        Ok(self.complete(loaded))
    }

    fn complete(&self, mut loaded: Loaded) -> Loaded {
        loaded.values = self
            .settings
            .values
            .iter()
            .map(|name| files::path_of(name))
            .collect();
        if let Some(unit) = &self.unit {
            let deployers = loaded
                .bundle
                .families()
                .map(|family| &family[0])
                .filter(|object| ThisRepository::may_deploy(object));
            let missing: Vec<Finding> = deployers
                .flat_map(|object| unit.home.missing_paths(&self.view, object))
                .collect();
            loaded.findings.extend(missing);
        }
        loaded
    }

    /// For a command that has no report in which to say that a build failed.
    pub fn load_whole(&self) -> Result<Loaded> {
        let loaded = self.load()?;
        loaded
            .failed_builds()
            .next()
            .map_or(Ok(()), |finding| Err(failure_of(finding)))?;
        loaded.require_manifests(&self.paths).map(|()| loaded)
    }
}

fn contents_of_each(sources: &[Source], view: &View, settings: &Settings) -> Result<Vec<Contents>> {
    view.prepare(sources.iter().filter_map(Source::path));
    progress::plan(
        sources
            .iter()
            .filter(|source| !matches!(source, Source::Stdin))
            .count(),
    );
    let batch = if sources.iter().any(Source::is_build) {
        1
    } else {
        64
    };
    let read = sources
        .par_iter()
        .with_max_len(batch)
        .map(|source| contents_of(source, view, settings));
    // In order, so that the failure which is reported does not depend on the threads.
    let read: Vec<Result<Contents>> = read.inspect(|_| progress::step()).collect();
    let mut contents = read.into_iter().collect::<Result<Vec<_>>>()?;
    hidden_vars::mark(&mut contents, sources, view, settings);
    Ok(contents)
}

fn contents_of(source: &Source, view: &View, settings: &Settings) -> Result<Contents> {
    match source {
        Source::File(path) => {
            let contents = match view.edited(path) {
                Some(file) => load::manifests_in(&file, settings),
                None => contents_of_file(path, view, settings),
            };
            if contents.as_ref().is_ok_and(|contents| contents.files > 0) {
                view.note_input(path);
            }
            contents
        }
        Source::Build(build) => Ok(builds::contents_of(build, view, settings)),
        Source::Placed(source, placement) => {
            let mut settings = settings.clone();
            settings.namespace = placement.namespace.clone().or(settings.namespace);
            settings.vars.extend(placement.vars.clone());
            let mut contents = contents_of(source, view, &settings)?;
            for form in contents
                .families
                .iter_mut()
                .flatten()
                .filter(|_| placement.fills_variables)
            {
                *form = form
                    .with_substitutions_as_holes()
                    .unwrap_or_else(|| form.clone());
            }
            Ok(contents)
        }
        Source::Stdin => load::manifests(files::stdin()?, files::STDIN_NAME, settings),
        Source::Skipped(Skipped { file, reason }) => Ok(Contents::skipped(file, reason)),
        Source::Gap(gap) => Ok(Contents {
            gaps: vec![gap.clone()],
            ..Contents::default()
        }),
    }
}

fn contents_of_file(path: &Path, view: &View, settings: &Settings) -> Result<Contents> {
    match view.bytes(path) {
        Ok(bytes) if unread::is_lfs_pointer(&bytes) => {
            Ok(Contents::missing(Gap::new(view, path, Cause::LfsPointer)))
        }
        Ok(bytes) => load::manifests(bytes, &view.name(path), settings),
        Err(_) if view.is_withheld(path) => {
            Ok(Contents::missing(Gap::new(view, path, Cause::Sparse)))
        }
        Err(failure) => Err(failure),
    }
}

fn failure_of(finding: &Finding) -> Failure {
    Failure {
        message: format!("{}: {}", finding.place, finding.full_message()),
        help: finding.help.clone(),
    }
}

impl Loaded {
    pub fn read(&mut self, view: &View, sources: Vec<Source>, settings: &Settings) -> Result<()> {
        let contents = contents_of_each(&sources, view, settings)?;
        self.add_all(view, &sources, contents, settings);
        Ok(())
    }

    fn add_all(
        &mut self,
        view: &View,
        sources: &[Source],
        contents: impl IntoIterator<Item = Contents>,
        settings: &Settings,
    ) {
        contents.into_iter().for_each(|contents| self.add(contents));
        if settings.is_found {
            // A tool may describe its own config file with a CRD that no cluster gets.
            self.configurations
                .retain(|object| object.at("metadata").exists() || object.at("spec").exists());
        }
        self.builds.extend(
            sources
                .iter()
                .filter(|source| source.is_build())
                .map(|build| (view.clone(), build.clone())),
        );
    }

    fn add(&mut self, contents: Contents) {
        self.bundle.files += contents.files;
        self.bundle.has_gaps |= contents.has_gaps;
        self.bundle.skipped.extend(contents.skipped);
        self.findings.extend(contents.findings);
        self.commented.extend(contents.commented);
        self.unreadable.extend(contents.unreadable);
        self.gaps.extend(contents.gaps);
        self.configurations.extend(contents.configurations);
        contents
            .families
            .into_iter()
            .for_each(|family| self.bundle.push(family));
    }

    /// What was skipped as a tool's configuration is an object after all if a CRD defines its kind.
    pub fn adopt_custom_resources(&mut self, other_crds: &[&Bundle]) {
        let mut adopted = std::mem::take(&mut self.configurations);
        if !adopted.is_empty() {
            let crds = Crds::new(&[&[&self.bundle], other_crds].concat());
            adopted.retain(|object| crds.defining(object).is_some());
        }
        for object in adopted {
            let (file, reason) = (
                &object.document.provenance.file().name,
                manifest::configuration_reason(&object),
            );
            self.bundle.files += usize::from(self.bundle.skipped.contains(&Skipped {
                file: file.clone(),
                reason: reason.clone(),
            }));
            self.bundle
                .skipped
                .retain(|skipped| skipped.file != *file || !skipped.reason.ends_with(&reason));
            self.bundle.push([object]);
        }
    }

    /// The groups of its custom resources that it has no CRD for.
    pub fn undefined_groups(&self) -> HashSet<&str> {
        // Loose files may hold old releases of a CRD beside resources that are meant for today's.
        let crds = if self.builds.is_empty() {
            Crds::default()
        } else {
            Crds::new(&[&self.bundle])
        };
        let objects = self.bundle.objects().iter().chain(&self.configurations);
        objects
            .filter(|object| object.api.is_none() && crds.defining(object).is_none())
            .map(Object::group)
            .collect()
    }

    /// The findings for builds that failed, or that were skipped in whole or in part.
    pub fn failed_builds(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| [BUILD_FAILED, BUILD_SKIPPED].contains(&finding.rule))
    }

    /// The findings that stand for objects which could not be read.
    pub fn unread(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| [SYNTAX_ERROR, BUILD_FAILED, BUILD_SKIPPED].contains(&finding.rule))
    }

    /// For work that would take an unread object for one that is gone.
    pub fn require_all_read(&self) -> Result<()> {
        self.unread()
            .next()
            .map_or(Ok(()), |finding| Err(failure_of(finding)))
    }

    /// A gate that read nothing must not pass.
    pub fn require_manifests(&self, paths: &[String]) -> Result<()> {
        if self.bundle.files > 0 {
            return Ok(());
        }
        let failure = Failure::new(format!("no Kubernetes manifest in {}", list(paths, "or")));
        let skipped = &self.bundle.skipped;
        let reasons: Vec<String> = skipped
            .iter()
            .map(|skip| format!("{} ({})", skip.file, skip.reason))
            .collect();
        Err(match skipped.len() {
            0 => failure,
            files => failure.help(format!(
                "skipped {}: {}",
                count(files, "file"),
                list(&reasons, "and")
            )),
        })
    }

    pub fn has_build(&self, folder: &Path) -> bool {
        self.builds.iter().any(|(view, build)| {
            build
                .path()
                .is_some_and(|own| view.real(own) == view.real(folder))
        })
    }

    /// Whether one of its builds reads both of these files.
    pub fn builds_from_both(&self, files: [&Path; 2]) -> bool {
        let files = files.map(|file| PathSet::from_iter([paths::absolute(file)]));
        self.builds.iter().any(|(view, build)| {
            files.iter().all(|file| {
                build.is_affected(view, file) || self.values.iter().any(|it| file.touch(it))
            })
        })
    }
}
