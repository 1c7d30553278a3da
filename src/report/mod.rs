//! An outcome in each format. Nothing here decides what is wrong.

mod components;
mod diagnostic;
mod drift;
mod html;
mod human;
mod json;
mod objects;
mod paint;
mod short;
mod summary;
mod values;

pub use objects::{objects_as_json, objects_as_yaml};
pub use paint::Paint;

use crate::outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Short,
    Json,
    Html,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub paint: Paint,
    /// Fold nothing, however long the report.
    pub all: bool,
}

pub fn render(outcome: &Outcome, format: Format, options: Options) -> String {
    match format {
        Format::Human => human::render(outcome, options),
        Format::Short => short::render(outcome, options),
        Format::Json => json::render(outcome),
        Format::Html => html::render(outcome, options),
    }
}
