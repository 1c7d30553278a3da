//! Two values side by side, with what changed marked.

use serde_json::Value;
use similar::{Algorithm, DiffOp, DiffTag};

use super::markup::{lines, place};
use crate::finding::{Drift, Side};
use crate::redact::HIDDEN;
use crate::template::hole;
use crate::text::{count, to_yaml, yaml_string};

/// Bounds a diff's cost by size, since a time limit would make the page differ between runs.
const MOST_COMPARED: usize = 4000;
const MOST_UNFOLDED_LINES: usize = 30;
const MOST_UNFOLDED_BYTES: usize = 3000;
const CONTEXT_LINES: usize = 3;

pub fn render(drift: &Drift, [old_name, new_name]: [&str; 2]) -> String {
    let [old, new] =
        [&drift.upstream, &drift.ours].map(|side| side.as_ref().map(|side| spell(&side.value)));
    let rows = match (old, new) {
        (Some(old), Some(new)) => compare(&old, &new),
        (old, new) => vec![Row::Changed(whole("del", old), whole("ins", new))],
    };
    let heading = |name: &str, side: &Option<Side>| {
        let place = side.as_ref().map_or_else(
            || "<span class=place>not set</span>".to_owned(),
            |side| place(&side.place),
        );
        format!("<th scope=col>{name} {place}")
    };
    let body: String = rows.iter().map(Row::markup).collect();
    let table = format!(
        "<table><tr>{} {}{body}</table>",
        heading(old_name, &drift.upstream),
        heading(new_name, &drift.ours)
    );
    match rows.iter().map(Row::height).sum() {
        height if height <= MOST_UNFOLDED_LINES && body.len() <= MOST_UNFOLDED_BYTES => table,
        height => format!(
            "<details><summary>Large value ({})</summary>{table}</details>",
            count(height, "line")
        ),
    }
}

/// As YAML, so that `1` and `"1"` look different. Text of several lines is left unquoted.
fn spell(value: &Value) -> String {
    match value {
        Value::String(text) if text == HIDDEN || text.trim_end().contains('\n') => {
            hole::display(text).into_owned()
        }
        Value::String(text) => yaml_string(&hole::display(text)).into_owned(),
        Value::Array(_) | Value::Object(_) => hole::display(to_yaml(value).trim_end()).into_owned(),
        scalar => scalar.to_string(),
    }
}

/// Cells hold markup.
enum Row {
    Equal(String),
    Changed(String, String),
    Gap(usize),
}

impl Row {
    fn markup(&self) -> String {
        let cell = |class, cell: &str| {
            format!(
                "<td class={}>{cell}</td>",
                if cell.is_empty() { "none" } else { class }
            )
        };
        match self {
            Self::Equal(both) => format!("<tr class=equal><td>{both}</td><td>{both}</td></tr>\n"),
            Self::Changed(old, new) => {
                format!("<tr>{} {}</tr>\n", cell("old", old), cell("new", new))
            }
            Self::Gap(lines) => format!(
                "<tr class=gap><td colspan=2>{}</td></tr>\n",
                count(*lines, "equal line")
            ),
        }
    }

    fn height(&self) -> usize {
        match self {
            Self::Equal(both) => both.split("&#10;").count(),
            Self::Changed(old, new) => old.split("&#10;").count().max(new.split("&#10;").count()),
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
    let equal = |part: &[&str]| Row::Equal(lines(&part.concat()));
    let mut rows = Vec::new();
    for operation in diff(&old, &new) {
        match (operation.tag(), &old[operation.old_range()]) {
            (DiffTag::Equal, same) if same.len() > 3 * CONTEXT_LINES => rows.extend([
                equal(&same[..CONTEXT_LINES]),
                Row::Gap(same.len() - 2 * CONTEXT_LINES),
                equal(&same[same.len() - CONTEXT_LINES..]),
            ]),
            (DiffTag::Equal, same) => rows.push(equal(same)),
            (_, removed) => rows.push(compare_words(
                &removed.concat(),
                &new[operation.new_range()].concat(),
            )),
        }
    }
    rows
}

fn compare_words(old: &str, new: &str) -> Row {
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
    Row::Changed(
        left.replace("</del><del>", ""),
        right.replace("</ins><ins>", ""),
    )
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

fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let head = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    let (old_len, new_len) = (old.len() - head - tail, new.len() - head - tail);
    if old_len + new_len <= MOST_COMPARED {
        return crate::text::align(Algorithm::Myers, old, new);
    }
    let operations = [
        DiffOp::Equal {
            old_index: 0,
            new_index: 0,
            len: head,
        },
        DiffOp::Replace {
            old_index: head,
            old_len,
            new_index: head,
            new_len,
        },
        DiffOp::Equal {
            old_index: head + old_len,
            new_index: head + new_len,
            len: tail,
        },
    ];
    operations
        .into_iter()
        .filter(|operation| !matches!(operation, DiffOp::Equal { len: 0, .. }))
        .collect()
}
