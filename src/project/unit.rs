//! A unit, which is a list of sources (files, charts and kustomizations) whose objects are applied together.
//!
//! A unit is a cluster, an overlay, a chart with one values file, or the *loose* files outside all of those. Each is
//! checked by itself. To judge a commit, a unit is compared with what it was before, which `Unit::earlier` finds even if
//! its folder was renamed.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::gitops::{self, LazyRepository};
use super::path_set::PathSet;
use super::source::{Build, Source};
use crate::files::View;
use crate::finding::Finding;
use crate::model::Object;
use crate::paths;
use crate::settings::Finishing;

pub(super) const CLUSTER_REASON: &str = "what Flux or Argo CD gives one cluster";

#[derive(Clone)]
pub struct Unit {
    /// The path of a build's folder, of a values file, or of the folder where a cluster starts. A path identifies the
    /// unit across commits. It is empty for the loose files.
    pub name: String,
    /// Why these sources are taken for a unit, as the list of units says it.
    pub reason: &'static str,
    pub sources: Vec<Source>,
    /// Sources of other units that decide what this one is given, as a hub's Applications do for another cluster.
    pub shaped_by: Vec<Source>,
    /// What a deployer of the repository would do to its objects. It is nothing for a cluster, whose deployers are followed.
    pub finishing: Finishing,
    /// Whether it is meant for a cluster of Flux or Argo CD, and none gets it.
    pub is_dormant: bool,
    /// The repository that the unit is in, for following its Flux and Argo CD objects to what they deploy.
    pub repository: Arc<LazyRepository>,
}

impl Unit {
    /// The unit of the files outside every build and cluster.
    pub(super) fn loose(sources: Vec<Source>, repository: Arc<LazyRepository>) -> Self {
        Self {
            name: String::new(),
            reason: "the files that no build reads",
            sources,
            shaped_by: Vec::new(),
            finishing: Finishing::default(),
            is_dormant: false,
            repository,
        }
    }

    /// A loose unit with no sources yet, for a tree in which no units are looked for.
    pub fn empty(view: &View, top: &Path) -> Self {
        Self::loose(Vec::new(), gitops::lazy_repository(view, top, Vec::new()))
    }

    /// Whether it is all that Flux or Argo CD gives one cluster.
    pub fn is_cluster(&self) -> bool {
        self.reason == CLUSTER_REASON
    }

    pub fn is_loose(&self) -> bool {
        self.name.is_empty()
    }

    /// Drops the sources at or below these absolute paths, and says whether the unit is still worth checking.
    ///
    /// What Flux or Argo CD deploys stays, and so does a chart with values: a plain read of their paths would produce
    /// different objects.
    pub fn leave_out(&mut self, left_out: &[PathBuf]) -> bool {
        self.sources.retain(|source| match source {
            Source::Placed(..) => true,
            Source::Build(Build::Chart(release)) if !release.values.is_empty() => true,
            Source::Build(build) => !is_at_or_below(build.folder(), left_out),
            Source::File(path) => !is_at_or_below(path, left_out),
            Source::Unlisted(file) => !is_at_or_below(&file.path, left_out),
            Source::Skipped(skipped) => !is_at_or_below(Path::new(&skipped.file), left_out),
            Source::Gap(gap) => !is_at_or_below(&gap.path, left_out),
            Source::Stdin | Source::Unrendered(_) | Source::Refused(_) => true,
        });

        self.is_loose() || !self.sources.is_empty()
    }

    /// Whether the text of a file went into the unit's sources, so that an edit to it calls for finding them again.
    pub fn is_shaped_by(&self, absolute_path: &Path) -> bool {
        self.sources.iter().any(|source| match source {
            Source::Placed(_, placement) => {
                let mut inputs = placement.looked_at.iter();
                inputs.any(|input| paths::absolute(input) == absolute_path)
            }
            _ => false,
        })
    }

    /// The objects of Flux and Argo CD in all the repository's plain files, as they are written.
    pub fn gitops_objects(&self) -> &[Object] {
        &self.repository.objects
    }

    /// A finding for each path of this repository that one of the unit's objects deploys, and that is not there.
    pub fn missing_paths(&self, view: &View, object: &Object) -> Vec<Finding> {
        // The first use of the repository runs git, which most units never need.
        if !gitops::may_deploy(object) {
            return Vec::new();
        }
        gitops::missing_paths(&self.repository, view, object)
    }

    /// What this unit was at an earlier commit, whose units are `old_units`. `new_names` are those of all today's units.
    ///
    /// That is the old unit of the same name, or else the one that it was renamed from, or else those of its files that
    /// were loose then.
    pub fn earlier(
        &self,
        view: &View,
        new_names: &[String],
        old_units: &[Self],
        old_view: &View,
    ) -> Self {
        if let Some(namesake) = old_units.iter().find(|old| old.name == self.name) {
            return namesake.clone();
        }

        let gone = old_units
            .iter()
            .filter(|old| !new_names.contains(&old.name));
        if let Some(renamed) = self.most_alike(view, gone, old_view) {
            return renamed.clone();
        }

        Self {
            name: String::new(),
            sources: self.formerly_loose_sources(view, old_units, old_view),
            ..self.clone()
        }
    }

    /// The old unit with the most files that have the same bytes as one of this unit's. Among equals, it is the one whose
    /// name ends most like this unit's. `None` if no unit has any such file, or if two are still equal.
    fn most_alike<'a>(
        &self,
        view: &View,
        old_units: impl Iterator<Item = &'a Self>,
        old_view: &View,
    ) -> Option<&'a Self> {
        let new_contents = self.contents(view);

        let mut scores = Vec::new();
        for old in old_units {
            let shared_files = old.contents(old_view).intersection(&new_contents).count();
            let name_parts = self.name.rsplit('/').zip(old.name.rsplit('/'));
            let shared_ending = name_parts.take_while(|(a, b)| a == b).count();

            if shared_files > 0 {
                scores.push(((shared_files, shared_ending), old));
            }
        }
        scores.sort_by_key(|(score, _)| Reverse(*score));

        match scores[..] {
            [(best, _), (runner_up, _), ..] if best == runner_up => None,
            [(_, unit), ..] => Some(unit),
            [] => None,
        }
    }

    /// The loose sources of an earlier commit that this unit reads now, as when a kustomization is added to a folder.
    fn formerly_loose_sources(
        &self,
        view: &View,
        old_units: &[Self],
        old_view: &View,
    ) -> Vec<Source> {
        let reads = self.sources.iter().flat_map(|source| source.reads(view));
        let reads: PathSet = reads.map(paths::absolute).collect();

        let mut sources = Vec::new();
        for old in old_units.iter().filter(|old| old.is_loose()) {
            for source in &old.sources {
                if source.is_affected(old_view, &reads) {
                    sources.push(source.clone());
                }
            }
        }
        sources
    }

    /// The bytes of each file that the unit reads.
    fn contents(&self, view: &View) -> HashSet<Vec<u8>> {
        self.sources
            .iter()
            .flat_map(|source| source.contents(view))
            .collect()
    }
}

fn is_at_or_below(path: &Path, absolute_paths: &[PathBuf]) -> bool {
    absolute_paths
        .iter()
        .any(|above| paths::absolute(path).starts_with(above))
}
