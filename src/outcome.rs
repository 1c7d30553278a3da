//! Everything that one run has to say, ready for any report format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;

use crate::failure::Failure;
use crate::finding::{Change, Drift, Finding, Review, Severity, Unchecked};
use crate::model::{Coverage, Identity, Path, Skipped};
use crate::paths::aliases;
use crate::text::Place;

#[derive(Clone, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub drift: Vec<Drift>,
    pub hides_drift: bool,
    /// Whether the drift and the reviews compare each unit with itself before a change.
    pub is_of_change: bool,
    /// What the change does, for the formats that a reviewer reads. It decides nothing about the run.
    pub changes: Option<Box<Self>>,
    /// Set by `compare` and `sync`: one for each pair.
    pub reviews: Vec<Review>,
    /// How many findings the baseline hides.
    pub baselined: usize,
    pub files: usize,
    pub objects: usize,
    pub skipped: Vec<Skipped>,
    /// The new versions of remote charts that were not compared with the old. `finish` adds them to `skipped`.
    pub unchecked_bumps: BTreeSet<Skipped>,
    /// The skipped files that were read, and hold other data than manifests.
    pub other_data: BTreeSet<String>,
    pub coverage: Coverage,
    pub unchecked: BTreeMap<Unchecked, usize>,
    /// The API groups of the custom resources that nothing describes.
    pub unknown_groups: BTreeSet<String>,
    /// Set when two sides were compared.
    pub tally: Option<Tally>,
    /// Set by `sync` and `fix`.
    pub edits: Option<Edits>,
    /// Set by `sync`: what became of each of upstream's changes.
    pub account: Option<Vec<AccountEntry>>,
    /// Set by `sync`: what became of the bases that kcheck keeps.
    pub bases: Vec<BaseReport>,
    /// The pairs that could not be done. Each makes the exit code 2, and `finish` adds them to `skipped`.
    pub failures: Vec<PairFailure>,
    /// The components of the specs that were checked.
    pub components: Vec<ComponentResult>,
}

#[derive(Clone)]
pub struct Edits {
    pub patch: String,
    /// The edited files that the patch cannot hold, and why.
    pub left_out: Vec<(String, &'static str)>,
    pub files: Vec<String>,
    pub changes: usize,
    pub is_written: bool,
}

/// What became of one of upstream's changes. The later ones weigh more, where parts of it fared differently.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MergeOutcome {
    Already,
    Taken,
    Ours,
    Manual,
    Conflict,
}

#[derive(Clone)]
pub struct AccountEntry {
    pub object: Arc<Identity>,
    pub path: Path,
    /// What upstream did.
    pub change: Change,
    pub place: Place,
    pub outcome: MergeOutcome,
    /// What is left to do by hand.
    pub tasks: Vec<Task>,
}

#[derive(Clone)]
pub struct Task {
    /// The path of its finding.
    pub path: Path,
    pub place: Place,
    /// What to put there. `None` when something is to go.
    pub text: Option<String>,
    /// The user's policy keeps it from failing the run.
    pub is_waived: bool,
}

impl MergeOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Already => "already",
            Self::Taken => "taken",
            Self::Ours => "ours",
            Self::Manual => "manual",
            Self::Conflict => "conflict",
        }
    }
}

#[derive(Clone)]
pub struct BaseReport {
    pub pair: String,
    pub file: String,
    /// Whether the file holds today's upstream once the run is over.
    pub is_current: bool,
    pub message: String,
}

/// Why one pair could not be done, in a run that went on with the others.
#[derive(Clone)]
pub struct PairFailure {
    pub pair: String,
    /// The path of the pair's own side.
    pub ours: String,
    pub cause: Failure,
}

impl PairFailure {
    /// The cause, with the pair's name.
    pub fn named(&self) -> Failure {
        Failure {
            message: format!("the pair {}: {}", self.pair, self.cause.message),
            ..self.cause.clone()
        }
    }
}

/// What `kcheck outdated` has found.
#[derive(Default)]
pub struct Outdated {
    pub behind: Vec<OutdatedPair>,
    /// How many pairs follow upstream's latest release.
    pub current: usize,
    pub unchecked: Vec<UncheckedPair>,
    pub failures: Vec<PairFailure>,
}

pub struct OutdatedPair {
    pub pair: String,
    /// The name of the latest release.
    pub upstream: String,
    /// The version in the config file.
    pub version: String,
    /// The version in the lock file.
    pub locked: Option<String>,
    pub latest: String,
}

pub struct UncheckedPair {
    pub pair: String,
    pub reason: &'static str,
}

/// How an entry of a component spec fared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Matches,
    Differs,
    Missing,
    RunTime,
    Unchecked,
}

#[derive(Clone)]
pub struct ComponentResult {
    pub name: String,
    pub entries: Vec<SpecEntry>,
}

#[derive(Clone)]
pub struct SpecEntry {
    pub subject: String,
    pub status: Status,
    /// The evidence for a run-time entry, or why an entry was not checked.
    pub note: Option<String>,
    pub place: Place,
}

impl ComponentResult {
    pub fn count(&self, status: Status) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.status == status)
            .count()
    }
}

/// How the objects of two sides paired up.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub equal: usize,
    pub changed: usize,
    pub added: usize,
    pub removed: usize,
}

impl Outcome {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.drift.extend(other.drift);
        self.reviews.extend(other.reviews);
        self.components.extend(other.components);
        other
            .account
            .into_iter()
            .for_each(|account| self.account.get_or_insert_default().extend(account));
        self.files += other.files;
        self.objects += other.objects;
        self.skipped.extend(other.skipped);
        self.unchecked_bumps.extend(other.unchecked_bumps);
        self.other_data.extend(other.other_data);
        self.coverage.extend(other.coverage);
        self.unknown_groups.extend(other.unknown_groups);
        other
            .unchecked
            .into_iter()
            .for_each(|(what, times)| *self.unchecked.entry(what).or_default() += times);
        if let Some(other) = other.tally {
            let tally = self.tally.get_or_insert_default();
            tally.equal += other.equal;
            tally.changed += other.changed;
            tally.added += other.added;
            tally.removed += other.removed;
        }
    }

    /// Takes in what a change does, from an outcome that holds only that.
    pub fn add_changes(&mut self, changes: Self) {
        self.is_of_change = true;
        self.tally = changes.tally;
        self.reviews.splice(..0, changes.reviews);
        self.drift.extend(changes.drift);
        self.unchecked.extend(changes.unchecked);
    }

    /// Whether some objects may be missing from a comparison of two revisions.
    pub fn has_unrendered_part(&self) -> bool {
        let is_uncompared =
            self.files == 0 && !(self.skipped.is_empty() && self.findings.is_empty());
        is_uncompared || !self.coverage.count_unrendered().is_empty()
    }

    pub fn open_drift(&self) -> impl Iterator<Item = &Drift> {
        self.drift.iter().filter(|drift| !drift.accepted)
    }

    /// Leaves out what does not fail the run. The totals still count the drift.
    pub fn keep_failures(&mut self, least: Severity, fails_on_drift: bool) {
        self.findings.retain(|finding| finding.severity >= least);
        self.hides_drift = !fails_on_drift;
        self.reviews.clear();
        self.skipped.clear();
        self.unchecked_bumps.clear();
        self.coverage = Coverage::default();
        self.unchecked.clear();
        self.unknown_groups.clear();
    }

    /// Puts everything in its stable order, and says each thing once.
    pub fn finish(mut self) -> Self {
        let start = |finding: &Finding| (finding.place.file.name.clone(), finding.place.span.start);
        let errors = self
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error);
        let superseded: HashSet<_> = errors
            .flat_map(|finding| {
                finding
                    .rule
                    .supersedes
                    .iter()
                    .map(|rule| (*rule, start(finding)))
            })
            .collect();
        if !superseded.is_empty() {
            self.findings
                .retain(|finding| !superseded.contains(&(finding.rule, start(finding))));
        }

        self.findings
            .sort_by(|a, b| order(a, b).then(b.severity.cmp(&a.severity)));
        self.findings.dedup_by(|repeat, kept| {
            let is_same = order(repeat, kept).is_eq();
            if is_same {
                kept.units.append(&mut repeat.units);
            }
            is_same
        });
        let since_base = self
            .reviews
            .iter_mut()
            .filter_map(|review| review.since_base.as_mut());
        for drift in since_base.chain([&mut self.drift]) {
            drift.sort_by_cached_key(|drift| {
                let (group, kind, namespace, name) = drift.object.key();
                [kind, group, namespace, name].join("\0")
            });
        }
        self.drop_accepted_lines();
        self.skipped.extend(self.coverage.skipped());
        self.skipped.extend(self.unchecked_bumps.iter().cloned());
        for failure in &self.failures {
            self.skipped.push(Skipped {
                file: failure.ours.clone(),
                reason: format!("the pair {} failed: {}", failure.pair, failure.cause),
            });
        }
        self.hide_store_paths();
        self.skipped.sort();
        self.skipped.dedup();
        self
    }

    /// Calls the files of a downloaded release by its address, in the texts that quote a path.
    fn hide_store_paths(&mut self) {
        for finding in &mut self.findings {
            finding.texts_mut().for_each(aliases::put_in);
        }
        for skipped in &mut self.skipped {
            aliases::put_in(&mut skipped.file);
            aliases::put_in(&mut skipped.reason);
        }
        for review in &mut self.reviews {
            aliases::put_in(&mut review.to);
        }
    }

    /// What was skipped, with what a reader most needs first: bumps, releases and builds, then other manifests, then the rest.
    pub fn skipped_by_weight(&self) -> Vec<&Skipped> {
        let unrendered: BTreeSet<Skipped> = self.coverage.skipped().into_iter().collect();

        let mut skipped: Vec<&Skipped> = self.skipped.iter().collect();
        skipped.sort_by_cached_key(|skip| {
            let is_other_data = self.other_data.contains(&skip.file);
            let is_bump = self.unchecked_bumps.contains(skip);
            (!is_bump, !unrendered.contains(skip), is_other_data)
        });
        skipped
    }

    /// What the ledger accepts has been reviewed already.
    fn drop_accepted_lines(&mut self) {
        if self.reviews.is_empty() || !self.drift.iter().any(|drift| drift.accepted) {
            return;
        }
        let open: HashSet<_> = self.open_drift().map(Drift::reference).collect();
        for review in self
            .reviews
            .iter_mut()
            .filter(|review| review.since_base.is_none())
        {
            review.lines.retain(|line| {
                line.differences
                    .iter()
                    .any(|difference| open.contains(difference))
            });
        }
    }
}

fn order<'a>(a: &'a Finding, b: &'a Finding) -> std::cmp::Ordering {
    let rest = |f: &'a Finding| {
        (
            f.rule,
            f.object.as_deref().map(|object| object.key()),
            &f.path,
            &f.message,
            &f.notes,
            f.failed_build.as_ref().map(|build| &build.root.file.name),
        )
    };
    a.place
        .order()
        .cmp(&b.place.order())
        .then_with(|| rest(a).cmp(&rest(b)))
}
