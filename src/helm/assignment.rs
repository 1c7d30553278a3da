//! Reads one `--set key=value` as a mapping of values, so that it is checked and blamed like a values file. Helm itself
//! is still given the flag.

use std::sync::Arc;

use serde_json::{Value, json};

use super::values::Layer;
use crate::model::{BuildTracer, Document, Node, Provenance};
use crate::text::{File, Place};

/// The layer of an assignment whose value has the type that Helm infers. `place` is where the user wrote it.
pub fn typed_layer(assignment: &str, place: &Place) -> Option<Layer> {
    layer(assignment, place, typed)
}

/// The layer of an assignment whose value is a string.
pub fn string_layer(assignment: &str, place: &Place) -> Option<Layer> {
    layer(assignment, place, |text| text.into())
}

fn layer(assignment: &str, place: &Place, scalar: fn(&str) -> Value) -> Option<Layer> {
    let (path, text) = assignment.split_once('=')?;

    let mut value = match text.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
        Some(items) => split(items, ',').iter().map(|item| scalar(item)).collect(),
        None => scalar(&split(text, ',').join(",")),
    };

    for step in split(path, '.').iter().rev() {
        // An item's position is left out, so `hosts[1]` is the only item of its list.
        for _ in step.matches('[') {
            value = json!([value]);
        }
        value = json!({step.split('[').next()?: value});
    }

    let mut document = Document::embedded(&value.to_string())?.pop()?;
    document.provenance = Provenance::Built(Arc::new(WrittenAt(place.clone())));
    Some(Layer {
        is_assignment: true,
        ..Layer::of_file(document)
    })
}

/// The parts of a text, in which a backslash makes the next character a plain one.
fn split(text: &str, separator: char) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();

    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => part.extend(characters.next()),
            _ if character == separator => parts.push(std::mem::take(&mut part)),
            _ => part.push(character),
        }
    }

    parts.push(part);
    parts
}

fn typed(text: &str) -> Value {
    let has_leading_zero = text.starts_with('0') && text != "0";

    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if !has_leading_zero => number.into(),
        _ => text.into(),
    }
}

/// Puts every node at one place, and offers none for an edit.
struct WrittenAt(Place);

impl BuildTracer for WrittenAt {
    fn build_name(&self) -> &str {
        &self.0.file.name
    }

    fn file(&self) -> &Arc<File> {
        &self.0.file
    }

    fn place(&self, _node: Node<'_>) -> Place {
        self.0.clone()
    }

    fn gives_to_secret(&self, _value: &str) -> bool {
        false
    }
}
