//! How the manifests measure up to each component of a spec.

use serde_json::{Value, json};

use super::Options;
use crate::outcome::{ComponentResult, Outcome, Status};
use crate::text::printable;

pub const COLUMNS: [Status; 5] = [
    Status::Matches,
    Status::Differs,
    Status::Missing,
    Status::RunTime,
    Status::Unchecked,
];

pub fn name(status: Status) -> &'static str {
    match status {
        Status::Matches => "matches",
        Status::Differs => "differs",
        Status::Missing => "missing",
        Status::RunTime => "run-time",
        Status::Unchecked => "unchecked",
    }
}

pub fn write(outcome: &Outcome, options: Options, text: &mut String) {
    let components = &outcome.components;
    let Some(widest) = components
        .iter()
        .map(|component| printable(&component.name).chars().count())
        .max()
    else {
        return;
    };
    let width = widest.clamp("Component".len(), 60);
    let row = |first: &str, cells: [String; 5]| {
        format!(
            "{first:width$}{}",
            cells.map(|c| format!("{c:>11}")).concat()
        )
    };
    *text += &format!(
        "{}\n",
        options.paint.bold(row(
            "Component",
            COLUMNS.map(|status| name(status).to_owned())
        ))
    );
    for component in components {
        *text += &row(
            &printable(&component.name),
            COLUMNS.map(|status| component.count(status).to_string()),
        );
        text.push('\n');
        for (entry, note) in component
            .entries
            .iter()
            .filter_map(|entry| Some((entry, entry.note.as_ref()?)))
        {
            let line = format!(
                "{}: {}",
                entry.subject,
                crate::template::hole::display(note)
            );
            *text += &format!("  {}\n", options.paint.dim(printable(&line)));
        }
    }
    text.push('\n');
}

pub fn json(component: &ComponentResult) -> Value {
    let entries = component.entries.iter().map(|entry| {
        json!({
            "subject": entry.subject,
            "status": name(entry.status),
            "note": entry.note.as_deref().map(crate::template::hole::display),
            "file": entry.place.file.name,
            "line": entry.place.line(),
        })
    });
    json!({"name": component.name, "entries": entries.collect::<Value>()})
}
