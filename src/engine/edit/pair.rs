//! What the sync of one pair starts from, and what it ends with. A pair is an upstream and ours, the user's copy of it.

use foldhash::HashSet;

use crate::engine::plan::Job;
use crate::engine::workspace::{BaseOrigin, Workspace};
use crate::finding::{Finding, Review};
use crate::model::Crds;
use crate::outcome::Outcome;
use crate::policy::Selection;
use crate::read::Loaded;
use crate::sync::Winner;
use crate::text::Place;

/// The three sides of one pair, and how its conflicts are settled.
pub struct Merge<'a> {
    pub job: &'a Job,
    pub workspace: &'a Workspace,
    pub ours: &'a Loaded,
    pub upstream: &'a Loaded,
    pub base: &'a Loaded,
    pub base_origin: &'a BaseOrigin,
    pub take: Option<(Winner, Selection<'a>)>,
}

#[derive(Default)]
pub struct Merged {
    /// What was found, at its places in the edited files.
    pub outcome: Outcome,
    pub edited: Option<Loaded>,
    pub changes: usize,
    /// For each entry of the account, its place before any edit.
    pub first_places: Vec<Place>,
    /// The findings for what the first pass left.
    pub first_findings: Vec<Finding>,
    /// Whether `--take` applied to a conflict.
    pub has_selected: bool,
    pub review: Option<Review>,
    /// The numbers of upstream's changes to objects and blocks that ours does not render, unless sources were merged.
    pub absent: HashSet<usize>,
}

impl Merge<'_> {
    pub(super) fn crds_with<'c>(&'c self, ours: &'c Loaded) -> Crds<'c> {
        Crds::new(&[
            &self.upstream.bundle,
            &ours.bundle,
            &self.workspace.definitions.named,
        ])
    }
}
