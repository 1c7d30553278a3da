//! Removes and adds the entries of a mapping or list in brackets, JSON included.

use super::format::Formatter;
use super::rearrangement::{Rearrangement, Replacement};
use crate::yaml::Style;

pub fn replacements(plan: &Rearrangement<'_>, formatter: &Formatter<'_>) -> Vec<Replacement> {
    let entries: Vec<_> = plan.children.iter().map(|child| child.entry()).collect();
    let (text, kept) = (plan.collection.text(), plan.kept());
    let between = entries
        .get(1)
        .and_then(|second| text.get(entries[0].end..second.start));
    let separator = match (between, entries.first()) {
        (Some(between), _) if between.trim() == "," => between.to_owned(),
        (_, Some(first)) if plan.collection.starts_line(first.start) => {
            format!(",\n{}", " ".repeat(plan.collection.column(first.start)))
        }
        _ => ", ".to_owned(),
    };
    let quoting = plan.collection.0.items().next().map(|first| first.style());
    let quoting = quoting
        .filter(|it| matches!(it, Style::DoubleQuoted | Style::SingleQuoted))
        .unwrap_or(Style::Flow);
    let mut replacements = Vec::new();
    for (index, edit) in plan.removed() {
        let range = match index {
            _ if Some(&index) < kept.last() => entries[index].start..entries[index + 1].start,
            0 => entries[0].clone(),
            _ => entries[index - 1].end..entries[index].end,
        };
        replacements.push((edit, range, String::new()));
    }
    for (count, insertion) in plan.inserted.iter().enumerate() {
        let bracketed = formatter.inline(plan.collection.0.name(), &insertion.entry, quoting);
        let new = &bracketed[1..bracketed.len() - 1];
        let start = entries
            .first()
            .map_or(plan.collection.range().start + 1, |first| first.start);
        let (at, text) = match insertion.previous(&kept) {
            Some(previous) => (entries[previous].end, format!("{separator}{new}")),
            None if !kept.is_empty() || count + 1 < plan.inserted.len() => {
                (start, format!("{new}{separator}"))
            }
            None => (start, new.to_owned()),
        };
        replacements.push((insertion.edit, at..at, text));
    }
    replacements
}
