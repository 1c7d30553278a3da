//! An outcome in each format. Nothing here decides what is wrong.

mod account;
mod alert;
mod changes;
mod components;
mod coverage;
mod diagnostic;
mod drift;
mod edits;
mod github;
mod gitlab;
mod html;
mod human;
mod json;
mod junit;
mod markdown;
mod objects;
mod outdated;
mod overview;
mod paint;
mod redacted;
mod review;
mod sarif;
mod short;
mod summary;
mod units;
mod values;

pub use alert::Alert;
pub use coverage::not_rendered;
pub use objects::{objects_as_json, objects_as_yaml};
pub use outdated::{outdated_as_json, outdated_as_text};
pub use paint::Paint;
pub use units::{units_as_json, units_as_text};

use crate::outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Short,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
    Markdown,
    Html,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub paint: Paint,
    /// Fold nothing, however long the report.
    pub all: bool,
    pub fails_on_warning: bool,
    pub fails_on_drift: bool,
    pub is_terminal: bool,
}

/// An outcome's alerts with Secrets' values cut, for an editor to lay out itself.
pub fn alerts(outcome: &Outcome, fails_on_drift: bool) -> Vec<Alert> {
    let paint = Paint { is_on: false };
    let options = Options {
        paint,
        all: true,
        fails_on_warning: false,
        fails_on_drift,
        is_terminal: false,
    };
    alert::all(&redacted::outcome(outcome), options)
}

pub fn render(outcome: &Outcome, format: Format, options: Options) -> String {
    let mut outcome = redacted::outcome(outcome);
    if matches!(format, Format::Markdown | Format::Html)
        && let Some(changes) = outcome.changes.clone()
    {
        outcome.to_mut().add_changes(*changes);
    }

    let outcome = &*outcome;
    match format {
        Format::Human => human::render(outcome, options),
        Format::Short => short::render(outcome, options),
        Format::Json => json::render(outcome),
        Format::Sarif => sarif::render(outcome, options),
        Format::Github => github::render(outcome, options),
        Format::Gitlab => gitlab::render(outcome, options),
        Format::Junit => junit::render(outcome, options),
        Format::Markdown => markdown::render(outcome),
        Format::Html => html::render(outcome, options),
    }
}
