//! The entry to a three-way comparison. It compares the base, the release of upstream that the user last followed, with
//! upstream's new release and with ours (the user's copy), and then has the changes classified.
//!
//! A caller takes four steps: [`History::base_to_upstream`], [`History::new`], a comparison of upstream with ours under
//! [`History::context`], and [`History::three_way`] with that comparison.

use super::held::{self, HeldObjects};
use super::objects;
use super::unmerged::ThreeWay;
use super::{bundled, ca_siblings, conventions, other_kinds};
use crate::diff::compare::compare;
use crate::diff::comparison::Comparison;
use crate::diff::context::Context;
use crate::diff::lineage::Lineage;
use crate::diff::pairing::stated;
use crate::model::Bundle;

/// How each side differs from the base.
pub struct History<'a> {
    base_to_upstream: &'a Comparison<'a>,
    base_to_ours: Comparison<'a>,
    held: HeldObjects<'a>,
}

impl<'a> History<'a> {
    /// Compares the base with upstream. Two objects that only look alike count as one removed and
    /// one added.
    pub fn base_to_upstream(
        base: &'a Bundle,
        upstream: &'a Bundle,
        context: &Context<'a>,
    ) -> Comparison<'a> {
        let unmapped = Context {
            has_base: true,
            ..context.unmapped()
        };
        let mut base_to_upstream = compare(base, upstream, &unmapped);

        let pairs = &mut base_to_upstream.pairs;
        for doubtful in pairs.extract_if(.., |pair| pair.is_doubtful) {
            base_to_upstream.removed.push(doubtful.old);
            base_to_upstream.added.push(doubtful.new);
        }

        stated::keep_tracked_changes(base_to_upstream, context)
    }

    /// Compares the base with ours.
    pub fn new(
        base_to_upstream: &'a Comparison<'a>,
        base: &'a Bundle,
        ours: &'a Bundle,
        context: &Context<'a>,
    ) -> Self {
        // The lineage is worked out from this comparison, so it is still empty.
        let context = Context {
            lineage: Some(Lineage::default()),
            has_base: true,
            ..context.clone()
        };
        let base_to_ours = compare(base, ours, &context);
        let held = held::find(base_to_upstream, &base_to_ours, base, &context);

        Self {
            base_to_upstream,
            base_to_ours,
            held,
        }
    }

    /// The context for comparing upstream with ours, with the lineage: which objects and list items come from the same
    /// one in the base.
    pub fn context(&self, context: &Context<'a>) -> Context<'a> {
        Context {
            lineage: Some(Lineage::new(self.base_to_upstream, &self.base_to_ours)),
            has_base: true,
            ..context.clone()
        }
    }

    /// Classifies upstream's changes by what has become of each in ours.
    pub fn three_way(&'a self, upstream_to_ours: &'a Comparison<'a>) -> ThreeWay<'a> {
        let mut three_way = objects::classify(
            self.base_to_upstream,
            &self.base_to_ours,
            upstream_to_ours,
            &self.held,
        );

        bundled::place_new_objects(&mut three_way, &self.held, upstream_to_ours);
        conventions::dismiss_stamp_conflicts(&mut three_way);
        other_kinds::dismiss_inapplicable_fields(&mut three_way);
        ca_siblings::match_webhooks(&mut three_way, upstream_to_ours);
        three_way
    }
}
