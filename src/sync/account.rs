//! Says what became of each of upstream's changes, once no edit is left to make.

use std::sync::Arc;

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::pass::{Decision, Pass, Progress};
use super::{Scope, Unmerged};
use crate::diff::{MergeState, ThreeWay, UnmergedField, UpstreamChange, rbac};
use crate::edit::Refusal;
use crate::finding::{Change, Finding};
use crate::outcome::{AccountEntry, MergeOutcome, Task};
use crate::policy::Waiver;
use crate::template::hole;
use crate::text::{shorten, to_yaml};

/// A longer text is better read in upstream's own file.
const MOST_CHARACTERS: usize = 20_000;

impl Pass<'_> {
    /// What became of each of upstream's changes, and the findings for those that are left.
    pub fn account(
        &self,
        sorted: &ThreeWay<'_>,
        scope: &Scope<'_>,
        progress: &Progress,
    ) -> (Vec<AccountEntry>, Vec<Finding>) {
        let entry = |(number, change): (usize, &UpstreamChange<'_>)| AccountEntry {
            object: Arc::clone(&change.object.identity),
            path: change.difference.path.clone(),
            change: change.difference.change,
            place: progress
                .value_places
                .get(&number)
                .cloned()
                .unwrap_or_else(|| change.at.place()),
            outcome: match () {
                () if progress.taken.contains(&number) => MergeOutcome::Taken,
                () if change.is_in_dropped => MergeOutcome::Ours,
                () => MergeOutcome::Already,
            },
            tasks: Vec::new(),
        };
        let mut account: Vec<AccountEntry> = sorted.changes.iter().enumerate().map(entry).collect();
        let mut findings = Vec::new();
        for &(due, decision) in &self.decisions {
            let causes = due.causes();
            let outcome = match (due.state(), decision) {
                // The expression is one that sync wrote for upstream's value.
                (MergeState::Expression, _)
                    if progress.taken.contains(&causes[0]) && !is_text(due) =>
                {
                    continue;
                }
                (MergeState::Expression, _) | (_, Decision::Keep) => MergeOutcome::Ours,
                (MergeState::Conflict, Decision::Leave(_)) if !due.is_doubtful() => {
                    MergeOutcome::Conflict
                }
                _ => MergeOutcome::Manual,
            };
            causes
                .iter()
                .for_each(|cause| account[*cause].outcome = outcome.max(account[*cause].outcome));
            if matches!(decision, Decision::Keep) {
                continue;
            }
            let mut finding = due.finding();
            if let Decision::Refuse(Refusal(why)) = decision {
                let file = scope
                    .unread
                    .filter(|_| matches!(due, Unmerged::RemovedObject(_)))
                    .map(|file| format!(" ({file})"));
                finding.help(format!(
                    "make this change by hand: kcheck did not, because {why}{}",
                    file.unwrap_or_default()
                ));
            }
            let is_waived = matches!(decision, Decision::Leave(Waiver::Covered));
            if outcome != MergeOutcome::Ours {
                let text = text_to_put(due, scope)
                    .map(|text| shorten(&hole::display(&text), MOST_CHARACTERS).into_owned());
                account[causes[0]].tasks.push(Task {
                    path: finding.path.clone(),
                    place: finding.place.clone(),
                    text,
                    is_waived,
                });
            }
            findings.extend((!is_waived || outcome == MergeOutcome::Ours).then_some(finding));
        }
        (account, findings)
    }
}

fn is_text(due: Unmerged<'_>) -> bool {
    matches!(due, Unmerged::Field(pending) if pending.is_text())
}

/// The text for the user to put in by hand, as YAML with no Secret's value. `None` when something is to go.
fn text_to_put(due: Unmerged<'_>, scope: &Scope<'_>) -> Option<String> {
    let pending = match due {
        _ if due.change() == Change::Added => return None,
        Unmerged::Field(pending) => pending,
        _ => {
            return Some(to_yaml(
                &scope.mapped(due.object().root(), due.object().root().to_json()),
            ));
        }
    };
    let upstream = pending.difference.old;
    Some(
        match (
            &pending.difference.shown,
            scope.mapped(upstream, upstream.to_json()),
        ) {
            (Some([tag, _]), _) if pending.difference.is_in_template() => {
                format!("{}\n", tag.as_str()?)
            }
            _ if !pending.grants.is_empty() => to_yaml(&rbac::rules_for(&pending.grants).into()),
            (_, Value::String(text)) if pending.is_text() && text.contains('\n') => {
                changed_lines(pending, &text)
            }
            (_, value) if upstream.key().is_some() => {
                to_yaml(&json!({upstream.shown_name(): value}))
            }
            (_, value) => to_yaml(&json!([value])),
        },
    )
}

fn changed_lines(pending: &UnmergedField<'_>, now: &str) -> String {
    let was = pending.change.old.to_json();
    let diff = TextDiff::from_lines(was.as_str().unwrap_or_default(), now);
    let changed = diff
        .iter_all_changes()
        .filter(|line| line.tag() != ChangeTag::Equal);
    changed
        .map(|line| format!("{}{}\n", line.tag(), line.value().trim_end_matches('\n')))
        .collect()
}
