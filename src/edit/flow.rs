//! Removes and adds the entries of a mapping or list in brackets, JSON included.

use super::editor::{Rearrangement, Splice};
use super::format::Formatter;
use crate::yaml::Style;

pub fn splices(plan: &Rearrangement<'_>, formatter: &Formatter<'_>) -> Vec<Splice> {
    let entries: Vec<_> = plan.children.iter().map(|child| child.entry()).collect();
    let text = plan.collection.text();
    let between = entries.get(1).and_then(|second| text.get(entries[0].end..second.start));
    let separator = between.filter(|between| between.trim() == ",").unwrap_or(", ");
    let last_kept = plan.is_removed.iter().rposition(|is_removed| !is_removed);
    let mut splices = Vec::new();
    for index in (0..entries.len()).filter(|index| plan.is_removed[*index]) {
        let range = match index {
            _ if Some(index) < last_kept => entries[index].start..entries[index + 1].start,
            0 => entries[0].clone(),
            _ => entries[index - 1].end..entries[index].end,
        };
        splices.push((range, String::new()));
    }
    for (count, (position, entry)) in plan.inserted.iter().enumerate() {
        let bracketed = formatter.inline(plan.collection.0.name(), entry, Style::Flow);
        let new = &bracketed[1..bracketed.len() - 1];
        let start = entries.first().map_or(plan.collection.range().start + 1, |first| first.start);
        splices.push(match (0..*position).rev().find(|index| !plan.is_removed[*index]) {
            Some(previous) => (entries[previous].end..entries[previous].end, format!("{separator}{new}")),
            None if last_kept.is_some() || count + 1 < plan.inserted.len() => {
                (start..start, format!("{new}{separator}"))
            }
            None => (start..start, new.to_owned()),
        });
    }
    splices
}
