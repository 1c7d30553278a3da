//! Plans the comparison of a repository's units at two revisions, for `kcheck diff` and for `compare git:REV:. .`.

use super::affected::{self, ChangedFiles};
use super::discovery::top_folder;
use super::flags::Flags;
use super::job::Job;
use super::setup::Setup;
use super::whole_plan::Plan;
use crate::failure::{Failure, Result};
use crate::files::{self, View};
use crate::paths;
use crate::project::{Build, PathSet, Unit};

/// The plan for the units that differ in their files between two revisions. `range` is `REV`, `A..B` or `A...B`, as git
/// takes them. With one revision, the other side is the work tree, or the index if `is_staged`.
pub fn of_range(
    flags: Flags,
    work_tree: &View,
    range: &str,
    is_staged: bool,
) -> Result<(Plan, Setup)> {
    let (old_revision, new_revision) = ends_of(range, work_tree)?;
    let view = match new_revision {
        Some(_) if is_staged => {
            return Err(Failure::new(
                "--staged compares the index with one revision, not with a range",
            ));
        }
        Some(revision) => work_tree.at(&revision)?.with_plain_names(),
        // As in git's own `:path`, the empty revision is the index.
        None if is_staged => work_tree.at("")?,
        None => work_tree.clone(),
    };

    let setup = Setup::read(flags, view)?;
    let earlier = setup.at(&old_revision)?;
    let changed = if setup.view.is_work_tree() {
        setup.view.uncommitted(&earlier.view)?
    } else {
        setup.view.differences(&earlier.view)
    };
    let changed: PathSet = changed.into_iter().collect();

    let top = top_folder(&setup, &setup.view.repository()?.top);
    let mut jobs = setup.all_jobs(&top)?;
    add_removed_units(&mut jobs, &earlier, &top)?;
    jobs.iter_mut().for_each(leave_upstream_out);

    let changed = ChangedFiles {
        all: &changed,
        focus: &changed,
    };
    let plan = affected::plan(&setup, &[earlier], jobs, &top, changed)?;
    Ok((plan, setup))
}

/// The old revision, and the new one if the range names it.
fn ends_of(range: &str, work_tree: &View) -> Result<(String, Option<String>)> {
    let or_head = |end: &str| if end.is_empty() { "HEAD" } else { end }.to_owned();

    if let Some((first, second)) = range.split_once("...") {
        let (first, second) = (or_head(first), or_head(second));
        let Some(base) = work_tree.repository()?.merge_base(&first, &second) else {
            let failure = Failure::new(format!("cannot find where {first} and {second} part"));
            return Err(failure.help("check both names, and in a shallow clone fetch more history"));
        };
        return Ok((base, Some(second)));
    }

    match range.split_once("..") {
        Some((first, second)) => Ok((or_head(first), Some(or_head(second)))),
        None => Ok((range.to_owned(), None)),
    }
}

/// Only ours is compared, with itself.
fn leave_upstream_out(job: &mut Job) {
    job.leave_upstream_out();
    job.specs.clear();
}

/// Adds an empty job for each unit that is gone, so that its objects show as removed.
fn add_removed_units(jobs: &mut Vec<Job>, earlier: &Setup, top: &str) -> Result<()> {
    let Some(model) = jobs.iter().find(|job| job.is_discovered()).cloned() else {
        return Ok(());
    };
    let view = &model.ours.view;

    let units: Vec<&Unit> = jobs
        .iter()
        .filter_map(|job| job.ours.unit.as_ref())
        .collect();
    let names: Vec<String> = units.iter().map(|unit| unit.name.clone()).collect();
    let old_units = earlier.units(top)?;

    // A unit that was renamed lives on.
    let former_names: Vec<String> = units
        .iter()
        .map(|unit| unit.earlier(view, &names, &old_units, &earlier.view).name)
        .collect();

    for old in old_units {
        if !former_names.contains(&old.name) {
            let mut job = model.clone();
            job.ours.unit = Some(Unit {
                sources: Vec::new(),
                shaped_by: Vec::new(),
                ..old
            });
            jobs.push(job);
        }
    }
    Ok(())
}

impl Setup {
    /// The plan that compares a folder with itself at a commit, unit with unit. `None` unless the two sides are
    /// `git:REV:PATH` and `PATH`, and that folder holds several units, whose objects must not be taken for one set.
    pub fn plan_for_own_past(&self, upstream: &str, ours: &str) -> Result<Option<Plan>> {
        let Some((revision, old_path)) = files::split_revision(upstream) else {
            return Ok(None);
        };
        if paths::absolute(old_path) != paths::absolute(ours) || !self.view.is_folder(ours.as_ref())
        {
            return Ok(None);
        }
        if Build::in_folder(&self.view, ours.as_ref()).is_some() {
            return Ok(None);
        }

        let mut jobs = self.discovered_jobs(ours)?;
        let units = jobs.iter().filter_map(|job| job.ours.unit.as_ref());
        if units.filter(|unit| !unit.is_loose()).count() < 2 {
            return Ok(None);
        }

        let earlier = self.at(revision)?;
        add_removed_units(&mut jobs, &earlier, ours)?;
        earlier.add_as_earlier_commit(self, &mut jobs)?;
        self.plan_as_given(jobs, Some(ours)).map(Some)
    }
}
