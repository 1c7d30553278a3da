//! The edits on offer at a place. Each is proven as the commands prove theirs, before it is offered.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::{Live, Slot};
use crate::edit::Revision;
use crate::engine::edit::{fix_some, take_upstream};
use crate::engine::plan::{Job, Setup};
use crate::engine::workspace::Workspace;
use crate::failure::Result;
use crate::finding::{Change, Drift, Finding, Remedy, Rule};
use crate::policy;
use crate::text::{File, Place};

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
    tree: Option<String>,
    fixes: Vec<(Job, Finding)>,
    takes: Vec<(Job, Drift)>,
    suppressions: Vec<Finding>,
}

/// An editor may ask about a whole file, and each edit is read back on its own.
const MOST_OF_A_SORT: usize = 16;

fn is_same(a: &Finding, b: &Finding) -> bool {
    (a.rule, &a.object, &a.path) == (b.rule, &b.object, &b.path)
}

impl Live {
    /// The code actions on offer for the lines that a range touches.
    pub fn offer(&self, path: &Path, range: Range<usize>) -> Offer {
        let is_here = |place: &Place| {
            let lines = place.file.line_of(range.start)..=place.file.line_of(range.end);
            lines.contains(&place.line()) && self.is_in(place, path)
        };
        let findings = self
            .outcome
            .findings
            .iter()
            .filter(|finding| is_here(&finding.place));
        let findings: Vec<&Finding> = findings.take(MOST_OF_A_SORT).collect();
        let slots = || {
            self.slots_reading(path)
                .filter_map(|slot| Some((slot, slot.found.as_ref()?)))
        };
        let job_of = |finding: &Finding| {
            let has_it = |all: &[Finding]| all.iter().any(|own| is_same(own, finding));
            let (slot, _) = slots()
                .find(|(_, found)| has_it(&found.outcome.findings) || has_it(&found.regressions))?;
            Some((
                Job {
                    upstream: None,
                    base: None,
                    ..slot.job.clone()
                },
                finding.clone(),
            ))
        };
        let drift = slots()
            .flat_map(|(slot, found)| found.outcome.drift.iter().map(move |drift| (slot, drift)));
        let is_takeable = |(_, drift): &(&Slot, &Drift)| {
            !drift.path.is_root() && drift.ours.as_ref().is_some_and(|ours| is_here(&ours.place))
        };
        let takes = drift
            .filter(is_takeable)
            .take(MOST_OF_A_SORT)
            .map(|(slot, drift)| (slot.job.clone(), drift.clone()));
        let is_manifest =
            !self.settings_files.touch(path) || findings.iter().any(|it| it.written_at.is_some());
        Offer {
            setup: self.setup.clone(),
            tree: self.crds.tree.clone(),
            fixes: findings
                .iter()
                .filter(|finding| finding.fixable)
                .filter_map(|finding| job_of(finding))
                .collect(),
            takes: takes.collect(),
            suppressions: findings
                .into_iter()
                .filter(|_| is_manifest)
                .cloned()
                .collect(),
        }
    }
}

impl Offer {
    pub fn is_empty(&self) -> bool {
        self.fixes.is_empty() && self.takes.is_empty() && self.suppressions.is_empty()
    }

    pub fn actions(self) -> Result<Vec<Action>> {
        let read = |job: &Job| {
            Workspace::read(
                self.setup
                    .plan_as_given(vec![job.clone()], self.tree.as_deref())?,
            )
        };
        let files = |revision: Revision| revision.pairs().cloned().collect();
        let answers = |finding: &Finding| Some((finding.rule, finding.place.clone()));
        let mut actions = Vec::new();
        for (job, finding) in &self.fixes {
            let revision = fix_some(&read(job)?, false, &|other| is_same(other, finding))?.revision;
            actions.push(Action {
                title: title(finding),
                answers: answers(finding),
                is_fix: true,
                files: files(revision),
            });
        }
        for (job, drift) in &self.takes {
            let title = match drift.change {
                Change::Added => format!("Take upstream's value: remove {}", drift.path.short()),
                _ => format!("Take upstream's value for {}", drift.path.short()),
            };
            let revision = take_upstream(&read(job)?, drift).unwrap_or_default();
            actions.push(Action {
                title,
                answers: None,
                is_fix: false,
                files: files(revision),
            });
        }
        for finding in &self.suppressions {
            let files = Vec::from_iter(
                policy::with_suppression(finding).map(|new| (Arc::clone(&finding.place.file), new)),
            );
            actions.push(Action {
                title: format!("Suppress {} here", finding.rule),
                answers: answers(finding),
                is_fix: false,
                files,
            });
        }
        actions.retain(|action| !action.files.is_empty());
        actions.dedup_by(|a, b| a.title == b.title && a.files[0].1.text == b.files[0].1.text);
        Ok(actions)
    }
}

fn title(finding: &Finding) -> String {
    let what = match &finding.remedy {
        Some(Remedy::Restore(_)) => "put the template expression back".to_owned(),
        Some(Remedy::Quote) => "quote the value".to_owned(),
        Some(Remedy::Remove) => "remove the line".to_owned(),
        Some(Remedy::Move(Some(api))) => format!("move to {}", api.api_version()),
        _ => "mend it".to_owned(),
    };
    format!("Fix {}: {what}", finding.rule)
}
