//! Reads each edited file again by itself, to prove that nothing changed but what was spliced.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::patch::{by_file, spliced};
use super::{Splice, VerifyError, second_reader};
use crate::diff;
use crate::load::documents;
use crate::model::{Bundle, Crds, Node};
use crate::settings::Settings;
use crate::template::{self, Dialect};
use crate::text::{File, Place};

/// With `has_unseen_branches`, variables or Helm decided conditionals when the manifests were read, so a template is
/// compared here with nothing decided.
pub fn errors_in_text(splices: &[Splice], has_unseen_branches: bool) -> Vec<VerifyError> {
    let mut errors = Vec::new();
    for splices in by_file(splices) {
        let overlapping = splices
            .windows(2)
            .filter(|two| two[1].range.start < two[0].range.end);
        let is_backward = |splice: &&&Splice| splice.file.text.get(splice.range.clone()).is_none();
        let malformed = overlapping
            .map(|two| &two[1])
            .chain(splices.iter().filter(is_backward));
        let mut blamed: Vec<Vec<usize>> = malformed.map(|splice| vec![splice.edit]).collect();
        if blamed.is_empty() {
            blamed = EditedFile::new(&splices).blame(has_unseen_branches);
        }
        errors.extend(
            blamed
                .into_iter()
                .map(|edits| VerifyError { edits, why: None }),
        );
    }
    errors
}

/// For each place of a fault in the edited text, the edits that may have caused it.
pub fn errors_at<'a>(
    splices: &[Splice],
    places: impl Iterator<Item = &'a Place>,
) -> Vec<VerifyError> {
    let by_file: Vec<Vec<&Splice>> = by_file(splices).collect();
    let files: HashMap<&str, EditedFile<'_>> = by_file
        .iter()
        .map(|it| (&it[0].file.name[..], EditedFile::new(it)))
        .collect();
    let edits = |place: &Place| {
        files
            .get(&place.file.name[..])
            .map(|file| file.edits_near(1, &place.range()))
    };
    places
        .map(|place| VerifyError {
            edits: edits(place).unwrap_or_default(),
            why: None,
        })
        .collect()
}

struct EditedFile<'a> {
    old: &'a Arc<File>,
    new: Arc<File>,
    splices: &'a [&'a Splice],
    /// The range of each splice in the old text, and in the new.
    ranges: [Vec<Range<usize>>; 2],
}

impl<'a> EditedFile<'a> {
    fn new(splices: &'a [&'a Splice]) -> Self {
        let old = &splices[0].file;
        let (mut removed, mut added) = (0, 0);
        let moved = splices.iter().map(|splice| {
            let (start, length) = (
                splice.range.start + added - removed,
                old.with_own_line_endings(&splice.text).len(),
            );
            (removed, added) = (removed + splice.range.len(), added + length);
            start..start + length
        });
        let moved = moved.collect();
        Self {
            old,
            new: spliced(splices),
            splices,
            ranges: [splices.iter().map(|it| it.range.clone()).collect(), moved],
        }
    }

    /// For each fault, the edits that may have caused it.
    fn blame(&self, has_unseen_branches: bool) -> Vec<Vec<usize>> {
        let Some(dialect) = self.splices.iter().find_map(|splice| splice.dialect) else {
            return second_reader::misread(self.old, &self.new)
                .iter()
                .map(|document| self.edits_near(1, document))
                .collect();
        };
        match self.lost_tags(dialect) {
            lost if lost.is_empty() && has_unseen_branches => self.changes_elsewhere(),
            lost => lost,
        }
    }

    /// The splices that touch a range of the old text (side 0) or the new (side 1).
    fn touching(&self, side: usize, range: &Range<usize>) -> Range<usize> {
        let ranges = &self.ranges[side];
        ranges.partition_point(|it| it.end < range.start)
            ..ranges.partition_point(|it| it.start <= range.end)
    }

    /// The edits in that range, or else the one before it and the one after.
    fn edits_near(&self, side: usize, range: &Range<usize>) -> Vec<usize> {
        let mut near = self.touching(side, range);
        if near.is_empty() {
            near = near.start.saturating_sub(1)..self.splices.len().min(near.start + 1);
        }
        self.splices[near]
            .iter()
            .map(|splice| splice.edit)
            .collect()
    }

    /// Every tag must still be one, unless its splice was meant to take it.
    fn lost_tags(&self, dialect: Dialect) -> Vec<Vec<usize>> {
        let Ok(old) = template::tags(&self.old.text, dialect) else {
            return Vec::new();
        };
        let new = match template::tags(&self.new.text, dialect) {
            Ok(new) => new,
            Err(error) => return vec![self.edits_near(1, &error.span)],
        };
        let is_kept = |span: &Range<usize>| {
            let before = self.ranges[0].partition_point(|it| it.end <= span.start);
            if let Some(splice) = self
                .splices
                .get(before)
                .filter(|it| it.range.start < span.end)
            {
                return splice.takes_tags;
            }
            let last = before.checked_sub(1);
            let start = last.map_or(span.start, |last| {
                span.start - self.ranges[0][last].end + self.ranges[1][last].end
            });
            matches!(new.within(&(start..start + 1)), [tag] if self.new.text[tag.span.clone()] == self.old.text[span.clone()])
        };
        old.all()
            .iter()
            .filter(|tag| !is_kept(&tag.span))
            .map(|tag| self.edits_near(0, &tag.span))
            .collect()
    }

    /// In every branch, each difference must lie in text that was spliced.
    fn changes_elsewhere(&self) -> Vec<Vec<usize>> {
        let settings = Settings::default();
        let Ok(old) = documents::read_template(self.old, &settings) else {
            return Vec::new();
        };
        let Ok(new) = documents::read_template(&self.new, &settings) else {
            return vec![self.edits_near(1, &(0..usize::MAX))];
        };
        if new.findings.len() > old.findings.len() {
            let is_new = |message: &String| old.findings.iter().all(|it| it.message != *message);
            let mut faults: Vec<_> = new
                .findings
                .iter()
                .filter(|it| is_new(&it.message))
                .map(|it| it.place.range())
                .collect();
            faults.extend(faults.is_empty().then_some(0..usize::MAX));
            return faults
                .iter()
                .map(|range| self.edits_near(1, range))
                .collect();
        }
        let [old, new] = [old, new].map(|contents| {
            let mut bundle = Bundle::default();
            contents
                .families
                .into_iter()
                .for_each(|family| bundle.push(family));
            bundle
        });
        let crds = Crds::default();
        let comparison = diff::compare(
            &old,
            &new,
            &diff::Context::new(&old, &new, &crds, &settings),
        );
        let extent = |node: Node<'_>| {
            let range = |node: Node<'_>| node.document().provenance.place(node.span()).range();
            node.key().map_or(range(node).start, |key| range(key).start)..range(node).end
        };
        let is_spliced = |side: usize, node: Node<'_>| {
            let range = extent(node);
            let is_inside = |it: &Range<usize>| {
                it.start < range.end && range.start < it.end || range.contains(&it.start)
            };
            node.is_written()
                && self.ranges[side][self.touching(side, &range)]
                    .iter()
                    .any(is_inside)
        };
        let differences = comparison.pairs.iter().flat_map(|pair| &pair.differences);
        let stray = differences
            .filter(|it| !it.is_in_template() && !is_spliced(0, it.old) && !is_spliced(1, it.new));
        let edits = |it: &diff::Difference<'_>| match it.new.is_written() {
            true => self.edits_near(1, &extent(it.new)),
            false => self.edits_near(0, &extent(it.old)),
        };
        stray.map(edits).collect()
    }
}
