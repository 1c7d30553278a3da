//! Moves lines to the columns that ours uses.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::outline::{Kind, Node, siblings};
use super::piece::Three;
use super::scan::{Role, entry_of, has_tags, indentation, is_collection, item_of, scan};

/// How far a file indents what is below a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    mapping: usize,
    list: usize,
}

impl Style {
    /// Our style, if we changed the base's.
    pub fn if_restyled(texts: Three<&str>) -> Option<Self> {
        let ours = Self::of(texts.ours);
        (ours != Self::of(texts.base)).then_some(ours)
    }

    fn of(text: &str) -> Self {
        let mut mappings = Vec::new();
        let mut lists = Vec::new();

        for (line, next) in text.lines().zip(text.lines().skip(1)) {
            let is_parent = entry_of(line).is_some_and(|(_, value)| matches!(value, "" | "{"));
            let Some(step) = indentation(next)
                .checked_sub(indentation(line))
                .filter(|_| is_parent)
            else {
                continue;
            };
            if item_of(next).is_some() {
                lists.push(step);
            } else if step > 0 && entry_of(next).is_some() {
                mappings.push(step);
            }
        }

        let mapping = median(mappings).unwrap_or(2);
        Self {
            mapping,
            list: median(lists).unwrap_or(mapping),
        }
    }
}

fn median(mut steps: Vec<usize>) -> Option<usize> {
    steps.sort_unstable();
    steps.get(steps.len() / 2).copied()
}

/// Brings three lists of children to one column: ours, unless only upstream changed it.
pub fn align(texts: Three<&str>) -> Three<String> {
    let columns = texts.map(column_of);
    let target = if columns.ours == columns.base {
        columns.upstream.or(columns.ours)
    } else {
        columns.ours.or(columns.upstream)
    };

    texts
        .zip(columns)
        .map(|(text, column)| match (column, target) {
            (Some(from), Some(to)) => shift(text, from, to),
            _ => text.to_owned(),
        })
}

fn column_of(text: &str) -> Option<usize> {
    let lines = scan(text);
    let content = lines.iter().filter(|line| line.role == Role::Content);
    content.map(|line| line.column).min()
}

/// Moves what is in column `from` to column `to`, and all other lines and `indent` filters as far.
fn shift(text: &str, from: usize, to: usize) -> String {
    static FILTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\|\s*n?indent[ (])([0-9]{1,3})\b").expect("the pattern is valid")
    });

    if from == to {
        return text.to_owned();
    }

    let moved = |column: usize| (column + to).saturating_sub(from);
    let mut shifted = String::new();

    for line in text.split_inclusive('\n') {
        let column = indentation(line);
        // A tag at the margin may rely on having no space before it.
        let stays =
            line.trim().is_empty() || (column == 0 && has_tags(line) && line.starts_with('{'));
        if !stays {
            shifted.push_str(&" ".repeat(moved(column)));
        }

        let rest = if stays { line } else { &line[column..] };
        shifted.push_str(&FILTER.replace_all(rest, |found: &Captures<'_>| {
            format!(
                "{}{}",
                &found[1],
                moved(found[2].parse().unwrap_or_default())
            )
        }));
    }

    shifted
}

/// Makes a mapping a list item, unless its first line is no entry.
pub fn with_dash(mapping: &str, column: usize) -> Option<String> {
    let first = mapping.lines().next()?;
    entry_of(first)?;
    if indentation(first) < column + 2 {
        return None;
    }
    Some(format!("{}-{}", &mapping[..column], &mapping[column + 1..]))
}

/// The text of a node that upstream added, indented inside as ours would be.
pub fn restyle(node: &Node<'_>, style: Option<Style>) -> String {
    /// Deeper nodes keep upstream's style.
    const MAX_DEPTH: usize = 32;

    match style {
        Some(style) if !has_tags(node.body) => {
            write_node(node, indentation(node.head), style, MAX_DEPTH)
        }
        _ => node.text(),
    }
}

fn write_node(node: &Node<'_>, column: usize, style: Style, depth_left: usize) -> String {
    let moved = |text: &str| shift(text, indentation(node.head), column);
    let write_all = |text: &str, column: usize| -> String {
        let nodes = siblings(text);
        nodes
            .iter()
            .map(|child| write_node(child, column, style, depth_left - 1))
            .collect()
    };
    if depth_left == 0 || node.inner.is_empty() {
        return moved(&node.text());
    }

    if item_of(node.head).and_then(entry_of).is_some() {
        let mapping = write_all(&node.body.replacen('-', " ", 1), column + 2);
        return moved(node.lead) + &with_dash(&mapping, column).unwrap_or_else(|| moved(node.body));
    }

    let is_parent = entry_of(node.head).is_some_and(|(_, value)| is_collection(value));
    if !is_parent && node.tail.is_empty() {
        return moved(&node.text());
    }

    let is_list = node.tail.is_empty()
        && siblings(node.inner)
            .iter()
            .any(|child| child.kind == Kind::Item);
    let step = if is_list { style.list } else { style.mapping };
    [
        moved(node.lead),
        moved(node.head),
        write_all(node.inner, column + step),
        moved(node.tail),
    ]
    .concat()
}
