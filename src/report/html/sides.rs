//! Two values side by side, with what changed marked.

use similar::{DiffOp, DiffTag};

use super::markup::{lines, place};
use crate::finding::{Drift, Side};
use crate::redact::HIDDEN;
use crate::text::{Place, align_within, count};

/// Past this many lines or words, a diff settles for a coarser answer.
const MOST_COMPARED: usize = 4000;
const MOST_UNFOLDED_LINES: usize = 30;
const MOST_UNFOLDED_BYTES: usize = 3000;
const CONTEXT_LINES: usize = 3;

/// What a section of differences compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    UpstreamToOurs,
    BaseToUpstream,
    BeforeToAfter,
}

pub fn render(drift: &Drift, span: Span) -> String {
    let [old, new] = [&drift.upstream, &drift.ours].map(|side| side.as_ref().map(Side::text));
    let rows = match (old, new) {
        (Some(old), Some(new)) => compare(&old, &new),
        (old, new) => vec![Row::Changed(whole("del", old), whole("ins", new))],
    };

    let [old, new] =
        [&drift.upstream, &drift.ours].map(|side| side.as_ref().map(|it| Some(&it.place)));
    let headings = match span {
        Span::UpstreamToOurs => [heading("Upstream", old), heading("Ours", new)],
        Span::BeforeToAfter => [heading("Before", old), heading("After", new)],
        Span::BaseToUpstream => [heading("Base", old.map(|_| None)), heading("Upstream", new)],
    };
    table(&headings, &rows)
}

/// `side` is `None` if it lacks the field. A base is given no place, since nobody opens the copy that kcheck keeps.
pub fn heading(name: &str, side: Option<Option<&Place>>) -> String {
    match side {
        Some(Some(at)) => format!("<th scope=col>{name} {}", place(at)),
        Some(None) => format!("<th scope=col>{name}"),
        None => format!("<th scope=col>{name} <span class=place>not set</span>"),
    }
}

pub fn table(headings: &[String], rows: &[Row]) -> String {
    let body: String = rows.iter().map(|row| row.markup(headings.len())).collect();
    let table = format!("<table><tr>{}{body}</table>", headings.join(" "));
    match rows.iter().map(Row::height).sum() {
        height if height <= MOST_UNFOLDED_LINES && body.len() <= MOST_UNFOLDED_BYTES => table,
        height => format!(
            "<details><summary>Large value ({})</summary>{table}</details>",
            count(height, "line")
        ),
    }
}

/// Cells hold markup.
pub enum Row {
    Equal(String),
    Changed(String, String),
    /// The base, upstream and ours.
    Conflict([String; 3]),
    Gap(usize),
}

impl Row {
    fn markup(&self, columns: usize) -> String {
        let cell = |class, cell: &str| {
            format!(
                "<td class={}>{cell}</td>",
                if cell.is_empty() { "none" } else { class }
            )
        };
        match self {
            Self::Equal(all) => {
                let cells = format!("<td>{all}</td>").repeat(columns);
                format!("<tr class=equal>{cells}</tr>\n")
            }
            Self::Changed(old, new) => {
                format!("<tr>{} {}</tr>\n", cell("old", old), cell("new", new))
            }
            Self::Conflict([base, upstream, ours]) => format!(
                "<tr>{} {} {}</tr>\n",
                cell("base", base),
                cell("upstream", upstream),
                cell("ours", ours)
            ),
            Self::Gap(lines) => format!(
                "<tr class=gap><td colspan={columns}>{}</td></tr>\n",
                count(*lines, "equal line")
            ),
        }
    }

    fn height(&self) -> usize {
        match self {
            Self::Equal(both) => both.split("&#10;").count(),
            Self::Changed(old, new) => old.split("&#10;").count().max(new.split("&#10;").count()),
            Self::Conflict(cells) => {
                let heights = cells.iter().map(|cell| cell.split("&#10;").count());
                heights.max().unwrap_or_default()
            }
            Self::Gap(_) => 1,
        }
    }
}

fn whole(tag: &str, value: Option<String>) -> String {
    value
        .map(|value| format!("<{tag} class=whole>{}</{tag}>", lines(&value)))
        .unwrap_or_default()
}

fn compare(old: &str, new: &str) -> Vec<Row> {
    if old == HIDDEN && new == HIDDEN {
        return vec![Row::Changed(lines(old), lines(new))];
    }
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut rows = Vec::new();
    for operation in diff(&old, &new) {
        let of_old = &old[operation.old_range()];
        if operation.tag() == DiffTag::Equal {
            rows.extend(equal_rows(of_old));
        } else {
            let [left, right] = mark_words(&of_old.concat(), &new[operation.new_range()].concat());
            rows.push(Row::Changed(left, right));
        }
    }
    rows
}

/// Lines that every side has. Of many, only the first and the last are shown.
pub fn equal_rows(same: &[&str]) -> Vec<Row> {
    let equal = |part: &[&str]| Row::Equal(lines(&part.concat()));
    match same.len() {
        0 => Vec::new(),
        many if many > 3 * CONTEXT_LINES => vec![
            equal(&same[..CONTEXT_LINES]),
            Row::Gap(many - 2 * CONTEXT_LINES),
            equal(&same[many - CONTEXT_LINES..]),
        ],
        _ => vec![equal(same)],
    }
}

/// Both texts as markup, with the words that differ marked.
pub fn mark_words(old: &str, new: &str) -> [String; 2] {
    let [old, new] = [old, new].map(words);
    let (mut left, mut right) = (String::new(), String::new());
    let operations = diff(&old, &new);
    for (index, operation) in operations.iter().enumerate() {
        let (removed, added) = (&old[operation.old_range()], &new[operation.new_range()]);
        // A lone space between two changes would chop one mark into many.
        let is_joint = removed == [" "] && index > 0 && index + 1 < operations.len();
        for (cell, tag, part) in [(&mut left, "del", removed), (&mut right, "ins", added)] {
            let part = lines(&part.concat());
            let is_plain = (operation.tag() == DiffTag::Equal && !is_joint) || part.is_empty();
            *cell += &if is_plain {
                part
            } else {
                format!("<{tag}>{part}</{tag}>")
            };
        }
    }
    [
        left.replace("</del><del>", ""),
        right.replace("</ins><ins>", ""),
    ]
}

/// Runs of letters and digits, and each other character alone.
fn words(text: &str) -> Vec<&str> {
    let is_break = |character: char| !character.is_alphanumeric();
    let parts = text.split_inclusive(is_break).flat_map(|part| {
        let (word, after) = part.split_at(part.trim_end_matches(is_break).len());
        [word, after]
    });
    parts.filter(|part| !part.is_empty()).collect()
}

pub fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    align_within(MOST_COMPARED, old, new)
}
