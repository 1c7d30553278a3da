//! Removes and adds the lines of an indented mapping or list.

use std::ops::Range;

use super::SourceNode;
use super::format::Formatter;
use super::rearrangement::{Rearrangement, Replacement};

pub fn replacements(plan: &Rearrangement<'_>, mut formatter: Formatter<'_>) -> Vec<Replacement> {
    let (collection, children, kept) = (plan.collection, &plan.children, plan.kept());
    let first = children
        .first()
        .map_or(collection.range().start, |first| first.entry().start);
    let (column, depth) = (collection.column(first), collection.depth());
    // The first child may share its line with its parent's dash, which must stay.
    let shares_line = !collection.starts_line(first);
    let mut replacements = Vec::new();
    for (index, edit) in plan.removed() {
        match kept.first().filter(|kept| shares_line && index < **kept) {
            Some(_) if index > 0 => {}
            Some(kept) => {
                replacements.push((edit, first..children[*kept].entry().start, String::new()))
            }
            None => {
                let child = children[index];
                let lines = child.lines_with_blocks().unwrap_or_else(|| child.lines());
                replacements.push((edit, lines, String::new()));
            }
        }
    }
    for insertion in &plan.inserted {
        formatter.offset = match insertion.previous(&kept) {
            Some(index) => collection.gap_beside(children[index]),
            None if shares_line => first,
            None if collection.tags().depth(first) > depth => {
                collection.line_start(collection.tags().enter(first, depth))
            }
            None => children
                .first()
                .map_or(collection.line_start(first), |first| {
                    with_comments(*first).start
                }),
        };
        let text = formatter.block(&insertion.entry, column);
        let text = if formatter.offset == first && shares_line {
            format!("{}{:column$}", text.trim_start(), "")
        } else {
            text
        };
        replacements.push((insertion.edit, formatter.offset..formatter.offset, text));
    }
    replacements
}

/// A child's lines and the comments just above them, without the last line break.
pub fn with_comments(child: SourceNode<'_>) -> Range<usize> {
    let entry = child.entry();
    let end = child.file().line_range(child.file().line_of(entry.end)).end;
    let start = child.line_start(entry.start);
    let is_comment = |line: &&str| {
        line.trim_start().starts_with('#') && line.find('#') <= Some(entry.start - start)
    };
    // The comments at the top of a document are about all of it.
    let is_top = child
        .parent()
        .is_some_and(|parent| parent.parent().is_none());
    let above = child.text()[..start]
        .split_inclusive('\n')
        .rev()
        .take_while(|line| !is_top && is_comment(line));
    start - above.map(str::len).sum::<usize>()..end
}
