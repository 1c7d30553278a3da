//! Says what became of each of upstream's changes, once no edit is left to make.
//!
//! Every change starts with the outcome that it has if ours, the user's copy of upstream, lacks nothing of it: taken by
//! an edit, there already, or in a part that we had dropped. The decisions of the last pass (round of edits) then raise
//! that outcome for whatever is still unmerged, and add a finding and a task with the text for the user to put in by
//! hand.

use std::sync::Arc;

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::pass::{Decision, Pass};
use super::progress::Progress;
use super::scope::Scope;
use super::unmerged::Unmerged;
use crate::diff::{MergeState, ThreeWay, UnmergedField, UpstreamChange, rbac};
use crate::edit::Refusal;
use crate::finding::{Change, Finding, Severity};
use crate::model::Node;
use crate::outcome::{AccountEntry, MergeOutcome, Task};
use crate::policy::Waiver;
use crate::template::hole;
use crate::text::{shorten, to_yaml};

/// The longest text of a task. A longer text is better read in upstream's own file.
const MOST_CHARACTERS: usize = 20_000;

impl Pass<'_> {
    /// An entry for each of upstream's changes, in the order of their numbers, and the findings for the changes that
    /// are still unmerged.
    pub fn account(
        &self,
        three_way: &ThreeWay<'_>,
        scope: &Scope<'_>,
        progress: &Progress,
    ) -> (Vec<AccountEntry>, Vec<Finding>) {
        let mut entries = Vec::with_capacity(three_way.changes.len());
        for (number, change) in three_way.changes.iter().enumerate() {
            entries.push(entry_if_merged(number, change, progress));
        }

        let mut findings = Vec::new();
        for &(unmerged, decision) in &self.decisions {
            if is_expression_from_sync(unmerged, progress) {
                continue;
            }

            // Of the outcomes that one change has in several places, the entry shows the worst.
            let outcome = outcome_of(unmerged, decision);
            for cause in unmerged.causes() {
                entries[cause].outcome = outcome.max(entries[cause].outcome);
            }

            if matches!(decision, Decision::Keep) {
                continue;
            }

            let finding = finding_for(unmerged, decision, scope);
            if outcome == MergeOutcome::Ours {
                findings.push(finding);
                continue;
            }

            let is_waived = matches!(decision, Decision::Leave(Waiver::Covered));
            entries[unmerged.first_cause()].tasks.push(Task {
                path: finding.path.clone(),
                place: finding.place.clone(),
                text: task_text(unmerged, scope),
                is_waived,
            });
            if !is_waived {
                findings.push(finding);
            }
        }

        (entries, findings)
    }
}

/// The entry for upstream's change with this number, supposing that nothing of it is unmerged.
fn entry_if_merged(
    number: usize,
    change: &UpstreamChange<'_>,
    progress: &Progress,
) -> AccountEntry {
    let place = match progress.value_places.get(&number) {
        Some(in_values) => in_values.clone(),
        None => change.at.place(),
    };

    let outcome = if progress.has_taken(number) {
        MergeOutcome::Taken
    } else if change.is_in_dropped {
        MergeOutcome::Ours
    } else {
        MergeOutcome::Already
    };

    AccountEntry {
        object: Arc::clone(&change.object.identity),
        path: change.base_to_upstream.path.clone(),
        change: change.base_to_upstream.change,
        place,
        outcome,
        tasks: Vec::new(),
    }
}

/// Whether ours differs only by an expression that this sync wrote, or set the variable of, for upstream's value.
/// A long text does not count, since only some of its lines may have been taken, nor does a scalar of which only
/// the literal words were.
fn is_expression_from_sync(unmerged: Unmerged<'_>, progress: &Progress) -> bool {
    let Unmerged::Field(field) = unmerged else {
        return false;
    };

    field.state == MergeState::Expression
        && progress.has_taken(unmerged.first_cause())
        && !progress.partly_taken.contains(&unmerged.first_cause())
        && !field.is_text()
}

/// The outcome of a change that is still unmerged after the last pass.
fn outcome_of(unmerged: Unmerged<'_>, decision: Decision) -> MergeOutcome {
    match (unmerged.state(), decision) {
        (_, Decision::Refuse(_)) => MergeOutcome::Manual,
        (MergeState::Expression, _) | (_, Decision::Keep) => MergeOutcome::Ours,
        (MergeState::Conflict, Decision::Leave(_)) if !unmerged.is_doubtful() => {
            MergeOutcome::Conflict
        }
        _ => MergeOutcome::Manual,
    }
}

/// The finding for an unmerged change. If its edit was refused, the help says why.
fn finding_for(unmerged: Unmerged<'_>, decision: Decision, scope: &Scope<'_>) -> Finding {
    let mut finding = unmerged.finding();
    let Decision::Refuse(Refusal(why)) = decision else {
        return finding;
    };

    let mut help = format!("make this change by hand: kcheck did not, because {why}");
    if let Unmerged::RemovedObject(_) = unmerged
        && let Some(unread_file) = scope.unread_file
    {
        help += &format!(" ({unread_file})");
    }

    finding.help(help).level(Severity::Error);
    finding
}

/// The text for the user to put in by hand, as YAML with no Secret's value. `None` when something is only to be removed.
fn task_text(unmerged: Unmerged<'_>, scope: &Scope<'_>) -> Option<String> {
    if unmerged.change() == Change::Added {
        return None;
    }

    let text = if let Unmerged::Field(field) = unmerged {
        field_text(field, scope)?
    } else {
        let root = unmerged.object().root();
        to_yaml(&scope.mapped(root, root.to_json()))
    };

    let readable = hole::display(&text);
    Some(shorten(&readable, MOST_CHARACTERS).into_owned())
}

/// Upstream's side of a field: a template's `{{ }}` tag, RBAC rules, the changed lines of a long text, or else the
/// entry itself.
fn field_text(field: &UnmergedField<'_>, scope: &Scope<'_>) -> Option<String> {
    if let Some([upstream_tag, _]) = &field.upstream_to_ours.shown
        && field.upstream_to_ours.is_in_template()
    {
        return Some(format!("{}\n", upstream_tag.as_str()?));
    }

    if !field.grants.is_empty() {
        let rules = rbac::rules_for(&field.grants);
        return Some(to_yaml(&rules.into()));
    }

    let upstream = field.upstream_to_ours.old;
    let value = scope.mapped(upstream, upstream.to_json());
    if let Value::String(text) = &value
        && field.is_text()
        && text.contains('\n')
    {
        let base = field.base_to_upstream.old.to_json();
        return Some(changed_lines(base.as_str().unwrap_or_default(), text));
    }

    Some(entry_as_yaml(upstream, value))
}

/// The lines that differ, each after a `-` or a `+`.
fn changed_lines(old: &str, new: &str) -> String {
    // Unlike `text::align`, this uses the lines' indentation to choose among equal hunks, which reads better.
    let diff = TextDiff::from_lines(old, new);
    let mut text = String::new();

    for line in diff.iter_all_changes() {
        if line.tag() != ChangeTag::Equal {
            let content = line.value().trim_end_matches('\n');
            text += &format!("{}{content}\n", line.tag());
        }
    }
    text
}

/// A value as YAML to put in by hand: under the key of upstream's node, or as a list item if that has no key.
pub fn entry_as_yaml(upstream: Node<'_>, value: Value) -> String {
    match upstream.key() {
        Some(_) => to_yaml(&json!({upstream.shown_name(): value})),
        None => to_yaml(&json!([value])),
    }
}
