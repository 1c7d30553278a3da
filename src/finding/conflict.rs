//! The three texts of a field or an object that both upstream and the user have changed.

use super::side::Side;
use crate::text::Place;

/// The messages of a finding's related places in the base and in upstream.
pub const IN_BASE: &str = "upstream before";
pub const IN_UPSTREAM: &str = "upstream now";

/// A side that lacks the field is `None`.
#[derive(Clone)]
pub struct Conflict {
    pub base: Option<Excerpt>,
    pub upstream: Option<Excerpt>,
    pub ours: Option<Excerpt>,
}

#[derive(Clone)]
pub struct Excerpt {
    pub text: String,
    pub place: Place,
}

impl Conflict {
    pub fn new(base: Option<Side>, upstream: Option<Side>, ours: Option<Side>) -> Self {
        let excerpt = |side: Side| Excerpt {
            text: side.text(),
            place: side.place,
        };

        Self {
            base: base.map(excerpt),
            upstream: upstream.map(excerpt),
            ours: ours.map(excerpt),
        }
    }

    pub(super) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let sides = [&mut self.base, &mut self.upstream, &mut self.ours];
        sides.into_iter().flatten().map(|side| &mut side.text)
    }
}
