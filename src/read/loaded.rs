//! The result of reading: a bundle (the objects that are applied together), what was wrong with their text, and what
//! could not be read.
//!
//! The contents of each source are added in turn. A file that does not parse, or a run of Helm or kustomize that fails,
//! becomes a finding and does not stop kcheck, so that one run reports them all. A command that cannot work with a part
//! missing calls one of the `require_` methods.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::hidden_files::HiddenFiles;
use super::yields::Yield;
use super::{all_sources, builds};
use crate::build::{BUILD_FAILED, BUILD_SKIPPED};
use crate::failure::{Failure, Result};
use crate::files::{Gap, View};
use crate::finding::Finding;
use crate::helm::{self, Release};
use crate::load::{Contents, PAST_LIMIT, SYNTAX_ERROR};
use crate::model::{Apart, Bundle, Object, Reading};
use crate::paths;
use crate::project::{Build, PathSet, Source};
use crate::settings::Settings;
use crate::text::{File, count, list};

/// Where values are among a chart's values, such as `database.url`.
pub type ValueKeys = BTreeSet<String>;

/// A bundle, and what was wrong with the text that it came from.
#[derive(Default)]
pub struct Loaded {
    pub bundle: Bundle,
    /// The objects that are checked by themselves, since no build made them into output.
    pub apart: Vec<Apart>,
    pub findings: Vec<Finding>,
    /// Faults in the text of files that are no part of the bundle.
    pub findings_apart: Vec<Finding>,
    /// The files that may hold a comment for kcheck.
    pub commented: Vec<Arc<File>>,
    /// Set only for the copy of upstream that kcheck keeps from the last sync: the names of the files that its objects
    /// were in.
    pub former_files: Vec<String>,
    /// The sources that are kustomizations or charts, each with the `View` (work tree, index or commit) that it was
    /// read from.
    pub(super) builds: Vec<(View, Source)>,
    /// The keys of the values that a deployer gives to a chart, and that end in a Secret.
    pub secret_value_keys: ValueKeys,
    /// What each source gave, apart from `plain_files`.
    pub(super) yields: Vec<Yield>,
    /// The files that were read whole and that nothing deploys, by the view that they were read from. There may be
    /// thousands, and a `Yield` would say no more of them.
    pub(super) plain_files: Vec<(View, Vec<PathBuf>)>,
    /// The names of the files that were read, and hold other data than manifests.
    pub other_data: Vec<String>,
    /// The values files that the user gave for all charts.
    pub(super) values_files: Vec<PathBuf>,
    /// The names of the files that had no object and do not look meant for another tool, such as an empty file.
    pub(super) unreadable: Vec<String>,
    /// The paths that are hidden or not at hand, and that may hold objects.
    pub(super) gaps: Vec<Gap>,
    /// What is in those gaps that can be opened. Few runs need it, so it is read on first use.
    pub(super) hidden: OnceLock<Vec<HiddenFiles>>,
    /// The documents with a kind that were skipped as some tool's configuration. A CRD may yet show them to be objects.
    pub(super) configurations: Vec<Object>,
}

impl Loaded {
    /// Reads sources, and adds what they hold.
    pub fn read(&mut self, view: &View, sources: Vec<Source>, settings: &Settings) -> Result<()> {
        let contents = all_sources::read(&sources, view, settings)?;

        self.bundle
            .reserve(contents.iter().map(|it| it.families.len()).sum());
        self.add_all(view, &sources, contents, settings);
        Ok(())
    }

    /// Adds the contents of sources that are already read.
    pub(super) fn add_all(
        &mut self,
        view: &View,
        sources: &[Source],
        contents_of_each: impl IntoIterator<Item = Contents>,
        settings: &Settings,
    ) {
        let mut plain_files = Vec::new();

        for (source, contents) in sources.iter().zip(contents_of_each) {
            if let Source::File(path) = source
                && contents.files > 0
                && !contents.has_gaps
            {
                plain_files.push(path.clone());
                self.add(contents);
                continue;
            }

            if let Source::File(path) = source.unplaced()
                && contents.files == 0
                && contents.gaps.is_empty()
            {
                self.other_data.push(view.name(path));
            }

            let mut one = Yield::new(view, source, &contents);
            let start = self.bundle.objects().len();
            self.note_deployer(source);
            self.add(contents);

            one.objects = start..self.bundle.objects().len();
            self.yields.push(one);
        }
        self.plain_files.push((view.clone(), plain_files));

        // A tool may describe its own config file with a CRD that no cluster gets. So among files that kcheck found by
        // itself, a document must also look like an object before a CRD can make it count as one.
        if settings.is_found {
            self.configurations
                .retain(|object| object.at("metadata").exists() || object.at("spec").exists());
        }

        for source in sources {
            if source.is_build() {
                self.builds.push((view.clone(), source.clone()));
            }
        }
    }

    /// Records the deployer of a source, and whether it could be followed.
    fn note_deployer(&mut self, source: &Source) {
        let Source::Placed(_, placement) = source else {
            return;
        };

        let entry = self.bundle.deployers.entry(placement.deployer.name.clone());
        let reading = entry.or_insert_with(|| Reading {
            deployer: Arc::clone(&placement.deployer),
            is_followed: false,
        });
        reading.is_followed |= !matches!(source.unplaced(), Source::Unrendered(_));
    }

    fn add(&mut self, contents: Contents) {
        self.bundle.files += contents.files;
        self.bundle.skipped.extend(contents.skipped);
        self.bundle.unrendered.extend(contents.unrendered);
        if contents.has_gaps {
            self.bundle.has_gaps = true;
        }

        let mut standings = contents.standings.into_iter();
        for family in contents.families {
            match standings.next() {
                Some(standing) => self.apart.push(Apart { family, standing }),
                None => self.bundle.push(family),
            }
        }

        self.findings.extend(contents.findings);
        self.findings_apart.extend(contents.findings_apart);
        self.commented.extend(contents.commented);
        self.unreadable.extend(contents.unreadable);
        self.gaps.extend(contents.gaps);
        self.configurations.extend(contents.configurations);
    }

    /// Every form of the objects that are checked by themselves.
    pub fn objects_apart(&self) -> impl Iterator<Item = &Object> {
        self.apart.iter().flat_map(|apart| &apart.family)
    }

    /// The releases that no deployer asks for, or that get more values in the cluster, each with the view that it was read from.
    pub fn guessed_releases(&self) -> impl Iterator<Item = (&View, &Release)> {
        self.builds
            .iter()
            .filter_map(|(view, source)| match source {
                Source::Build(Build::Chart(release)) => Some((view, release)),
                Source::Placed(inner, placement) if placement.lacks_values => match &**inner {
                    Source::Build(Build::Chart(release)) => Some((view, release)),
                    _ => None,
                },
                _ => None,
            })
    }

    /// The releases that no deployer asks for.
    pub fn undeployed_releases(&self) -> impl Iterator<Item = &Release> {
        self.builds.iter().filter_map(|(_, source)| match source {
            Source::Build(Build::Chart(release)) => Some(release),
            _ => None,
        })
    }

    /// The bundle of one render.
    pub fn of_contents(contents: Contents) -> Self {
        let mut loaded = Self::default();
        loaded.add(contents);
        loaded
    }

    /// What a guessed release renders to under another name, and with the values that it leaves to its user unknown.
    /// `None` if it does not render, or if nothing would differ.
    pub fn of_other_guess(
        release: &Release,
        name: Option<String>,
        view: &View,
        settings: &Settings,
    ) -> Option<Self> {
        let mut release = builds::with_defaults(release, settings);
        let keeps_name = name.is_none();
        release.name = name.or(release.name);

        let mut loaded = Self::default();
        loaded.add(helm::render_with_stand_ins(
            &release, view, settings, keeps_name,
        )?);

        let is_read_whole = !loaded.bundle.objects().is_empty() && loaded.unread().next().is_none();
        is_read_whole.then_some(loaded)
    }

    /// The findings for builds that failed, or that were skipped in whole or in part.
    pub fn failed_builds(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| [BUILD_FAILED, BUILD_SKIPPED].contains(&finding.rule))
    }

    /// The findings that report objects which could not be read.
    pub fn unread(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| {
            [SYNTAX_ERROR, PAST_LIMIT, BUILD_FAILED, BUILD_SKIPPED].contains(&finding.rule)
        })
    }

    /// Fails with the first of `failed_builds`, or else with the first file that is past a limit.
    pub fn require_all_built(&self) -> Result<()> {
        let past_limit = self.findings.iter().filter(|it| it.rule == PAST_LIMIT);
        match self.failed_builds().chain(past_limit).next() {
            Some(finding) => Err(failure_of(finding)),
            None => Ok(()),
        }
    }

    /// Fails with the first of `unread`. This is for work that would take an unread object for a deleted object.
    pub fn require_all_read(&self) -> Result<()> {
        match self.unread().next() {
            Some(finding) => Err(failure_of(finding)),
            None => Ok(()),
        }
    }

    /// Fails if no file at `paths` held a manifest, since a gate that read nothing must not pass.
    pub fn require_manifests(&self, paths: &[String]) -> Result<()> {
        if self.bundle.files > 0 {
            return Ok(());
        }

        let failure = Failure::new(format!("no Kubernetes manifest in {}", list(paths, "or")));
        let skipped = &self.bundle.skipped;
        if skipped.is_empty() {
            return Err(failure);
        }

        let reasons: Vec<String> = skipped
            .iter()
            .map(|skip| format!("{} ({})", skip.file, skip.reason))
            .collect();
        let files = count(skipped.len(), "file");
        Err(failure.help(format!("skipped {files}: {}", list(&reasons, "and"))))
    }

    /// Whether the kustomization or chart in a folder is one of the sources.
    pub fn has_build(&self, folder: &Path) -> bool {
        for (view, build) in &self.builds {
            if let Some(build_folder) = build.path()
                && view.real(build_folder) == view.real(folder)
            {
                return true;
            }
        }
        false
    }

    /// Whether one of the builds reads both of these files.
    pub fn builds_from_both(&self, first: &Path, second: &Path) -> bool {
        let first = PathSet::from_iter([paths::absolute(first)]);
        let second = PathSet::from_iter([paths::absolute(second)]);

        self.builds.iter().any(|(view, build)| {
            self.build_reads(view, build, &first) && self.build_reads(view, build, &second)
        })
    }

    /// Whether a build reads any of these paths. The values files that the user gave count as read by every build.
    fn build_reads(&self, view: &View, build: &Source, paths: &PathSet) -> bool {
        build.is_affected(view, paths) || self.values_files.iter().any(|file| paths.touches(file))
    }
}

fn failure_of(finding: &Finding) -> Failure {
    Failure {
        message: format!("{}: {}", finding.place, finding.full_message()),
        help: finding.help.clone(),
    }
}
