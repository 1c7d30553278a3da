//! Adds to a sync's report what no render shows: conflicts in sources, files that were left out, and changes such as
//! those in a branch that is switched off.

use std::sync::Arc;

use foldhash::HashMap;

use super::changes::{FileChange, text_of};
use super::conflicts::{Described, WHOLE_FILE, start_of_line};
use super::lines;
use super::merged::MergedSources;
use super::reason::Reason;
use super::trees::Root;
use crate::diff::Comparison;
use crate::edit::Revision;
use crate::engine::edit::pair::{Merge, Merged};
use crate::engine::workspace::BaseOrigin;
use crate::finding::{
    Change, Drift, Finding, IN_UPSTREAM, Line, Phrase, Review, Topic, Unchecked, Weight,
};
use crate::merge::{Action, Side};
use crate::model::{Identity, Path};
use crate::outcome::{AccountEntry, MergeOutcome, Outcome, Task};
use crate::project::marks_build;
use crate::rules::upstream_change::MISSED_UPSTREAM_CHANGE;
use crate::text::{File, Place};

impl MergedSources<'_> {
    /// `revision` has all edits of the sync, those by meaning too.
    pub fn report(
        &self,
        base_to_upstream: &Comparison<'_>,
        revision: &Revision,
        merged: &mut Merged,
    ) {
        let shown = ShownLines::of(base_to_upstream);

        self.add_binaries(merged);

        for file in &self.files {
            let mut reporter = Reporter {
                file,
                revision,
                merged,
            };
            let mut has_entry = reporter.add_conflicts();
            has_entry |= reporter.add_refusal();

            let has_unshown_change = shown.lacks_a_change_in(file);
            if has_unshown_change && !has_entry {
                reporter.add_merged_file();
            }
            if has_unshown_change
                && file.merge.action != Action::Dropped
                && let Some(review) = &mut merged.review
            {
                add_to_review(file, review);
            }
        }
    }
}

impl MergedSources<'_> {
    /// A file that is no text can be neither merged nor shown in a patch.
    fn add_binaries(&self, merged: &mut Merged) {
        let mut our_files = self.layout.ours.iter();
        let Some((_, root_file)) =
            our_files.find(|(key, _)| marks_build(key.as_ref()) && !key.contains('/'))
        else {
            return;
        };

        for key in &self.layout.unmerged_binaries {
            let message = "upstream added, changed or removed this file, and ours has not followed";
            let mut finding =
                Finding::new(MISSED_UPSTREAM_CHANGE, start_of_line(root_file, 1), message);
            let identity = Arc::new(Identity::of_file(key));
            finding.object = Some(Arc::clone(&identity));
            finding.help("make this change by hand: kcheck did not, because the file is no text");

            let task = Task {
                path: Path::default(),
                place: finding.place.clone(),
                text: Some(format!(
                    "# upstream's {key}, or no file if upstream has none\n"
                )),
                is_waived: false,
            };
            merged.first_places.push(finding.place.clone());
            merged
                .outcome
                .account
                .get_or_insert_default()
                .push(AccountEntry {
                    object: identity,
                    path: Path::default(),
                    change: Change::Changed,
                    place: finding.place.clone(),
                    outcome: MergeOutcome::Manual,
                    tasks: vec![task],
                });
            merged.outcome.findings.push(finding);
        }
    }
}

/// Where both sides are charts and their sources were not merged, counts what that leaves unseen.
pub fn count_unrendered(merge: &Merge<'_>, outcome: &mut Outcome) {
    const SWITCHED_OFF: Unchecked = Unchecked {
        noun: "upstream chart",
        why: "in the branches that its values switch off",
    };

    let job = merge.job;
    let is_chart = |path: &String| Root::find(&job.ours.view, path).is_some_and(|it| it.is_chart());
    let has_earlier_release = !matches!(merge.base_origin, BaseOrigin::Upstream);

    if has_earlier_release && job.upstream.iter().chain(&job.ours.paths).all(is_chart) {
        *outcome.unchecked.entry(SWITCHED_OFF).or_default() += 1;
    }
}

/// By the name of a file of upstream's or the base's, the lines at which a rendered change is written.
struct ShownLines(HashMap<String, Vec<usize>>);

impl ShownLines {
    fn of(base_to_upstream: &Comparison<'_>) -> Self {
        let mut places = Vec::new();
        for difference in base_to_upstream
            .pairs
            .iter()
            .flat_map(|pair| &pair.differences)
        {
            for node in [difference.old, difference.new] {
                places.extend([node.place(), lines::place_of_value(node)]);
            }
        }
        for family in base_to_upstream
            .added
            .iter()
            .chain(&base_to_upstream.removed)
        {
            places.push(family[0].at("kind").place());
        }

        let mut by_file: HashMap<String, Vec<usize>> = HashMap::default();
        for place in places {
            by_file
                .entry(place.file.name.clone())
                .or_default()
                .push(place.line());
        }
        Self(by_file)
    }

    /// Whether upstream changed lines of a file at which no rendered change is written.
    fn lacks_a_change_in(&self, file: &FileChange) -> bool {
        let lines_in = |side: &Option<Arc<File>>| {
            let lines = side.as_ref().and_then(|side| self.0.get(&side.name));
            lines.map_or(&[][..], Vec::as_slice)
        };
        let in_base = lines_in(&file.base);
        let in_upstream = lines_in(&file.upstream);

        if in_base.is_empty() && in_upstream.is_empty() {
            return true;
        }
        if file.is_plain_manifest {
            return false;
        }

        let hunks = lines::hunks(text_of(&file.base), text_of(&file.upstream));
        hunks.iter().any(|hunk| {
            let is_shown_in_base = in_base.iter().any(|line| hunk.old.contains(&(line - 1)));
            !is_shown_in_base
                && !in_upstream
                    .iter()
                    .any(|line| hunk.new.contains(&(line - 1)))
        })
    }
}

fn change_of(file: &FileChange) -> Change {
    match (&file.base, &file.upstream) {
        (None, _) => Change::Added,
        (_, None) => Change::Removed,
        _ => Change::Changed,
    }
}

fn add_to_review(file: &FileChange, review: &mut Review) {
    let drift = Drift {
        change: change_of(file),
        object: file.identity(),
        path: Path::default(),
        upstream: None,
        ours: None,
        accepted: false,
        unit: None,
    };
    let deed = match drift.change {
        Change::Added => " is new",
        Change::Removed => " is gone",
        Change::Changed => " changed in lines that no render shows",
    };

    let position = review
        .lines
        .partition_point(|line| line.topic <= Topic::Other);
    let line = Line {
        topic: Topic::Other,
        weight: Weight::Slight,
        words: Phrase::own("File ").quote(&drift.object.name).say(deed),
        text: None,
        differences: vec![drift.reference()],
    };
    review.lines.insert(position, line);
    review.since_base.get_or_insert_default().push(drift);
}

struct Reporter<'r> {
    file: &'r FileChange,
    revision: &'r Revision,
    merged: &'r mut Merged,
}

impl Reporter<'_> {
    /// Adds an entry for each conflict that no rendered conflict stands for, and says whether there is one.
    fn add_conflicts(&mut self) -> bool {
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
    fn add_refusal(&mut self) -> bool {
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

    fn add_merged_file(&mut self) {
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
