//! The state of a pairing: the pairs that were found so far, and the objects of each side that are
//! still unpaired.
//!
//! At first every old object counts as removed and every new one as added. Each step of the pairing
//! looks only at those two lists, and moves what it can match into `pairs`.

use super::index_pair::IndexPair;
use crate::model::{Bundle, Family, Object};

/// The two bundles, or sets of objects, whose objects are paired.
#[derive(Clone, Copy)]
pub struct Bundles<'a> {
    pub old: &'a Bundle,
    pub new: &'a Bundle,
}

/// An old and a new object that are taken to be the same object.
pub struct PairedObjects<'a> {
    pub old: Family<'a>,
    pub new: Family<'a>,
    /// The two are alike, and nothing else says that they are the same object.
    pub is_doubtful: bool,
}

pub struct Pairing<'a> {
    pub pairs: Vec<PairedObjects<'a>>,
    /// The new objects that have no partner.
    pub added: Vec<Family<'a>>,
    /// The old objects that have no partner.
    pub removed: Vec<Family<'a>>,
}

impl<'a> Pairing<'a> {
    pub(super) fn unpaired(bundles: Bundles<'a>) -> Self {
        Self {
            pairs: Vec::new(),
            added: bundles.new.families().collect(),
            removed: bundles.old.families().collect(),
        }
    }

    pub(super) fn has_unpaired_on_both_sides(&self) -> bool {
        !self.removed.is_empty() && !self.added.is_empty()
    }

    /// Pairs the objects at these positions in `removed` and `added`, none of them in doubt.
    pub(super) fn accept(&mut self, matches: &[IndexPair]) {
        self.accept_with_doubt(matches, |_, _| false);
    }

    /// Like [`Self::accept`], but asks `is_doubtful` about the old and the new object of each pair.
    pub(super) fn accept_with_doubt(
        &mut self,
        matches: &[IndexPair],
        is_doubtful: impl Fn(&Object, &Object) -> bool,
    ) {
        // An empty slice is left in each place, so that the positions of the later matches stay valid.
        for positions in matches {
            let old = std::mem::take(&mut self.removed[positions.old]);
            let new = std::mem::take(&mut self.added[positions.new]);
            self.pairs.push(PairedObjects {
                old,
                new,
                is_doubtful: is_doubtful(&old[0], &new[0]),
            });
        }

        self.removed.retain(|family| !family.is_empty());
        self.added.retain(|family| !family.is_empty());
    }
}
