//! What an expression of a chart's template may stand for, as far as the chart's values are concerned.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Recursion in a template must not lengthen a path or nest a mapping without end.
const MAX_DEPTH: usize = 12;

/// One step into a collection.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Step {
    Key(String),
    /// A key that is computed, or any item of a list.
    Any,
}

/// The steps from the top of a release's values.
pub type ValuePath = Vec<Step>;

/// All the values that an expression may be or hold. It is empty for one that has nothing to do with them.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flow {
    /// The values that it may be.
    pub paths: BTreeSet<ValuePath>,
    /// What it holds, if a template built it with `dict` or `list`.
    pub parts: BTreeMap<Step, Flow>,
}

impl Step {
    pub fn key(key: &str) -> Self {
        Self::Key(key.to_owned())
    }

    pub fn allows(&self, key: &str) -> bool {
        match self {
            Self::Key(own) => own == key,
            Self::Any => true,
        }
    }
}

impl Flow {
    pub fn of_path(path: ValuePath) -> Self {
        Self {
            paths: BTreeSet::from([path]),
            parts: BTreeMap::new(),
        }
    }

    /// Adds all that another expression may be.
    pub fn join(&mut self, other: Self) {
        self.paths.extend(other.paths);
        for (step, part) in other.parts {
            self.put(step, part);
        }
    }

    pub fn joined(flows: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for flow in flows {
            all.join(flow);
        }
        all
    }

    /// Adds an entry or an item.
    pub fn put(&mut self, step: Step, part: Self) {
        if part != Self::default() {
            self.parts.entry(step).or_default().join(part);
        }
    }

    /// What a step into it may lead to.
    pub fn child(&self, step: &Step) -> Self {
        let mut child = Self::default();

        for path in &self.paths {
            let mut longer = path.clone();
            if path.len() < MAX_DEPTH {
                longer.push(step.clone());
            }
            child.paths.insert(longer);
        }

        for (own, part) in &self.parts {
            if own == step || *own == Step::Any || *step == Step::Any {
                child.join(part.clone());
            }
        }
        child
    }

    /// How many paths it has, at any depth.
    pub fn size(&self) -> usize {
        let below: usize = self.parts.values().map(Self::size).sum();
        self.paths.len() + self.parts.len() + below
    }
}
