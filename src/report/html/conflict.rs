//! A conflict's three texts side by side. Upstream's and ours are marked where they differ from the base.

use similar::DiffTag;

use super::markup::lines;
use super::sides::{self, Row};
use crate::finding::{Conflict, Excerpt};
use crate::redact::HIDDEN;

pub fn render(conflict: &Conflict) -> String {
    let headings = [
        sides::heading("Base", conflict.base.as_ref().map(|_| None)),
        heading_with_place("Upstream", conflict.upstream.as_ref()),
        heading_with_place("Ours", conflict.ours.as_ref()),
    ];

    let texts = [&conflict.base, &conflict.upstream, &conflict.ours]
        .map(|side| side.as_ref().map_or("", |side| side.text.as_str()));
    sides::table(&headings, &rows(texts))
}

fn heading_with_place(name: &str, side: Option<&Excerpt>) -> String {
    sides::heading(name, side.map(|side| Some(&side.place)))
}

/// The lines that all three have make equal rows, and what lies between them makes one row.
fn rows(texts: [&str; 3]) -> Vec<Row> {
    // Hidden values look alike, though they differ.
    if texts.contains(&HIDDEN) {
        return vec![Row::Conflict(texts.map(lines))];
    }

    let [base, upstream, ours] = texts.map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let in_upstream = positions(&base, &upstream);
    let in_ours = positions(&base, &ours);

    let mut rows = Vec::new();
    let mut equal = Vec::new();
    let mut next = [0; 3];
    for (index, line) in base.iter().enumerate() {
        let (Some(of_upstream), Some(of_ours)) = (in_upstream[index], in_ours[index]) else {
            continue;
        };

        if next != [index, of_upstream, of_ours] {
            rows.extend(sides::equal_rows(&std::mem::take(&mut equal)));
            rows.push(changed_row([
                &base[next[0]..index],
                &upstream[next[1]..of_upstream],
                &ours[next[2]..of_ours],
            ]));
        }
        equal.push(*line);
        next = [index + 1, of_upstream + 1, of_ours + 1];
    }
    rows.extend(sides::equal_rows(&equal));

    let rest = [&base[next[0]..], &upstream[next[1]..], &ours[next[2]..]];
    if rest.iter().any(|part| !part.is_empty()) {
        rows.push(changed_row(rest));
    }
    rows
}

/// For each line of the base, where the other text has it.
fn positions(base: &[&str], other: &[&str]) -> Vec<Option<usize>> {
    let mut positions = vec![None; base.len()];
    for operation in sides::diff(base, other) {
        if operation.tag() == DiffTag::Equal {
            for (old, new) in operation.old_range().zip(operation.new_range()) {
                positions[old] = Some(new);
            }
        }
    }
    positions
}

fn changed_row(parts: [&[&str]; 3]) -> Row {
    let [base, upstream, ours] = parts.map(<[&str]>::concat);
    let [_, upstream] = sides::mark_words(&base, &upstream);
    let [_, ours] = sides::mark_words(&base, &ours);

    Row::Conflict([lines(&base), upstream, ours])
}
