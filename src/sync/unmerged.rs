//! A change of upstream's that ours, the user's copy, lacks: a changed field, a new object, or the removal of an
//! object.
//!
//! A three-way comparison keeps these in three lists. [`Unmerged`] lets the rest of a sync treat them alike.

use crate::diff::{
    self, BundlePlace, MergeState, NewObject, RemovedObject, TextSettings, ThreeWay, UnmergedField,
};
use crate::finding::{Change, Drift, Finding};
use crate::model::{Node, Object, Path};
use crate::rules::upstream_change;

/// One thing to edit in ours so that it follows upstream.
#[derive(Clone, Copy)]
pub enum Unmerged<'a> {
    Field(&'a UnmergedField<'a>),
    NewObject(&'a NewObject<'a>),
    RemovedObject(&'a RemovedObject<'a>),
}

impl<'a> Unmerged<'a> {
    /// All that ours lacks: first the fields, then the new objects, then the removals.
    pub fn all(three_way: &'a ThreeWay<'a>) -> Vec<Self> {
        let fields = three_way.fields.iter().map(Self::Field);
        let new_objects = three_way.new_objects.iter().map(Self::NewObject);
        let removed_objects = three_way.removed_objects.iter().map(Self::RemovedObject);

        fields.chain(new_objects).chain(removed_objects).collect()
    }

    /// The numbers of upstream's changes that it comes from, which are positions in [`ThreeWay::changes`].
    /// There is at least one.
    pub fn causes(self) -> Vec<usize> {
        match self {
            Self::Field(field) => field.causes.clone(),
            Self::NewObject(new) => new.causes.clone().collect(),
            Self::RemovedObject(removed) => vec![removed.cause],
        }
    }

    /// The first of its causes, by which it is recognised from pass to pass.
    pub(super) fn first_cause(self) -> usize {
        match self {
            Self::Field(field) => field.causes[0],
            Self::NewObject(new) => new.causes.start,
            Self::RemovedObject(removed) => removed.cause,
        }
    }

    /// Whether ours simply missed it, conflicts with it, or has a template expression there.
    pub fn state(self) -> MergeState {
        match self {
            Self::Field(field) => field.state,
            Self::RemovedObject(removed) if removed.is_changed && !removed.is_doubtful => {
                MergeState::Conflict
            }
            Self::NewObject(_) | Self::RemovedObject(_) => MergeState::Missed,
        }
    }

    /// Whether our object only looks like upstream's, and may be an unrelated object.
    pub fn is_doubtful(self) -> bool {
        match self {
            Self::Field(field) => field.pair.is_doubtful,
            Self::NewObject(_) => false,
            Self::RemovedObject(removed) => removed.is_doubtful,
        }
    }

    /// Whether it is a new order for the items of a list.
    pub fn is_reordering(self) -> bool {
        match self {
            Self::Field(field) => field.upstream_to_ours.is_reordering(),
            Self::NewObject(_) | Self::RemovedObject(_) => false,
        }
    }

    /// The three versions of the JSON or YAML in a long text.
    pub(super) fn settings(self) -> Option<TextSettings> {
        match self {
            Self::Field(field) => field.settings(),
            Self::NewObject(_) | Self::RemovedObject(_) => None,
        }
    }

    /// Our object, or upstream's if it is new.
    pub fn object(self) -> &'a Object {
        match self {
            Self::Field(field) => &field.pair.new[0],
            Self::NewObject(new) => &new.upstream[0],
            Self::RemovedObject(removed) => &removed.ours[0],
        }
    }

    /// The place of a new object that goes inside our ClusterServiceVersion.
    pub fn bundle_place(self) -> Option<&'a BundlePlace<'a>> {
        match self {
            Self::NewObject(new) => new.in_bundle.as_ref(),
            Self::Field(_) | Self::RemovedObject(_) => None,
        }
    }

    /// The object that its edit changes or makes.
    pub fn edited_object(self) -> &'a Object {
        match self.bundle_place() {
            Some(place) => place.holder,
            None => self.object(),
        }
    }

    /// The path of the field. It is empty for a whole object.
    pub fn path(self) -> Path {
        match self {
            Self::Field(field) => field.upstream_to_ours.path.clone(),
            Self::NewObject(_) | Self::RemovedObject(_) => Path::default(),
        }
    }

    /// How ours differs from upstream. This is the reverse of the edit: what ours has yet to add is `Removed`.
    pub fn change(self) -> Change {
        match self {
            Self::Field(field) => field.upstream_to_ours.change,
            Self::NewObject(_) => Change::Removed,
            Self::RemovedObject(_) => Change::Added,
        }
    }

    /// The finding that reports it while it stays unmerged.
    pub fn finding(self) -> Finding {
        match self {
            Self::Field(field) => upstream_change::of_field(field),
            Self::NewObject(new) => upstream_change::of_new_object(&new.upstream[0]),
            Self::RemovedObject(removed) => upstream_change::of_removed_object(removed),
        }
    }

    /// The change as a difference from upstream, for looking it up in the ledger, the file of intended differences.
    pub fn drift(self) -> Drift {
        match self {
            Self::Field(field) => {
                let difference = field.whole.unwrap_or(&field.upstream_to_ours);
                difference.to_drift(self.object())
            }
            Self::NewObject(_) | Self::RemovedObject(_) => {
                diff::whole_object(self.change(), self.object())
            }
        }
    }
}

/// The three sides of an unmerged field. `base` is from the release of upstream that ours last followed. A side that
/// lacks the field has a node that is not written.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub base: Node<'a>,
    pub upstream: Node<'a>,
    pub ours: Node<'a>,
}

impl<'a> Sides<'a> {
    pub fn of(field: &UnmergedField<'a>) -> Self {
        Self {
            base: field.base_to_upstream.old,
            upstream: field.upstream_to_ours.old,
            ours: field.upstream_to_ours.new,
        }
    }
}
