//! Reads the files of one job (one set of manifests in an editor's session) that are new or edited. The work is packed
//! as a task, so that another thread can do it.
//!
//! A task takes the job's cache of sources with it and brings it back, so only the edited sources are read again.

use super::job::{LiveJob, LoadState};
use super::session::Session;
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::failure::{self, Result};
use crate::read::{Loaded, Manifests, SourceCache};

pub struct LoadTask {
    /// The job's position in its session.
    position: usize,
    job: Job,
    /// `None` the first time, when every side is read.
    sources: Option<SourceCache>,
    /// Whether it runs kustomize or Helm, and so takes long.
    pub is_build: bool,
}

/// The result of a `LoadTask`, for `Session::finish_load`.
pub struct FinishedLoad {
    position: usize,
    result: Result<(SourceCache, Read)>,
}

enum Read {
    AllSides(Box<Sides>),
    Ours(Box<Loaded>),
}

impl Session {
    /// A task for each job that has files to read. Tasks that run kustomize or Helm are held back unless `with_builds`.
    pub fn load_tasks(&mut self, with_builds: bool) -> Vec<LoadTask> {
        let mut tasks = Vec::new();

        for (position, live) in self.jobs.iter_mut().enumerate() {
            let Some(is_build) = prepare(live) else {
                continue;
            };
            if is_build && !with_builds {
                continue;
            }

            live.edited.clear();
            let sources = match std::mem::replace(&mut live.state, LoadState::Loading) {
                LoadState::Read(sources) => Some(sources),
                _ => None,
            };
            tasks.push(LoadTask {
                position,
                job: live.job.clone(),
                sources,
                is_build,
            });
        }
        tasks
    }

    /// Whether `load_tasks` has held any task back.
    pub fn has_waiting_tasks(&self) -> bool {
        self.jobs
            .iter()
            .any(|live| live.is_behind() && !matches!(live.state, LoadState::Loading))
    }

    /// Takes in the result of one of this session's tasks.
    pub fn finish_load(&mut self, finished: FinishedLoad) {
        let live = &mut self.jobs[finished.position];
        let has_user_typed_on = !live.edited.is_empty();

        let (sources, read) = match finished.result {
            Ok(result) => result,
            // The fault may be mended already.
            Err(_) if has_user_typed_on => {
                live.state = LoadState::Unread;
                return;
            }
            Err(failure) => {
                live.fail(failure);
                return;
            }
        };
        live.state = LoadState::Read(sources);

        match (read, &mut live.sides) {
            (Read::AllSides(new), sides) => *sides = Some(*new),
            (Read::Ours(ours), Some(sides)) if !has_user_typed_on => sides.ours = *ours,
            (Read::Ours(_), _) => return,
        }
        live.found = None;
    }
}

/// Drops a job's edited sources from its cache, and says whether reading them runs a build. `None` if it has nothing
/// to read.
fn prepare(live: &mut LiveJob) -> Option<bool> {
    match &mut live.state {
        LoadState::Unread => Some(has_build(&live.job)),
        LoadState::Read(sources) if !live.edited.is_empty() => {
            sources.forget(&live.edited.iter().cloned().collect());
            Some(sources.needs_build())
        }
        _ => None,
    }
}

/// Whether a job's manifests, or any that they are compared with, include a chart or a kustomization.
fn has_build(job: &Job) -> bool {
    let others: Vec<Manifests> = job
        .upstream
        .iter()
        .chain(&job.base)
        .map(|path| job.ours.at_path(path))
        .collect();

    for side in others.iter().chain(&job.earlier).chain([&job.ours]) {
        for (_, sources) in side.sources().unwrap_or_default() {
            if sources.iter().any(|source| source.is_build()) {
                return true;
            }
        }
    }
    false
}

impl LoadTask {
    pub fn run(self) -> FinishedLoad {
        let result = failure::catching_panics(|| read(&self.job, self.sources));
        FinishedLoad {
            position: self.position,
            result,
        }
    }
}

fn read(job: &Job, cached: Option<SourceCache>) -> Result<(SourceCache, Read)> {
    if let Some(mut sources) = cached {
        let ours = sources.load(&job.ours)?;
        return Ok((sources, Read::Ours(Box::new(ours))));
    }

    let mut sources = SourceCache::new(&job.ours)?;
    let sides = Sides::read_with(job, || sources.load(&job.ours))?;
    Ok((sources, Read::AllSides(Box::new(sides))))
}
