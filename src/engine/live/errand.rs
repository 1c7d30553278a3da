//! The reading that a job is behind on, packed so that another thread can do it.

use super::{Live, Progress, Slot};
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::failure::{self, Result};
use crate::project::Source;
use crate::read::{Loaded, Manifests, SourceCache};

pub struct LoadTask {
    slot: usize,
    job: Job,
    /// `None` the first time, when every side is read.
    sources: Option<SourceCache>,
}

pub struct Finished {
    slot: usize,
    read: Result<(SourceCache, Read)>,
}

enum Read {
    All(Box<Sides>),
    Ours(Box<Loaded>),
}

impl Live {
    /// The reading that is due, each errand with whether it runs kustomize or Helm.
    /// Errands that do are held back unless `with_builds`.
    pub fn errands(&mut self, with_builds: bool) -> Vec<(LoadTask, bool)> {
        let errand = |(index, slot): (usize, &mut Slot)| {
            let is_build = slot.needs_build()?;
            if is_build && !with_builds {
                return None;
            }
            slot.edited.clear();
            let sources = match std::mem::replace(&mut slot.progress, Progress::Away) {
                Progress::Read(sources) => Some(sources),
                _ => None,
            };
            Some((
                LoadTask {
                    slot: index,
                    job: slot.job.clone(),
                    sources,
                },
                is_build,
            ))
        };
        self.slots
            .iter_mut()
            .enumerate()
            .filter_map(errand)
            .collect()
    }

    /// Whether `errands` has held any back.
    pub fn has_errands(&self) -> bool {
        self.slots
            .iter()
            .any(|slot| slot.is_behind() && !matches!(slot.progress, Progress::Away))
    }

    /// The errand must be one of this plan's.
    pub fn take(&mut self, Finished { slot, read }: Finished) {
        let slot = &mut self.slots[slot];
        let (sources, read) = match read {
            Ok(read) => read,
            // The user has typed on, so it may be mended already.
            Err(_) if !slot.edited.is_empty() => return slot.progress = Progress::Unread,
            Err(failure) => return slot.fail(failure),
        };
        slot.progress = Progress::Read(sources);
        match (read, &mut slot.sides) {
            (Read::All(sides), own) => *own = Some(*sides),
            (Read::Ours(ours), Some(sides)) if slot.edited.is_empty() => sides.ours = *ours,
            (Read::Ours(_), _) => return,
        }
        slot.found = None;
    }
}

impl Slot {
    /// Whether the slot's next errand runs kustomize or Helm. `None` if it has no errand to give.
    fn needs_build(&mut self) -> Option<bool> {
        match &mut self.progress {
            Progress::Unread => {
                let Job {
                    ours,
                    earlier,
                    upstream,
                    base,
                    ..
                } = &self.job;
                let others: Vec<Manifests> = upstream
                    .iter()
                    .chain(base)
                    .map(|path| ours.beside(path))
                    .collect();
                let sources = others
                    .iter()
                    .chain(earlier)
                    .chain([ours])
                    .flat_map(Manifests::sources)
                    .flatten();
                Some(
                    sources
                        .flat_map(|(_, sources)| sources)
                        .any(|source| Source::is_build(&source)),
                )
            }
            Progress::Read(sources) if !self.edited.is_empty() => {
                sources.forget(&self.edited.iter().cloned().collect());
                Some(sources.needs_build())
            }
            _ => None,
        }
    }
}

impl LoadTask {
    pub fn run(self) -> Finished {
        let Self { slot, job, sources } = self;
        let read = failure::catching_panics(|| match sources {
            Some(mut sources) => sources
                .load(&job.ours)
                .map(|ours| (sources, Read::Ours(Box::new(ours)))),
            None => {
                let mut sources = SourceCache::new(&job.ours)?;
                let sides = Sides::read_around(&job, || sources.load(&job.ours))?;
                Ok((sources, Read::All(Box::new(sides))))
            }
        });
        Finished { slot, read }
    }
}
