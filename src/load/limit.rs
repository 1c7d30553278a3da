//! A file that passes one of kcheck's limits. It fails the run, and the other files are still checked.

use super::Contents;
use crate::failure::Failure;
use crate::finding::{Finding, rule};
use crate::text::Place;

rule!(pub PAST_LIMIT = "past-limit", Error, is_failure: true);

/// The limit that stopped the reading of a file, and where.
pub struct PastLimit(Box<Finding>);

impl PastLimit {
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        let mut finding = Finding::new(PAST_LIMIT, place, message);
        finding.help("make the file smaller, or leave it out with exclude in kcheck.toml");
        Self(Box::new(finding))
    }

    /// The contents of the file: no object, and a finding that says why.
    pub fn into_contents(self) -> Contents {
        let finding = *self.0;
        let skipped = Contents::skipped(&finding.place.file.name, "past a limit");

        Contents {
            files: 1,
            has_gaps: true,
            findings: vec![finding],
            ..skipped
        }
    }
}

impl From<PastLimit> for Failure {
    fn from(PastLimit(finding): PastLimit) -> Self {
        Self::new(format!("{}: {}", finding.place, finding.message))
    }
}
