//! Finds the values of a bundle that must not be stored: those that no report shows, and their copies elsewhere.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;
use serde_json::Value;

use super::seal::{Hidden, Sort};
use crate::model::{Bundle, Node, Object, decode_base64};
use crate::redact::{self, HIDDEN, Redacted};
use crate::template::hole;
use crate::text::File;
use crate::yaml::{Kind, Style};

/// A shorter value turns up in other text by chance.
const DISTINCTIVE: usize = 8;
/// Starts a string that must be written with no quotes, because what fills its `${NAME}` then decides its type.
pub const UNQUOTED: char = '\u{FDD3}';

/// Gives what to put in place of a value.
pub type Hide<'a> = &'a mut dyn FnMut(Hidden, Sort) -> String;

pub struct Mask {
    /// What the bundle's Secrets hold, as written and decoded.
    values: Vec<String>,
}

impl Mask {
    pub fn of(bundle: &Bundle) -> Self {
        let mut values = secret_values(bundle);
        values.retain(|value| value.len() >= DISTINCTIVE);
        Self { values }
    }

    fn is_copy(&self, text: &str) -> bool {
        text.len() >= DISTINCTIVE && self.values.iter().any(|value| text.contains(value))
    }

    pub fn object(&self, object: &Object, hide: Hide<'_>) -> Value {
        let root = object.root();
        self.node(root, root.to_json().to_string().contains(HIDDEN), hide)
    }

    /// Asking each node whether it is secret is slow, so that is done only in an object that `has_hidden` ones.
    fn node(&self, node: Node<'_>, has_hidden: bool, hide: Hide<'_>) -> Value {
        let is_hidden =
            || has_hidden && (!node.is_map() || node.is_secret()) && node.to_json() == HIDDEN;
        let text = node.text();
        if let Some(private) = node.private() {
            return match node.kind() {
                Kind::String => hide(Hidden::private(&private.label, text), Sort::String).into(),
                _ => hide(
                    Hidden::private(&private.label, &node.to_plain_json().to_string()),
                    Sort::Json,
                )
                .into(),
            };
        }
        match node.kind() {
            Kind::List => node
                .items()
                .map(|item| self.node(item, has_hidden, hide))
                .collect(),
            Kind::String if text == hole::marker("") => text.into(),
            Kind::String if is_hidden() || self.is_copy(text) && !is_identifying(node.name()) => {
                hide(Hidden::new(text), Sort::String).into()
            }
            Kind::String
                if node.style() == Style::Plain && text.contains("${") && !text.contains('\n') =>
            {
                format!("{UNQUOTED}{text}").into()
            }
            _ if is_hidden() => {
                hide(Hidden::new(&node.to_plain_json().to_string()), Sort::Json).into()
            }
            Kind::Map => {
                let entry = |(key, value): (&str, Node<'_>)| {
                    let is_shown = !has_hidden || value.shown_name() == key;
                    let key = if is_shown {
                        key.to_owned()
                    } else {
                        hide(Hidden::new(key), Sort::String)
                    };
                    (key, self.node(value, has_hidden, hide))
                };
                node.entries().map(entry).collect()
            }
            _ => node.to_plain_json(),
        }
    }

    /// Whether no report shows this line of a file, or it has a copy of a Secret's value.
    pub fn hides_line(&self, file: &File, line: &std::ops::Range<usize>) -> bool {
        let is_copy = |line: &str| {
            let key = line
                .trim_start_matches([' ', '-'])
                .split_once(": ")
                .map_or("", |(key, _)| key);
            self.is_copy(line) && !is_identifying(key)
        };
        Redacted::new(file).hides(line) || file.text.get(line.clone()).is_some_and(is_copy)
    }

    pub fn template(&self, file: &File, hide: Hide<'_>) -> String {
        let is_hidden = |line: &std::ops::Range<usize>| self.hides_line(file, line);
        let pieces = redact::value_pieces(&file.text, is_hidden).into_iter();
        file.spliced(
            pieces
                .map(|piece| {
                    (
                        piece.clone(),
                        hide(Hidden::new(&file.text[piece]), Sort::Text),
                    )
                })
                .collect(),
        )
    }
}

/// What a bundle's Secrets hold, as written and decoded.
pub fn secret_values(bundle: &Bundle) -> Vec<String> {
    let sections = bundle
        .of_kind("", "Secret")
        .flat_map(|secret| [secret.at("data"), secret.at("stringData")]);
    let written = sections.flat_map(Node::entries).map(|(_, value)| value);

    // Hiding the texts that hold a private value by chance would tell what it is.
    let written = written
        .filter(|value| value.private().is_none())
        .filter_map(Node::str);

    let values = written
        .flat_map(|text| [Some(text.to_owned()), decoded(text)])
        .flatten();
    let values = values.map(|value| value.trim().to_owned());
    values.filter(|value| !value.starts_with("${")).collect()
}

/// Whether objects pair or refer to each other by this key. Its value stays visible even if a Secret holds it.
fn is_identifying(key: &str) -> bool {
    matches!(key, "apiVersion" | "kind" | "name" | "namespace" | "image") || key.ends_with("Name")
}

pub fn decoded(text: &str) -> Option<String> {
    String::from_utf8(decode_base64(text)?).ok()
}

/// The files of a bundle that are templates, in order.
pub fn templates(bundle: &Bundle) -> Vec<&Arc<File>> {
    let mut seen = HashSet::default();
    let files = bundle
        .objects()
        .iter()
        .filter_map(|it| it.document.provenance.template())
        .map(|it| &it.file);
    files.filter(|file| seen.insert(&file.name)).collect()
}

/// Every value that a token may stand for: those of a bundle's CRDs, or those of all the rest.
pub fn hidden_values(bundle: &Bundle, of_crds: bool) -> Vec<Hidden> {
    fn collected(visit: impl FnOnce(Hide<'_>)) -> Vec<Hidden> {
        let mut values = Vec::new();
        visit(&mut |value, _| {
            // A base that was written while git tracked the value's file has a digest of the value itself.
            let by_value = Hidden::new(&value.value);
            values.extend([value, by_value]);
            String::new()
        });
        values
    }
    let mask = Mask::of(bundle);
    let objects = bundle
        .objects()
        .par_iter()
        .filter(|it| of_crds == (it.kind() == "CustomResourceDefinition"));
    let mut values: Vec<Hidden> = objects
        .flat_map_iter(|it| collected(|hide| _ = mask.object(it, hide)))
        .collect();
    let templates = templates(bundle).into_iter().filter(|_| !of_crds);
    values.extend(templates.flat_map(|file| collected(|hide| _ = mask.template(file, hide))));
    values
}
