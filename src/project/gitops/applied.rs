//! The objects that one cluster is known to get, for a deployer that names another object: its source, or a ConfigMap
//! with its variables or values.

use foldhash::HashMap;

use crate::model::{Node, Object};
use crate::project::source::Source;

/// The kinds that a deployer may name.
const KINDS: [&str; 7] = [
    "ConfigMap",
    "Secret",
    "GitRepository",
    "OCIRepository",
    "HelmRepository",
    "HelmChart",
    "Bucket",
];

pub struct AppliedObject {
    pub object: Object,
    /// The file or the build that it came from.
    pub source: Source,
}

#[derive(Default)]
pub struct AppliedObjects {
    by_name: HashMap<String, Vec<AppliedObject>>,
}

impl AppliedObjects {
    /// Keeps an object if a deployer may name it.
    pub fn add(&mut self, object: &Object, source: &Source) {
        if !KINDS.contains(&object.kind()) {
            return;
        }

        let namesakes = self.by_name.entry(object.name().to_owned()).or_default();
        namesakes.push(AppliedObject {
            object: object.clone(),
            source: source.clone(),
        });
    }

    /// The object that a mapping with a `kind`, a `name` and perhaps a `namespace` means, in the object `referrer`.
    pub fn named_by(&self, reference: Node<'_>, referrer: &Object) -> Option<&AppliedObject> {
        let kind = reference.get("kind").text();
        let namespace = reference.get("namespace").str();
        let namespace = namespace.unwrap_or(referrer.namespace());

        let namesakes = self.by_name.get(reference.get("name").text())?;
        let mut of_kind = namesakes.iter().filter(|it| it.object.kind() == kind);

        // What is applied by hand may get its namespace from the command line.
        let exact = of_kind
            .clone()
            .rfind(|it| it.object.namespace() == namespace);
        exact.or_else(|| {
            of_kind.rfind(|it| namespace.is_empty() || it.object.namespace().is_empty())
        })
    }
}
