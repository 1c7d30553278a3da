//! One difference between two objects, and its conversion to the `Drift` that reports show.

use std::sync::Arc;

use serde_json::Value;

use super::rbac::Grant;
use crate::finding::{Change, Drift, Side};
use crate::model::{Node, Object, Path, Step};

/// The whole path of a difference that is in a template's conditions or included lines, and in no
/// field.
pub const IN_TEMPLATE: &str = "(template)";

/// The fields that say which object this is.
const IDENTITY_FIELDS: [&str; 3] = ["metadata.name", "metadata.namespace", "kind"];

/// One field or list item that differs.
///
/// A side that lacks it has a node that is not written, which points at the parent.
#[derive(Clone)]
pub struct Difference<'a> {
    pub change: Change,
    pub path: Path,
    pub old: Node<'a>,
    pub new: Node<'a>,
    /// What to show instead of the values of the old and the new node, in that order.
    pub shown: Option<[Value; 2]>,
    /// For a role's rule, what it grants and the other side does not.
    pub grants: Vec<Grant<'a>>,
}

/// A template expression on the new side, and the text that the old side has in its place.
///
/// `web:1.4` against `web:{{ tag }}` binds `tag` to `1.4`.
#[derive(Clone)]
pub struct Binding<'a> {
    pub expression: &'a str,
    pub value: &'a str,
    /// The scalar that holds the expression.
    pub node: Node<'a>,
}

impl Difference<'_> {
    /// Whether it is in the object's kind, name or namespace.
    pub fn is_of_identity(&self) -> bool {
        IDENTITY_FIELDS.iter().any(|keys| self.path.is_under(keys))
    }

    /// The same difference with the old and the new side swapped.
    pub fn reversed(&self) -> Self {
        let change = match self.change {
            Change::Added => Change::Removed,
            Change::Removed => Change::Added,
            Change::Changed => Change::Changed,
        };

        Self {
            change,
            path: self.path.clone(),
            old: self.new,
            new: self.old,
            shown: self.shown.clone().map(|[old, new]| [new, old]),
            grants: self.grants.clone(),
        }
    }

    /// Whether it is in a template's conditions or included lines. Its nodes then only give the place to report.
    pub fn is_in_template(&self) -> bool {
        matches!(&self.path.0[..], [Step::Key(key)] if key == IN_TEMPLATE)
    }

    /// Whether a list's items changed places, which is the only way for two lists to differ as
    /// wholes.
    pub fn is_reordering(&self) -> bool {
        self.old.is_list() && self.new.is_list()
    }

    /// This difference for a report, which calls the old side upstream and the new side ours.
    pub fn to_drift(&self, object: &Object) -> Drift {
        let shown_old = self.shown.as_ref().map(|[old, _]| old);
        let upstream = match self.change {
            Change::Added => None,
            Change::Removed | Change::Changed => Some(side(self.old, shown_old)),
        };

        let shown_new = self.shown.as_ref().map(|[_, new]| new);
        let ours = match self.change {
            Change::Removed => None,
            Change::Added | Change::Changed => Some(side(self.new, shown_new)),
        };

        Drift {
            change: self.change,
            object: Arc::clone(&object.identity),
            path: self.path.clone(),
            upstream,
            ours,
            accepted: false,
            unit: None,
        }
    }
}

fn side(node: Node<'_>, shown: Option<&Value>) -> Side {
    let value = match shown {
        Some(value) => value.clone(),
        None => node.to_json(),
    };

    Side {
        value,
        place: node.place(),
    }
}
