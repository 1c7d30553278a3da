//! The result of a three-way comparison: all that upstream has changed since the base (the release that the user last
//! followed), and what of it ours (the user's copy) still lacks.
//!
//! Upstream's changes are numbered by their position in [`ThreeWay::changes`]. Each unmerged field
//! or object names the changes that cause it by those numbers.

use std::ops::Range;

use super::bundle_place::BundlePlace;
use super::held::Held;
use super::own_branches;
use super::state::MergeState;
use super::text_settings::TextSettings;
use super::webhook::NewWebhook;
use super::{image, text_merge};
use crate::diff::comparison::Pair;
use crate::diff::difference::Difference;
use crate::diff::rbac::Grant;
use crate::finding::Drift;
use crate::model::{Family, Node, Object};

#[derive(Default)]
pub struct ThreeWay<'a> {
    /// Every change from the base to upstream, merged or not.
    pub changes: Vec<UpstreamChange<'a>>,
    pub fields: Vec<UnmergedField<'a>>,
    pub new_objects: Vec<NewObject<'a>>,
    pub removed_objects: Vec<RemovedObject<'a>>,
}

/// One thing that upstream did. Its position among them is its number, whatever ours holds.
pub struct UpstreamChange<'a> {
    /// From the base (`old`) to upstream (`new`). For a whole object its path is empty.
    pub base_to_upstream: Difference<'a>,
    /// Our object, or upstream's where we have no such object.
    pub object: &'a Object,
    /// The node of that object where the change belongs, or else the innermost node around that place.
    pub at: Node<'a>,
    /// Whether it lies in an object or block that we had dropped.
    pub is_in_dropped: bool,
}

/// A difference between upstream and ours that comes from a change of upstream's.
pub struct UnmergedField<'a> {
    pub state: MergeState,
    /// Upstream's object (`old`) and ours (`new`).
    pub pair: &'a Pair<'a>,
    /// From upstream (`old`) to ours (`new`).
    pub upstream_to_ours: Difference<'a>,
    /// From the base (`old`) to upstream (`new`): the first of its causes.
    pub base_to_upstream: Difference<'a>,
    /// The numbers of the changes that cause it. There is at least one.
    pub causes: Vec<usize>,
    /// Of a role's rule, the grants that are upstream's doing.
    pub grants: Vec<Grant<'a>>,
    /// Whether ours differs from the base here, if only in another part of a text.
    pub is_edited: bool,
    pub our_branches: OurBranches,
    /// Where `upstream_to_ours` is one entry of a collection that only ours has, the difference of that collection.
    pub whole: Option<&'a Difference<'a>>,
    /// Set where ours holds upstream's object inside another.
    pub held: Option<&'a Held<'a>>,
    /// The webhooks in what ours lacks.
    pub webhooks: Vec<NewWebhook<'a>>,
}

/// What the branches and loops write inside a field or an item that upstream removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OurBranches {
    /// It is no such removal, so nothing says that they may go.
    Unchecked,
    /// The field's state accounts for them, so they go if the field does.
    Checked,
    /// This form is as the base was, and only what they add makes the removal a conflict.
    OnlyConflict,
}

/// An object of upstream's that ours lacks and never had.
pub struct NewObject<'a> {
    /// The numbers of the changes that cause it. A renamed object may have several.
    pub causes: Range<usize>,
    pub upstream: Family<'a>,
    pub webhooks: Vec<NewWebhook<'a>>,
    /// Set if it belongs inside our ClusterServiceVersion.
    pub in_bundle: Option<BundlePlace<'a>>,
}

/// An object that upstream removed and we still have.
pub struct RemovedObject<'a> {
    /// The number of the change that removed it.
    pub cause: usize,
    pub base: Family<'a>,
    pub ours: Family<'a>,
    /// Whether ours differs from the base's, in any branch or loop.
    pub is_changed: bool,
    /// Whether only their likeness says that ours is a copy of the base's.
    pub is_doubtful: bool,
}

impl<'a> ThreeWay<'a> {
    /// Removes the unmerged fields that are our own choice, and counts their causes as changes to
    /// what we dropped.
    pub(super) fn dismiss(&mut self, is_our_choice: impl Fn(&UnmergedField<'a>) -> bool) {
        for field in self.fields.extract_if(.., |field| is_our_choice(field)) {
            for cause in field.causes {
                self.changes[cause].is_in_dropped = true;
            }
        }
    }

    /// The differences that must be settled though the comparison of upstream with ours does not list them: those that
    /// only some branches of our template have, and those in an object that ours holds inside another.
    pub fn drift_in_branches(&self) -> impl Iterator<Item = Drift> {
        self.fields.iter().filter_map(UnmergedField::unlisted_drift)
    }
}

impl<'a> UpstreamChange<'a> {
    /// A change that is placed without a comparison of `object` with upstream's.
    pub(super) fn in_object(base_to_upstream: Difference<'a>, object: &'a Object) -> Self {
        let at = if base_to_upstream.path.is_root() {
            object.root()
        } else {
            base_to_upstream.new
        };

        Self {
            base_to_upstream,
            object,
            at,
            is_in_dropped: false,
        }
    }
}

impl<'a> UnmergedField<'a> {
    pub(super) fn new(
        state: MergeState,
        pair: &'a Pair<'a>,
        upstream_to_ours: Difference<'a>,
        base_to_upstream: Difference<'a>,
        causes: Vec<usize>,
    ) -> Self {
        Self {
            state,
            pair,
            upstream_to_ours,
            base_to_upstream,
            causes,
            grants: Vec::new(),
            is_edited: false,
            our_branches: OurBranches::Unchecked,
            whole: None,
            held: None,
            webhooks: Vec::new(),
        }
    }

    /// An unmerged field for taking upstream's side of any difference, as if ours were the base.
    pub fn of_drift(pair: &'a Pair<'a>, upstream_to_ours: &Difference<'a>) -> Self {
        let mut field = Self::new(
            MergeState::Missed,
            pair,
            upstream_to_ours.clone(),
            upstream_to_ours.reversed(),
            vec![0],
        );

        field.grants = upstream_to_ours.grants.clone();
        field
    }

    /// The base's node of the first cause.
    pub fn base_node(&self) -> Node<'a> {
        self.base_to_upstream.old
    }

    /// Upstream's node where it differs from ours.
    pub fn upstream_node(&self) -> Node<'a> {
        self.upstream_to_ours.old
    }

    pub fn our_node(&self) -> Node<'a> {
        self.upstream_to_ours.new
    }

    /// Upstream's object. For a template, this is the first of its renderings.
    pub fn upstream_object(&self) -> &'a Object {
        &self.pair.old[0]
    }

    /// Our object. For a template, this is the first of its renderings.
    pub fn our_object(&self) -> &'a Object {
        &self.pair.new[0]
    }

    /// Whether the field holds a long text, which is merged part by part and not as one value.
    pub fn is_text(&self) -> bool {
        text_merge::is_text(self.base_node(), self.upstream_node(), self.our_node())
    }

    /// The three versions of the JSON or YAML in a long text.
    pub fn settings(&self) -> Option<TextSettings> {
        if !self.is_text() {
            return None;
        }
        TextSettings::parse(
            self.base_node().text(),
            self.upstream_node().text(),
            self.our_node().text(),
        )
    }

    /// What ours should become, if it is a mirror of the base's image.
    pub fn mirrored_image(&self) -> Option<String> {
        if !self.is_edited {
            return None;
        }
        image::next_in_mirror(self.base_node(), self.upstream_node(), self.our_node())
    }

    fn unlisted_drift(&self) -> Option<Drift> {
        if self.state == MergeState::Expression {
            return None;
        }

        let upstream_to_ours = self.whole.unwrap_or(&self.upstream_to_ours);
        let is_same = |listed: &Difference<'_>| {
            listed.path == upstream_to_ours.path && listed.change == upstream_to_ours.change
        };
        let has_branches = !self.pair.by_form.is_empty();
        let is_in_branch = has_branches && !self.pair.differences.iter().any(is_same);
        if !is_in_branch && self.held.is_none() {
            return None;
        }

        Some(upstream_to_ours.to_drift(self.our_object()))
    }
}

impl<'a> NewObject<'a> {
    pub(super) fn new(causes: Range<usize>, upstream: Family<'a>) -> Self {
        Self {
            causes,
            upstream,
            webhooks: Vec::new(),
            in_bundle: None,
        }
    }
}

impl<'a> RemovedObject<'a> {
    pub(super) fn new(cause: usize, base_to_ours: &Pair<'a>) -> Self {
        Self {
            cause,
            base: base_to_ours.old,
            ours: base_to_ours.new,
            is_changed: !base_to_ours.differences.is_empty()
                || own_branches::in_object(base_to_ours),
            is_doubtful: base_to_ours.is_doubtful,
        }
    }
}
