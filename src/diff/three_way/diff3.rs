//! The three comparisons of one object, indexed so that they can be laid over each other. The sides are upstream, ours
//! (the user's copy) and the base (the release that ours last followed). If ours is a template, each of its forms, or
//! choices of `if` branches, has its own [`Diff3`].
//!
//! Any two of the comparisons share one side. `base_to_upstream` and `upstream_to_ours` meet in
//! upstream's nodes, for example. So each list of differences is indexed by the nodes of the side
//! in which it is searched.

use super::nearby::{Entry, Nearby};
use super::state::MergeState;
use super::unmerged::UnmergedField;
use crate::diff::comparison::Pair;
use crate::diff::difference::Difference;
use crate::model::Object;

pub struct Diff3<'a> {
    /// Upstream's changes, by upstream's nodes.
    pub base_to_upstream: Nearby<'a>,
    pub base_to_ours: BaseToOurs<'a>,
    pub upstream_to_ours: UpstreamToOurs<'a>,
    /// `None` when the differences are those of all forms of ours together.
    pub our_form: Option<&'a Object>,
    /// The number of the object's first change, among those of all objects.
    pub first_number: usize,
}

/// Our edits.
pub struct BaseToOurs<'a> {
    /// `None` where our object was paired with no object of the base. The lists are then empty.
    pub pair: Option<&'a Pair<'a>>,
    pub by_base: Nearby<'a>,
    pub by_ours: Nearby<'a>,
    /// What the base has and ours leaves to a loop or a hole (an expression of unknown value), by the base's nodes.
    pub left_to_holes: Nearby<'a>,
}

/// What differs today.
pub struct UpstreamToOurs<'a> {
    pub pair: &'a Pair<'a>,
    pub by_upstream: Nearby<'a>,
    /// What upstream has and ours leaves to a loop or a hole, by upstream's nodes.
    pub left_to_holes: Nearby<'a>,
}

/// How one form of ours differs from the other side.
#[derive(Default)]
struct FormDifferences<'a> {
    differences: &'a [Difference<'a>],
    left_to_holes: &'a [Difference<'a>],
}

impl<'a> FormDifferences<'a> {
    /// The differences of the form at this index, or of the whole object if its forms were not compared one by one.
    fn new(pair: &'a Pair<'a>, form: usize) -> Self {
        match pair.by_form.get(form) {
            Some(delta) => Self {
                differences: &delta.differences,
                left_to_holes: &delta.left_to_holes,
            },
            None => Self {
                differences: &pair.differences,
                left_to_holes: &pair.left_to_holes,
            },
        }
    }
}

impl<'a> BaseToOurs<'a> {
    fn new(pair: Option<&'a Pair<'a>>, form: usize) -> Self {
        let edits = match pair {
            Some(pair) => FormDifferences::new(pair, form),
            None => FormDifferences::default(),
        };

        Self {
            pair,
            by_base: Nearby::by_old(edits.differences),
            by_ours: Nearby::by_new(edits.differences),
            left_to_holes: Nearby::by_old(edits.left_to_holes),
        }
    }

    pub fn all(&self) -> &'a [Difference<'a>] {
        self.by_base.all
    }
}

impl<'a> UpstreamToOurs<'a> {
    fn new(pair: &'a Pair<'a>, form: usize) -> Self {
        let of_form = FormDifferences::new(pair, form);

        Self {
            pair,
            by_upstream: Nearby::by_old(of_form.differences),
            left_to_holes: Nearby::by_old(of_form.left_to_holes),
        }
    }

    pub fn all(&self) -> &'a [Difference<'a>] {
        self.by_upstream.all
    }
}

impl<'a> Diff3<'a> {
    /// A `Diff3` for each form of ours that was compared separately, or else a single one for the whole object.
    pub fn of_each_form(
        base_to_upstream: &'a Pair<'a>,
        base_to_ours: Option<&'a Pair<'a>>,
        upstream_to_ours: &'a Pair<'a>,
        first_number: usize,
    ) -> Vec<Self> {
        let of_form = |form: usize, our_form: Option<&'a Object>| Self {
            base_to_upstream: Nearby::by_new(&base_to_upstream.differences),
            base_to_ours: BaseToOurs::new(base_to_ours, form),
            upstream_to_ours: UpstreamToOurs::new(upstream_to_ours, form),
            our_form,
            first_number,
        };

        let compared_forms = upstream_to_ours.by_form.len();
        if compared_forms == 0 {
            // With no separate forms, any index selects the differences of the whole object.
            return vec![of_form(0, None)];
        }

        let mut all = Vec::new();
        for (form, ours) in upstream_to_ours.new[..compared_forms].iter().enumerate() {
            all.push(of_form(form, Some(ours)));
        }
        all
    }

    /// An unmerged field of this object. `causes` has at least one entry of `base_to_upstream`.
    pub fn unmerged_field(
        &self,
        state: MergeState,
        upstream_to_ours: Difference<'a>,
        causes: &[Entry<'a>],
    ) -> UnmergedField<'a> {
        let pair = self.upstream_to_ours.pair;
        let base_to_upstream = causes[0].difference.clone();
        let numbers = causes
            .iter()
            .map(|cause| self.first_number + cause.position);

        UnmergedField::new(
            state,
            pair,
            upstream_to_ours,
            base_to_upstream,
            numbers.collect(),
        )
    }
}
