//! The regressions against an earlier commit that the ledger accepts, such as a claim that is removed on purpose.
//!
//! An entry counts only for the change that adds it to the ledger. Otherwise one that accepted the removal of a claim
//! from a test cluster would later accept its removal from production too.

use super::ledger::{Entry, Ledger};
use crate::finding::{Change, Drift, Finding};

/// The entries that the ledger has gained since the earlier commit.
#[derive(Default)]
pub struct MeantChanges {
    entries: Vec<Entry>,
    /// The positions in the ledger of the entries for regressions that the earlier commit had already.
    pub spent: Vec<usize>,
}

impl MeantChanges {
    pub fn new(ledger: &Ledger, earlier: Option<Ledger>) -> Self {
        let mut old_entries = earlier.map(|earlier| earlier.entries).unwrap_or_default();

        let mut meant = Self::default();
        for (position, entry) in ledger.entries.iter().enumerate() {
            // Each old entry stands for one of today's, so that the same change can be accepted a second time.
            let Some(old) = old_entries.iter().position(|old| old.is_same_as(entry)) else {
                meant.entries.push(entry.clone());
                continue;
            };

            old_entries.remove(old);
            if entry.rule.is_some() {
                meant.spent.push(position);
            }
        }
        meant
    }

    /// Whether every change behind a regression has an entry. `pair` names the pair that it was found in.
    pub fn accept(&self, regression: &Finding, pair: Option<&str>) -> bool {
        let has_entry = |change: &Drift| self.has_entry(change, regression, pair);
        !regression.changes.is_empty() && regression.changes.iter().all(has_entry)
    }

    /// Whether an entry names one of a regression's changes exactly. A glob or an open value names none.
    pub fn has_entry(&self, change: &Drift, regression: &Finding, pair: Option<&str>) -> bool {
        let object = change.object.to_string();
        let path = change.path.to_string();

        for entry in &self.entries {
            if entry.object != object || entry.path != path || entry.has_any() {
                continue;
            }

            let is_meant = match &entry.rule {
                Some(rule) => rule == regression.rule.id.spelling(),
                None => {
                    entry.is_for(pair)
                        && (entry.pins_ours() || entry.change == Some(Change::Removed))
                }
            };
            if is_meant && entry.holds(change) == (true, true) {
                return true;
            }
        }
        false
    }
}
