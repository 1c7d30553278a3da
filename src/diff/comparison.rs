//! The result of comparing two bundles, or sets of objects: the objects that were added or removed, and a pair with its
//! differences for each object that both have.
//!
//! Each side of a pair is a family, the list of an object's forms. A plain object has one form, and there is a form for
//! each choice of branches for an object from a template.

use std::ptr;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::counterparts::Counterparts;
use super::delta::Delta;
use super::difference::{Binding, Difference};
use crate::finding::{Change, Drift, Side};
use crate::model::{Family, Node, Object, Path};

/// How a new bundle differs from an old one.
#[derive(Default)]
pub struct Comparison<'a> {
    pub pairs: Vec<Pair<'a>>,
    /// The objects that only the new bundle has.
    pub added: Vec<Family<'a>>,
    /// The objects that only the old bundle has.
    pub removed: Vec<Family<'a>>,
}

/// An object that both sides have.
pub struct Pair<'a> {
    pub old: Family<'a>,
    pub new: Family<'a>,
    pub differences: Vec<Difference<'a>>,
    pub bindings: Vec<Binding<'a>>,
    /// Both sides are versions of one template.
    pub is_same_template: bool,
    /// The two objects are alike, and nothing else says that they are the same object.
    pub is_doubtful: bool,
    /// Which new node corresponds to each old node. It is empty unless both sides descend from a base, an earlier
    /// release of upstream.
    pub counterparts: Counterparts<'a>,
    /// With a base, how each of several new forms differs from the one old form.
    pub(in crate::diff) by_form: Vec<Delta<'a>>,
    /// What the old side has and the new one does not spell out, though a loop or a hole (an expression of unknown
    /// value) may supply it.
    pub(in crate::diff) left_to_holes: Vec<Difference<'a>>,
    /// The pairs of forms that differ. It is `None` for one form on each side.
    pub(in crate::diff) changed_forms: Option<Vec<ChangedForm<'a>>>,
}

/// An old form and a new form that differ.
pub struct ChangedForm<'a> {
    pub old: &'a Object,
    pub new: &'a Object,
    pub differences: Vec<Difference<'a>>,
    /// Nothing says that this new form is the one that replaces the old, and another differs less.
    pub is_avoidable: bool,
}

impl Comparison<'_> {
    /// Every difference for a report: those in fields, then added objects, then removed ones.
    pub fn drift(&self) -> Vec<Drift> {
        let mut drift: Vec<Drift> = self.pairs.par_iter().flat_map_iter(Pair::drift).collect();

        for family in &self.added {
            drift.push(whole_object(Change::Added, &family[0]));
        }
        for family in &self.removed {
            drift.push(whole_object(Change::Removed, &family[0]));
        }
        drift
    }
}

impl<'a> Pair<'a> {
    /// The old and the new form in which the differences were found.
    pub fn forms(&self) -> (&'a Object, &'a Object) {
        self.forms_of(self.differences.first())
    }

    /// The old and the new form that have this difference, or else the first of each side.
    pub fn forms_of(&self, difference: Option<&Difference<'_>>) -> (&'a Object, &'a Object) {
        let Some(difference) = difference else {
            return (&self.old[0], &self.new[0]);
        };

        let old = form_holding(self.old, difference.old);
        let new = form_holding(self.new, difference.new);
        (old, new)
    }

    /// Each container of the first old form, with the corresponding container in the first new form.
    pub fn containers(&self) -> Vec<(Node<'a>, Option<Node<'a>>)> {
        let Some(old_pod) = self.old[0].pod() else {
            return Vec::new();
        };
        let new_pod = self.new[0].pod();

        let mut containers = Vec::new();
        for old in old_pod.containers() {
            let name = self.new_value_of(old.get("name")).text();
            let has_name = |new: &Node<'_>| new.get("name").text() == name;
            let new = new_pod.and_then(|pod| pod.containers().find(has_name));
            containers.push((old, new));
        }
        containers
    }

    /// What an old node was changed to, or the node itself if no difference is in it.
    fn new_value_of(&self, old: Node<'a>) -> Node<'a> {
        for difference in &self.differences {
            if difference.old.is_written()
                && difference.old.id() == old.id()
                && ptr::eq(difference.old.document(), old.document())
            {
                return difference.new;
            }
        }
        old
    }

    fn drift(&self) -> impl Iterator<Item = Drift> {
        self.differences
            .iter()
            .map(|difference| difference.to_drift(&self.new[0]))
    }
}

/// The form whose document has this node, or else the first.
fn form_holding<'a>(family: Family<'a>, node: Node<'_>) -> &'a Object {
    family
        .iter()
        .find(|form| ptr::eq(node.document(), &*form.document))
        .unwrap_or(&family[0])
}

/// The reported difference for a whole object that only one side has.
pub fn whole_object(change: Change, object: &Object) -> Drift {
    let mut drift = Drift {
        change,
        object: Arc::clone(&object.identity),
        path: Path::default(),
        upstream: None,
        ours: None,
        accepted: false,
        unit: None,
    };

    let side = Side {
        value: Value::Null,
        place: object.place(),
    };
    if change == Change::Added {
        drift.ours = Some(side);
    } else {
        drift.upstream = Some(side);
    }
    drift
}
