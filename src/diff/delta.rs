//! What a walk over one form of each side finds.

use super::counterparts::Match;
use super::difference::{Binding, Difference};
use crate::model::Object;

#[derive(Default)]
pub struct Delta<'a> {
    pub differences: Vec<Difference<'a>>,
    pub bindings: Vec<Binding<'a>>,
    /// Upstream's form and ours.
    pub forms: Option<(&'a Object, &'a Object)>,
    /// What upstream has and ours does not spell out, though a loop or a hole of ours may supply it.
    pub left_to_holes: Vec<Difference<'a>>,
    /// Kept only when there is a base.
    pub matches: Vec<Match<'a>>,
}
