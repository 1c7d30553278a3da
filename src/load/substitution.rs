//! What a Flux Kustomization's `postBuild` does to an object that kustomize has built.
//!
//! Flux prints each object as YAML, replaces each `${NAME}` in that text, and parses the result. So the quotes of the
//! user's file are gone by then, and `"${PORT}"` becomes a number.

use std::sync::Arc;

use super::envsubst::{self, Unset};
use crate::model::{Document, Node, Object};
use crate::template::{Vars, hole};
use crate::yaml::{Id, Style, Tree};

/// The characters that a scalar cannot start with unless it is quoted.
const INDICATORS: &str = "#,[]{}&*!|>'\"%@`";

/// The variables of one Flux Kustomization.
#[derive(Clone, Default)]
pub struct Substitution {
    /// A variable whose value kcheck cannot know, or must not show, has a hole for its value.
    pub vars: Vars,
    /// Whether a ConfigMap or Secret that is not in the repository may give more variables.
    pub has_unknown_source: bool,
}

impl Substitution {
    /// Takes these values for the variables that have none, or an unknown one.
    pub fn add_missing(&mut self, vars: Vars) {
        for (name, value) in vars {
            let own = self.vars.get(&name).and_then(|own| own.as_str());
            if own.is_none_or(hole::has_holes) {
                self.vars.insert(name, value);
            }
        }
    }

    /// The object with its variables filled in, or `None` if it has none. A variable that surely has no value and no
    /// default stays as it is written.
    pub fn fill_object(&self, object: &Object) -> Option<Object> {
        if opts_out(object.root()) {
            return None;
        }
        let document = self.fill(object.root(), is_printed_plain)?;

        // The name or the namespace may have changed.
        let namespace = Some(object.namespace());
        let mut filled = Object::new(
            Arc::new(document),
            object.root().id(),
            object.variants,
            namespace,
        );
        filled.rendered_for = object.rendered_for;
        Some(filled)
    }

    /// Fills in a document that stands inside a string of an object, as values in a ConfigMap do. It keeps its quotes.
    pub fn fill_embedded(&self, document: Document) -> Document {
        let filled = self.fill(document.root(), |node| node.style() == Style::Plain);
        filled.unwrap_or(document)
    }

    /// A copy of the document of `root`, in which every node has kept its id. `None` if nothing is to be filled.
    fn fill(&self, root: Node<'_>, is_plain: fn(Node<'_>) -> bool) -> Option<Document> {
        let mut with_dollar = root.descendants().filter(|node| node.text().contains('$'));
        let first = with_dollar.next()?;

        let original = root.document();
        let mut tree = original.tree.clone();
        let mut has_holes = original.has_holes;
        let unset = if self.has_unknown_source {
            Unset::IsUnknown
        } else {
            Unset::TakesDefault
        };

        for node in std::iter::once(first).chain(with_dollar) {
            let text = envsubst::substitute_with(node.text(), &self.vars, unset);
            if text == node.text() {
                continue;
            }

            if is_plain(node) && !node.is_key() {
                set_as_parsed(&mut tree, node.id(), &text);
            } else {
                tree.set_text(node.id(), &text);
            }

            if hole::has_holes(tree.text(node.id(), &original.text)) {
                has_holes = true;
                if let Some(map) = node.parent().filter(|_| node.is_key()) {
                    tree.mark_open(map.id());
                }
            }
        }

        Some(Document {
            has_holes,
            private: original.private.clone(),
            ..Document::new(tree, &original.text, original.provenance.clone())
        })
    }
}

/// Whether an object is marked to be left alone.
pub(super) fn opts_out(root: Node<'_>) -> bool {
    let is_disabled = |marks| {
        root.at(marks)
            .get("kustomize.toolkit.fluxcd.io/substitute")
            .is("disabled")
    };
    is_disabled("metadata.labels") || is_disabled("metadata.annotations")
}

/// Whether Flux prints a string with a variable in it without quotes.
fn is_printed_plain(node: Node<'_>) -> bool {
    let text = node.text();

    let starts_with_indicator = text.starts_with(|first| INDICATORS.contains(first))
        || ["- ", "? ", "---"].iter().any(|it| text.starts_with(it));
    let holds_syntax = [": ", " #", "\n", "\t"].iter().any(|it| text.contains(it));

    !starts_with_indicator && !holds_syntax && !text.ends_with(':') && text.trim() == text
}

/// Gives a scalar the value that YAML reads from this text. A variable may bring its own quotes, or a whole list.
fn set_as_parsed(tree: &mut Tree, id: Id, text: &str) {
    if !text.starts_with(['"', '\'', '[', '{']) {
        tree.set_plain(id, text);
        return;
    }

    let documents = Document::embedded(text).unwrap_or_default();
    match documents.first().map(Document::root) {
        Some(root) if !root.is_map() && !root.is_list() => tree.set_text(id, root.text()),
        // A scalar of the tree cannot become a collection, so the value is taken as unknown.
        _ => tree.set_text(id, &hole::marker("")),
    }
}
