//! What an upgrade does, in a few lines that each stand for many differences.

use std::sync::Arc;

use super::{Change, Drift, Phrase};
use crate::model::{Identity, Path};

#[derive(Clone)]
pub struct Review {
    /// The pair's name in the config file.
    pub pair: Option<String>,
    /// For the review of a change, the units that all of its lines hold for.
    pub units: Vec<String>,
    pub from: String,
    pub to: String,
    /// By topic, and the weightiest first in each.
    pub lines: Vec<Line>,
    /// With a base, the differences that the lines stand for, from it to upstream. Without one they are the drift.
    pub since_base: Option<Vec<Drift>>,
    /// How many objects upstream changed or removed that ours does not have.
    pub left_out: usize,
}

#[derive(Clone)]
pub struct Line {
    pub topic: Topic,
    pub weight: Weight,
    pub words: Phrase,
    /// A text of several lines, before and after.
    pub text: Option<[String; 2]>,
    pub differences: Vec<Reference>,
}

/// Names one difference.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    pub object: Arc<Identity>,
    pub path: Path,
    pub change: Change,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    Images,
    Permissions,
    Webhooks,
    Crds,
    Flags,
    Configuration,
    Objects,
    Other,
    Restarts,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    Slight,
    Usual,
    Notable,
    /// It widens access, or can break or lose something.
    Risky,
    Wildcard,
}

impl Topic {
    /// Its id in JSON, and its heading.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Images => ("images", "Images"),
            Self::Permissions => ("permissions", "Permissions"),
            Self::Webhooks => ("webhooks", "Webhooks"),
            Self::Crds => ("crds", "CRDs"),
            Self::Flags => ("flags", "Flags and environment"),
            Self::Configuration => ("configuration", "Configuration"),
            Self::Objects => ("objects", "Objects"),
            Self::Other => ("other", "Other"),
            Self::Restarts => ("restarts", "Restarts"),
        }
    }
}

impl Line {
    pub fn is_risky(&self) -> bool {
        self.weight >= Weight::Risky
    }
}

impl Drift {
    pub fn reference(&self) -> Reference {
        Reference {
            object: Arc::clone(&self.object),
            path: self.path.clone(),
            change: self.change,
        }
    }
}
