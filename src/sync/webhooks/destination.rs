//! Where in our files a new webhook is to be written. That decides which annotations it has, and which template code
//! can be copied to it.

use crate::model::Object;

/// The place of a new webhook.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// In this object of ours, whose annotations stay as they are.
    Within(&'a Object),
    /// In a new object, which is written like this one of ours.
    Beside(&'a Object),
}

impl<'a> Destination<'a> {
    /// The object of ours that the webhook is written in or beside.
    pub fn object(self) -> &'a Object {
        match self {
            Self::Within(object) | Self::Beside(object) => object,
        }
    }

    pub fn is_new_object(self) -> bool {
        matches!(self, Self::Beside(_))
    }
}
