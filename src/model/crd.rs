//! CustomResourceDefinitions, in `v1` and `v1beta1`.

use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;

use super::json_schema::JsonSchemas;
use super::{Bundle, Document, Node, Object};
use crate::catalog::{PopularKind, popular_kinds};

#[derive(Clone, Copy)]
pub struct Crd<'a> {
    pub object: &'a Object,
}

#[derive(Clone, Copy)]
pub struct CrdVersion<'a> {
    /// The item of `spec.versions`, or `spec.version` in the oldest form.
    pub node: Node<'a>,
    pub name: Node<'a>,
    /// `None` when a hole decides.
    pub served: Option<bool>,
    pub storage: Option<bool>,
    pub schema: Node<'a>,
}

impl<'a> Crd<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        object
            .is("apiextensions.k8s.io", "CustomResourceDefinition")
            .then_some(Self { object })
    }

    /// What the built-in catalog says of an object's kind, with the project that it is from.
    pub fn popular(object: &Object) -> Option<(Crd<'static>, &'static PopularKind)> {
        static UNPACKED: LazyLock<Vec<OnceLock<Object>>> =
            LazyLock::new(|| popular_kinds().iter().map(|_| OnceLock::new()).collect());
        if object.api.is_some() {
            return None;
        }

        let position = popular_kinds()
            .binary_search_by(|it| (it.group, it.kind).cmp(&(object.group(), object.kind())))
            .ok()?;
        let kind = &popular_kinds()[position];
        let unpack = || {
            Document::embedded(&kind.definition())
                .and_then(|mut it| it.pop())
                .expect("the catalog is valid")
        };
        Some((
            Crd {
                object: UNPACKED[position]
                    .get_or_init(|| Object::new(Arc::new(unpack()), 0, 1, None)),
            },
            kind,
        ))
    }

    pub fn is_v1beta1(self) -> bool {
        self.object.identity.version() == "v1beta1"
    }

    pub fn is_cluster_scoped(self) -> bool {
        self.object.at("spec.scope").is("Cluster")
    }

    /// Whether the server drops the fields that a schema does not name.
    pub fn prunes(self) -> bool {
        !self
            .object
            .at("spec.preserveUnknownFields")
            .bool()
            .unwrap_or(self.is_v1beta1())
    }

    pub fn versions(self) -> Vec<CrdVersion<'a>> {
        let spec = self.object.at("spec");
        let shared_schema = spec.at("validation.openAPIV3Schema");
        let name = spec.get("version");
        if spec.get("versions").is_empty() && name.exists() {
            return vec![CrdVersion {
                node: name,
                name,
                served: Some(true),
                storage: Some(true),
                schema: shared_schema,
            }];
        }
        let flag = |node: Node<'_>| (!node.is_unknown()).then(|| node.is_true());
        let version = |node: Node<'a>| CrdVersion {
            node,
            name: node.get("name"),
            served: flag(node.get("served")),
            storage: flag(node.get("storage")),
            schema: if shared_schema.exists() {
                shared_schema
            } else {
                node.at("schema.openAPIV3Schema")
            },
        };
        spec.get("versions").items().map(version).collect()
    }

    pub fn version(self, name: &str) -> Option<CrdVersion<'a>> {
        self.versions()
            .into_iter()
            .find(|version| version.name.is(name))
    }

    /// As discovery lists them: `group/version` and `group/version/Kind`.
    pub fn served_apis(self) -> Vec<String> {
        let (group, kind) = (
            self.object.at("spec.group").text(),
            self.object.at("spec.names.kind").text(),
        );
        let served = self
            .versions()
            .into_iter()
            .filter(|it| it.served != Some(false))
            .filter_map(|it| it.name.str());
        served
            .flat_map(|version| {
                [
                    format!("{group}/{version}"),
                    format!("{group}/{version}/{kind}"),
                ]
            })
            .collect()
    }

    /// Whether a hole may hide a version.
    pub fn has_unknown_versions(self) -> bool {
        self.object.at("spec.versions").is_open()
            || self
                .versions()
                .iter()
                .any(|version| version.name.is_unknown())
    }
}

/// The CRDs at hand, by the group and kind that they define.
#[derive(Default)]
pub struct Crds<'a> {
    /// Every copy, the winner last.
    by_kind: HashMap<(&'a str, &'a str), Vec<Crd<'a>>>,
    /// For the kinds that have no CRD.
    pub json_schemas: Option<&'a JsonSchemas>,
}

impl<'a> Crds<'a> {
    /// Where several define one kind, the first bundle wins, and within it the last, as when they are applied.
    pub fn new(bundles: &[&'a Bundle]) -> Self {
        let mut all = HashMap::default();
        for bundle in bundles.iter().rev() {
            let mut own = Self::default();
            bundle
                .families()
                .filter_map(|family| Crd::of(&family[0]))
                .for_each(|crd| own.add(crd));
            all.extend(own.by_kind);
        }
        Self {
            by_kind: all,
            json_schemas: None,
        }
    }

    /// Adds copies that win only where there is no other.
    pub fn add_last_resorts(&mut self, bundle: &'a Bundle, keeps_out: &Self) {
        for (defined, copies) in Self::new(&[bundle])
            .by_kind
            .into_iter()
            .filter(|(it, _)| !keeps_out.by_kind.contains_key(it))
        {
            self.by_kind.entry(defined).or_default().splice(..0, copies);
        }
    }

    pub fn add(&mut self, crd: Crd<'a>) {
        let defined = (
            crd.object.at("spec.group").text(),
            crd.object.at("spec.names.kind").text(),
        );
        self.by_kind.entry(defined).or_default().push(crd);
    }

    /// Every copy that the winning bundle has, the winner first.
    pub fn copies(&self, object: &Object) -> Vec<Crd<'a>> {
        const MOST: usize = 200;
        let crds: &HashMap<(&str, &str), Vec<Crd<'a>>> = &self.by_kind;
        crds.get(&(object.group(), object.kind()))
            .into_iter()
            .flatten()
            .rev()
            .take(MOST)
            .copied()
            .collect()
    }

    pub fn defining(&self, object: &Object) -> Option<Crd<'a>> {
        let crds: &HashMap<(&str, &str), Vec<Crd<'a>>> = &self.by_kind;
        crds.get(&(object.group(), object.kind()))?.last().copied()
    }

    pub fn schema_of(&self, object: &Object) -> Option<Node<'a>> {
        Some(
            self.defining(object)?
                .version(object.identity.version())?
                .schema,
        )
        .filter(|schema| schema.is_map())
    }

    /// Every copy of every CRD, in no set order.
    pub fn all(&self) -> impl Iterator<Item = Crd<'a>> {
        self.by_kind.values().flatten().copied()
    }

    pub fn kinds_in(&self, group: &str) -> Vec<&'a str> {
        self.by_kind
            .keys()
            .filter(|(defined, _)| *defined == group)
            .map(|(_, kind)| *kind)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_popular_kind_unpacks_to_its_own_definition() {
        for kind in popular_kinds() {
            let text = format!("{{apiVersion: {}/v1, kind: {}}}", kind.group, kind.kind);
            let object = Object::new(
                Arc::new(Document::embedded(&text).unwrap().remove(0)),
                0,
                1,
                None,
            );
            assert!(!crate::catalog::is_builtin_group(kind.group), "{text}");
            let (crd, _) = Crd::popular(&object)
                .unwrap_or_else(|| panic!("the index is not sorted at {text}"));
            assert!(crd.object.at("spec.names.kind").is(kind.kind), "{text}");
            assert!(
                crd.versions().iter().all(|version| version.schema.is_map()),
                "{text}"
            );
        }
    }
}
