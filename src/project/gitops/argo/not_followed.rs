//! Why a source of an Application, or a generator of an ApplicationSet, is not followed.

use crate::model::{Node, Obstacle, variable};
use crate::text::Place;

pub type Followed<T> = Result<T, NotFollowed>;

pub struct NotFollowed {
    pub obstacle: Obstacle,
    pub reason: String,
    /// Set if Argo CD itself would fail.
    pub fault: Option<Box<Fault>>,
}

/// What the user must mend for Argo CD to render a source.
pub struct Fault {
    pub place: Place,
    pub help: &'static str,
}

impl NotFollowed {
    pub fn new(obstacle: Obstacle, reason: impl Into<String>) -> Self {
        Self {
            obstacle,
            reason: reason.into(),
            fault: None,
        }
    }

    /// For an input that only the cluster or another tool has. `what` names it, as in `the path`.
    pub fn unknown(what: &str) -> Self {
        let reason = format!("{what} depends on a value that is not in this repository");
        Self::new(Obstacle::UnknownInput, reason)
    }

    /// For what Argo CD would fail on.
    pub fn refused(place: Place, reason: impl Into<String>, help: &'static str) -> Self {
        Self {
            fault: Some(Box::new(Fault { place, help })),
            ..Self::new(Obstacle::Failed, reason)
        }
    }
}

/// The text of a field, which is empty if the field is absent. It must hold no hole, placeholder or variable.
pub fn known_text<'a>(node: Node<'a>, what: &str) -> Followed<&'a str> {
    if node.is_unknown() || variable::is_in(node.text()) {
        return Err(NotFollowed::unknown(what));
    }
    Ok(node.text())
}
