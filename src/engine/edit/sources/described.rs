//! Puts a conflict between source files into the terms of a report and of the ledger.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::changes::FileChange;
use super::lines::{place_of_value, start_of_line};
use super::pending::Pending;
use crate::diff::Comparison;
use crate::finding::{self, Change, Drift, Finding, IN_BASE, IN_UPSTREAM};
use crate::helm;
use crate::merge::{Conflict, ConflictKind};
use crate::model::Path;
use crate::redact::{HIDDEN, Redacted};
use crate::rules::upstream_change::UPSTREAM_CONFLICT;
use crate::text::File;

/// What the ledger has for a line that may hold a secret. Unlike a hidden value, it can be accepted.
const NOT_SHOWN: &str = "(not shown)";

/// A conflict as reports and the ledger have it, with no Secret's value in its texts.
pub struct Described<'f> {
    pub file: &'f FileChange,
    conflict: &'f Conflict,
    /// What tells it from the file's other conflicts.
    pub path: Path,
    base: Option<finding::Side>,
    pub upstream: Option<finding::Side>,
    ours: Option<finding::Side>,
}

impl<'f> Described<'f> {
    pub fn new(file: &'f FileChange, position: usize) -> Self {
        let conflict = &file.merge.conflicts[position];
        let side_of = |source: &Option<Arc<File>>, text: &str| {
            let source = source.as_ref()?;
            Some(side(
                source,
                find_lines(source, text, conflict.lines_before.start)?,
            ))
        };
        let base = side_of(&file.base, &conflict.base);
        let upstream = side_of(&file.upstream, &conflict.upstream);
        let ours = side_of(&file.ours, &conflict.ours);

        // The lines of a release stay where they are while the user edits, so they can name a conflict in the ledger.
        let path = match (conflict.kind, &upstream, &base) {
            (ConflictKind::Lines, Some(side), _) => {
                Path::of(&format!("line-{}", side.place.line()))
            }
            (ConflictKind::Lines, _, Some(side)) => {
                Path::of(&format!("base-line-{}", side.place.line()))
            }
            _ => Path::default(),
        };
        Self {
            file,
            conflict,
            path,
            base,
            upstream,
            ours,
        }
    }

    /// Whether both lines are of a values file and show in a render, where they can be merged by their meaning.
    pub fn is_over_rendered_value(&self, pending: &Pending<'_>) -> bool {
        let shows = |comparison: &Comparison<'_>, side: &Option<finding::Side>| {
            let Some(side) = side else {
                return false;
            };

            let mut differences = comparison.pairs.iter().flat_map(|pair| &pair.differences);
            differences.any(|difference| {
                let place = place_of_value(difference.new);
                place.file.name == side.place.file.name && place.line() == side.place.line()
            })
        };

        !helm::is_template(self.file.key.as_ref())
            && shows(pending.base_to_upstream, &self.upstream)
            && shows(pending.upstream_to_ours, &self.ours)
    }

    /// The finding, at our lines before any edit.
    pub fn finding(&self) -> Finding {
        let subject = self.conflict.yaml_path.as_deref().unwrap_or("these lines");
        let message = match self.conflict.kind {
            ConflictKind::RemovedFile => {
                "upstream removed this file, and ours has changed it".to_owned()
            }
            _ if self.ours.is_none() => {
                format!("upstream changed {subject}, which ours has dropped")
            }
            _ => format!("upstream changed {subject}, and so has ours"),
        };

        let source = self.file.ours.as_ref().or(self.file.upstream.as_ref());
        let source = source.expect("a conflict is between two files");
        let place = start_of_line(source, self.conflict.lines_before.start);

        let identity = self.file.identity();
        let mut selection = format!("--object '{identity}'");
        if !self.path.is_root() {
            selection += &format!(" --path {}", self.path);
        }

        let mut finding = Finding::new(UPSTREAM_CONFLICT, place, message);
        finding.help(format!(
            "merge the lines by hand, take upstream's with `kcheck sync --take upstream {selection}`, or keep ours \
             with `kcheck accept {selection} --reason WHY`"
        ));
        for (side, label) in [(&self.upstream, IN_UPSTREAM), (&self.base, IN_BASE)] {
            if let Some(side) = side {
                finding.related(side.place.clone(), label);
            }
        }

        let texts =
            finding::Conflict::new(self.base.clone(), self.upstream.clone(), self.ours.clone());
        Finding {
            object: Some(identity),
            path: self.path.clone(),
            conflict: Some(Box::new(texts)),
            ..finding
        }
    }

    pub fn drift(&self) -> Drift {
        // The ledger pins only values, so a side with no lines has an empty text.
        let for_ledger = |side: &Option<finding::Side>| {
            let text = side.as_ref().and_then(|side| side.value.as_str());
            finding::Side {
                value: Value::from(text.unwrap_or_default().replace(HIDDEN, NOT_SHOWN)),
                place: self.finding().place,
            }
        };

        Drift {
            change: Change::Changed,
            object: self.file.identity(),
            path: self.path.clone(),
            upstream: Some(for_ledger(&self.upstream)),
            ours: Some(for_ledger(&self.ours)),
            accepted: false,
            unit: None,
        }
    }
}

/// The numbers of the lines at which a file has a text. Of several such places, it is the one nearest to a line.
fn find_lines(file: &File, text: &str, near: usize) -> Option<Range<usize>> {
    let wanted: Vec<&str> = text.lines().map(str::trim).collect();
    if wanted.is_empty() {
        return None;
    }

    let lines: Vec<&str> = file.text.lines().map(str::trim).collect();
    let runs = lines.windows(wanted.len()).zip(1_usize..);
    let starts = runs
        .filter(|(run, _)| *run == wanted)
        .map(|(_, start)| start);
    let start = starts.min_by_key(|start| start.abs_diff(near))?;
    Some(start..start + wanted.len())
}

fn side(file: &Arc<File>, lines: Range<usize>) -> finding::Side {
    let redacted = Redacted::new(file);
    let shown: Vec<&str> = lines
        .clone()
        .map(|number| redacted.line(number).unwrap_or(HIDDEN))
        .collect();

    finding::Side {
        value: Value::from(shown.join("\n")),
        place: start_of_line(file, lines.start),
    }
}
