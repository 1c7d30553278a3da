//! Cuts private values from what a job has to say.
//!
//! A node gives a report only its public part. A rule or a review may still quote the node's text, or a piece of it.

use std::collections::BTreeMap;

use crate::finding::Finding;
use crate::model::Object;
use crate::outcome::Outcome;
use crate::read::Loaded;
use crate::redact::{self, HIDDEN};
use crate::text::Place;

/// A shorter text is too likely to be something else, so it is cut only from the findings about its own node.
const DISTINCTIVE: usize = 4;

/// `sides` are what the outcome is about.
pub fn cut_private_values<'a>(outcome: &mut Outcome, sides: impl Iterator<Item = &'a Loaded>) {
    let objects = sides.flat_map(|side| side.bundle.objects().iter().chain(side.objects_apart()));
    let objects: Vec<&Object> = objects
        .filter(|object| !object.document.private.is_empty())
        .collect();
    if objects.is_empty() {
        return;
    }

    let replacements = replacements(&objects);
    let cut = |text: &mut String| {
        for (private, shown) in &replacements {
            *text = redact::replace_words(text, private, shown);
        }
    };

    let written = written_parts(&objects);
    for finding in &mut outcome.findings {
        let related = finding.related.iter_mut().map(|it| &mut it.place);
        for place in related.chain([&mut finding.place]) {
            hide_line_if_private(place, &written);
        }

        let own = short_texts_at(finding, &objects);
        for text in finding.texts_mut() {
            cut(text);
            for private in &own {
                *text = redact::replace_words(text, private, HIDDEN);
            }
        }
    }
    for line in outcome
        .reviews
        .iter_mut()
        .flat_map(|review| &mut review.lines)
    {
        line.words.edit_quoted(&cut);
        line.text.iter_mut().flatten().for_each(cut);
    }
    for task in outcome
        .account
        .iter_mut()
        .flatten()
        .flat_map(|entry| &mut entry.tasks)
    {
        task.text.iter_mut().for_each(cut);
    }
    for entry in outcome
        .components
        .iter_mut()
        .flat_map(|component| &mut component.entries)
    {
        entry.note.iter_mut().for_each(cut);
    }
}

/// The private pieces of text, by the name of the file that their nodes are written in.
fn written_parts(objects: &[&Object]) -> BTreeMap<String, Vec<String>> {
    let mut by_file: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (node, value) in objects.iter().flat_map(|object| object.private_values()) {
        let parts = by_file.entry(node.place().file.name.clone()).or_default();
        parts.extend_from_slice(&value.parts);
    }
    by_file
}

/// Keeps a report from quoting the line of a place, if a private value is written on it.
fn hide_line_if_private(place: &mut Place, written: &BTreeMap<String, Vec<String>>) {
    let Some(parts) = written.get(&place.file.name) else {
        return;
    };

    let line = &place.file.text[place.file.line_range(place.line())];
    let is_on_line = |part: &String| redact::replace_words(line, part, HIDDEN) != line;
    if parts.iter().any(is_on_line) {
        place.file = redact::with_hidden_lines(&place.file, &[place.line()]);
    }
}

/// Each private text with what to show for it, the longest first.
fn replacements(objects: &[&Object]) -> Vec<(String, String)> {
    let mut replacements = BTreeMap::new();
    for (node, value) in objects.iter().flat_map(|object| object.private_values()) {
        // A computed `true` or `false` would be cut from every other message too.
        if node.bool().is_none() {
            let shown = if node.is_secret() {
                HIDDEN
            } else {
                &value.shown
            };
            replacements.insert(node.text().to_owned(), shown.to_owned());
        }
        for part in &value.parts {
            replacements.insert(part.clone(), HIDDEN.to_owned());
            replacements.insert(part.escape_debug().to_string(), HIDDEN.to_owned());
        }
    }

    let mut replacements: Vec<(String, String)> = replacements.into_iter().collect();
    replacements.retain(|(private, _)| private.len() >= DISTINCTIVE);
    replacements.sort_by_key(|(private, _)| std::cmp::Reverse(private.len()));
    replacements
}

/// The short private texts at or below the field that a finding is about.
fn short_texts_at(finding: &Finding, objects: &[&Object]) -> Vec<String> {
    let mut texts = Vec::new();
    for object in objects
        .iter()
        .filter(|object| finding.object.as_ref() == Some(&object.identity))
    {
        for (node, value) in object.private_values() {
            if object.path_of(node).starts_with(&finding.path) && !finding.path.is_root() {
                texts.push(node.text().to_owned());
                texts.extend(value.parts.iter().cloned());
            }
        }
    }
    texts.retain(|text| text.len() < DISTINCTIVE);
    texts
}
