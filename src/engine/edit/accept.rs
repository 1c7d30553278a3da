//! `kcheck accept`: records today's drift (the differences from upstream) in the ledger, the file of intended
//! differences, and prunes the entries whose difference is gone.
//!
//! It runs the same checks as `compare`, and adds an entry for each selected difference that the ledger does not yet
//! settle. With `--since`, it adds entries for the regressions against that commit too. The ledger is edited as text, so its other lines and comments stay.

use std::collections::BTreeSet;
use std::path::Path;

use super::acceptance::Acceptance;
use crate::engine::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::finding::{Causes, Change, Drift, Finding, Needs};
use crate::model::{Skipped, Step};
use crate::policy::{
    Amendment, Checked, Ledger, Policy, Review, Standing, differing_settings, with_own_grants,
};
use crate::settings::answers_to;
use crate::text::{atomic, count, shorten};

/// How much of a value is printed, in characters.
const LONGEST_VALUE: usize = 60;

/// Updates the ledger at `path`, and returns what to tell the user.
pub fn accept(
    workspace: &Workspace,
    view: &View,
    path: &str,
    acceptance: &Acceptance<'_>,
) -> Result<String> {
    if acceptance.always && !acceptance.selection.is_narrowed() {
        let failure = Failure::new("--always must be told what it is for");
        return Err(failure.help("add --object or --path"));
    }

    require_all_read(workspace)?;
    let policy = &workspace.plan.policy;

    let existing = Ledger::read(view, path)?;
    let is_new = existing.is_none();
    let ledger = existing.unwrap_or_else(|| Ledger::empty(path));

    let mut recorder = Recorder {
        acceptance,
        policy,
        review: Review::new(&ledger, policy.has_every_pair),
        amendment: Amendment::new(&ledger),
        has_selected: false,
        report: String::new(),
    };
    for mut job in workspace.checked()? {
        for (planned, sides) in workspace.jobs() {
            if job.upstream.is_some() && std::ptr::eq(job.ours, &sides.ours) {
                super::sources::add_drift(planned, sides, acceptance, &mut job.outcome.drift)?;
            }
        }
        recorder.record(job);
    }

    if !recorder.has_selected && acceptance.selection.is_narrowed() {
        let failure = Failure::new("no difference matches --object and --path");
        return Err(failure.help("`kcheck compare --all` lists them"));
    }

    let unread: BTreeSet<Skipped> = workspace.left_unread().into_iter().collect();
    for Skipped { file, reason } in unread {
        recorder.report += &format!("Skipped {file}: {reason}\n");
    }
    if acceptance.prune {
        recorder.prune();
        recorder.prune_spent(&ledger);
    }

    let Recorder {
        amendment, report, ..
    } = recorder;
    let Amendment {
        added,
        updated,
        pruned,
        ..
    } = amendment;

    // An empty ledger is worth making, since it turns all later drift into errors.
    let starts_ledger = is_new && acceptance.reason.is_some() && !acceptance.only_regressions;
    if added + updated + pruned > 0 || starts_ledger {
        let is_as_read = |_: &Path| match Ledger::read(view, path)? {
            Some(now) => Ok(!is_new && now.file.text == ledger.file.text),
            None => Ok(is_new),
        };
        atomic::replace_all(&[(path.into(), amendment.finish()?)], is_as_read)?;
    }

    let added = count(added, "difference");
    Ok(format!(
        "{report}{path}: {added} added, {updated} updated, {pruned} pruned.\n"
    ))
}

fn require_all_read(workspace: &Workspace) -> Result<()> {
    let advice = "mend it first, or its object would be recorded as removed";

    for (job, sides) in workspace.jobs() {
        // An object that was not read is no regression, so only a comparison with upstream is misled by it.
        if job.upstream.is_none() {
            continue;
        }
        for side in [&sides.ours].into_iter().chain(&sides.upstream) {
            side.require_all_read()
                .map_err(|failure| failure.help(advice))?;
        }
    }
    Ok(())
}

/// Gathers the changes to the ledger, from one job (one set of manifests with its upstream) after another.
struct Recorder<'a> {
    acceptance: &'a Acceptance<'a>,
    policy: &'a Policy,
    /// Which entries of the ledger match which drift.
    review: Review<'a>,
    amendment: Amendment<'a>,
    /// Whether any difference matched `--object` and `--path`.
    has_selected: bool,
    /// The lines for the user.
    report: String,
}

impl<'a> Recorder<'a> {
    fn record(&mut self, job: Checked<'_>) {
        for regression in &job.regressions {
            self.record_regression(regression, job.pair);
        }
        if job.upstream.is_some() {
            self.record_drift(job);
        }
    }

    /// Records a regression against the earlier commit.
    fn record_regression(&mut self, regression: &Finding, pair: Option<&str>) {
        let selection = self.acceptance.selection;

        for change in &regression.changes {
            // A finding about a rename shows the new name, and its change has the old one.
            let mut objects = regression.object.iter().chain([&change.object]);
            if !objects.any(|object| selection.includes(object, &change.path)) {
                continue;
            }
            self.has_selected = true;

            if let Some(reason) = self.acceptance.reason
                && !self
                    .policy
                    .meant_changes
                    .has_entry(change, regression, pair)
                && self
                    .amendment
                    .accept_change(change, regression.rule, reason)
            {
                let subject = format!("{} {}", change.object, change.path);
                self.report += &format!("Accepted {}: {}\n", regression.rule, subject.trim_end());
            }
        }
    }

    /// Whether drift comes from one of the job's regressions, and would fail a check if the ledger lacked it.
    fn follows_from_regression(&self, drift: &Drift, job: &Checked<'_>, errors: &Causes) -> bool {
        let mut changes = job
            .regressions
            .iter()
            .flat_map(|regression| &regression.changes);
        let is_ours = changes.any(|change| {
            let is_same_object =
                change.object.kind == drift.object.kind && change.object.name == drift.object.name;
            is_same_object && change.path.overlaps(&drift.path)
        });

        is_ours && (self.policy.ledger.is_some() || errors.include(drift))
    }

    fn record_drift(&mut self, mut job: Checked<'_>) {
        let mut outcome = std::mem::take(&mut job.outcome).finish();
        let standings = self
            .review
            .mark(&mut outcome.drift, &job.ours.bundle, job.pair);
        self.review.note_compared(&job);
        self.turn_down_components(&outcome.drift, job.pair);

        let missed_changes = causes_of(&outcome.findings, Needs::Base);
        let against_upstream = causes_of(&outcome.findings, Needs::Before);
        let against_last_commit = Causes::of(&job.regressions);

        for (drift, standing) in outcome.drift.iter().zip(standings) {
            if !self.is_selected(drift) {
                continue;
            }
            if self.acceptance.only_regressions
                && !self.follows_from_regression(drift, &job, &against_upstream)
            {
                continue;
            }
            self.has_selected = true;

            // A ledger entry with a glob covers neither a regression nor an RBAC permission that upstream has added, so
            // each gets an entry of its own.
            let is_regression =
                against_upstream.include(drift) || against_last_commit.include(drift);
            let is_new_grant = standing.is_unseen_grant && missed_changes.include(drift);
            let needs_entry =
                !drift.accepted || (is_regression && !standing.is_exact) || is_new_grant;

            let Some(reason) = self.acceptance.reason else {
                continue;
            };
            if !is_regression && self.record_always(drift, standing, job.pair, reason) {
                continue;
            }

            if needs_entry {
                let drift_with_grants = with_own_grants(drift, &job.ours.bundle);
                self.amendment.accept(
                    &drift_with_grants,
                    is_regression,
                    standing.outdated,
                    job.pair,
                    reason,
                );

                if is_regression {
                    self.report +=
                        &format!("Accepted a regression: {} {}\n", drift.object, drift.path);
                } else {
                    self.report += &format!("Accepted {}\n", describe(drift));
                }
            }
        }
    }

    /// A setting inside a string is named like a field below that string. The string is one difference, so all the
    /// settings that differ in it must be named.
    fn is_selected(&self, drift: &Drift) -> bool {
        let selection = self.acceptance.selection;
        if selection.includes(&drift.object, &drift.path) {
            return true;
        }

        let settings = differing_settings(drift);
        let is_named = |name: &String| {
            let mut path = drift.path.clone();
            path.0
                .extend(name.split('.').map(|key| Step::Key(key.to_owned())));
            selection.includes(&drift.object, &path)
        };
        !settings.is_empty() && settings.iter().all(is_named)
    }

    /// The patterns that `--always` records as they are, so that they cover the objects of later releases.
    fn components(&self) -> Vec<&'a str> {
        let selection = self.acceptance.selection;
        if !self.acceptance.always || !selection.paths.is_empty() {
            return Vec::new();
        }

        let globs = selection.objects.iter().map(String::as_str);
        globs.filter(|glob| glob.contains('*')).collect()
    }

    fn turn_down_components(&mut self, drift: &[Drift], pair: Option<&str>) {
        let Some(reason) = self.acceptance.reason else {
            return;
        };

        for glob in self.components() {
            self.has_selected = true;

            if self.amendment.turn_down(glob, pair, reason) {
                let lacking = drift.iter().filter(|it| is_lacking_object(it, glob));
                let today = count(lacking.count(), "object");
                self.report +=
                    &format!("Turned down {glob}: {today} today, and any that upstream adds\n");
            }
        }
    }

    /// Records a difference for every later release, if that was asked for and is safe. Says whether it did.
    fn record_always(
        &mut self,
        drift: &Drift,
        standing: Standing,
        pair: Option<&str>,
        reason: &str,
    ) -> bool {
        if self
            .components()
            .iter()
            .any(|glob| is_lacking_object(drift, glob))
        {
            return true;
        }
        if !self.acceptance.always || !Amendment::can_be_always(drift) {
            return false;
        }

        if !standing.is_always {
            let replaced = standing.own_entry.or(standing.outdated);
            self.amendment.accept_always(drift, replaced, pair, reason);
            self.report += &format!("Accepted for every release {}\n", describe(drift));
        }
        true
    }

    /// Drops the entries for regressions that the earlier commit had accepted already.
    fn prune_spent(&mut self, ledger: &Ledger) {
        let mut spent = &self.policy.meant_changes.spent[..];

        if spent.len() == ledger.entries.len()
            && let Some((_, others)) = spent.split_last()
        {
            spent = others;
            self.report += "Kept the last entry, since an empty ledger makes an error of all drift. You can delete the file.\n";
        }
        for &position in spent {
            self.amendment.prune(position);
        }
    }

    fn prune(&mut self) {
        for position in self.review.stale() {
            self.amendment.prune(position);
        }

        let in_doubt = self.review.count_in_doubt();
        if in_doubt > 0 {
            self.report += &format!(
                "Kept {} that may be in what was skipped.\n",
                count(in_doubt, "difference")
            );
        }
    }
}

/// The changes that the errors of some rules are about. `needs` picks the rules by what they compare the user's files
/// with.
fn causes_of(findings: &[Finding], needs: Needs) -> Causes {
    let picked: Vec<Finding> = findings
        .iter()
        .filter(|finding| finding.rule.needs == needs)
        .cloned()
        .collect();
    Causes::of(&picked)
}

fn is_lacking_object(drift: &Drift, glob: &str) -> bool {
    drift.path.is_root() && drift.change == Change::Removed && answers_to(&drift.object, glob)
}

/// A difference on one line, as `Deployment web: changed spec.replicas 1 → 3`.
fn describe(drift: &Drift) -> String {
    let change = format!("{}: {}", drift.object, drift.change.name());
    if drift.path.is_root() {
        return change;
    }

    let settings = differing_settings(drift);
    if !settings.is_empty() {
        return format!("{change} {} in {}", settings.join(", "), drift.path);
    }

    let sides = drift.upstream.iter().chain(&drift.ours);
    let values: Vec<String> = sides
        .map(|side| shorten(&side.value.to_string(), LONGEST_VALUE).into_owned())
        .collect();
    format!("{change} {} {}", drift.path, values.join(" → "))
}
