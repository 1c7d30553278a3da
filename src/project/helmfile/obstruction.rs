//! Why a helmfile, or one of its releases, could not be followed.

use std::sync::Arc;

use crate::finding::Finding;
use crate::load::SYNTAX_ERROR;
use crate::model::Obstacle;
use crate::redact::Redacted;
use crate::text::Place;

pub type Result<T> = std::result::Result<T, Obstruction>;

#[derive(Clone)]
pub struct Obstruction {
    pub obstacle: Obstacle,
    pub reason: String,
    /// Set if the fault is in the repository, and no input from outside is likely to mend it.
    pub finding: Option<Arc<Finding>>,
}

impl Obstruction {
    pub fn new(obstacle: Obstacle, reason: impl Into<String>) -> Self {
        Self {
            obstacle,
            reason: reason.into(),
            finding: None,
        }
    }

    /// `what` completes the sentence "… depends on a value that is unknown".
    pub fn unknown(what: &str) -> Self {
        let reason = format!("{what} depends on a value that is unknown");
        Self::new(Obstacle::UnknownInput, reason)
    }

    /// Why the environment could not be read, if that says more than this does.
    pub fn or_cause(self, of_environment: Option<&Self>) -> Self {
        match of_environment {
            Some(cause) if cause.finding.is_some() || self.obstacle == Obstacle::UnknownInput => {
                cause.clone()
            }
            _ => self,
        }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self::new(Obstacle::Failed, reason)
    }

    pub fn syntax_error(place: Place, message: &str) -> Self {
        let reason = format!("{} has a syntax error", place.file.name);
        let message = Redacted::new(&place.file).syntax_error(message, &place.range());

        Self {
            finding: Some(Arc::new(Finding::new(SYNTAX_ERROR, place, message))),
            ..Self::failed(reason)
        }
    }
}
