//! A finding as plain data, for the cache.
//!
//! A place is recorded by its file's position in a list. Whoever keeps a record must key it by those files, so that the
//! list is the same when the record is read.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Finding, Related, Rule, Severity};
use crate::model::{Identity, Path};
use crate::redact;
use crate::text::{File, Place, Precision};
use crate::yaml::Id;

#[derive(Serialize, Deserialize)]
pub struct FindingRecord {
    rule: String,
    severity: Severity,
    message: String,
    notes: Vec<String>,
    help: Option<String>,
    label: Option<String>,
    object: Option<Identity>,
    path: Path,
    node: Option<Id>,
    place: PlaceRecord,
    related: Vec<(String, PlaceRecord)>,
}

#[derive(Serialize, Deserialize)]
struct PlaceRecord {
    file: usize,
    range: std::ops::Range<usize>,
    precision: Precision,
}

impl FindingRecord {
    /// `None` if a finding points outside `files`, or has more to it than a record holds.
    pub fn of_all(findings: &[Finding], files: &[Arc<File>]) -> Option<Vec<Self>> {
        let records = findings.iter().map(|finding| Self::of(finding, files));
        records.collect()
    }

    pub fn restore_all(records: Vec<Self>, files: &[Arc<File>]) -> Option<Vec<Finding>> {
        let findings = records.into_iter().map(|record| record.into_finding(files));
        findings.collect()
    }

    fn of(finding: &Finding, files: &[Arc<File>]) -> Option<Self> {
        // Every field is named, so that a new one cannot be lost here unnoticed.
        let Finding {
            rule,
            severity,
            message,
            notes,
            help,
            label,
            object,
            path,
            node,
            place,
            related,
            causes,
            units,
            changes,
            advice: None,
            pair: None,
            written_at: None,
            foreign_source: None,
            conflict: None,
            remedy: None,
            failed_build: None,
            predates_change: false,
            fixable: false,
        } = finding
        else {
            return None;
        };
        if !causes.is_empty() || !units.is_empty() || !changes.is_empty() {
            return None;
        }

        let mut related_records = Vec::new();
        for Related { message, place } in related {
            related_records.push((message.clone(), PlaceRecord::of(place, files)?));
        }

        Some(Self {
            rule: rule.to_string(),
            severity: *severity,
            message: message.clone(),
            notes: notes.clone(),
            help: help.clone(),
            label: label.clone(),
            object: object.as_deref().cloned(),
            path: path.clone(),
            node: *node,
            place: PlaceRecord::of(place, files)?,
            related: related_records,
        })
    }

    fn into_finding(self, files: &[Arc<File>]) -> Option<Finding> {
        let rule = Rule::named(&self.rule)?;
        let mut finding = Finding {
            severity: self.severity,
            notes: self.notes,
            help: self.help,
            label: self.label,
            object: self.object.map(Arc::new),
            path: self.path,
            node: self.node,
            ..Finding::new(rule, self.place.into_place(files)?, self.message)
        };

        for (message, place) in self.related {
            finding.related(place.into_place(files)?, message);
        }
        Some(finding)
    }
}

impl PlaceRecord {
    fn of(place: &Place, files: &[Arc<File>]) -> Option<Self> {
        let is_its_file = |file: &Arc<File>| {
            file.name == place.file.name
                && file.text == place.file.text
                && redact::is_private(file) == redact::is_private(&place.file)
        };

        Some(Self {
            file: files.iter().position(is_its_file)?,
            range: place.range(),
            precision: place.precision,
        })
    }

    fn into_place(self, files: &[Arc<File>]) -> Option<Place> {
        Some(Place {
            precision: self.precision,
            ..Place::new(files.get(self.file)?, self.range)
        })
    }
}
