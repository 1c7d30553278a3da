//! The edits that an editor offers at a place: a safe fix, upstream's value, or a comment that suppresses a finding.
//!
//! `Session::offer` quickly lists what may be done. `Offer::actions` then works out each edit, and proves it as the
//! commands prove theirs.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::session::Session;
use crate::edit::Revision;
use crate::engine::edit::{fix_some, take_upstream};
use crate::engine::plan::{Job, Setup};
use crate::engine::workspace::Workspace;
use crate::failure::Result;
use crate::finding::{Change, Drift, Finding, Remedy, Rule};
use crate::policy;
use crate::text::{File, Place};

/// An editor may ask about a whole file, and each edit is checked on its own, so only this many actions of each kind
/// are offered.
const MOST_ACTIONS_OF_A_KIND: usize = 16;

pub struct Action {
    pub title: String,
    /// The rule and place of the finding that it answers.
    pub answers: Option<(&'static Rule, Place)>,
    /// Whether it mends the finding.
    pub is_fix: bool,
    /// Each file as it is, and as it is to be.
    pub files: Vec<(Arc<File>, Arc<File>)>,
}

/// What may be done at a place. Working out the edits may run kustomize or Helm, so another thread can do that.
pub struct Offer {
    setup: Setup,
    /// The folder that is searched for CRDs.
    tree: Option<String>,
    fixes: Vec<(Job, Finding)>,
    takes: Vec<(Job, Drift)>,
    suppressions: Vec<Finding>,
}

impl Session {
    /// The code actions on offer for the lines that a range touches.
    pub fn offer(&self, path: &Path, range: Range<usize>) -> Offer {
        let findings_here = self
            .outcome
            .findings
            .iter()
            .filter(|finding| self.is_on_lines(&finding.place, path, &range));
        let findings: Vec<&Finding> = findings_here.take(MOST_ACTIONS_OF_A_KIND).collect();

        let mut fixes = Vec::new();
        for &finding in &findings {
            if finding.fixable
                && let Some(job) = self.job_that_found(finding, path)
            {
                let ours_alone = Job {
                    upstream: None,
                    base: None,
                    ..job.clone()
                };
                fixes.push((ours_alone, finding.clone()));
            }
        }

        // A comment in the config file or the drift ledger suppresses nothing, but a comment in a values file does.
        let takes_comments = !self.settings_files.touches(path)
            || findings.iter().any(|finding| finding.written_at.is_some());
        let suppressions = if takes_comments {
            findings.into_iter().cloned().collect()
        } else {
            Vec::new()
        };

        Offer {
            setup: self.setup.clone(),
            tree: self.crds.tree.clone(),
            fixes,
            takes: self.drift_on_lines(path, &range),
            suppressions,
        }
    }

    /// Whether a place starts on one of the lines that a range of this file touches.
    fn is_on_lines(&self, place: &Place, path: &Path, range: &Range<usize>) -> bool {
        let lines = place.file.line_of(range.start)..=place.file.line_of(range.end);
        lines.contains(&place.line()) && self.is_in(place, path)
    }

    fn job_that_found(&self, finding: &Finding, path: &Path) -> Option<&Job> {
        for live in self.jobs_reading(path) {
            let Some(found) = &live.found else {
                continue;
            };

            let mut findings = found.outcome().findings.iter().chain(&found.regressions);
            if findings.any(|other| is_same(other, finding)) {
                return Some(&live.job);
            }
        }
        None
    }

    /// The fields on these lines that differ from upstream, each with the job (the set of manifests) that found it.
    fn drift_on_lines(&self, path: &Path, range: &Range<usize>) -> Vec<(Job, Drift)> {
        let mut takes = Vec::new();

        for live in self.jobs_reading(path) {
            let Some(found) = &live.found else {
                continue;
            };

            for drift in &found.outcome().drift {
                let is_here = drift
                    .ours
                    .as_ref()
                    .is_some_and(|ours| self.is_on_lines(&ours.place, path, range));

                if is_here && !drift.path.is_root() && takes.len() < MOST_ACTIONS_OF_A_KIND {
                    takes.push((live.job.clone(), drift.clone()));
                }
            }
        }
        takes
    }
}

impl Offer {
    pub fn is_empty(&self) -> bool {
        self.fixes.is_empty() && self.takes.is_empty() && self.suppressions.is_empty()
    }

    /// The edits that could be proven.
    pub fn actions(self) -> Result<Vec<Action>> {
        let mut actions = Vec::new();

        for (job, finding) in &self.fixes {
            actions.push(fix_action(&self.read(job)?, finding)?);
        }
        for (job, drift) in &self.takes {
            actions.push(take_action(&self.read(job)?, drift));
        }
        for finding in &self.suppressions {
            actions.push(suppress_action(finding));
        }

        actions.retain(|action| !action.files.is_empty());
        actions.dedup_by(|a, b| a.title == b.title && a.files[0].1.text == b.files[0].1.text);
        Ok(actions)
    }

    fn read(&self, job: &Job) -> Result<Workspace> {
        let plan = self
            .setup
            .plan_as_given(vec![job.clone()], self.tree.as_deref())?;
        Workspace::read(plan)
    }
}

/// Whether two findings are the same, perhaps from two runs.
fn is_same(a: &Finding, b: &Finding) -> bool {
    a.rule == b.rule && a.object == b.object && a.path == b.path
}

fn fix_action(workspace: &Workspace, finding: &Finding) -> Result<Action> {
    let will_write = false;
    let fixed = fix_some(workspace, will_write, &|other| is_same(other, finding))?;

    let what = match &finding.remedy {
        Some(Remedy::Restore(_)) => "put the template expression back".to_owned(),
        Some(Remedy::Quote) => "quote the value".to_owned(),
        Some(Remedy::Remove) => "remove the line".to_owned(),
        Some(Remedy::Move(Some(api))) => format!("move to {}", api.api_version()),
        _ => "mend it".to_owned(),
    };

    Ok(Action {
        title: format!("Fix {}: {what}", finding.rule),
        answers: Some((finding.rule, finding.place.clone())),
        is_fix: true,
        files: files_of(&fixed.revision),
    })
}

fn take_action(workspace: &Workspace, drift: &Drift) -> Action {
    let title = match drift.change {
        Change::Added => format!("Take upstream's value: remove {}", drift.path.short()),
        _ => format!("Take upstream's value for {}", drift.path.short()),
    };
    let revision = take_upstream(workspace, drift).unwrap_or_default();

    Action {
        title,
        answers: None,
        is_fix: false,
        files: files_of(&revision),
    }
}

fn suppress_action(finding: &Finding) -> Action {
    let mut files = Vec::new();
    if let Some(new) = policy::with_suppression(finding) {
        files.push((Arc::clone(&finding.place.file), new));
    }

    Action {
        title: format!("Suppress {} here", finding.rule),
        answers: Some((finding.rule, finding.place.clone())),
        is_fix: false,
        files,
    }
}

fn files_of(revision: &Revision) -> Vec<(Arc<File>, Arc<File>)> {
    revision.pairs().cloned().collect()
}
