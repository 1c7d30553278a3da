//! The filter by environment. An environment is a unit: a cluster, an overlay, or a chart with its values.

use std::collections::BTreeSet;

use super::markup::text;
use crate::outcome::Outcome;

/// The units that the page names, in order. The markup refers to each by its position.
pub struct Environments<'a>(Vec<&'a str>);

impl<'a> Environments<'a> {
    pub fn of(outcome: &'a Outcome) -> Self {
        let mut names = BTreeSet::new();
        for drift in &outcome.drift {
            names.extend(drift.unit.as_deref());
        }
        for finding in &outcome.findings {
            names.extend(finding.units.iter().map(String::as_str));
        }
        Self(names.into_iter().collect())
    }

    /// The attribute for what only these units have. Without one, an element is shown for every environment.
    pub fn attribute(&self, units: &[impl AsRef<str>]) -> String {
        if units.is_empty() {
            return String::new();
        }

        let positions: Vec<String> = units
            .iter()
            .filter_map(|unit| self.0.binary_search(&unit.as_ref()).ok())
            .map(|position| position.to_string())
            .collect();
        format!(" data-units='{}'", positions.join(" "))
    }

    /// Hidden until the script can make it work.
    pub fn filter(&self) -> String {
        if self.0.len() < 2 {
            return String::new();
        }

        let mut options = String::new();
        for (position, name) in self.0.iter().enumerate() {
            options += &format!("<option value={position}>{}", text(name));
        }
        format!(
            "<label id=environments hidden>Environment \
             <select id=environment><option value=''>All {}{options}</select></label>\n",
            self.0.len()
        )
    }
}
