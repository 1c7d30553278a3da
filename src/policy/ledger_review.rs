//! Holds today's drift against the ledger.

use std::sync::Arc;

use foldhash::HashMap;

use super::ledger::{Entry, Ledger, glob_matches};
use crate::finding::{Drift, Finding, Needs, rule};
use crate::model::{Identity, Path};

rule!(UNACCEPTED_DRIFT = "unaccepted-drift", Error, needs: Needs::Ledger);
rule!(STALE_LEDGER_ENTRY = "stale-ledger-entry", Warning, needs: Needs::Ledger);

/// What has become of each entry, over all the pairs reviewed.
pub struct Review<'a> {
    pub(super) ledger: &'a Ledger,
    /// Whether a comparison that it is meant for was made.
    is_reviewed: Vec<bool>,
    pub(super) holds: Vec<bool>,
    is_outdated: Vec<bool>,
}

impl<'a> Review<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        let none = vec![false; ledger.entries.len()];
        Self { ledger, is_reviewed: none.clone(), holds: none.clone(), is_outdated: none }
    }

    /// Marks the drift that is accepted. For the rest, gives the entry that has other values for it, if one does.
    /// `is_only_pair` says that an entry which names no pair can be for no other.
    pub fn mark(&mut self, drift: &mut [Drift], pair: Option<&str>, is_only_pair: bool) -> Vec<Option<usize>> {
        let entries = &self.ledger.entries;
        let (mut exact, mut globs) = (HashMap::<(&str, &str), Vec<usize>>::default(), Vec::new());
        for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.is_for(pair)) {
            self.is_reviewed[index] |= entry.pair.is_some() || is_only_pair;
            if entry.has_globs() {
                globs.push(index)
            } else {
                exact.entry((&entry.object, &entry.path)).or_default().push(index)
            }
        }
        let mut near = Vec::with_capacity(drift.len());
        for drift in drift.iter_mut() {
            let (object, path) = (drift.object.to_string(), drift.path.to_string());
            let fits = |index: &&usize| {
                glob_matches(&entries[**index].object, &object) && glob_matches(&entries[**index].path, &path)
            };
            let named: Vec<usize> = exact
                .get(&(&object[..], &path[..]))
                .into_iter()
                .flatten()
                .chain(globs.iter().filter(fits))
                .copied()
                .collect();
            for &index in &named {
                let holds = entries[index].holds(drift) == (true, true);
                self.holds[index] |= holds;
                drift.accepted |= holds;
            }
            near.push(named);
        }
        let mut outdated = |(drift, named): (&Drift, Vec<usize>)| {
            let index = named.into_iter().find(|&index| !drift.accepted && !self.holds[index])?;
            self.is_outdated[index] = true;
            Some(index)
        };
        drift.iter().zip(near).map(&mut outdated).collect()
    }

    /// Drops the regressions that are accepted, and reports the drift that is not.
    pub fn judge(&self, drift: &[Drift], outdated: &[Option<usize>], findings: &mut Vec<Finding>) {
        let mut by_object = HashMap::<&Identity, Vec<&Drift>>::default();
        drift.iter().for_each(|drift| by_object.entry(&drift.object).or_default().push(drift));
        findings.retain(|finding| {
            let of_object =
                finding.object.as_deref().and_then(|object| by_object.get(object)).map_or(&[][..], Vec::as_slice);
            let is_accepted = |cause: &Path| {
                let mut causing = of_object.iter().filter(|drift| drift.path.overlaps(cause)).peekable();
                causing.peek().is_some() && causing.all(|drift| drift.accepted)
            };
            !(finding.is_regression() && finding.causes.iter().all(is_accepted))
        });
        let reported = crate::finding::Causes::of(findings);
        let open = drift.iter().zip(outdated).filter(|(drift, _)| !drift.accepted && !reported.include(drift));
        let unaccepted: Vec<Finding> = open
            .filter_map(|(drift, entry)| unaccepted(drift, entry.map(|index| &self.ledger.entries[index])))
            .collect();
        findings.extend(unaccepted);
    }

    pub fn stale(&self) -> impl Iterator<Item = &'a Entry> {
        let is_stale =
            |(index, _): &(usize, &Entry)| self.is_reviewed[*index] && !self.holds[*index] && !self.is_outdated[*index];
        self.ledger.entries.iter().enumerate().filter(is_stale).map(|(_, entry)| entry)
    }

    pub fn stale_findings(&self) -> impl Iterator<Item = Finding> {
        self.stale().map(|entry| {
            let message = format!("{} {} no longer differs from upstream", entry.object, entry.path).replace("  ", " ");
            let mut finding = Finding::new(STALE_LEDGER_ENTRY, entry.place.clone(), message);
            finding.help("check that the change was not lost, then drop the entry with `kcheck accept --prune`");
            finding
        })
    }
}

fn unaccepted(drift: &Drift, entry: Option<&Entry>) -> Option<Finding> {
    let subject = if drift.path.is_root() { "this object".to_owned() } else { drift.path.to_string() };
    let message = match entry.map(|entry| entry.holds(drift)) {
        None => format!("{subject} is {} in ours, and the ledger does not say so", drift.change.name()),
        Some((false, true)) => format!("upstream has moved since our {subject} was accepted"),
        Some((true, _)) => format!("our {subject} has changed since it was accepted"),
        Some((false, false)) => format!("{subject} has changed on both sides since it was accepted"),
    };
    let mut finding = Finding::new(UNACCEPTED_DRIFT, drift.place()?.clone(), message);
    finding.help("follow upstream, or record it with `kcheck accept --reason WHY`");
    if let Some(entry) = entry {
        finding.related(entry.place.clone(), format!("accepted because: {}", entry.reason));
    }
    if let (Some(upstream), Some(_)) = (&drift.upstream, &drift.ours) {
        finding.related(upstream.place.clone(), "upstream");
    }
    Some(Finding { object: Some(Arc::clone(&drift.object)), path: drift.path.clone(), ..finding })
}
