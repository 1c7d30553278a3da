//! Compares files by their lines.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use similar::{Algorithm, DiffTag};

use crate::model::{Node, Provenance};
use crate::text::{File, Place, align};

/// A run of lines that differs between two texts. The lines are counted from 0.
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

fn split(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();

    for change in align(Algorithm::Patience, &split(old), &split(new)) {
        if change.tag() != DiffTag::Equal {
            hunks.push(Hunk {
                old: change.old_range(),
                new: change.new_range(),
            });
        }
    }
    hunks
}

/// The old text with only some of the hunks that lead to the new one. They must be in order.
pub fn with_hunks(old: &str, new: &str, hunks: &[&Hunk]) -> String {
    let old = split(old);
    let new = split(new);
    let mut text = String::new();
    let mut next = 0;

    for hunk in hunks {
        text.extend(old[next..hunk.old.start].iter().copied());
        text.extend(new[hunk.new.clone()].iter().copied());
        next = hunk.old.end;
    }
    text.extend(old[next..].iter().copied());
    text
}

/// The number that a line of the old text has in the new one, both counted from 1.
pub fn follow(line: usize, old: &str, new: &str) -> usize {
    let mut followed = line;

    for hunk in hunks(old, new) {
        if hunk.old.end < line {
            followed = hunk.new.end + (line - hunk.old.end);
        } else if hunk.old.start < line {
            followed = hunk.new.start + 1;
        }
    }
    followed
}

/// The lines that are not blank, without their indentation.
pub fn distinct(text: &str) -> HashSet<&str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).collect()
}

/// The share of their lines that two files have in common, from 0 to 1.
pub fn likeness(one: &File, other: &File) -> f64 {
    let one = distinct(&one.text);
    let other = distinct(&other.text);

    let shared = one.intersection(&other).count();
    2.0 * shared as f64 / (one.len() + other.len()).max(1) as f64
}

/// The line that a place starts on, without its indentation.
pub fn line_at(place: &Place) -> &str {
    place.file.text[place.file.line_range(place.line())].trim()
}

pub fn has_line(text: &str, wanted: &str) -> bool {
    text.lines().any(|line| line.trim() == wanted)
}

/// Where a node's value is written: in a values file if a template takes it from there, and else at the node's source.
pub fn place_of_value(node: Node<'_>) -> Place {
    if let Provenance::Built(tracer) = &node.document().provenance
        && let Some(value) = tracer.value_behind(node)
    {
        return value.place();
    }
    node.place()
}

/// A line of a file, or its last line if it has fewer.
pub fn start_of_line(file: &Arc<File>, line: usize) -> Place {
    let last = file.text.lines().count().max(1);
    Place::new(file, file.line_range(line.clamp(1, last)))
}
