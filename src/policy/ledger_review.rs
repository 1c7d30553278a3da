//! Holds today's drift against the ledger.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Checked;
use super::ledger::{Entry, Ledger};
use super::ledger_grants::{is_upstreams_grant, with_own_grants};
use super::ledger_index::EntryIndex;
use super::ledger_lasting::is_same_decision;
use crate::finding::{Advice, Causes, Change, Drift, Finding, Needs, rule};
use crate::model::{Bundle, Identity, Path, pattern};
use crate::read::Loaded;
use crate::text::glob_matches;

rule!(UNACCEPTED_DRIFT = "unaccepted-drift", Error, needs: Needs::Ledger);
rule!(STALE_LEDGER_ENTRY = "stale-ledger-entry", Warning, needs: Needs::Ledger);

/// What has become of each entry, over all the pairs reviewed.
pub struct Review<'a> {
    ledger: &'a Ledger,
    has_every_pair: bool,
    /// Whether a comparison was made that would have shown its difference.
    is_reviewed: Vec<bool>,
    /// Whether its object may be in a file that was not read.
    is_in_doubt: Vec<bool>,
    holds: Vec<bool>,
    is_outdated: Vec<bool>,
}

/// What the ledger says of one difference.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// The position of an entry that has other values for it.
    pub outdated: Option<usize>,
    /// The position of an entry that holds, and is for this difference alone.
    pub own_entry: Option<usize>,
    /// An entry that holds has `always`.
    pub is_always: bool,
    /// An entry that holds names its field.
    pub is_named: bool,
    /// An entry that holds has no glob.
    pub is_exact: bool,
    /// An entry that holds has our very value, and so is no older than it.
    pub is_pinned: bool,
    /// An entry that holds was written with upstream's very value in view, or is meant for any value.
    pub is_turned_down: bool,
    /// Ours lacks a permission, and each entry that holds may have been written before upstream gave it.
    pub is_unseen_grant: bool,
    /// Each entry that holds has upstream's value as hidden, and so may have been written for an older one.
    pub is_unseen_value: bool,
}

impl Standing {
    /// Whether an entry that accepts the difference also settles a change of upstream's in it.
    pub fn covers_upstreams_change(&self) -> bool {
        !self.is_unseen_grant && !self.is_unseen_value
    }
}

impl<'a> Review<'a> {
    pub fn new(ledger: &'a Ledger, has_every_pair: bool) -> Self {
        let none = vec![false; ledger.entries.len()];
        Self {
            ledger,
            has_every_pair,
            is_reviewed: none.clone(),
            is_in_doubt: none.clone(),
            holds: none.clone(),
            is_outdated: none,
        }
    }

    /// Marks the drift that is accepted.
    pub fn mark(
        &mut self,
        drift: &mut [Drift],
        ours: &Bundle,
        pair: Option<&str>,
    ) -> Vec<Standing> {
        let entries = &self.ledger.entries;
        let lookup = EntryIndex::new(entries, pair);

        let mut near = Vec::with_capacity(drift.len());
        for drift in drift.iter_mut() {
            let named = lookup.naming(drift);
            let moved = lookup.at_other_positions(drift);
            let mut standing = Standing {
                is_unseen_grant: is_upstreams_grant(drift),
                ..Standing::default()
            };
            let valued = with_own_grants(drift, ours);
            let holding: Vec<_> = named
                .iter()
                .chain(moved)
                .filter(|index| entries[**index].holds(&valued) == (true, true))
                .collect();
            standing.is_unseen_value = drift.change == Change::Changed
                && holding
                    .iter()
                    .all(|index| entries[**index].hides_upstream());
            for &index in holding {
                self.holds[index] = true;
                drift.accepted = true;
                let entry = &entries[index];
                if entry.always {
                    // It was written for no values, so it accepts no regression.
                    standing.is_always = true;
                    standing.is_turned_down = true;
                    standing.is_unseen_grant &= !drift.path.is_root();
                    continue;
                }

                if !entry.has_globs() {
                    standing.own_entry = Some(index);
                }
                standing.is_named |= entry.names_a_field() && !entry.has_any();
                standing.is_exact |= !entry.has_globs() && !entry.has_any();
                standing.is_pinned |= entry.pins_ours();
                standing.is_turned_down |= entry.pins_upstream() || entry.drops_a_field();
                standing.is_unseen_grant &= entry.has_globs() || !entry.pins_upstream();
            }
            for &index in &named {
                if !drift.accepted && is_same_decision(&entries[index], drift) {
                    self.holds[index] = true;
                    drift.accepted = true;
                    standing.is_turned_down = true;
                    standing.is_unseen_value = false;
                    standing.own_entry = Some(index);
                }
            }
            near.push((named, standing));
        }
        let with_outdated = |(drift, (named, standing)): (&Drift, (Vec<usize>, Standing))| {
            let outdated = named
                .into_iter()
                .find(|&index| !drift.accepted && !self.holds[index]);
            outdated
                .iter()
                .for_each(|&index| self.is_outdated[index] = true);
            Standing {
                outdated,
                ..standing
            }
        };
        drift.iter().zip(near).map(with_outdated).collect()
    }

    /// Notes the entries whose difference this comparison would have shown. One that names no pair may be for other paths
    /// altogether, so its object must be here. This comes after `mark`.
    pub fn note_compared(&mut self, job: &Checked<'_>) {
        let is_whole = job.needs_met.contains(&Needs::Ledger)
            && job
                .upstream
                .iter()
                .chain([&job.ours])
                .all(|it| it.unread().next().is_none());
        let sides = job.upstream.iter().filter(|_| is_whole).chain([&job.ours]);
        let objects: HashSet<String> = sides
            .flat_map(|side| side.bundle.objects())
            .map(|it| it.identity.to_string())
            .collect();
        for (index, entry) in self.ledger.entries.iter().enumerate() {
            // A component that we turn down may be in a later release.
            let awaits_objects = entry.always && entry.has_globs();
            if self.holds[index] || awaits_objects || !entry.is_for(job.pair) {
                continue;
            }
            if job
                .upstream
                .iter()
                .chain([&job.ours])
                .any(|side| may_be_unread(entry, side))
            {
                self.is_in_doubt[index] = true;
                continue;
            }

            let is_here = || match entry.object.contains('*') {
                true => {
                    is_whole
                        && objects
                            .iter()
                            .any(|object| glob_matches(&entry.object, object))
                }
                false => objects.contains(&entry.object),
            };
            self.is_reviewed[index] |= if entry.pair.is_some() {
                is_whole || is_here()
            } else {
                self.has_every_pair && is_here()
            };
        }
    }

    /// Drops the regressions that are accepted, and gives a finding for each difference that is not.
    pub(super) fn judge(&mut self, job: &mut Checked<'_>) -> Vec<Finding> {
        let standings = self.mark(&mut job.outcome.drift, &job.ours.bundle, job.pair);
        self.note_compared(job);
        let drift = || job.outcome.drift.iter().zip(&standings);
        let mut by_object = HashMap::<&Identity, Vec<(&Drift, &Standing)>>::default();
        drift().for_each(|entry| by_object.entry(&entry.0.object).or_default().push(entry));
        let is_accepted = |finding: &Finding, accepts: &dyn Fn(&Drift, &Standing) -> bool| {
            let of_object = finding
                .object
                .as_deref()
                .and_then(|object| by_object.get(object));
            let is_accepted = |cause: &Path| {
                let mut causing = of_object
                    .into_iter()
                    .flatten()
                    .filter(|(it, _)| it.path.overlaps(cause))
                    .peekable();
                causing.peek().is_some()
                    && causing.all(|(drift, standing)| accepts(drift, standing))
            };
            finding.is_regression() && finding.causes.iter().all(is_accepted)
        };
        job.outcome.findings.retain(|finding| {
            !is_accepted(finding, &|drift, it| match finding.rule.needs {
                Needs::Before => it.is_named,
                Needs::Base => drift.accepted && it.covers_upstreams_change(),
                _ => drift.accepted,
            })
        });
        job.regressions
            .retain(|finding| !is_accepted(finding, &|_, standing| standing.is_pinned));
        let reported = [
            Causes::of(&job.outcome.findings),
            Causes::of(&job.regressions),
        ];
        let open = drift().filter(|(drift, _)| {
            !drift.accepted && !reported.iter().any(|causes| causes.include(drift))
        });
        open.filter_map(|(drift, it)| {
            unaccepted(drift, it.outdated.map(|index| &self.ledger.entries[index]))
        })
        .collect()
    }

    /// The positions of the entries whose difference is gone.
    pub fn stale(&self) -> impl Iterator<Item = usize> {
        self.unmatched()
            .filter(|&index| self.is_reviewed[index] && !self.is_in_doubt[index])
    }

    /// How many entries show no difference, and may have one in a file that was not read.
    pub fn count_in_doubt(&self) -> usize {
        self.unmatched()
            .filter(|&index| self.is_in_doubt[index])
            .count()
    }

    fn unmatched(&self) -> impl Iterator<Item = usize> {
        (0..self.holds.len()).filter(|&index| !self.holds[index] && !self.is_outdated[index])
    }

    pub fn stale_findings(&self) -> impl Iterator<Item = Finding> {
        // Only a sync and `accept` compare source files, so no other run can tell whether such an entry still holds.
        let is_of_object = |index: &usize| !self.ledger.entries[*index].object.starts_with("File ");

        self.stale().filter(is_of_object).map(|index| {
            let entry = &self.ledger.entries[index];
            let message = format!("{} {} no longer differs from upstream", entry.object, entry.path).replace("  ", " ");
            let mut finding = Finding::new(STALE_LEDGER_ENTRY, entry.place.clone(), message);
            finding.help("check that the change was not lost, then drop the entry with `kcheck accept --prune`");
            finding
        })
    }
}

/// Whether a side may have an entry's object in a file that was not read. The sides may differ in namespace and in a
/// prefix of the name, so those are not compared.
fn may_be_unread(entry: &Entry, side: &Loaded) -> bool {
    if entry.object.contains('*') {
        let kind = entry.object.split_once(' ').map_or("*", |(kind, _)| kind);
        return side.may_hide(&|identity| glob_matches(kind, &identity.kind));
    }

    let (kind, rest) = entry.object.split_once(' ').unwrap_or((&entry.object, ""));
    let name = rest.rsplit('/').next().unwrap_or(rest);
    let is_read = side
        .bundle
        .objects()
        .iter()
        .any(|object| object.kind() == kind && object.name() == name);
    !is_read
        && side.may_hide(&|own| {
            own.kind == kind && (name.ends_with(&own.name) || pattern::may_equal(&own.name, name))
        })
}

fn unaccepted(drift: &Drift, entry: Option<&Entry>) -> Option<Finding> {
    let subject = if drift.path.is_root() {
        "this object".to_owned()
    } else {
        drift.path.to_string()
    };
    let message = match entry.map(|entry| entry.holds(drift)) {
        None => format!(
            "{subject} is {} in ours, and the ledger does not say so",
            drift.change.name()
        ),
        Some((false, true)) => format!("upstream has moved since our {subject} was accepted"),
        Some((true, _)) if drift.path.is_root() && drift.change == Change::Added => {
            "what this object grants has changed since it was accepted".to_owned()
        }
        Some((true, _)) => format!("our {subject} has changed since it was accepted"),
        Some((false, false)) => {
            format!("{subject} has changed on both sides since it was accepted")
        }
    };
    let mut finding = Finding::new(UNACCEPTED_DRIFT, drift.place()?.clone(), message);
    if let Some(entry) = entry {
        finding.related(
            entry.place.clone(),
            format!("accepted because: {}", entry.reason),
        );
    }
    if let (Some(upstream), Some(_)) = (&drift.upstream, &drift.ours) {
        finding.related(upstream.place.clone(), "upstream");
    }

    finding.object = Some(Arc::clone(&drift.object));
    finding.path = drift.path.clone();
    finding.advise(Advice::Drift);
    Some(finding)
}
