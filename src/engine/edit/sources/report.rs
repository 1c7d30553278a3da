//! Adds to a sync's report what no render shows: conflicts in sources, files that were left out, and changes such as
//! those in a branch that is switched off.

use std::sync::Arc;

use super::changes::FileChange;
use super::file_report::{FileReport, change_of};
use super::lines::start_of_line;
use super::merged::MergedSources;
use super::shown_lines::ShownLines;
use super::trees::Root;
use crate::diff::Comparison;
use crate::edit::Revision;
use crate::engine::edit::pair::{Merge, Merged};
use crate::engine::workspace::BaseOrigin;
use crate::finding::{Change, Drift, Finding, Line, Phrase, Review, Topic, Unchecked, Weight};
use crate::merge::Action;
use crate::model::{Identity, Path};
use crate::outcome::{AccountEntry, MergeOutcome, Outcome, Task};
use crate::project::marks_build;
use crate::rules::upstream_change::MISSED_UPSTREAM_CHANGE;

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
            let mut report = FileReport {
                file,
                revision,
                merged,
            };
            let mut has_entry = report.add_conflicts();
            has_entry |= report.add_refusal();

            let has_unshown_change = shown.lacks_a_change_in(file);
            if has_unshown_change && !has_entry {
                report.add_merged_file();
            }
            if has_unshown_change
                && file.merge.action != Action::Dropped
                && let Some(review) = &mut merged.review
            {
                add_to_review(file, review);
            }
        }
    }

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
