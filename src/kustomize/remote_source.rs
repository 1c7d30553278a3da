//! A remote base, file or chart as a source of built objects. The user cannot edit it, so what is traced to it is reported at
//! the line that names it.

use std::sync::Arc;

use super::charts::ChartEntry;
use crate::load::documents;
use crate::model::Object;
use crate::redact;
use crate::settings::Settings;
use crate::text::File;

pub enum RemoteSource {
    /// A base or a file.
    Address {
        address: String,
        resources: Vec<Arc<File>>,
        may_make_others: bool,
    },
    Chart {
        entry: ChartEntry,
        /// What Helm alone renders, each with a way back to the values.
        objects: Vec<Object>,
    },
}

impl RemoteSource {
    /// Its name in a message, as in "the chart web". With no version in it, a finding stays the same across a bump.
    pub fn label(&self) -> String {
        match self {
            Self::Chart { entry, .. } => format!("the chart {}", entry.fields().name),
            Self::Address { address, .. } => redact::without_credentials(address).to_owned(),
        }
    }

    /// Its objects as far as they are known, before any patch.
    pub fn objects(&self) -> Vec<Object> {
        match self {
            Self::Chart { objects, .. } => objects.clone(),
            Self::Address { resources, .. } => {
                let mut objects = Vec::new();
                for file in resources {
                    objects.extend(documents::objects_in(file, &Settings::default()));
                }
                objects
            }
        }
    }

    /// Whether it may make objects that `objects` lacks. A base may generate or rename some, and kustomize may render a chart
    /// for another Kubernetes version.
    pub fn may_make_others(&self) -> bool {
        match self {
            Self::Chart { .. } => true,
            Self::Address {
                may_make_others, ..
            } => *may_make_others,
        }
    }
}
