//! CustomResourceDefinitions, in `v1` and `v1beta1`.

use foldhash::HashMap;

use super::{Bundle, Node, Object};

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
        object.is("apiextensions.k8s.io", "CustomResourceDefinition").then_some(Self { object })
    }

    pub fn is_v1beta1(self) -> bool {
        self.object.identity.version() == "v1beta1"
    }

    pub fn is_cluster_scoped(self) -> bool {
        self.object.at("spec.scope").is("Cluster")
    }

    /// Whether the server drops the fields that a schema does not name.
    pub fn prunes(self) -> bool {
        !self.object.at("spec.preserveUnknownFields").bool().unwrap_or(self.is_v1beta1())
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
            schema: if shared_schema.exists() { shared_schema } else { node.at("schema.openAPIV3Schema") },
        };
        spec.get("versions").items().map(version).collect()
    }

    pub fn version(self, name: &str) -> Option<CrdVersion<'a>> {
        self.versions().into_iter().find(|version| version.name.is(name))
    }

    /// As discovery lists them: `group/version` and `group/version/Kind`.
    pub fn served_apis(self) -> Vec<String> {
        let (group, kind) = (self.object.at("spec.group").text(), self.object.at("spec.names.kind").text());
        let served = self.versions().into_iter().filter(|it| it.served != Some(false)).filter_map(|it| it.name.str());
        served.flat_map(|version| [format!("{group}/{version}"), format!("{group}/{version}/{kind}")]).collect()
    }

    /// Whether a hole may hide a version.
    pub fn has_unknown_versions(self) -> bool {
        self.object.at("spec.versions").is_open() || self.versions().iter().any(|version| version.name.is_unknown())
    }
}

/// The CRDs at hand, by the group and kind that they define.
#[derive(Default)]
pub struct Crds<'a>(HashMap<(&'a str, &'a str), Vec<Crd<'a>>>);

impl<'a> Crds<'a> {
    /// Where several define one kind, the first bundle wins, and within it the last, as when they are applied.
    pub fn new(bundles: &[&'a Bundle]) -> Self {
        let mut all = HashMap::default();
        for bundle in bundles.iter().rev() {
            let mut own = Self::default();
            bundle.families().filter_map(|family| Crd::of(&family[0])).for_each(|crd| own.add(crd));
            all.extend(own.0);
        }
        Self(all)
    }

    pub fn add(&mut self, crd: Crd<'a>) {
        let defined = (crd.object.at("spec.group").text(), crd.object.at("spec.names.kind").text());
        self.0.entry(defined).or_default().push(crd);
    }

    /// Every copy that the winning bundle has, the winner first.
    pub fn copies(&self, object: &Object) -> Vec<Crd<'a>> {
        const MOST: usize = 4;
        let crds: &HashMap<(&str, &str), Vec<Crd<'a>>> = &self.0;
        crds.get(&(object.group(), object.kind())).into_iter().flatten().rev().take(MOST).copied().collect()
    }

    pub fn defining(&self, object: &Object) -> Option<Crd<'a>> {
        let crds: &HashMap<(&str, &str), Vec<Crd<'a>>> = &self.0;
        crds.get(&(object.group(), object.kind()))?.last().copied()
    }

    pub fn schema_of(&self, object: &Object) -> Option<Node<'a>> {
        Some(self.defining(object)?.version(object.identity.version())?.schema).filter(|schema| schema.is_map())
    }

    pub fn kinds_in(&self, group: &str) -> Vec<&'a str> {
        self.0.keys().filter(|(defined, _)| *defined == group).map(|(_, kind)| *kind).collect()
    }
}
