//! Adds what became of one source file to a sync's findings and to its account of upstream's changes.

use super::changes::FileChange;
use super::described::Described;
use super::lines::{self, start_of_line};
use super::reason::Reason;
use super::whole_file::WHOLE_FILE;
use crate::edit::Revision;
use crate::engine::edit::pair::Merged;
use crate::finding::{Change, Finding, IN_UPSTREAM};
use crate::merge::{Action, Side};
use crate::model::Path;
use crate::outcome::{AccountEntry, MergeOutcome, Task};
use crate::rules::upstream_change::MISSED_UPSTREAM_CHANGE;
use crate::text::Place;

pub struct FileReport<'r> {
    pub file: &'r FileChange,
    pub revision: &'r Revision,
    pub merged: &'r mut Merged,
}

impl FileReport<'_> {
    /// Adds an entry for each conflict that no rendered conflict stands for, and says whether there is one.
    pub fn add_conflicts(&mut self) -> bool {
        let file = self.file;
        let mut has_entry = false;

        for (position, conflict) in file.merge.conflicts.iter().enumerate() {
            if file.is_plain_manifest
                || file.is_turned_down
                || file.rendered_conflicts.contains(&position)
            {
                continue;
            }
            has_entry = true;

            let described = Described::new(file, position);
            let finding = described.finding();
            match conflict.winner {
                Some(Side::Upstream) if file.left_out.is_none() => {
                    self.add_entry(MergeOutcome::Taken, described.path, finding.place);
                }
                Some(_) => self.add_entry(MergeOutcome::Ours, described.path, finding.place),
                None => {
                    let text = described
                        .upstream
                        .as_ref()
                        .and_then(|side| side.value.as_str());
                    let text = text.map(|text| format!("{text}\n"));
                    self.add_task(MergeOutcome::Conflict, finding, text);
                }
            }
        }
        has_entry
    }

    /// Reports a file that was left out, unless the merge by meaning answers for it. Says whether it did.
    pub fn add_refusal(&mut self) -> bool {
        let file = self.file;
        let Some(reason) = file.left_out else {
            return false;
        };
        if reason == Reason::Decision || file.is_plain_manifest {
            return false;
        }

        let message = match change_of(file) {
            Change::Added => "upstream added this file, and ours lacks it",
            Change::Removed => "upstream removed this file, and ours still has it",
            Change::Changed => "upstream changed this file, and ours has not followed",
        };
        let mut finding = Finding::new(MISSED_UPSTREAM_CHANGE, self.first_place(), message);
        finding.object = Some(file.identity());
        finding.path = Path::of(WHOLE_FILE);
        finding.help(format!(
            "make this change by hand: kcheck did not, because {}. To go without it, run \
             `kcheck accept --object '{}' --path {WHOLE_FILE} --reason WHY`",
            reason.words(),
            file.identity()
        ));
        if let Some(upstream) = &file.upstream {
            finding.related(start_of_line(upstream, 1), IN_UPSTREAM);
        }

        let text = file.upstream.as_ref().map(|_| file.upstream_patch());
        self.add_task(MergeOutcome::Manual, finding, text);
        true
    }

    pub fn add_merged_file(&mut self) {
        let outcome = match &self.file.merge.action {
            _ if self.file.edit.is_some() => MergeOutcome::Taken,
            Action::Nothing if self.file.merge.conflicts.is_empty() => MergeOutcome::Already,
            _ => MergeOutcome::Ours,
        };
        self.add_entry(outcome, Path::default(), self.first_place());
    }

    /// Our first line that the merge changes, or else the start of the file that there is.
    fn first_place(&self) -> Place {
        let file = self.file;
        let Some(ours) = &file.ours else {
            let source = file
                .result()
                .or(file.upstream.as_ref())
                .or(file.base.as_ref());
            return start_of_line(source.expect("some side has the file"), 1);
        };

        let (Action::Write { text, .. } | Action::Move { text, .. }) = &file.merge.action else {
            return start_of_line(ours, 1);
        };
        let hunks = lines::hunks(&ours.text, text);
        start_of_line(ours, hunks.first().map_or(1, |hunk| hunk.old.start + 1))
    }

    /// Where a place in our file is once all edits are made.
    fn edited_place(&self, place: &Place) -> Place {
        let result = self.file.result();
        let Some((_, edited)) = result.and_then(|file| self.revision.of(&file.name)) else {
            return place.clone();
        };

        start_of_line(
            edited,
            lines::follow(place.line(), &place.file.text, &edited.text),
        )
    }

    /// `place` is in our file before any edit.
    fn add_entry(&mut self, outcome: MergeOutcome, path: Path, place: Place) {
        if outcome == MergeOutcome::Taken {
            self.merged.changes += 1;
        }

        let entry = AccountEntry {
            object: self.file.identity(),
            path,
            change: change_of(self.file),
            place: self.edited_place(&place),
            outcome,
            tasks: Vec::new(),
        };
        self.merged
            .outcome
            .account
            .get_or_insert_default()
            .push(entry);
        self.merged.first_places.push(place);
    }

    fn add_task(&mut self, outcome: MergeOutcome, finding: Finding, text: Option<String>) {
        self.add_entry(outcome, finding.path.clone(), finding.place.clone());
        self.merged.first_findings.push(finding.clone());

        let place = self.edited_place(&finding.place);
        let task = Task {
            path: finding.path.clone(),
            place: place.clone(),
            text,
            is_waived: false,
        };
        if let Some(entry) = self.merged.outcome.account.iter_mut().flatten().last() {
            entry.tasks.push(task);
        }
        self.merged
            .outcome
            .findings
            .push(Finding { place, ..finding });
    }
}

pub fn change_of(file: &FileChange) -> Change {
    match (&file.base, &file.upstream) {
        (None, _) => Change::Added,
        (_, None) => Change::Removed,
        _ => Change::Changed,
    }
}
