//! Which objects are paired, and which are on one side only.

use crate::model::Family;

pub struct Pairing<'a> {
    /// Upstream's, ours, and whether that is in doubt.
    pub pairs: Vec<(Family<'a>, Family<'a>, bool)>,
    pub added: Vec<Family<'a>>,
    pub removed: Vec<Family<'a>>,
}
