//! The one call that applies suppressions, levels, the ledger and the baseline, whatever the command.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::ledger_review::Review;
use super::suppression::Suppressions;
use super::{Baseline, Ledger, Level, MeantChanges, cut_private_values};
use crate::finding::{Drift, Finding, Needs, Rule, Severity};
use crate::outcome::Outcome;
use crate::project::PathSet;
use crate::read::Loaded;
use crate::text::File;

#[derive(Default)]
pub struct Policy {
    pub levels: HashMap<&'static Rule, Level>,
    /// The ledger, if drift from upstream is held against it.
    pub ledger: Option<Ledger>,
    pub meant_changes: MeantChanges,
    pub baseline: Option<Baseline>,
    /// Whether every pair of the config file is among the jobs.
    pub has_every_pair: bool,
}

/// What one job found, and how much of the truth that is.
pub struct Checked<'a> {
    pub outcome: Outcome,
    /// The regressions against our own earlier commit, which the ledger accepts only by name.
    pub regressions: Vec<Finding>,
    pub ours: &'a Loaded,
    /// Set when the outcome has the drift from it.
    pub upstream: Option<&'a Loaded>,
    pub pair: Option<&'a str>,
    /// Set when only the findings in these files are all there.
    pub focus: Option<&'a PathSet>,
    /// The rules that need one of these have found all that they can.
    pub needs_met: Vec<Needs>,
    /// The templates with parts that render only under a chart's options. A comment there may be for a part that this
    /// run did not render.
    pub optional_templates: Vec<Arc<File>>,
}

/// What the user has said about one of upstream's changes that ours lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiver {
    None,
    /// The ledger names this very value.
    TurnedDown,
    /// A wider entry of the ledger covers it.
    Covered,
    /// A comment silences its finding.
    Suppressed,
}

impl<'a> Checked<'a> {
    pub fn new(outcome: Outcome, ours: &'a Loaded) -> Self {
        Self {
            outcome,
            regressions: Vec::new(),
            ours,
            upstream: None,
            pair: None,
            focus: None,
            needs_met: Vec::new(),
            optional_templates: Vec::new(),
        }
    }
}

impl Policy {
    pub fn apply(&self, jobs: Vec<Checked<'_>>) -> Outcome {
        let sides: Vec<&Loaded> = jobs.iter().map(|job| job.ours).collect();
        let mut outcome = self.apply_without_baseline(jobs);
        if let Some(baseline) = &self.baseline {
            // Repeats must be gone before findings are counted.
            outcome = outcome.finish();
            outcome.baselined = baseline.hide(&mut outcome.findings, &sides);
        }
        outcome
    }

    /// What the baseline hides is still wrong, and `fix` mends it.
    pub fn apply_without_baseline(&self, jobs: Vec<Checked<'_>>) -> Outcome {
        let (mut all, mut suppressions) = (Outcome::default(), Suppressions::default());
        let mut review = self
            .ledger
            .as_ref()
            .map(|ledger| Review::new(ledger, self.has_every_pair));

        let mut optional_names = HashSet::default();
        for file in jobs.iter().flat_map(|job| &job.optional_templates) {
            suppressions.read(file, None);
            optional_names.insert(file.name.clone());
        }

        for mut job in jobs {
            for file in &job.ours.commented {
                // Most rules do not judge an object that is checked by itself, so its comments may seem idle.
                let mut apart = job.ours.objects_apart();
                let is_whole = job.focus.is_none_or(|focus| focus.touches_name(&file.name))
                    && !optional_names.contains(&file.name)
                    && apart.all(|object| object.document.provenance.file().name != file.name);
                suppressions.read(file, is_whole.then_some(&job.needs_met));
            }
            for findings in [&mut job.outcome.findings, &mut job.regressions] {
                suppressions.apply(findings);
                self.set_levels(findings);
            }
            job.regressions
                .retain(|finding| !self.meant_changes.accept(finding, job.pair));
            if let Some(review) = review.as_mut().filter(|_| job.upstream.is_some()) {
                let unaccepted = review.judge(&mut job);
                job.outcome.findings.extend(unaccepted);
                suppressions.apply(&mut job.outcome.findings);
            }
            for finding in &mut job.outcome.findings {
                if finding.advice.is_some() {
                    finding.pair = job.pair.map(str::to_owned);
                }
            }
            add_once(job.regressions, &mut job.outcome.findings);
            cut_private_values(&mut job.outcome, [job.ours].into_iter().chain(job.upstream));
            all.extend(job.outcome);
        }
        all.findings.extend(suppressions.idle());
        all.findings
            .extend(review.iter().flat_map(Review::stale_findings));
        self.set_levels(&mut all.findings);
        all
    }

    /// The user's stance on each of upstream's changes, given as its finding and its drift.
    /// `changes` is consumed only if there is a ledger or a comment to hold them against.
    pub fn waivers(
        &self,
        ours: &Loaded,
        pair: Option<&str>,
        changes: impl ExactSizeIterator<Item = (Finding, Drift)>,
    ) -> Vec<Waiver> {
        if self.ledger.is_none() && ours.commented.is_empty() {
            return vec![Waiver::None; changes.len()];
        }
        let (findings, mut drift): (Vec<Finding>, Vec<Drift>) = changes.unzip();
        let standings = self
            .ledger
            .as_ref()
            .map(|ledger| Review::new(ledger, false).mark(&mut drift, &ours.bundle, pair));
        let mut suppressions = Suppressions::default();
        ours.commented
            .iter()
            .for_each(|file| suppressions.read(file, None));
        let waiver = |(index, finding): (usize, &Finding)| match &standings {
            Some(standings)
                if drift[index].accepted && standings[index].covers_upstreams_change() =>
            {
                if standings[index].is_turned_down {
                    Waiver::TurnedDown
                } else {
                    Waiver::Covered
                }
            }
            _ if suppressions.silence(finding) => Waiver::Suppressed,
            _ => Waiver::None,
        };
        findings.iter().enumerate().map(waiver).collect()
    }

    fn set_levels(&self, findings: &mut Vec<Finding>) {
        findings.retain_mut(|finding| {
            finding.severity = match self.levels.get(finding.rule) {
                None => finding.severity,
                Some(Level::Off) => return false,
                Some(_) if finding.predates_change => finding.severity,
                Some(Level::Note) => Severity::Note,
                Some(Level::Warning) => Severity::Warning,
                Some(Level::Error) => Severity::Error,
            };
            true
        });
    }
}

/// What is a regression against both upstream and our last commit is said once: the graver, or else the latter.
fn add_once(mut regressions: Vec<Finding>, findings: &mut Vec<Finding>) {
    if regressions.is_empty() {
        return;
    }
    let key = |it: &Finding| {
        (
            it.rule,
            it.object.clone(),
            it.path.clone(),
            it.place.file.name.clone(),
        )
    };
    let errors: HashSet<_> = findings
        .iter()
        .filter(|it| it.severity == Severity::Error)
        .map(key)
        .collect();
    regressions.retain(|it| it.severity == Severity::Error || !errors.contains(&key(it)));
    let said: HashSet<_> = regressions.iter().map(key).collect();
    findings.retain(|it| !it.is_regression() || !said.contains(&key(it)));
    findings.extend(regressions);
}
