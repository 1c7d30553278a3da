//! Plans the check of one commit, for the git hook: the jobs that its changed files can affect. A job is one set of
//! manifests to check together, such as a *unit* that kcheck found: a cluster, an overlay or a chart.
//!
//! The commit is what is staged, or the range that pre-commit was given. Its changed files are those that differ from
//! its first parent. Many commits touch no manifest, so where no unit can read a changed file, the search for units is
//! skipped.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::affected::{self, ChangedFiles};
use super::discovery::top_folder;
use super::flags::Flags;
use super::job::Job;
use super::setup::{Search, Setup};
use super::whole_plan::Plan;
use crate::failure::Result;
use crate::files::View;
use crate::project::{self, PathSet, may_hold_manifests};
use crate::{paths, program};

/// The plan for the next commit, or for the range that pre-commit was given. `named` narrows it to the files that
/// pre-commit chose.
pub fn of_commit(flags: Flags, work_tree: &View, named: &[String]) -> Result<(Plan, Setup)> {
    let commit = Commit::to_check(work_tree)?;

    let mut files = commit.changed_files()?;
    if named.is_empty() && project::pre_commit_passes_names(work_tree) {
        // pre-commit's own `exclude` has left out every file that it could have named.
        files.retain(|path| commit.is_never_named(path));
    }

    let is_outside_units = flags.since.is_none() && commit.is_outside_units(&files, named)?;

    if !named.is_empty() {
        files.retain(|path| commit.is_never_named(path));
        files.extend(named.iter().map(paths::absolute));
    }

    let all: PathSet = files.iter().cloned().collect();
    let focus = commit.without_merged_files(files)?;
    let changed = ChangedFiles {
        all: &all,
        focus: &focus,
    };

    let mut setup = Setup::read(flags, commit.view)?;
    if is_outside_units {
        setup.search = Search::Nothing;
        let quick_plan = plan(&setup, &commit.parents, changed)?;

        // A change to what every unit reads, such as the config file, affects even the empty unit that takes their
        // place in the quick plan.
        if !quick_plan.jobs.iter().any(Job::is_discovered) {
            return Ok((quick_plan, setup));
        }
    }

    setup.search = Search::ManifestsAnd(file_names(&all));
    let full_plan = plan(&setup, &commit.parents, changed)?;
    Ok((full_plan, setup))
}

/// Plans the affected jobs, with regressions against `--since` or else against the commit's parents.
fn plan(setup: &Setup, parents: &[String], changed: ChangedFiles<'_>) -> Result<Plan> {
    let revisions = match &setup.flags.since {
        Some(since) => std::slice::from_ref(since),
        None => parents,
    };

    let mut earlier = Vec::new();
    for revision in revisions {
        earlier.push(setup.at(revision)?);
    }

    let top = top_folder(setup, &setup.view.repository()?.top);
    let jobs = setup.all_jobs(&top)?;
    affected::plan(setup, &earlier, jobs, &top, changed)
}

/// The last part of each path.
fn file_names(files: &PathSet) -> HashSet<String> {
    let names = files.paths().filter_map(Path::file_name);
    names
        .map(|name| name.to_string_lossy().into_owned())
        .collect()
}

/// A commit, which may not have been made yet.
struct Commit {
    /// The files as the commit has them.
    view: View,
    /// The revisions that the commit follows: none for the first commit, and several for a merge.
    parents: Vec<String>,
}

impl Commit {
    /// The range that pre-commit names in the environment, taken as one commit, or else what is staged.
    fn to_check(work_tree: &View) -> Result<Self> {
        let repository = work_tree.repository()?;

        if let Some(from) = environment_variable("PRE_COMMIT_FROM_REF")
            && let Some(to) = environment_variable("PRE_COMMIT_TO_REF")
        {
            let view = work_tree.at(&to)?.with_plain_names();
            let parent = repository.merge_base(&from, &to).unwrap_or(from);
            return Ok(Self {
                view,
                parents: vec![parent],
            });
        }

        // As in git's own `:path`, the empty revision is the index.
        let (index, head) = program::together(|| work_tree.at(""), || work_tree.at("HEAD"));

        // Before the first commit there is no HEAD.
        let mut parents = Vec::new();
        if head.is_ok() || repository.resolve("HEAD").is_some() {
            parents.push("HEAD".to_owned());
        }

        let view = index?;
        parents.extend(repository.merged_commits());
        Ok(Self { view, parents })
    }

    /// The files that differ from the first parent. In the first commit, that is all of them.
    fn changed_files(&self) -> Result<Vec<PathBuf>> {
        match self.parents.first() {
            Some(parent) => self.changed_from(parent),
            None => Ok(self.view.tracked_files()),
        }
    }

    fn changed_from(&self, parent: &str) -> Result<Vec<PathBuf>> {
        let parent_view = self.view.at(parent)?;
        Ok(self.view.differences(&parent_view))
    }

    /// pre-commit never names a file that is deleted, nor a file such as an env file that only a build reads.
    fn is_never_named(&self, path: &Path) -> bool {
        !self.view.is_file(path) || !may_hold_manifests(path)
    }

    /// Whether it is sure that no unit reads any of these files, before the commit or after it.
    fn is_outside_units(&self, changed: &[PathBuf], named: &[String]) -> Result<bool> {
        let [parent] = &self.parents[..] else {
            return Ok(false);
        };

        let named = named.iter().map(paths::absolute);
        let files: PathSet = changed.iter().cloned().chain(named).collect();

        let parent_view = self.view.at(parent)?;
        Ok(project::is_commit_unaffected(
            &parent_view,
            &self.view,
            &files,
        ))
    }

    /// The changed files, without those that a merge takes whole from another parent.
    fn without_merged_files(&self, mut changed: Vec<PathBuf>) -> Result<PathSet> {
        for parent in self.parents.iter().skip(1) {
            let differing: PathSet = self.changed_from(parent)?.into_iter().collect();
            changed.retain(|path| differing.touches(path));
        }
        Ok(changed.into_iter().collect())
    }
}

/// A variable that is empty counts as unset.
fn environment_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
