//! Removes and adds the lines of an indented mapping or list.

use std::ops::Range;

use super::editor::{Rearrangement, Splice};
use super::format::Formatter;
use super::{Written, statements};

pub fn splices(plan: &Rearrangement<'_>, mut formatter: Formatter<'_>) -> Vec<Splice> {
    let (collection, children) = (plan.collection, &plan.children);
    let first = children.first().map_or(collection.range().start, |first| first.entry().start);
    let column = collection.column(first);
    let first_kept = plan.is_removed.iter().position(|is_removed| !is_removed);
    // The first child may share its line with its parent's dash, which must stay.
    let shares_line = !collection.starts_line(first);
    let mut splices = Vec::new();
    for (index, child) in children.iter().enumerate().filter(|(index, _)| plan.is_removed[*index]) {
        match first_kept.filter(|kept| shares_line && index < *kept) {
            Some(_) if index > 0 => {}
            Some(kept) => splices.push((first..children[kept].entry().start, String::new())),
            None => {
                splices.push((child.line_start(child.entry().start)..child.next_line(child.entry().end), String::new()))
            }
        }
    }
    for (position, entry) in &plan.inserted {
        let previous = (0..*position).rev().find(|index| !plan.is_removed[*index]);
        let is_conditional = collection
            .key()
            .is_some_and(|key| statements::balance(&key.text()[key.range().end.min(first)..first]).0 > 0);
        formatter.offset = match previous {
            Some(index) => gap_after(children[index], collection, column),
            None if shares_line => first,
            None if is_conditional && collection.dialect().is_some() => collection.next_line(collection.entry().start),
            None => children.first().map_or(collection.line_start(first), |first| with_comments(*first).start),
        };
        let text = formatter.block(entry, column);
        let text = if formatter.offset == first && shares_line {
            format!("{}{:column$}", text.trim_start(), "")
        } else {
            text
        };
        splices.push((formatter.offset..formatter.offset, text));
    }
    splices
}

/// A child's lines and the comments just above them, without the last line break.
pub fn with_comments(child: Written<'_>) -> Range<usize> {
    let entry = child.entry();
    let end = child.file().line_range(child.file().line_of(entry.end)).end;
    let start = child.line_start(entry.start);
    let is_comment = |line: &&str| line.trim_start().starts_with('#') && line.find('#') <= Some(entry.start - start);
    // The comments at the top of a document are about all of it.
    let is_top = child.parent().is_some_and(|parent| parent.parent().is_none());
    let above = child.text()[..start].split_inclusive('\n').rev().take_while(|line| !is_top && is_comment(line));
    start - above.map(str::len).sum::<usize>()..end
}

/// Where a sibling of this child can start: past the branches that go on with it, and inside none that it is in.
fn gap_after(child: Written<'_>, collection: Written<'_>, column: usize) -> usize {
    let mut offset = child.next_line(child.entry().end);
    if collection.dialect().is_none() {
        return offset;
    }
    let text = collection.text();
    let mut depth = statements::balance(&text[collection.entry().start..offset]).0;
    let continues = |line: &str| {
        let indent = line.len() - line.trim_start().len();
        indent > column || indent == column && collection.0.is_map() && line.trim_start().starts_with("- ")
    };
    for line in text[offset..].split_inclusive('\n') {
        let content = || text[offset..].lines().find(|line| !line.trim().is_empty() && !statements::is_statement(line));
        let (opened, stays_inside) = statements::balance(line);
        if depth <= 0 && !(stays_inside && !line.trim().is_empty() && content().is_some_and(continues)) {
            break;
        }
        depth += opened;
        offset += line.len();
    }
    offset
}
