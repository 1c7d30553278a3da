//! What lies around the unit that is checked: the repository's other units, and the unit's own earlier commits.

use std::sync::OnceLock;

use super::graph::Reference;
use super::suppliers::Suppliers;
use crate::model::{Bundle, Object};
use crate::project::layout;

/// It is empty for the paths that the user names, which are taken as the whole.
#[derive(Default)]
pub struct Surroundings<'a> {
    others: Vec<&'a Bundle>,
    earlier: Vec<&'a Bundle>,
    /// The objects in the files that a kustomization has beside it, and does not list.
    unlisted: Vec<&'a Object>,
    /// Whether `others` are all the other units. The check of a commit reads only those that it affects.
    is_complete: bool,
    earlier_suppliers: OnceLock<Vec<Suppliers<'a>>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        others: Vec<&'a Bundle>,
        earlier: Vec<&'a Bundle>,
        unlisted: Vec<&'a Object>,
        is_complete: bool,
    ) -> Self {
        Self {
            others,
            earlier,
            unlisted,
            is_complete,
            earlier_suppliers: OnceLock::new(),
        }
    }

    /// Whether another unit has the target. One that also has the object which names it does not count, since it is
    /// applied in place of this unit, as one overlay is in place of another.
    pub fn has_target(&self, reference: &Reference<'_>) -> bool {
        self.others.iter().any(|other| {
            other.find(reference.key()).is_some()
                && other.find(reference.from.identity.key()).is_none()
        })
    }

    /// The object that the same field named at an earlier commit, if `now` has lost it. kustomize changes the name in a
    /// reference only along with its target's, so dropping the target changes both.
    pub fn lost_target(&self, reference: &Reference<'_>, now: &Bundle) -> Option<&'a Object> {
        let (group, kind, namespace, _) = reference.key();
        let path = reference.from.path_of(reference.name);

        self.earlier.iter().find_map(|earlier| {
            let old_name = earlier
                .find(reference.from.identity.key())?
                .node_at(&path)?;
            let old_key = (group, kind, namespace, old_name.str()?);
            earlier
                .find(old_key)
                .filter(|_| now.find(old_key).is_none())
        })
    }

    /// Whether an earlier commit has this object too.
    pub fn had(&self, object: &Object) -> bool {
        let key = object.identity.key();
        self.earlier.iter().any(|it| it.find(key).is_some())
    }

    /// The object that was the target at an earlier commit, or that had it made.
    pub fn earlier_target(&self, reference: &Reference<'_>) -> Option<&'a Object> {
        let (_, kind, namespace, name) = reference.key();

        for earlier in &self.earlier {
            if let Some(target) = earlier.find(reference.key()) {
                return Some(target);
            }
        }

        let suppliers = self
            .earlier_suppliers
            .get_or_init(|| self.earlier.iter().map(|it| Suppliers::new(it)).collect());
        suppliers
            .iter()
            .find_map(|it| it.find(kind, namespace, name))
    }

    /// The target, if it is in an unlisted file that lies beside the file of the reference.
    pub fn unlisted_target(&self, reference: &Reference<'_>) -> Option<&'a Object> {
        let (group, kind, _, name) = reference.key();
        if !self.is_complete {
            return None;
        }

        self.unlisted.iter().copied().find(|object| {
            object.is(group, kind)
                && object.name() == name
                && layout::are_in_one_folder(
                    &object.place().file.name,
                    &reference.name.place().file.name,
                )
        })
    }

    /// All the other units, or none if only some were read.
    pub fn all_others(&self) -> &[&'a Bundle] {
        if self.is_complete { &self.others } else { &[] }
    }
}
