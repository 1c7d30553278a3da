//! One difference between two objects.

use std::sync::Arc;

use serde_json::Value;

use super::rbac;
use crate::finding::{Change, Drift, Side};
use crate::model::{Node, Object, Path, Step};

/// One field or list item that differs.
#[derive(Clone)]
pub struct Difference<'a> {
    pub change: Change,
    pub path: Path,
    /// A side that lacks it has a node that is not written, which points at the parent.
    pub old: Node<'a>,
    pub new: Node<'a>,
    /// What to show instead of the two nodes' values.
    pub shown: Option<[Value; 2]>,
    /// For a role's rule, what it grants and the other side does not.
    pub grants: Vec<rbac::Grant<'a>>,
}

/// A hole in ours, and the text that upstream has in its place.
#[derive(Clone)]
pub struct Binding<'a> {
    pub expression: &'a str,
    pub value: &'a str,
    pub ours: Node<'a>,
}

/// The step of a difference that is in a template's conditions or included lines, and in no field.
pub const IN_TEMPLATE: &str = "(template)";

impl Difference<'_> {
    /// Whether it is in the object's kind, name or namespace.
    pub fn is_of_identity(&self) -> bool {
        ["metadata.name", "metadata.namespace", "kind"]
            .iter()
            .any(|keys| self.path.is_under(keys))
    }

    /// From ours to upstream.
    pub fn reversed(&self) -> Self {
        let change = match self.change {
            Change::Added => Change::Removed,
            Change::Removed => Change::Added,
            Change::Changed => Change::Changed,
        };
        let shown = self.shown.clone().map(|[upstream, ours]| [ours, upstream]);
        Self {
            change,
            old: self.new,
            new: self.old,
            shown,
            ..self.clone()
        }
    }

    /// Whether it is in a template's conditions or included lines. Its nodes then only say where.
    pub fn is_in_template(&self) -> bool {
        matches!(&self.path.0[..], [Step::Key(key)] if key == IN_TEMPLATE)
    }

    /// Two lists differ as wholes only in their order.
    pub fn is_reordering(&self) -> bool {
        self.old.is_list() && self.new.is_list()
    }

    pub fn to_drift(&self, object: &Object) -> Drift {
        let side = |node: Node<'_>, index: usize| Side {
            value: self
                .shown
                .as_ref()
                .map_or_else(|| node.to_json(), |shown| shown[index].clone()),
            place: node.place(),
        };
        Drift {
            change: self.change,
            object: Arc::clone(&object.identity),
            path: self.path.clone(),
            upstream: (self.change != Change::Added).then(|| side(self.old, 0)),
            ours: (self.change != Change::Removed).then(|| side(self.new, 1)),
            accepted: false,
        }
    }
}
