//! One job of an editor's session: what it has read, what it found, and whether either is out of date.
//!
//! A job is one set of manifests that are checked together. Its sides are those manifests, and any upstream or earlier
//! commit that they are compared with.

use std::path::PathBuf;

use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::failure::Failure;
use crate::finding::{Finding, Needs};
use crate::outcome::Outcome;
use crate::policy::Checked;
use crate::project::PathSet;
use crate::read::SourceCache;

pub struct LiveJob {
    pub job: Job,
    /// The files and folders that it reads.
    pub reads: PathSet,
    pub state: LoadState,
    /// The files that were edited since `sides` were read.
    pub edited: Vec<PathBuf>,
    pub sides: Option<Sides>,
    /// `None` until the present `sides` have been checked.
    pub found: Option<Found>,
}

pub enum LoadState {
    Unread,
    /// A `LoadTask` has taken the job's sources, and will bring them back.
    Loading,
    Read(SourceCache),
    Failed(Failure),
}

/// A job's findings before the user's suppressions and levels (the policy) are applied. It is a `Checked` that borrows
/// nothing, so that it can be kept.
#[derive(Clone)]
pub struct Found {
    outcome: Outcome,
    pub regressions: Vec<Finding>,
    needs_met: Vec<Needs>,
    is_compared: bool,
}

impl From<Checked<'_>> for Found {
    fn from(checked: Checked<'_>) -> Self {
        Self {
            is_compared: checked.upstream.is_some(),
            outcome: checked.outcome,
            regressions: checked.regressions,
            needs_met: checked.needs_met,
        }
    }
}

impl Found {
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }
}

impl LiveJob {
    pub fn new(job: Job, reads: PathSet) -> Self {
        Self {
            job,
            reads,
            state: LoadState::Unread,
            edited: Vec::new(),
            sides: None,
            found: None,
        }
    }

    /// Whether it has yet to read the latest text of its files.
    pub fn is_behind(&self) -> bool {
        match self.state {
            LoadState::Unread | LoadState::Loading => true,
            LoadState::Read(_) => !self.edited.is_empty(),
            LoadState::Failed(_) => false,
        }
    }

    /// What it has read, unless that is out of date.
    pub fn current_sides(&self) -> Option<&Sides> {
        if self.is_behind() {
            return None;
        }
        self.sides.as_ref()
    }

    pub fn fail(&mut self, failure: Failure) {
        self.state = LoadState::Failed(failure);
        self.sides = None;
        self.found = None;
    }

    /// Its last findings, in the form that the user's policy takes.
    pub fn checked<'a>(&'a self, open_files: &'a PathSet) -> Option<Checked<'a>> {
        let found = self.found.clone()?;
        let sides = self.sides.as_ref()?;

        let mut checked = Checked::new(found.outcome, &sides.ours);
        checked.regressions = found.regressions;
        checked.needs_met = found.needs_met;
        checked.pair = self.job.name.as_deref();

        if found.is_compared {
            checked.upstream = sides.upstream.as_ref();
        } else {
            // The findings are limited to the open files. Any other file may also be read by a job that is not in the
            // session.
            checked.focus = Some(open_files);
        }
        Some(checked)
    }
}
