//! The laws of a three-way merge, stated on leaves and grants.
//!
//! An edit *breaches* them if it loses what upstream has too, or changes what upstream left alone. A finished merge
//! has an *omission* where upstream changed something and ours still has what the base had.

use foldhash::{HashMap, HashSet};

use super::leaves::{Meaning, Part};
use super::spelling::hash;
use crate::model::Node;

/// One object as the base had it, and as upstream has it now.
pub struct Merge<'m, 'a> {
    base: &'m Meaning<'a>,
    upstream: &'m Meaning<'a>,
    /// The addresses at which upstream added, removed or rewrote something.
    changed_addresses: HashSet<u64>,
    /// The fields of those addresses.
    changed_fields: HashSet<u64>,
    /// The fields of the list items that upstream removed or renamed.
    removed_items: HashSet<u64>,
}

/// A change of upstream's that ours lacks.
pub struct Omission<'a> {
    /// Our node that is still as in the base, or the one that should hold upstream's new node.
    pub ours: Node<'a>,
    /// Upstream's new node. `None` where ours should have changed or gone.
    pub added: Option<Node<'a>>,
    /// Upstream's new value for our node. `None` where ours should have gone, or gained a node.
    pub replacement: Option<Node<'a>>,
}

impl<'m, 'a> Merge<'m, 'a> {
    pub fn new(base: &'m Meaning<'a>, upstream: &'m Meaning<'a>) -> Self {
        let mut merge = Self {
            base,
            upstream,
            changed_addresses: HashSet::default(),
            changed_fields: HashSet::default(),
            removed_items: HashSet::default(),
        };

        for (side, other) in [(base, upstream), (upstream, base)] {
            let written: HashSet<_> = other.parts().map(as_written).collect();

            for part in side.parts() {
                if !written.contains(&as_written(part)) {
                    merge.changed_addresses.insert(part.address);
                    merge.changed_fields.insert(part.field);
                }
            }
        }

        for part in base.parts() {
            if part.is_item && upstream.at(part.address).is_none() {
                merge.removed_items.insert(part.field);
            }
        }
        merge
    }

    /// The nodes of ours at which an edit, which led from `before` to `after`, broke a law.
    ///
    /// `may_follow` picks the leaves that the edit was allowed to change in passing, unless upstream has them too.
    pub fn breaches(
        &self,
        before: &Meaning<'a>,
        after: &Meaning<'a>,
        may_follow: &dyn Fn(Node<'_>) -> bool,
    ) -> Vec<Node<'a>> {
        let mut breaches = self.breaches_of_grants(before, after);

        for leaf in before.leaves() {
            let is_only_left_out = leaf.may_be_default && after.at(leaf.address).is_none();
            if after.has_leaf(leaf) || is_only_left_out {
                continue;
            }

            let is_ours_to_keep =
                !self.explains_loss(leaf, before, after) && !may_follow(leaf.node);
            if self.upstream.has_leaf(leaf) || is_ours_to_keep {
                breaches.push(leaf.node);
            }
        }

        breaches.extend(self.returns(before, after));
        breaches
    }

    /// The nodes that we had dropped or overridden, and that an edit brought back though upstream left them alone.
    pub fn returns(&self, before: &Meaning<'a>, after: &Meaning<'a>) -> Vec<Node<'a>> {
        let mut breaches = Vec::new();

        for leaf in after.leaves() {
            let is_new_to_us = !before.has_leaf(leaf) && !leaf.may_be_default;
            let is_old_upstream =
                self.base.has_leaf(leaf) && !self.changed_addresses.contains(&leaf.address);

            if is_new_to_us && is_old_upstream && !self.is_in_changed_item(leaf, before, after) {
                breaches.push(leaf.node);
            }
        }
        breaches
    }

    /// Whether something that upstream did accounts for a leaf that `before` has and `after` lacks.
    fn explains_loss(&self, leaf: &Part<'a>, before: &Meaning<'a>, after: &Meaning<'a>) -> bool {
        if self.changed_addresses.contains(&leaf.address) {
            return true;
        }

        // We may have given the item that holds it another name.
        if self.base.at(leaf.address).is_none() && self.changed_fields.contains(&leaf.field) {
            return true;
        }

        // What we put in an item goes with that item, or moves with it to a new name.
        for holder in before.outwards(leaf) {
            if holder.is_item
                && after.at(holder.address).is_none()
                && self.removed_items.contains(&holder.field)
            {
                return true;
            }
        }
        false
    }

    /// Whether a leaf came in with a whole list item that upstream changed, such as one that has only now got the name
    /// that it has upstream.
    fn is_in_changed_item(
        &self,
        leaf: &Part<'a>,
        before: &Meaning<'a>,
        after: &Meaning<'a>,
    ) -> bool {
        for holder in after.outwards(leaf) {
            if holder.is_item
                && before.at(holder.address).is_none()
                && self.changed_fields.contains(&holder.field)
            {
                return true;
            }
        }
        false
    }

    fn breaches_of_grants(&self, before: &Meaning<'a>, after: &Meaning<'a>) -> Vec<Node<'a>> {
        let base = &self.base.grants;
        let upstream = &self.upstream.grants;
        let mut breaches = Vec::new();

        for (grant, rule) in before.grants.iter() {
            if grant.has_holes() || after.grants.allow(grant) {
                continue;
            }

            let is_our_own = !base.allow_under_any_name(grant) && !base.is_open;
            if upstream.allow(grant) || is_our_own {
                breaches.push(rule);
            }
        }

        // A wildcard of ours may have been all that gave us one of upstream's grants.
        for (grant, rule) in upstream.iter() {
            if before.grants.allow(grant) && !after.grants.allow(grant) {
                breaches.push(rule);
            }
        }

        for (grant, rule) in after.grants.iter() {
            if grant.has_holes() || before.grants.allow(grant) {
                continue;
            }

            let is_upstreams = upstream.allow_under_any_name(grant) || upstream.is_open;
            let had_been_dropped = base.allow(grant) && !before.grants.is_open;
            if !is_upstreams || had_been_dropped {
                breaches.push(rule);
            }
        }
        breaches
    }

    /// Upstream's changes that ours lacks, in the places where ours is still as the base was.
    pub fn omissions(&self, ours: &Meaning<'a>) -> Vec<Omission<'a>> {
        let mut omissions = self.omitted_grants(ours);

        for leaf in ours.leaves() {
            if !self.base.has_leaf(leaf)
                || self.upstream.has_leaf(leaf)
                || !leaf.node.is_fully_known()
            {
                continue;
            }

            let is_due = match self.upstream.at(leaf.address) {
                Some(replacement) => replacement.node.is_fully_known(),
                None => !leaf.may_be_default && !is_left_to_a_hole(leaf, ours, self.upstream),
            };
            if is_due {
                omissions.push(Omission {
                    ours: leaf.node,
                    added: None,
                    replacement: self.upstream.at(leaf.address).map(|part| part.node),
                });
            }
        }

        let base_fields = values_by_field(self.base);
        let our_fields = values_by_field(ours);

        for leaf in self.upstream.leaves() {
            let is_new = self.base.at(leaf.address).is_none()
                && !leaf.may_be_default
                && leaf.node.is_fully_known();
            // Otherwise ours may have it in an item under another name.
            let is_ours_untouched = base_fields.get(&leaf.field) == our_fields.get(&leaf.field);

            if is_new
                && is_ours_untouched
                && let Some(holder) = self.place_for(leaf, ours)
            {
                omissions.push(Omission {
                    ours: holder,
                    added: Some(leaf.node),
                    replacement: None,
                });
            }
        }
        omissions
    }

    /// Our node that should hold a new leaf of upstream's. `None` if we dropped that block, or a hole may supply it.
    fn place_for(&self, leaf: &Part<'a>, ours: &Meaning<'a>) -> Option<Node<'a>> {
        for holder in self.upstream.outwards(leaf) {
            if let Some(own) = ours.at(holder.address) {
                return if own.node.is_open() {
                    None
                } else {
                    Some(own.node)
                };
            }
            if self.base.at(holder.address).is_some() {
                return None;
            }
        }
        None
    }

    fn omitted_grants(&self, ours: &Meaning<'a>) -> Vec<Omission<'a>> {
        let base = &self.base.grants;
        let upstream = &self.upstream.grants;
        let mut omissions = Vec::new();

        if base.is_open || upstream.is_open {
            return omissions;
        }

        for (grant, _) in base.iter() {
            if !upstream.allow(grant)
                && let Some(rule) = ours.grants.rule_of(grant)
            {
                omissions.push(Omission {
                    ours: rule,
                    added: None,
                    replacement: None,
                });
            }
        }

        let Some(root) = ours.parts().next() else {
            return omissions;
        };
        let may_hold_more =
            ours.grants.is_open || !root.node.get("rules").is_fully_known() || root.node.is_open();

        for (grant, rule) in upstream.iter() {
            if !may_hold_more && !base.allow(grant) && !ours.grants.allow_under_any_name(grant) {
                omissions.push(Omission {
                    ours: root.node,
                    added: Some(rule),
                    replacement: None,
                });
            }
        }
        omissions
    }
}

/// What tells a part from another, down to the spelling of its value.
fn as_written(part: &Part<'_>) -> (u64, Option<u64>) {
    (part.address, part.value.map(|_| part.node.fingerprint()))
}

/// Whether a leaf of `side`, which `other` lacks, may be written there by a template expression.
fn is_left_to_a_hole<'a>(leaf: &Part<'a>, side: &Meaning<'a>, other: &Meaning<'a>) -> bool {
    for holder in side.outwards(leaf) {
        if let Some(counterpart) = other.at(holder.address) {
            return !counterpart.node.is_fully_known();
        }
    }
    false
}

/// For each field, one hash of all its leaves.
fn values_by_field(meaning: &Meaning<'_>) -> HashMap<u64, u64> {
    let mut sums: HashMap<u64, u64> = HashMap::default();

    for leaf in meaning.leaves() {
        let sum = sums.entry(leaf.field).or_default();
        *sum = sum.wrapping_add(hash((leaf.address, leaf.value)));
    }
    sums
}
