//! Something of upstream's that ours lacks: a field, a new object, or the removal of one.

use crate::diff::{self, Leftover, NewObject, Pending, ThreeWay, Uptake};
use crate::finding::{Change, Drift, Finding};
use crate::model::{Object, Path};
use crate::rules::upstream_change;

#[derive(Clone, Copy)]
pub enum Due<'a> {
    Field(&'a Pending<'a>),
    New(&'a NewObject<'a>),
    Leftover(&'a Leftover<'a>),
}

impl<'a> Due<'a> {
    pub fn all(sorted: &'a ThreeWay<'a>) -> Vec<Self> {
        let objects = sorted.new.iter().map(Self::New).chain(sorted.leftovers.iter().map(Self::Leftover));
        sorted.pending.iter().map(Self::Field).chain(objects).collect()
    }

    /// The numbers of upstream's changes that it comes from. There is at least one.
    pub fn causes(self) -> Vec<usize> {
        match self {
            Self::Field(pending) => pending.causes.clone(),
            Self::New(new) => new.causes.clone().collect(),
            Self::Leftover(leftover) => vec![leftover.cause],
        }
    }

    pub fn verdict(self) -> Uptake {
        match self {
            Self::Field(pending) => pending.verdict,
            Self::Leftover(leftover) if leftover.is_changed && !leftover.is_doubtful => Uptake::Conflict,
            Self::New(_) | Self::Leftover(_) => Uptake::Missed,
        }
    }

    /// Whether our object may be another one than upstream's.
    pub fn is_doubtful(self) -> bool {
        match self {
            Self::Field(pending) => pending.pair.is_doubtful,
            Self::New(_) => false,
            Self::Leftover(leftover) => leftover.is_doubtful,
        }
    }

    pub fn is_reordering(self) -> bool {
        matches!(self, Self::Field(pending) if pending.difference.is_reordering())
    }

    pub fn object(self) -> &'a Object {
        match self {
            Self::Field(pending) => &pending.pair.ours[0],
            Self::New(new) => &new.upstream[0],
            Self::Leftover(leftover) => &leftover.ours[0],
        }
    }

    pub fn path(self) -> Path {
        if let Self::Field(pending) = self { pending.difference.path.clone() } else { Path::default() }
    }

    /// How ours differs from upstream.
    pub fn change(self) -> Change {
        match self {
            Self::Field(pending) => pending.difference.change,
            Self::New(_) => Change::Removed,
            Self::Leftover(_) => Change::Added,
        }
    }

    pub fn finding(self) -> Finding {
        match self {
            Self::Field(pending) => upstream_change::of_field(pending),
            Self::New(new) => upstream_change::of_new_object(&new.upstream[0]),
            Self::Leftover(leftover) => upstream_change::of_leftover(leftover),
        }
    }

    pub fn drift(self) -> Drift {
        match self {
            Self::Field(pending) => pending.whole.unwrap_or(&pending.difference).to_drift(self.object()),
            Self::New(_) | Self::Leftover(_) => diff::whole_object(self.change(), self.object()),
        }
    }
}
