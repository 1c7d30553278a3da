//! Says how many releases and builds were rendered, of all, and why the others were not.

use serde_json::{Value, json};

use crate::model::{Coverage, Obstacle, Renderable};
use crate::text::count;

/// The last line of a summary. `None` if the run had nothing to render.
pub fn line(coverage: &Coverage) -> Option<String> {
    let mut sentences = Vec::new();

    let mut shares = Vec::new();
    for what in [Renderable::Release, Renderable::Build] {
        let total = coverage.count_all(what);
        if total > 0 {
            let rendered = coverage.count_rendered(what);
            shares.push(format!("{rendered} of {}", count(total, noun(what))));
        }
    }
    if !shares.is_empty() {
        sentences.push(format!("Rendered {}.", shares.join(" and ")));
    }

    if coverage.branches > 0 {
        let (rendered, total) = (coverage.rendered_branches, coverage.branches);
        sentences.push(format!("Chart branches rendered: {rendered} of {total}."));
    }

    sentences.extend(not_rendered(coverage));

    if sentences.is_empty() {
        return None;
    }
    Some(sentences.join(" "))
}

/// The sentence that counts what was not rendered. `None` if all was.
pub fn not_rendered(coverage: &Coverage) -> Option<String> {
    let mut parts = Vec::new();
    for ((what, obstacle), number) in coverage.count_unrendered() {
        parts.push(format!("{} {}", count(number, noun(what)), why(obstacle)));
    }

    if parts.is_empty() {
        return None;
    }

    let mut sentence = format!("Not rendered: {}.", parts.join(", "));
    let mut obstacles = coverage.count_unrendered().into_keys();
    if obstacles.any(|(_, obstacle)| obstacle == Obstacle::RemoteChart) {
        sentence.push_str(" Run `kcheck fetch` to get remote charts.");
    }
    Some(sentence)
}

/// The JSON report's `summary.releases` or `summary.builds`.
pub fn share_as_json(coverage: &Coverage, what: Renderable) -> Value {
    json!({"rendered": coverage.count_rendered(what), "total": coverage.count_all(what)})
}

/// The entries of the JSON report's `summary.unchecked` for what was not rendered.
pub fn unchecked_as_json(coverage: &Coverage) -> Vec<Value> {
    let mut entries = Vec::new();
    for ((what, obstacle), number) in coverage.count_unrendered() {
        entries.push(json!({"what": noun(what), "why": why(obstacle), "count": number}));
    }
    entries
}

fn noun(what: Renderable) -> &'static str {
    match what {
        Renderable::Release => "release",
        Renderable::Build => "build",
        Renderable::Generator => "generator",
    }
}

/// The words that follow a count, whether of one or of many.
fn why(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::RemoteChart => "with a remote chart",
        Obstacle::RemoteSource => "with a remote source",
        Obstacle::UnknownInput => "with inputs from outside the repository",
        Obstacle::Plugin => "made by a plugin",
        Obstacle::Failed => "that failed",
    }
}
