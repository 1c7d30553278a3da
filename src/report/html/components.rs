//! Each component of a spec, with its entries.

use super::markup::{badge, place, text};
use crate::outcome::{ComponentResult, Outcome, Status};
use crate::report::components::{COLUMNS, name};

pub fn render(outcome: &Outcome) -> String {
    outcome.components.iter().map(component).collect()
}

fn class(status: Status) -> &'static str {
    match status {
        Status::Matches => "added",
        Status::Differs | Status::Missing => "removed",
        Status::RunTime | Status::Unchecked => "",
    }
}

fn component(component: &ComponentResult) -> String {
    let counts = COLUMNS
        .into_iter()
        .map(|status| (status, component.count(status)))
        .filter(|(_, count)| *count > 0);
    let counts: String = counts
        .map(|(status, count)| badge(class(status), format!("{count} {}", name(status))))
        .collect();
    let mut card = format!(
        "<details class=card><summary><h3>{}</h3> {counts}</summary><ul>",
        text(&component.name)
    );
    for entry in &component.entries {
        let status = badge(class(entry.status), name(entry.status));
        let note = text(entry.note.as_deref().unwrap_or_default());
        card += &format!(
            "<li>{status} <b>{}</b> {note} {}",
            text(&entry.subject),
            place(&entry.place)
        );
    }
    card + "</ul></details>\n"
}
