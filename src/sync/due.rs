//! Something of upstream's that ours lacks: a field, a new object, or the removal of one.

use crate::diff::{self, MergeState, NewObject, RemovedObject, ThreeWay, UnmergedField};
use crate::finding::{Change, Drift, Finding};
use crate::model::{Object, Path};
use crate::rules::upstream_change;

#[derive(Clone, Copy)]
pub enum Unmerged<'a> {
    Field(&'a UnmergedField<'a>),
    NewObject(&'a NewObject<'a>),
    RemovedObject(&'a RemovedObject<'a>),
}

impl<'a> Unmerged<'a> {
    pub fn all(sorted: &'a ThreeWay<'a>) -> Vec<Self> {
        let objects = sorted
            .new_objects
            .iter()
            .map(Self::NewObject)
            .chain(sorted.removed_objects.iter().map(Self::RemovedObject));
        sorted
            .fields
            .iter()
            .map(Self::Field)
            .chain(objects)
            .collect()
    }

    /// The numbers of upstream's changes that it comes from. There is at least one.
    pub fn causes(self) -> Vec<usize> {
        match self {
            Self::Field(pending) => pending.causes.clone(),
            Self::NewObject(new) => new.causes.clone().collect(),
            Self::RemovedObject(removed) => vec![removed.cause],
        }
    }

    pub fn state(self) -> MergeState {
        match self {
            Self::Field(pending) => pending.state,
            Self::RemovedObject(removed) if removed.is_changed && !removed.is_doubtful => {
                MergeState::Conflict
            }
            Self::NewObject(_) | Self::RemovedObject(_) => MergeState::Missed,
        }
    }

    /// Whether our object may be another one than upstream's.
    pub fn is_doubtful(self) -> bool {
        match self {
            Self::Field(pending) => pending.pair.is_doubtful,
            Self::NewObject(_) => false,
            Self::RemovedObject(removed) => removed.is_doubtful,
        }
    }

    pub fn is_reordering(self) -> bool {
        matches!(self, Self::Field(pending) if pending.difference.is_reordering())
    }

    pub fn object(self) -> &'a Object {
        match self {
            Self::Field(pending) => &pending.pair.new[0],
            Self::NewObject(new) => &new.upstream[0],
            Self::RemovedObject(removed) => &removed.ours[0],
        }
    }

    pub fn path(self) -> Path {
        if let Self::Field(pending) = self {
            pending.difference.path.clone()
        } else {
            Path::default()
        }
    }

    /// How ours differs from upstream.
    pub fn change(self) -> Change {
        match self {
            Self::Field(pending) => pending.difference.change,
            Self::NewObject(_) => Change::Removed,
            Self::RemovedObject(_) => Change::Added,
        }
    }

    pub fn finding(self) -> Finding {
        match self {
            Self::Field(pending) => upstream_change::of_field(pending),
            Self::NewObject(new) => upstream_change::of_new_object(&new.upstream[0]),
            Self::RemovedObject(removed) => upstream_change::of_removed_object(removed),
        }
    }

    pub fn drift(self) -> Drift {
        match self {
            Self::Field(pending) => pending
                .whole
                .unwrap_or(&pending.difference)
                .to_drift(self.object()),
            Self::NewObject(_) | Self::RemovedObject(_) => {
                diff::whole_object(self.change(), self.object())
            }
        }
    }
}
