//! Says what became of each of upstream's changes, once no edit is left to make.

use std::sync::Arc;

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::pass::{Decision, Pass, Progress};
use super::{Due, Scope};
use crate::diff::{Pending, ThreeWay, UpstreamChange, Uptake, rbac};
use crate::edit::Refusal;
use crate::finding::{Change, Finding};
use crate::outcome::{AccountEntry, Fate, Task};
use crate::policy::Stance;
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
            place: progress.value_places.get(&number).cloned().unwrap_or_else(|| change.at.place()),
            fate: match () {
                () if progress.taken.contains(&number) => Fate::Taken,
                () if change.is_in_dropped => Fate::Ours,
                () => Fate::Already,
            },
            tasks: Vec::new(),
        };
        let mut account: Vec<AccountEntry> = sorted.changes.iter().enumerate().map(entry).collect();
        let mut findings = Vec::new();
        for &(due, decision) in &self.decisions {
            let causes = due.causes();
            let fate = match (due.verdict(), decision) {
                // The expression is one that sync wrote for upstream's value.
                (Uptake::Expression, _) if progress.taken.contains(&causes[0]) && !is_text(due) => continue,
                (Uptake::Expression, _) | (_, Decision::Keep) => Fate::Ours,
                (Uptake::Conflict, Decision::Leave(_)) if !due.is_doubtful() => Fate::Conflict,
                _ => Fate::Manual,
            };
            causes.iter().for_each(|cause| account[*cause].fate = fate.max(account[*cause].fate));
            if matches!(decision, Decision::Keep) {
                continue;
            }
            let mut finding = due.finding();
            if let Decision::Refuse(Refusal(why)) = decision {
                let file = scope.unread.filter(|_| matches!(due, Due::Leftover(_))).map(|file| format!(" ({file})"));
                finding.help(format!(
                    "make this change by hand: kcheck did not, because {why}{}",
                    file.unwrap_or_default()
                ));
            }
            let is_waived = matches!(decision, Decision::Leave(Stance::Covered));
            if fate != Fate::Ours {
                let text =
                    text_to_put(due, scope).map(|text| shorten(&hole::display(&text), MOST_CHARACTERS).into_owned());
                account[causes[0]].tasks.push(Task {
                    path: finding.path.clone(),
                    place: finding.place.clone(),
                    text,
                    is_waived,
                });
            }
            findings.extend((!is_waived || fate == Fate::Ours).then_some(finding));
        }
        (account, findings)
    }
}

fn is_text(due: Due<'_>) -> bool {
    matches!(due, Due::Field(pending) if pending.is_text())
}

/// The text for the user to put in by hand, as YAML with no Secret's value. `None` when something is to go.
fn text_to_put(due: Due<'_>, scope: &Scope<'_>) -> Option<String> {
    let pending = match due {
        _ if due.change() == Change::Added => return None,
        Due::Field(pending) => pending,
        _ => return Some(to_yaml(&scope.mapped(due.object().root(), due.object().root().to_json()))),
    };
    let upstream = pending.difference.upstream;
    Some(match (&pending.difference.shown, scope.mapped(upstream, upstream.to_json())) {
        (Some([tag, _]), _) if pending.difference.is_in_template() => format!("{}\n", tag.as_str()?),
        _ if !pending.grants.is_empty() => to_yaml(&rbac::rules_for(&pending.grants).into()),
        (_, Value::String(text)) if pending.is_text() && text.contains('\n') => changed_lines(pending, &text),
        (_, value) if upstream.key().is_some() => to_yaml(&json!({upstream.shown_name(): value})),
        (_, value) => to_yaml(&json!([value])),
    })
}

fn changed_lines(pending: &Pending<'_>, now: &str) -> String {
    let was = pending.change.upstream.to_json();
    let diff = TextDiff::from_lines(was.as_str().unwrap_or_default(), now);
    let changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
    changed.map(|line| format!("{}{}\n", line.tag(), line.value().trim_end_matches('\n'))).collect()
}
