//! The result of comparing one form of the old object with one form of the new.
//!
//! A plain object has one form, and a template has one for each choice of branches. The deltas of
//! an object's forms are merged into one `Pair`.

use super::counterparts::Match;
use super::difference::{Binding, Difference};
use crate::model::Object;

/// All that one walk over two forms finds.
#[derive(Default)]
pub struct Delta<'a> {
    pub differences: Vec<Difference<'a>>,
    pub bindings: Vec<Binding<'a>>,
    /// The old form and the new one. It is `None` until the walk is done.
    pub forms: Option<(&'a Object, &'a Object)>,
    /// What the old form has and the new one does not spell out, though a loop or a hole (an expression of unknown
    /// value) may supply it.
    pub left_to_holes: Vec<Difference<'a>>,
    /// The nodes that were compared with each other. They are kept only for a three-way comparison.
    pub matches: Vec<Match<'a>>,
}
