//! Settles the conflicts of a merge of sources, by `--take` and by the ledger, and words those that stay open.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::changes::{self, FileChange};
use super::layout::Layout;
use super::lines::place_of_value;
use super::pending::Pending;
use super::reason::Reason;
use super::trees::is_template;
use crate::diff::{Comparison, MergeState};
use crate::edit::Revision;
use crate::engine::edit::acceptance::Acceptance;
use crate::engine::edit::pair::Merge;
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::failure::Result;
use crate::finding::{self, Change, Drift, Finding, IN_BASE, IN_UPSTREAM};
use crate::merge::{Conflict, ConflictKind, Side};
use crate::model::Path;
use crate::policy::{Selection, Waiver};
use crate::redact::{HIDDEN, Redacted};
use crate::rules::upstream_change::UPSTREAM_CONFLICT;
use crate::sync::{Unmerged, Winner};
use crate::text::{File, Place};

/// The path that stands for all of upstream's changes to a file.
pub const WHOLE_FILE: &str = "all-lines";

/// What the ledger has for a line that may hold a secret. Unlike a hidden value, it can be accepted.
const NOT_SHOWN: &str = "(not shown)";

/// Chooses a winner for each conflict of a file that has one. Says whether `--take` chose any.
pub fn settle(file: &mut FileChange, merge: &Merge<'_>, pending: &Pending<'_>) -> bool {
    let mut has_selected = false;
    let mut winners = Vec::new();

    for (position, conflict) in file.merge.conflicts.iter().enumerate() {
        let rendered = rendered_conflicts_in(file, conflict, pending.changes);
        let described = Described::new(file, position);
        let is_rendered = is_one_line(conflict)
            && (!rendered.is_empty() || described.is_over_rendered_value(pending));

        let taken = winner_by_flag(&described, &rendered, merge);
        has_selected |= taken.is_some();

        let is_ours = is_in_ledger(described.finding(), described.drift(), merge)
            || is_about_the_package(file, conflict);
        if is_ours {
            winners.push(Some(Side::Ours));
        } else if file.is_plain_manifest {
            // The merge by meaning decides field by field.
            winners.push(None);
        } else {
            winners.push(taken);
        }

        if is_rendered {
            file.rendered_conflicts.push(position);
        }
    }

    let mut winners = winners.into_iter();
    file.merge.settle(|_| winners.next().flatten());
    has_selected
}

/// Whether the ledger turns down all of upstream's changes to a file.
pub fn is_turned_down(file: &FileChange, merge: &Merge<'_>) -> bool {
    if merge.workspace.plan.policy.ledger.is_none() {
        return false;
    }
    let Some(drift) = whole_file(file) else {
        return false;
    };
    let Some(place) = drift.place().cloned() else {
        return false;
    };

    is_in_ledger(Finding::new(UPSTREAM_CONFLICT, place, ""), drift, merge)
}

/// Lets `--take ours` settle a file that was left out, and says whether it did.
pub fn keep_ours_if_asked(file: &mut FileChange, merge: &Merge<'_>) -> bool {
    let Some((Winner::Ours, selection)) = merge.take else {
        return false;
    };

    // A file that was left out is no conflict, so it must be named.
    let is_named =
        names_whole_files(selection) && selection.includes(&file.identity(), &Path::of(WHOLE_FILE));
    if is_named && file.left_out.is_some() {
        file.left_out = Some(Reason::Decision);
        file.is_turned_down = true;
    }
    is_named
}

fn names_whole_files(selection: Selection<'_>) -> bool {
    selection.paths.iter().any(|path| path == WHOLE_FILE)
}

fn whole_file(file: &FileChange) -> Option<Drift> {
    let source = file.ours.as_ref().or(file.upstream.as_ref())?;
    let side = |text: String| finding::Side {
        value: Value::from(text),
        place: start_of_line(source, 1),
    };

    Some(Drift {
        change: Change::Changed,
        object: file.identity(),
        path: Path::of(WHOLE_FILE),
        upstream: Some(side(file.upstream_patch())),
        ours: Some(side(String::new())),
        accepted: false,
        unit: None,
    })
}

/// Adds the conflicts of a job's sources to the differences of its rendered objects, for the ledger to record.
pub fn add_drift(
    job: &Job,
    sides: &Sides,
    acceptance: &Acceptance<'_>,
    drift: &mut Vec<Drift>,
) -> Result<()> {
    let Some(layout) = Layout::find(job, &sides.base_origin, &Revision::default())? else {
        return Ok(());
    };

    // A whole file is turned down only by name. Pruning must see it, or it would drop that entry.
    let has_whole_files = names_whole_files(acceptance.selection) || acceptance.reason.is_none();
    let rendered: Vec<Place> = drift
        .iter()
        .filter_map(|it| Some(it.ours.as_ref()?.place.clone()))
        .collect();

    for file in changes::of_layout(&layout) {
        if has_whole_files {
            drift.extend(whole_file(&file));
        }

        for (position, conflict) in file.merge.conflicts.iter().enumerate() {
            let is_rendered =
                is_one_line(conflict) && rendered.iter().any(|it| is_in(it, &file, conflict));
            let is_needless = is_rendered && !acceptance.selection.is_narrowed();

            if !file.is_plain_manifest && !is_needless && !is_about_the_package(&file, conflict) {
                drift.push(Described::new(&file, position).drift());
            }
        }
    }
    Ok(())
}

fn is_one_line(conflict: &Conflict) -> bool {
    let texts = [&conflict.base, &conflict.upstream, &conflict.ours];
    texts.iter().all(|text| text.lines().count() == 1)
}

/// Whether a place in our files, before any edit, is in the lines of a conflict.
fn is_in(place: &Place, file: &FileChange, conflict: &Conflict) -> bool {
    let is_in_file = file.names().any(|name| name == place.file.name);
    is_in_file && conflict.lines_before.contains(&place.line())
}

/// The conflicts in rendered objects whose value is written in the lines of a conflict.
fn rendered_conflicts_in<'p>(
    file: &FileChange,
    conflict: &Conflict,
    changes: &[Unmerged<'p>],
) -> Vec<Unmerged<'p>> {
    let mut found = Vec::new();

    for &change in changes {
        if let Unmerged::Field(field) = change
            && field.state == MergeState::Conflict
            && [field.our_node().place(), place_of_value(field.our_node())]
                .iter()
                .any(|place| is_in(place, file, conflict))
        {
            found.push(change);
        }
    }
    found
}

fn winner_by_flag(
    conflict: &Described<'_>,
    rendered: &[Unmerged<'_>],
    merge: &Merge<'_>,
) -> Option<Side> {
    let (winner, selection) = merge.take?;
    let selects =
        |change: &Unmerged<'_>| selection.includes(&change.object().identity, &change.path());
    if !selection.includes(&conflict.file.identity(), &conflict.path)
        && !rendered.iter().any(selects)
    {
        return None;
    }

    match winner {
        Winner::Upstream => Some(Side::Upstream),
        Winner::Ours => Some(Side::Ours),
    }
}

fn is_in_ledger(finding: Finding, drift: Drift, merge: &Merge<'_>) -> bool {
    let asked = [(finding, drift)].into_iter();
    let policy = &merge.workspace.plan.policy;

    policy.waivers(merge.ours, merge.job.name.as_deref(), asked) == [Waiver::TurnedDown]
}

/// Whether a conflict is over what a chart says of itself, such as its name and version. A fork has its own.
fn is_about_the_package(file: &FileChange, conflict: &Conflict) -> bool {
    const DECIDING: [&str; 4] = ["apiVersion", "appVersion", "kubeVersion", "dependencies"];

    if file.key == "Chart.lock" {
        return true;
    }
    let (Some(base), "Chart.yaml") = (&file.base, file.key.as_str()) else {
        return false;
    };

    // A key of the top level decides, if upstream changed a line under it.
    let under_deciding_keys = |text: &str| {
        let mut is_deciding = false;
        let mut lines = Vec::new();
        for line in text.lines() {
            if line.starts_with(char::is_alphabetic) {
                is_deciding = DECIDING.iter().any(|key| line.starts_with(key));
            }
            if is_deciding && !line.trim().is_empty() && !line.trim().starts_with('#') {
                lines.push(line.to_owned());
            }
        }
        lines
    };
    let in_base = under_deciding_keys(&base.text);
    let in_upstream = under_deciding_keys(file.upstream.as_ref().map_or("", |it| &it.text));

    let is_among = |line: &str, lines: &[String]| lines.iter().any(|other| other == line);
    let is_changed = |line: &str| is_among(line, &in_base) != is_among(line, &in_upstream);
    !conflict
        .base
        .lines()
        .chain(conflict.upstream.lines())
        .any(is_changed)
}

/// A conflict as reports and the ledger have it, with no Secret's value in its texts.
pub struct Described<'f> {
    file: &'f FileChange,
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
    fn is_over_rendered_value(&self, pending: &Pending<'_>) -> bool {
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

        !is_template(&self.file.key)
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

    fn drift(&self) -> Drift {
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

/// A line of a file, or its last line if it has fewer.
pub fn start_of_line(file: &Arc<File>, line: usize) -> Place {
    let last = file.text.lines().count().max(1);
    Place::new(file, file.line_range(line.clamp(1, last)))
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
