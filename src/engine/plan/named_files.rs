//! Plans `kcheck check FILE...`: the jobs that those files can affect, with the report focused on them.
//!
//! A file is not checked alone. It is checked in each unit (a cluster, overlay or chart) that reads it, as if it had
//! just been changed.

use std::path::Path;

use super::affected::{self, ChangedFiles};
use super::discovery::top_above_here;
use super::flags::Flags;
use super::job::Job;
use super::setup::Setup;
use super::whole_plan::Plan;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::paths;
use crate::project::{self, PathSet, Source, may_hold_manifests};

/// The plan for files of the work tree that the user names.
pub fn of_files(flags: Flags, work_tree: &View, files: &[String]) -> Result<(Plan, Setup)> {
    let setup = Setup::read(flags, work_tree.clone())?;
    for file in files {
        if setup.view.kind(Path::new(file)).is_none() {
            let message = format!("cannot read {file}: no such file or directory");
            return Err(Failure::new(message));
        }
    }

    let top = top_above_here(&setup);
    let mut jobs = setup.all_jobs(&top)?;

    // Asking every job about each file would take the product of their numbers.
    let read: PathSet = jobs.iter().flat_map(|job| job.ours.paths_read()).collect();
    for file in files {
        if !read.touches(&paths::absolute(file)) {
            add_named_file(&mut jobs, Path::new(file))?;
        }
    }

    let mut earlier = Vec::new();
    if let Some(revision) = &setup.flags.since {
        earlier.push(setup.at(revision)?);
    }

    let named: PathSet = files.iter().map(paths::absolute).collect();
    let changed = ChangedFiles {
        all: &named,
        focus: &named,
    };
    let plan = affected::plan(&setup, &earlier, jobs, &top, changed)?;
    Ok((plan, setup))
}

/// Adds a path that no job reads to the unit of loose files (those that no chart, kustomization or cluster has), unless
/// the config file excludes it.
///
/// So a file that the user names is read whatever it is called, and even where git ignores it.
pub fn add_named_file(jobs: &mut [Job], path: &Path) -> Result<()> {
    if !jobs.iter().any(Job::is_discovered) {
        return Ok(());
    }

    let only_path = PathSet::from_iter([paths::absolute(path)]);
    if jobs.iter().any(|job| job.ours.is_affected(&only_path)) {
        return Ok(());
    }

    for job in jobs {
        add_to_loose_unit(job, path)?;
    }
    Ok(())
}

/// Does nothing to a job whose unit is not that of the loose files.
fn add_to_loose_unit(job: &mut Job, path: &Path) -> Result<()> {
    let view = &job.ours.view;
    let excludes = job.ours.settings.excludes.as_ref();
    let unit = match &mut job.ours.unit {
        Some(unit) if unit.is_loose() => unit,
        _ => return Ok(()),
    };

    let skips_path = |source: &Source| match source {
        Source::Skipped(skipped) => skipped.file == view.name(path),
        _ => false,
    };

    // This file was skipped for another reason than its name, such as being only a part of something else.
    if may_hold_manifests(path) && unit.sources.iter().any(skips_path) {
        return Ok(());
    }
    if let Some(excludes) = excludes
        && excludes.cover(&paths::absolute(path), view.is_folder(path))
    {
        return Ok(());
    }

    unit.sources.retain(|source| !skips_path(source));
    unit.sources
        .extend(project::sources_at(view, path, excludes)?);
    Ok(())
}
