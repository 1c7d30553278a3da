//! Settles the conflicts of a merge of sources, by `--take` and by the ledger.

use super::changes::{self, FileChange};
use super::described::Described;
use super::layout::Layout;
use super::lines::place_of_value;
use super::pending::Pending;
use super::whole_file::{self, is_in_ledger, names_whole_files};
use crate::diff::MergeState;
use crate::edit::Revision;
use crate::engine::edit::acceptance::Acceptance;
use crate::engine::edit::pair::Merge;
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::failure::Result;
use crate::finding::Drift;
use crate::merge::{Conflict, Side};
use crate::sync::{Unmerged, Winner};
use crate::text::Place;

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
            drift.extend(whole_file::drift(&file));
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
