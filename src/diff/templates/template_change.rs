//! A change to a template's own code, such as a rewritten `if`, which belongs to no field.
//!
//! It is reported as a difference at the path `(template)`, with the code in place of values.

use serde_json::Value;

use crate::diff::difference::{Difference, IN_TEMPLATE};
use crate::finding::Change;
use crate::model::{Family, Node, Path, Step};
use crate::redact::HIDDEN;

/// Template code that differs between the two sides. A side that lacks it has `None`.
pub struct TemplateChange {
    pub old: Option<Snippet>,
    pub new: Option<Snippet>,
}

/// A piece of template code.
pub struct Snippet {
    pub code: String,
    /// The offset in the template's file at which the lines that it governs start.
    pub start: usize,
}

impl Snippet {
    /// Code that is reported at the top of its object.
    pub fn unplaced(code: String) -> Self {
        Self { code, start: 0 }
    }
}

impl TemplateChange {
    /// This change as a difference between the two objects that the templates write.
    pub fn into_difference<'a>(self, old: Family<'a>, new: Family<'a>) -> Difference<'a> {
        let change = match (&self.old, &self.new) {
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            _ => Change::Changed,
        };

        let old_node = first_governed_node(old, self.old.as_ref());
        let new_node = first_governed_node(new, self.new.as_ref());

        // A condition may compare with a Secret's value.
        let is_secret = new[0].kind() == "Secret";

        Difference {
            change,
            path: Path(vec![Step::Key(IN_TEMPLATE.to_owned())]),
            old: old_node,
            new: new_node,
            shown: Some([shown(self.old, is_secret), shown(self.new, is_secret)]),
            grants: Vec::new(),
        }
    }
}

fn shown(snippet: Option<Snippet>, is_secret: bool) -> Value {
    match snippet {
        None => Value::Null,
        Some(_) if is_secret => Value::from(HIDDEN),
        Some(snippet) => Value::from(snippet.code),
    }
}

/// The node that a report points at: the first node, in any rendering of the object, that starts at or after the
/// snippet.
fn first_governed_node<'a>(family: Family<'a>, snippet: Option<&Snippet>) -> Node<'a> {
    let from = snippet.map_or(0, |snippet| snippet.start);
    let is_governed = |node: &Node<'_>| start_of(node).is_some_and(|start| start >= from);

    family
        .iter()
        .filter_map(|form| form.root().descendants().find(is_governed))
        .min_by_key(start_of)
        .unwrap_or(family[0].root())
}

fn start_of(node: &Node<'_>) -> Option<usize> {
    node.located().map(|located| located.source.start)
}
