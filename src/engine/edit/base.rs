//! The end of a sync: writes the edits, and moves each pair's base on to today's upstream. A pair is an upstream and
//! ours, the user's copy of it. Its base is the release that ours last followed, which kcheck keeps in a file.
//!
//! A pair is *open* while the sync has left something in its files to a person. Its base then stays, so that the next
//! run still knows which of upstream's changes are not made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::base_text::{UpstreamRelease, text_of};
use super::lock::LockUpdate;
use super::revise::Revised;
use crate::base::KeptBase;
use crate::edit::Revision;
use crate::engine::plan::{Job, Setup};
use crate::engine::workspace::{BaseOrigin, Sides, Workspace};
use crate::failure::{Failure, Result};
use crate::files::{self, View};
use crate::finding::{Finding, Severity};
use crate::outcome::{BaseReport, Outcome, Task};
use crate::project::PathSet;
use crate::text::atomic;

/// What is to become of one pair's kept base.
struct BaseUpdate<'a> {
    pair: &'a str,
    path: &'a str,
    origin: &'a BaseOrigin,
    is_open: bool,
    /// The file as it was read, if there was one.
    old: Option<KeptBase>,
    /// `None` if the file stays as it is.
    new_text: Option<String>,
}

/// Writes the edits if asked to, and then the bases. A run that stops in between leaves an old base, and the next run
/// finds that ours already has the changes.
pub fn finish_sync(
    workspace: &Workspace,
    mut revised: Revised,
    write: bool,
    setup: &Setup,
) -> Result<Outcome> {
    let work_tree = &setup.view;
    let mut lock = LockUpdate::new(setup, write);
    let open = open_jobs(workspace, &revised.outcome);
    let mut updates = Vec::new();
    let mut obsolete_files = BTreeSet::new();

    for ((job, sides), is_open) in workspace.jobs().zip(open) {
        let mut failures = revised.outcome.failures.iter();
        if failures.any(|failure| job.name.as_ref() == Some(&failure.pair)) {
            continue;
        }
        sides.count_left_out(job, &mut revised.outcome);

        if let Some(report) = lock.add(job, is_open)? {
            revised.outcome.bases.push(report);
        } else if let Some(update) =
            plan_update(workspace, job, sides, is_open, &revised.revision, work_tree)?
        {
            revised.outcome.bases.push(update.report(write));
            obsolete_files.extend(obsolete_file(workspace, job, sides));
            updates.push(update);
        }
    }

    let outcome = revised.finish(write, work_tree)?;
    if write {
        let advice = "your files have the changes: sync again to move the base";
        write_all(&updates, work_tree).map_err(|failure| failure.help(advice))?;
        lock.write().map_err(|failure| failure.help(advice))?;

        for file in obsolete_files {
            std::fs::remove_file(file).map_err(|error| Failure::io("remove", file, &error))?;
        }
    }
    Ok(outcome)
}

/// For each job (the work on one pair), whether something in its files is left to a person.
fn open_jobs(workspace: &Workspace, outcome: &Outcome) -> Vec<bool> {
    let open = open_findings(outcome);

    let mut files_by_job: Vec<PathSet> = Vec::new();
    for (job, _) in workspace.jobs() {
        let paths = if open.is_empty() {
            Vec::new()
        } else {
            job.paths_read()
        };
        files_by_job.push(paths.into_iter().collect());
    }

    // What the baseline hides, or what is in no job's files, may belong to any job.
    let is_in = |files: &PathSet, finding: &Finding| files.touches_name(&finding.place.file.name);
    let has_job = |finding: &&Finding| files_by_job.iter().any(|files| is_in(files, finding));
    let are_all_open = outcome.baselined > 0 || !open.iter().all(has_job);

    let is_open =
        |files: &PathSet| are_all_open || open.iter().any(|finding| is_in(files, finding));
    files_by_job.iter().map(is_open).collect()
}

/// The errors, and the findings for changes that are still to be made but whose rule the user has lowered from an
/// error.
fn open_findings(outcome: &Outcome) -> Vec<&Finding> {
    let tasks: Vec<&Task> = outcome
        .account
        .iter()
        .flatten()
        .flat_map(|entry| &entry.tasks)
        .collect();
    let mut open = Vec::new();

    for finding in &outcome.findings {
        let is_its_task =
            |task: &&Task| task.path == finding.path && task.place.order() == finding.place.order();

        if finding.severity == Severity::Error || tasks.iter().any(is_its_task) {
            open.push(finding);
        }
    }
    open
}

/// `None` for a job whose base kcheck does not keep.
fn plan_update<'a>(
    workspace: &Workspace,
    job: &'a Job,
    sides: &'a Sides,
    is_open: bool,
    revision: &Revision,
    work_tree: &View,
) -> Result<Option<BaseUpdate<'a>>> {
    let (Some(pair), Some(path)) = (&job.name, &job.kept_base) else {
        return Ok(None);
    };
    let origin = &sides.base_origin;

    // Where upstream itself was used as the base, there were no changes to merge.
    let is_open = is_open && !matches!(origin, BaseOrigin::Upstream);

    let old = KeptBase::read(work_tree, path)?;
    let under_former_name = match origin {
        BaseOrigin::Renamed(file) => KeptBase::read(work_tree, file)?,
        _ => None,
    };

    let mut new_text = match release_to_keep(job, sides, is_open) {
        Some(release) => Some(text_of(
            workspace,
            job,
            release,
            path,
            old.as_ref().or(under_former_name.as_ref()),
            revision,
        )?),
        None => under_former_name.map(|base| base.file.text.to_string()),
    };

    // git may have checked the file out with other line endings.
    if let Some(old) = &old
        && new_text == Some(old.file.text.replace("\r\n", "\n"))
    {
        new_text = None;
    }
    Ok(Some(BaseUpdate {
        pair,
        path,
        origin,
        is_open,
        old,
        new_text,
    }))
}

/// The release that the kept base is to hold. `None` if the kept base stays as it is.
fn release_to_keep<'a>(
    job: &'a Job,
    sides: &'a Sides,
    is_open: bool,
) -> Option<UpstreamRelease<'a>> {
    if !is_open {
        return Some(UpstreamRelease {
            root: job.upstream.as_ref()?,
            objects: sides.upstream.as_ref()?,
        });
    }

    match &sides.base_origin {
        // Without the older release, the next run would not know what is open.
        BaseOrigin::Named(root) | BaseOrigin::Committed(root) => Some(UpstreamRelease {
            root,
            objects: sides.base.as_ref()?,
        }),
        BaseOrigin::Kept | BaseOrigin::Renamed(_) | BaseOrigin::Upstream => None,
    }
}

/// The base that a renamed pair took over. It stays while a pair that this run does not sync might be its owner.
fn obsolete_file<'a>(workspace: &Workspace, job: &Job, sides: &'a Sides) -> Option<&'a String> {
    let BaseOrigin::Renamed(file) = &sides.base_origin else {
        return None;
    };

    let is_synced = |name: &String| {
        workspace
            .jobs()
            .any(|(job, _)| job.name.as_ref() == Some(name))
    };
    if job.unowned_bases.claimants.iter().all(is_synced) {
        Some(file)
    } else {
        None
    }
}

impl BaseUpdate<'_> {
    fn report(&self, write: bool) -> BaseReport {
        BaseReport {
            pair: self.pair.to_owned(),
            file: self.path.to_owned(),
            is_current: !self.is_open && (write || self.new_text.is_none()),
            message: self.describe_origin() + &self.describe_result(write),
        }
    }

    /// A line on what was used as the base, if the pair had no base.
    fn describe_origin(&self) -> String {
        let pair = self.pair;

        match self.origin {
            BaseOrigin::Upstream => format!(
                "{pair} had no base, so ours is taken to follow upstream as it is now. If it follows an older \
                 release, sync with --base OLD_UPSTREAM.\n"
            ),
            BaseOrigin::Committed(committed) => {
                let revision =
                    files::split_revision(committed).map_or("HEAD", |(revision, _)| revision);
                format!(
                    "{pair} had no base, so ours is taken to follow upstream as {revision} has it. If it follows \
                     another release, sync with --base OLD_UPSTREAM.\n"
                )
            }
            BaseOrigin::Renamed(file) => {
                format!("{pair} had no base under its name, so it takes over {file}.\n")
            }
            BaseOrigin::Named(_) | BaseOrigin::Kept => String::new(),
        }
    }

    fn describe_result(&self, write: bool) -> String {
        let Self { pair, path, .. } = self;
        let is_changed = self.new_text.is_some();

        if self.is_open && is_changed && write {
            format!("Kept the older release in {path}, until nothing is left open.")
        } else if self.is_open {
            format!("The base of {pair} stays until nothing is left open.")
        } else if !is_changed {
            format!("The base of {pair} is this release already.")
        } else if write {
            format!("The base of {pair} is now this release: commit {path}.")
        } else {
            format!("With --write, this release becomes the base of {pair}, in {path}.")
        }
    }
}

/// Writes all the new bases or none. A base that has changed since it was read is not overwritten.
fn write_all(updates: &[BaseUpdate<'_>], work_tree: &View) -> Result<()> {
    let mut files = Vec::new();

    for update in updates {
        let Some(text) = &update.new_text else {
            continue;
        };

        if let Some(folder) = Path::new(update.path).parent() {
            std::fs::create_dir_all(folder)
                .map_err(|error| Failure::io("create", folder.display(), &error))?;
        }
        files.push((PathBuf::from(update.path), text.clone().into_bytes()));
    }

    atomic::replace_all(&files, |path| {
        let Some(update) = updates.iter().find(|update| Path::new(update.path) == path) else {
            return Ok(false);
        };

        let now = KeptBase::read(work_tree, update.path)?;
        Ok(now.as_ref().map(|base| &base.file.text)
            == update.old.as_ref().map(|base| &base.file.text))
    })
}
