//! How many of a run's releases and builds were rendered, and which were not.

use std::collections::{BTreeMap, BTreeSet};

use super::{Obstacle, Renderable, Skipped, Unrendered};

/// What identifies a release, a build or a generator, however many clusters get it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rendering {
    pub what: Renderable,
    /// The file that it is written in, or else its folder.
    pub file: String,
    pub name: String,
}

/// The releases, builds and generators of a run. Each counts once, and as rendered only if it always was, in full.
#[derive(Clone, Default)]
pub struct Coverage {
    rendered: BTreeSet<Rendering>,
    /// Each with its obstacle, and the reason in words.
    unrendered: BTreeMap<Rendering, (Obstacle, String)>,
    /// How many conditional parts of templates were to be checked under a chart's options.
    pub branches: usize,
    pub rendered_branches: usize,
}

impl Coverage {
    pub fn add_rendered(&mut self, rendering: Rendering) {
        self.rendered.insert(rendering);
    }

    pub fn add_unrendered(&mut self, record: &Unrendered) {
        let rendering = Rendering {
            what: record.what,
            file: record.file.clone(),
            name: record.name.clone(),
        };
        let why = (record.obstacle, record.reason.clone());
        self.unrendered.entry(rendering).or_insert(why);
    }

    pub fn add_branches(&mut self, rendered: usize, total: usize) {
        self.rendered_branches += rendered;
        self.branches += total;
    }

    pub fn extend(&mut self, other: Self) {
        self.add_branches(other.rendered_branches, other.branches);
        self.rendered.extend(other.rendered);
        for (rendering, why) in other.unrendered {
            self.unrendered.entry(rendering).or_insert(why);
        }
    }

    pub fn count_rendered(&self, what: Renderable) -> usize {
        let of_kind = self.rendered.iter().filter(|one| one.what == what);
        of_kind
            .filter(|one| !self.unrendered.contains_key(one))
            .count()
    }

    pub fn count_all(&self, what: Renderable) -> usize {
        let unrendered = self.unrendered.keys().filter(|one| one.what == what);
        self.count_rendered(what) + unrendered.count()
    }

    /// How many of each kind were not rendered, for each obstacle.
    pub fn count_unrendered(&self) -> BTreeMap<(Renderable, Obstacle), usize> {
        let mut counts = BTreeMap::new();
        for (rendering, (obstacle, _)) in &self.unrendered {
            *counts.entry((rendering.what, *obstacle)).or_default() += 1;
        }
        counts
    }

    /// An entry for each that was not rendered, at its own file.
    pub fn skipped(&self) -> Vec<Skipped> {
        let mut skipped = Vec::new();
        for (rendering, (_, reason)) in &self.unrendered {
            skipped.push(Skipped {
                file: rendering.file.clone(),
                reason: format!("{}: {reason}", rendering.name),
            });
        }
        skipped
    }
}
