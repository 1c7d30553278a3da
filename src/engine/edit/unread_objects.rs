//! Corrects the account of a sync for objects that may be in a file of the user's that was not read.
//!
//! An object of upstream's that the user's copy lacks counts as one that they dropped, so upstream's changes to it are
//! "kept as we chose". If its file is only excluded, ignored or empty, nobody chose that. Those changes are then left
//! to a person, which fails the run and keeps the base from moving past them.

use foldhash::HashMap;

use crate::diff::{self, Comparison, ThreeWay};
use crate::engine::plan::Job;
use crate::finding::{Change, Finding};
use crate::model::Object;
use crate::outcome::{AccountEntry, MergeOutcome};
use crate::policy::{Policy, Waiver};
use crate::read::Loaded;
use crate::rules::upstream_change;

/// The user's side of one pair, and what they have decided about it.
pub struct UnreadObjects<'a> {
    pub job: &'a Job,
    pub ours: &'a Loaded,
    pub policy: &'a Policy,
}

impl UnreadObjects<'_> {
    /// Marks the entries of `account`, which has one for each change of `three_way`, and returns a finding for each
    /// object.
    pub fn mark(
        &self,
        account: &mut [AccountEntry],
        three_way: &ThreeWay<'_>,
        upstream_to_ours: &Comparison<'_>,
    ) -> Vec<Finding> {
        let mut entries_by_object: HashMap<*const Object, Vec<usize>> = HashMap::default();
        for (position, change) in three_way.changes.iter().enumerate() {
            if change.is_in_dropped {
                entries_by_object
                    .entry(change.object)
                    .or_default()
                    .push(position);
            }
        }

        let mut findings = Vec::new();
        for lacking in &upstream_to_ours.removed {
            let Some(positions) = entries_by_object.get(&lacking.as_ptr()) else {
                continue;
            };
            let Some(finding) = self.finding_for(&lacking[0]) else {
                continue;
            };

            for &position in positions {
                account[position].outcome = MergeOutcome::Manual;
            }
            findings.push(finding);
        }
        findings
    }

    /// `None` if no unread file may hold upstream's object, or the ledger says that the user goes without it.
    fn finding_for(&self, upstream: &Object) -> Option<Finding> {
        let file = self.ours.unread_file_with(upstream, &self.job.ours.view)?;
        let finding = upstream_change::of_unread_object(upstream, file);

        let asked = (
            finding.clone(),
            diff::whole_object(Change::Removed, upstream),
        );
        let waivers = self
            .policy
            .waivers(self.ours, self.job.name.as_deref(), [asked].into_iter());

        if waivers == [Waiver::None] {
            Some(finding)
        } else {
            None
        }
    }
}
