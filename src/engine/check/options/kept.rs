//! Keeps what the search of a chart's options has found, so that a later run neither plans nor lints its renders again.
//!
//! The search sees nothing but the chart, the CRDs and the settings, so those are its key.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cache::{self, Slot};
use crate::engine::workspace::Definitions;
use crate::finding::{Finding, FindingRecord};
use crate::helm::Trials;
use crate::model::Bundle;
use crate::settings::Settings;
use crate::text::File;

/// What the search of all of one chart's branches adds to a report.
pub struct Searched {
    pub findings: Vec<Finding>,
    pub rendered_branches: usize,
    pub branches: usize,
    /// The templates that have both a comment for kcheck and a part that renders only under some options.
    pub optional_templates: Vec<Arc<File>>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    findings: Vec<FindingRecord>,
    rendered_branches: usize,
    branches: usize,
    optional_templates: Vec<String>,
}

/// The place in the cache for the search of one chart.
pub struct SearchSlot {
    slot: Slot,
    /// The files that a finding may point at.
    files: Vec<Arc<File>>,
}

impl SearchSlot {
    /// `own` is the bundle that the chart's release is in. `None` if the trials may render otherwise next time.
    pub fn new(
        trials: &Trials<'_>,
        own: &Bundle,
        definitions: &Definitions,
        settings: &Settings,
    ) -> Option<Self> {
        let key = cache::digest([
            &trials.digest()?[..],
            &definitions.digest_with(own),
            settings.description().as_bytes(),
        ]);

        Some(Self {
            slot: Slot::for_own_work(&key)?,
            files: trials.files(),
        })
    }

    pub fn read(&self) -> Option<Searched> {
        let record: Record = self.slot.read_data()?;
        let findings = FindingRecord::restore_all(record.findings, &self.files)?;

        let mut optional_templates = self.files.clone();
        optional_templates.retain(|file| record.optional_templates.contains(&file.name));

        Some(Searched {
            findings,
            rendered_branches: record.rendered_branches,
            branches: record.branches,
            optional_templates,
        })
    }

    /// Does nothing if a finding cannot be recorded whole.
    pub fn write(&self, searched: &Searched) {
        let Some(findings) = FindingRecord::of_all(&searched.findings, &self.files) else {
            return;
        };

        let templates = searched.optional_templates.iter();
        self.slot.write_data(&Record {
            findings,
            rendered_branches: searched.rendered_branches,
            branches: searched.branches,
            optional_templates: templates.map(|file| file.name.clone()).collect(),
        });
    }
}
