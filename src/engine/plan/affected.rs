//! Plans the jobs that a commit, or some files, can affect. That follows from what each job reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::crd_files;
use super::job::Job;
use super::run::Plan;
use super::setup::{Flags, Search, Setup};
use crate::failure::{Failure, Result};
use crate::files::{Cause, View};
use crate::model::Skipped;
use crate::project::{self, PathSet, Source, may_hold_manifests};
use crate::{paths, program};

/// For files of the work tree that the user names.
pub fn of_files(flags: Flags, work_tree: &View, files: &[String]) -> Result<(Plan, Setup)> {
    let setup = Setup::read(flags.clone(), work_tree.clone())?;
    if let Some(absent) = files
        .iter()
        .find(|file| setup.view.kind(Path::new(file)).is_none())
    {
        return Err(Failure::new(format!(
            "cannot read {absent}: no such file or directory"
        )));
    }
    let top = top_above_here(&setup);
    let mut jobs = setup.everything(&top)?;
    files
        .iter()
        .try_for_each(|file| adopt(&mut jobs, Path::new(file)))?;
    let earlier: Vec<Setup> = flags
        .since
        .iter()
        .map(|revision| setup.at(revision))
        .collect::<Result<_>>()?;
    let changes: PathSet = files.iter().map(paths::absolute).collect();
    Ok((
        narrow(&setup, &earlier, jobs, &top, &changes, changes.clone())?,
        setup,
    ))
}

/// For the next commit, or for the range that pre-commit was given. `named` narrows it to the files that pre-commit chose.
pub fn of_commit(flags: Flags, work_tree: &View, named: &[String]) -> Result<(Plan, Setup)> {
    let (view, parents) = commit_to_judge(work_tree)?;
    let changed_from = |parent: &String| Ok(view.differences(&view.at(parent)?));
    let mut changed = parents
        .first()
        .map_or_else(|| Ok(view.tracked_files()), changed_from)?;
    // pre-commit never names a file that is deleted, nor one such as an env file that only a build reads.
    let is_never_named = |path: &PathBuf| !view.is_file(path) || !may_hold_manifests(path);
    if named.is_empty() && project::pre_commit_passes_names(work_tree) {
        changed.retain(is_never_named);
    }
    let is_quiet = match &parents[..] {
        [parent] if flags.since.is_none() => {
            let all: PathSet = changed
                .iter()
                .cloned()
                .chain(named.iter().map(paths::absolute))
                .collect();
            project::are_bystanders([&view, &view.at(parent)?], &all)
        }
        _ => false,
    };
    if !named.is_empty() {
        changed.retain(is_never_named);
        changed.extend(named.iter().map(paths::absolute));
    }
    let changes: PathSet = changed.iter().cloned().collect();
    // A file that a merge takes whole from another parent is not its work.
    for parent in parents.iter().skip(1) {
        let own: PathSet = changed_from(parent)?.into_iter().collect();
        changed.retain(|path| own.touch(path));
    }
    let focus: PathSet = changed.into_iter().collect();
    let plan = |setup: &Setup| {
        let commits = if setup.flags.since.is_some() {
            setup.flags.since.as_slice()
        } else {
            &parents
        };
        let earlier: Vec<Setup> = commits
            .iter()
            .map(|commit| setup.at(commit))
            .collect::<Result<_>>()?;
        let top = top(setup, &setup.view.repository()?.top);
        narrow(
            setup,
            &earlier,
            setup.everything(&top)?,
            &top,
            &changes,
            focus.clone(),
        )
    };
    let mut setup = Setup::read(flags, view)?;
    if is_quiet {
        setup.search = Search::Nothing;
        let quick = plan(&setup)?;
        // A change to what every unit reads, such as the config file, affects even the empty one.
        if quick.jobs.iter().all(|job| job.ours.unit.is_none()) {
            return Ok((quick, setup));
        }
    }
    let names = changes
        .paths()
        .filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    setup.search = Search::ManifestsAnd(names.collect());
    Ok((plan(&setup)?, setup))
}

/// The files to judge, and the commits that they follow.
fn commit_to_judge(work_tree: &View) -> Result<(View, Vec<String>)> {
    let repository = work_tree.repository()?;
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some((from, to)) = variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF")) {
        return Ok((
            work_tree.at(&to)?.with_plain_names(),
            vec![repository.merge_base(&from, &to).unwrap_or(from)],
        ));
    }
    // Before the first commit there is no HEAD.
    let (index, head) = program::together(|| work_tree.at(""), || work_tree.at("HEAD"));
    let head = (head.is_ok() || repository.resolve("HEAD").is_some()).then(|| "HEAD".to_owned());
    Ok((
        index?,
        head.into_iter()
            .chain(repository.merged_commits())
            .collect(),
    ))
}

/// The folder whose units are checked: the config file's, or else the repository's.
pub fn top_above_here(setup: &Setup) -> String {
    let here = paths::absolute(".");
    top(
        setup,
        here.ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&here),
    )
}

fn top(setup: &Setup, repository: &Path) -> String {
    if setup.config.file.is_some() {
        setup.config.path(".")
    } else {
        paths::display_name(&paths::from_here(repository))
    }
}

/// A file that the user names is read whatever it is called, and even where git ignores it.
pub fn adopt(jobs: &mut [Job], path: &Path) -> Result<()> {
    let only = PathSet::from_iter([paths::absolute(path)]);
    if jobs.iter().all(|job| job.ours.unit.is_none())
        || jobs.iter().any(|job| job.ours.is_affected(&only))
    {
        return Ok(());
    }
    for job in jobs {
        let (view, excludes) = (&job.ours.view, job.ours.settings.excludes.as_ref());
        let Some(loose) = job.ours.unit.as_mut().filter(|unit| unit.is_loose()) else {
            continue;
        };
        let is_it = |source: &Source| matches!(source, Source::Skipped(skipped) if skipped.file == view.name(path));
        let is_part = may_hold_manifests(path) && loose.sources.iter().any(is_it);
        if !is_part
            && excludes.is_none_or(|excludes| {
                !excludes.cover(&paths::absolute(path), view.is_folder(path))
            })
        {
            loose.sources.retain(|source| !is_it(source));
            loose.sources.extend(project::named(view, path, excludes)?);
        }
    }
    Ok(())
}

fn narrow(
    setup: &Setup,
    earlier: &[Setup],
    mut jobs: Vec<Job>,
    top: &str,
    changes: &PathSet,
    focus: PathSet,
) -> Result<Plan> {
    earlier
        .iter()
        .try_for_each(|then| then.hold_against(setup, &mut jobs))?;
    let touch = |named: &String| changes.touch_name(named);
    let mut configs = earlier
        .iter()
        .chain([setup])
        .filter_map(|setup| setup.config.file.as_ref());
    let is_policy_changed =
        configs.any(|file| touch(&file.name)) || setup.baseline_path().iter().any(touch);
    let crds = setup.crd_sources(Some(top))?;
    let earlier_crds = earlier
        .first()
        .map(|then| then.crd_sources(Some(top)))
        .transpose()?;
    let are_named_crds_changed = earlier_crds
        .iter()
        .chain([&crds])
        .any(|crds| crds.named.is_affected(changes));
    let views = earlier.iter().chain([setup]).map(|setup| &setup.view);
    let groups: Vec<String> = views
        .flat_map(|view| crd_files::groups_defined_in(view, changes))
        .collect();
    let is_all_affected =
        is_policy_changed || are_named_crds_changed || setup.flags.vars.iter().any(touch);

    let mut skipped = left_out(&jobs, setup, changes);
    let is_compared = |job: &Job| job.upstream.is_some() || !job.specs.is_empty();
    let is_affected = |job: &Job| {
        is_all_affected
            || is_compared(job) && touch(&setup.ledger_path())
            || job.paths_read().iter().any(|path| changes.touch(path))
            || is_regrouped(job)
            || !groups.is_empty() && job.ours.mentions(&groups)
    };
    let mut jobs: Vec<Job> = jobs.into_par_iter().filter(is_affected).collect();
    let focus = Arc::new(focus);
    for job in jobs
        .iter_mut()
        .filter(|job| !is_policy_changed && !is_compared(job))
    {
        job.focus = Some(Arc::clone(&focus));
        job.ours.may_be_absent |= job
            .earlier
            .iter()
            .any(|then| job.ours.paths.iter().any(|path| then.view.tracks(path)));
    }
    let read: PathSet = jobs
        .iter()
        .flat_map(Job::paths_read)
        .chain(crds.named.paths_read())
        .collect();
    skipped.retain(|skip| !read.touch_name(&skip.file) && !setup.flags.vars.contains(&skip.file));
    let earlier_crds = earlier_crds.filter(|_| are_named_crds_changed || !groups.is_empty());
    Ok(Plan {
        earlier_crds,
        skipped,
        ..setup.plan_as_given(jobs, Some(top))?
    })
}

/// Whether a unit is new or has other sources than it had, as when the overlay over a base is deleted.
fn is_regrouped(job: &Job) -> bool {
    let paths = |ours: &crate::read::Manifests| -> Vec<PathBuf> {
        ours.unit
            .iter()
            .flat_map(|unit| &unit.sources)
            .filter_map(Source::path)
            .map(Path::to_owned)
            .collect()
    };
    !job.ours.view.is_work_tree()
        && job
            .earlier
            .first()
            .is_some_and(|then| paths(then) != paths(&job.ours))
}

/// The changed files that look like manifests and may go unread, each with why.
fn left_out(jobs: &[Job], setup: &Setup, changes: &PathSet) -> Vec<Skipped> {
    let sources = jobs
        .iter()
        .filter_map(|job| job.ours.unit.as_ref())
        .flat_map(|unit| &unit.sources);
    let mut skipped: Vec<Skipped> = sources
        .filter_map(|source| {
            if let Source::Skipped(skipped) = source {
                Some(skipped)
            } else {
                None
            }
        })
        .filter(|skipped| {
            may_hold_manifests(Path::new(&skipped.file)) && changes.touch_name(&skipped.file)
        })
        .cloned()
        .collect();
    let is_described = jobs.iter().all(|job| job.ours.unit.is_none());
    let excludes = jobs
        .first()
        .and_then(|job| job.ours.settings.excludes.as_ref());
    let own: Vec<PathBuf> = setup
        .baseline_path()
        .into_iter()
        .chain([setup.ledger_path()])
        .map(paths::absolute)
        .collect();
    for path in changes
        .paths()
        .filter(|path| may_hold_manifests(path) && setup.view.is_file(path))
    {
        let reason = match excludes {
            Some(excludes) if excludes.cover(path, false) => Cause::Excluded.reason(),
            _ if is_described && own.iter().all(|own| own != path) => {
                "nothing in the config file reads it"
            }
            _ => continue,
        };
        skipped.push(Skipped {
            file: setup.view.name(&paths::from_here(path)),
            reason: reason.to_owned(),
        });
    }
    skipped
}
