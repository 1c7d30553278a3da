//! What lies around the unit that is checked: the repository's other units, and the unit's own earlier commits.

use std::sync::OnceLock;

use super::graph::Reference;
use super::slips::Named;
use super::suppliers::Suppliers;
use crate::model::{Bundle, Object};
use crate::project::{Unit, layout};

/// It is empty for the paths that the user names, which are taken as the whole.
#[derive(Default)]
pub struct Surroundings<'a> {
    others: Vec<&'a Bundle>,
    earlier: Vec<&'a Bundle>,
    /// The objects in the files that a kustomization has beside it, and does not list.
    unlisted: Vec<&'a Object>,
    /// Whether `others` are all the other units. The check of a commit reads only those that it affects.
    is_complete: bool,
    unit: Option<&'a Unit>,
    earlier_suppliers: OnceLock<Vec<Suppliers<'a>>>,
    earlier_named: OnceLock<Vec<Named<'a>>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        others: Vec<&'a Bundle>,
        earlier: Vec<&'a Bundle>,
        unlisted: Vec<&'a Object>,
        is_complete: bool,
        unit: Option<&'a Unit>,
    ) -> Self {
        Self {
            others,
            earlier,
            unlisted,
            is_complete,
            unit,
            earlier_suppliers: OnceLock::new(),
            earlier_named: OnceLock::new(),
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

    /// Whether there is an earlier commit with objects, and nothing there names this one.
    pub fn is_newly_named(&self, kind: &str, name: &str) -> bool {
        let named = self
            .earlier_named
            .get_or_init(|| self.earlier.iter().map(|it| Named::new(it)).collect());

        self.earlier.iter().any(|it| !it.objects().is_empty())
            && !named.iter().any(|it| it.has_name(kind, name))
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

    /// The target as the other overlays of the same base have it, if each of them does.
    pub fn target_in_siblings(&self, reference: &Reference<'_>) -> Option<&'a Object> {
        let path = reference.from.path_of(reference.name);
        let own_build = reference.from.document.provenance.build()?;
        let own_file = reference.name.place().file;
        let mut found = None;

        for other in &self.others {
            let (group, kind, _, name) = reference.from.identity.key();
            for sibling in other.matching((group, kind, "", name)) {
                let build = sibling.document.provenance.build();
                let Some(named) = sibling.node_at(&path) else {
                    continue;
                };
                if build == Some(own_build) || named.place().file.name != own_file.name {
                    continue;
                }

                let key = (
                    reference.group,
                    reference.kind,
                    sibling.namespace(),
                    named.text(),
                );
                let mut targets = other.matching(key);
                let target = targets.find(|it| it.document.provenance.build() == build)?;
                found.get_or_insert(target);
            }
        }
        found
    }

    /// The object of this name, if a file that no kustomization lists has it, and no other unit does.
    pub fn only_unlisted(&self, group: &str, kind: &str, name: &str) -> Option<&'a Object> {
        let is_it = |object: &&Object| object.is(group, kind) && object.name() == name;
        let unlisted = self.unlisted.iter().copied().find(is_it)?;

        let is_listed_copy = |object: &Object| {
            object.name() == name && object.place().file.name != unlisted.place().file.name
        };
        let mut others = self.others.iter();
        let is_applied = others.any(|it| it.find((group, kind, "", name)).is_some())
            || self.written(group, kind).into_iter().any(is_listed_copy);
        (!is_applied).then_some(unlisted)
    }

    /// The objects of a kind in the other units. For those that were not read, `written` stands in.
    pub fn of_kind(&self, group: &str, kind: &str) -> Vec<&'a Object> {
        let mut objects = Vec::new();
        for other in &self.others {
            objects.extend(other.of_kind(group, kind));
        }

        if !self.is_complete {
            objects.extend(self.written(group, kind));
        }
        objects
    }

    /// The objects of one of Flux's or Argo CD's kinds in all the repository's files, before any build.
    pub fn written(&self, group: &str, kind: &str) -> Vec<&'a Object> {
        let objects = self.unit.into_iter().flat_map(Unit::gitops_objects);
        objects.filter(|object| object.is(group, kind)).collect()
    }

    /// All the other units, or none if only some were read.
    pub fn all_others(&self) -> &[&'a Bundle] {
        if self.is_complete { &self.others } else { &[] }
    }
}
