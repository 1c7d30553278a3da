//! Moves the base that kcheck keeps for a pair on to today's upstream, once a sync has left nothing open.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::base_text::text_of;
use super::revise::Revised;
use crate::base::KeptBase;
use crate::engine::plan::Job;
use crate::engine::workspace::{Origin, Workspace};
use crate::failure::{Failure, Result};
use crate::files::{self, View};
use crate::finding::{Finding, Severity};
use crate::outcome::{BaseReport, Outcome};
use crate::project::PathSet;
use crate::text::atomic;

/// A kept base's new text.
struct Move {
    path: String,
    /// The kept base as it was read, if there was one.
    old: Option<KeptBase>,
    text: String,
}

/// Writes the edits if asked to, and then the bases. A run that stops in between leaves an old base, and the next one
/// finds that ours already has the changes.
pub fn finish_sync(
    workspace: &Workspace,
    mut revised: Revised,
    write: bool,
    work_tree: &View,
) -> Result<Outcome> {
    let mut moves = Vec::new();
    let mut former_files = BTreeSet::new();
    for ((job, sides), is_open) in workspace.jobs().zip(open_jobs(workspace, &revised.outcome)) {
        sides.count_left_out(job, &mut revised.outcome);
        let (Some(pair), Some(path)) = (&job.name, &job.kept_base) else {
            continue;
        };
        let old = KeptBase::read(work_tree, path)?;
        let mut former = None;
        if let Origin::Renamed(file) = &sides.base_origin {
            former = KeptBase::read(work_tree, file)?;
            // Another pair that has no base may be the one whose file this was.
            let is_synced = |name: &String| {
                workspace
                    .jobs()
                    .any(|(job, _)| job.name.as_ref() == Some(name))
            };
            if job.unowned_bases.claimants.iter().all(is_synced) {
                former_files.insert(file);
            }
        }
        let is_open = is_open && !matches!(sides.base_origin, Origin::Upstream);
        let source = match &sides.base_origin {
            _ if !is_open => job.upstream.as_ref().zip(sides.upstream.as_ref()),
            // Without the older release, the next run would not know what is open.
            Origin::Named(base) | Origin::Committed(base) => Some(base).zip(sides.base.as_ref()),
            Origin::Kept | Origin::Renamed(_) | Origin::Upstream => None,
        };
        let text = source
            .map(|(root, side)| {
                text_of(
                    workspace,
                    job,
                    (root, side),
                    path,
                    old.as_ref().or(former.as_ref()),
                )
            })
            .transpose()?;
        let text = text.or(former.map(|base| base.file.text.to_string()));
        let text = text.filter(|text| {
            old.as_ref()
                .is_none_or(|old| old.file.text.replace("\r\n", "\n") != *text)
        });
        let message = message(
            pair,
            path,
            &sides.base_origin,
            [is_open, text.is_some(), write],
        );
        let is_current = !is_open && (write || text.is_none());
        revised.outcome.bases.push(BaseReport {
            pair: pair.clone(),
            file: path.clone(),
            is_current,
            message,
        });
        moves.extend(text.map(|text| Move {
            path: path.clone(),
            old,
            text,
        }));
    }
    let outcome = revised.finish(write, work_tree)?;
    if write {
        write_all(&moves, work_tree)
            .map_err(|it| it.help("your files have the changes: sync again to move the base"))?;
        for file in former_files {
            std::fs::remove_file(file).map_err(|error| Failure::io("remove", file, &error))?;
        }
    }
    Ok(outcome)
}

/// For each job, whether something in its files is left for a person. What is in no job's files may be any job's.
fn open_jobs(workspace: &Workspace, outcome: &Outcome) -> Vec<bool> {
    let tasks: Vec<_> = outcome
        .account
        .iter()
        .flatten()
        .flat_map(|entry| &entry.tasks)
        .collect();
    // A rule that is lowered to a warning or a note fails nothing, and its change is still to be made.
    let is_open = |finding: &&Finding| {
        finding.severity == Severity::Error
            || tasks.iter().any(|task| {
                task.path == finding.path && task.place.order() == finding.place.order()
            })
    };
    let open: Vec<&Finding> = outcome.findings.iter().filter(is_open).collect();
    let read = |(job, _): (&Job, _)| {
        if open.is_empty() {
            Vec::new()
        } else {
            job.paths_read()
        }
        .into_iter()
        .collect()
    };
    let read: Vec<PathSet> = workspace.jobs().map(read).collect();
    let is_in = |files: &PathSet, finding: &Finding| files.touch_name(&finding.place.file.name);
    let is_any_jobs = outcome.baselined > 0
        || open
            .iter()
            .any(|it| !read.iter().any(|files| is_in(files, it)));
    read.iter()
        .map(|files| is_any_jobs || open.iter().any(|finding| is_in(files, finding)))
        .collect()
}

fn message(
    pair: &str,
    path: &str,
    origin: &Origin,
    [is_open, is_changed, write]: [bool; 3],
) -> String {
    let start = match origin {
        Origin::Upstream => format!(
            "{pair} had no base, so ours is taken to follow upstream as it is now. If it follows an older release, \
             sync with --base OLD_UPSTREAM.\n"
        ),
        Origin::Committed(committed) => {
            let revision =
                files::split_revision(committed).map_or("HEAD", |(revision, _)| revision);
            format!(
                "{pair} had no base, so ours is taken to follow upstream as {revision} has it. If it follows another \
                 release, sync with --base OLD_UPSTREAM.\n"
            )
        }
        Origin::Renamed(file) => {
            format!("{pair} had no base under its name, so it takes over {file}.\n")
        }
        Origin::Named(_) | Origin::Kept => String::new(),
    };
    start
        + &match (is_open, is_changed, write) {
            (true, true, true) => {
                format!("Kept the older release in {path}, until nothing is left open.")
            }
            (true, ..) => format!("The base of {pair} stays until nothing is left open."),
            (false, true, true) => {
                format!("The base of {pair} is now this release: commit {path}.")
            }
            (false, true, false) => {
                format!("With --write, this release becomes the base of {pair}, in {path}.")
            }
            (false, false, _) => format!("The base of {pair} is this release already."),
        }
}

fn write_all(moves: &[Move], work_tree: &View) -> Result<()> {
    for folder in moves.iter().filter_map(|it| Path::new(&it.path).parent()) {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::io("create", folder.display(), &error))?;
    }
    let files: Vec<_> = moves
        .iter()
        .map(|it| (PathBuf::from(&it.path), it.text.clone().into_bytes()))
        .collect();
    let text = |base: Option<&KeptBase>| base.map(|base| base.file.text.clone());
    atomic::replace_all(&files, |path| {
        let Some(planned) = moves.iter().find(|it| Path::new(&it.path) == path) else {
            return Ok(false);
        };
        Ok(text(KeptBase::read(work_tree, &planned.path)?.as_ref()) == text(planned.old.as_ref()))
    })
}
