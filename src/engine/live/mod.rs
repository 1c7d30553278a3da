//! The jobs that read an editor's open files, kept current as the user types. It gives what `kcheck check --since HEAD`
//! would, if the buffers were saved.

mod actions;
mod errand;
mod lookup;
mod plan;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::engine::check;
use crate::engine::plan::{CrdSources, Job, Setup};
use crate::engine::workspace::{Definitions, Sides, TreeSearch};
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Needs};
use crate::outcome::Outcome;
use crate::policy::{Checked, FailOn, Policy};
use crate::project::{self, PathSet};
use crate::read::SourceCache;
use crate::text::File;
pub use actions::Action;
pub use errand::Finished;
pub use lookup::Note;

/// The text of each open file, by its real path.
pub type Buffers = BTreeMap<PathBuf, Arc<File>>;

pub struct Live {
    setup: Setup,
    policy: Policy,
    crds: CrdSources,
    definitions: Definitions,
    search: TreeSearch,
    slots: Vec<Slot>,
    open: PathSet,
    /// The files of which any edit needs a new plan.
    settings_files: PathSet,
    /// What the last check found.
    outcome: Outcome,
}

struct Slot {
    job: Job,
    reads: PathSet,
    progress: Progress,
    /// The files that were edited since `sides` were read.
    edited: Vec<PathBuf>,
    sides: Option<Sides>,
    found: Option<Found>,
}

enum Progress {
    Unread,
    /// An errand has its sources.
    Away,
    Read(SourceCache),
    Failed(Failure),
}

/// A job's findings before the user's policy.
#[derive(Clone)]
struct Found {
    outcome: Outcome,
    regressions: Vec<Finding>,
    had: Vec<Needs>,
    is_compared: bool,
}

impl Slot {
    fn is_behind(&self) -> bool {
        match self.progress {
            Progress::Unread | Progress::Away => true,
            Progress::Read(_) => !self.edited.is_empty(),
            Progress::Failed(_) => false,
        }
    }

    fn current_sides(&self) -> Option<&Sides> {
        self.sides.as_ref().filter(|_| !self.is_behind())
    }
}

impl Live {
    /// Takes in a buffer's new text. `false` says that a new plan is needed instead.
    #[must_use]
    pub fn edit(&mut self, path: &Path, file: &Arc<File>) -> bool {
        let before = self.setup.view.edited(path);
        let shapes_units = before
            .iter()
            .chain([file])
            .any(|file| project::may_shape_units(path, &file.text));
        let has_failed = self
            .slots_reading(path)
            .any(|slot| matches!(slot.progress, Progress::Failed(_)));
        if shapes_units || has_failed || self.settings_files.touch(path) {
            return false;
        }
        self.setup.view = self.setup.view.with_edits([Arc::clone(file)]);
        self.crds.named.view = self.setup.view.clone();
        self.search.forget(path);
        for slot in &mut self.slots {
            slot.job.ours.view = self.setup.view.clone();
            slot.edited.extend(
                (slot.reads.touch(path) && !slot.edited.iter().any(|own| own == path))
                    .then(|| path.to_owned()),
            );
        }
        true
    }

    fn slots_reading(&self, path: &Path) -> impl Iterator<Item = &Slot> + Clone {
        self.slots.iter().filter(move |slot| slot.reads.touch(path))
    }

    /// Whether a job that reads this file has yet to see the latest text.
    pub fn is_behind(&self, path: &Path) -> bool {
        self.slots_reading(path).any(Slot::is_behind)
    }

    /// Checks what has been read since the last time. A job that is behind gives what it found last.
    pub fn check(&mut self) -> Result<&Outcome> {
        let sides = self.slots.iter().filter_map(|slot| slot.sides.as_ref());
        let groups: HashSet<&str> = sides
            .flat_map(|sides| sides.ours.undefined_groups())
            .collect();
        let has_other_crds =
            self.definitions
                .search_again(&mut self.search, &self.crds, &groups)?;
        for slot in self
            .slots
            .iter_mut()
            .filter(|slot| slot.found.is_none() || has_other_crds)
        {
            slot.sides
                .iter_mut()
                .for_each(|sides| sides.adopt_custom_resources(&self.definitions));
        }
        // An object that one job has lost may have moved to another.
        let has_regressions = |found: &Found| !found.regressions.is_empty();
        let is_due =
            |slot: &Slot| has_other_crds || slot.found.as_ref().is_none_or(has_regressions);
        let all: Vec<&Sides> = self
            .slots
            .iter()
            .filter_map(|slot| slot.sides.as_ref())
            .collect();
        let find = |slot: &Slot| {
            let sides = slot.sides.as_ref().filter(|_| is_due(slot))?;
            Some(
                check::check(&slot.job, sides, &all, &self.definitions, &self.definitions)
                    .map(Found::from),
            )
        };
        let found: Vec<Option<Result<Found>>> = self.slots.par_iter().map(find).collect();
        for (slot, found) in self.slots.iter_mut().zip(found) {
            match found {
                Some(Ok(found)) => slot.found = Some(found),
                Some(Err(failure)) => slot.fail(failure),
                None => {}
            }
        }
        let checked = self
            .slots
            .iter()
            .filter_map(|slot| slot.checked(&self.open));
        self.outcome = self.policy.apply(checked.collect()).finish();
        self.setup.view.forget_unused();
        Ok(&self.outcome)
    }

    /// Why some jobs could not be done, each with the open files that it reads.
    pub fn failures(&self) -> impl Iterator<Item = (&Failure, Vec<&Path>)> {
        self.slots.iter().filter_map(|slot| match &slot.progress {
            Progress::Failed(failure) => Some((
                failure,
                self.open
                    .paths()
                    .filter(|it| slot.reads.touch(it))
                    .collect(),
            )),
            _ => None,
        })
    }

    pub fn fails_on_drift(&self) -> bool {
        self.setup.config.fail_on.contains(&FailOn::Drift)
    }

    /// The files and folders in which a change on disk may change what is found.
    pub fn watched(&self) -> Vec<PathBuf> {
        let read = self
            .slots
            .iter()
            .flat_map(|slot| slot.reads.paths())
            .chain(self.settings_files.paths());
        let head = self
            .setup
            .view
            .repository()
            .into_iter()
            .flat_map(|repository| repository.head_files());
        read.map(Path::to_owned).chain(head).collect()
    }
}

impl From<Checked<'_>> for Found {
    fn from(
        Checked {
            outcome,
            regressions,
            had,
            upstream,
            ..
        }: Checked<'_>,
    ) -> Self {
        Self {
            outcome,
            regressions,
            had,
            is_compared: upstream.is_some(),
        }
    }
}

impl Slot {
    fn fail(&mut self, failure: Failure) {
        (self.progress, self.sides, self.found) = (Progress::Failed(failure), None, None);
    }

    /// Only of the open files is it sure that every job which reads them is here.
    fn checked<'a>(&'a self, open: &'a PathSet) -> Option<Checked<'a>> {
        let (
            Found {
                outcome,
                regressions,
                had,
                is_compared,
            },
            sides,
        ) = (self.found.clone()?, self.sides.as_ref()?);
        let upstream = sides.upstream.as_ref().filter(|_| is_compared);
        let (pair, focus) = (self.job.name.as_deref(), (!is_compared).then_some(open));
        Some(Checked {
            outcome,
            regressions,
            ours: &sides.ours,
            upstream,
            pair,
            focus,
            had,
        })
    }
}
