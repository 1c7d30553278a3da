//! Collects how each entry of a spec fared.

use std::sync::Arc;

use crate::finding::{Finding, Needs, rule};
use crate::model::{Node, Object};
use crate::outcome::{ComponentResult, Outcome, SpecEntry, Status};
use crate::text::Place;

rule!(SPEC_MISSING = "spec-missing", Error, needs: Needs::Spec);
rule!(SPEC_MISMATCH = "spec-mismatch", Error, needs: Needs::Spec);

pub struct Verdict {
    outcome: Outcome,
    is_whole: bool,
}

impl Verdict {
    pub fn new(is_whole: bool) -> Self {
        Self {
            outcome: Outcome::default(),
            is_whole,
        }
    }

    pub fn start(&mut self, component: &str) {
        self.outcome.components.push(ComponentResult {
            name: component.into(),
            entries: Vec::new(),
        });
    }

    pub fn record(&mut self, subject: String, place: &Place, status: Status, note: Option<String>) {
        if let Some(component) = self.outcome.components.last_mut() {
            component.entries.push(SpecEntry {
                subject,
                status,
                note,
                place: place.clone(),
            });
        }
    }

    /// An entry that the manifests have, and each way in which they contradict it.
    pub fn found(&mut self, subject: String, place: &Place, contradictions: Vec<Finding>) {
        self.record(
            subject,
            place,
            if contradictions.is_empty() {
                Status::Matches
            } else {
                Status::Differs
            },
            None,
        );
        self.outcome.findings.extend(contradictions);
    }

    /// Gives the finding, unless absence proves nothing.
    pub fn missing(
        &mut self,
        subject: String,
        place: &Place,
        message: String,
    ) -> Option<&mut Finding> {
        if !self.is_whole {
            self.record(
                subject,
                place,
                Status::Unchecked,
                Some("not in the part that was read".into()),
            );
            return None;
        }
        self.record(subject, place, Status::Missing, None);
        self.outcome
            .findings
            .push(Finding::new(SPEC_MISSING, place.clone(), message));
        self.outcome.findings.last_mut()
    }

    pub fn finish(self) -> Outcome {
        self.outcome
    }
}

pub fn contradiction(object: &Object, node: Node<'_>, entry: &Place, message: String) -> Finding {
    let mut finding = Finding::new(SPEC_MISMATCH, node.place(), message);
    finding.object = Some(Arc::clone(&object.identity));
    finding.path = object.path_of(node);
    finding.related(entry.clone(), "the spec's entry");
    finding
}
