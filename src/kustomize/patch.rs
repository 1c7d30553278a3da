//! A kustomization's patches, and the objects that each is for.

use std::path::Path;

use regex::Regex;

use crate::model::{Document, Node};
use crate::paths;
use crate::text::File;
use crate::yaml::Style;

pub struct Patch {
    pub document: Document,
    /// One for each time that it is listed. With no target, it is for the object that it names.
    targets: Vec<Option<Target>>,
}

/// A field that is not given selects everything.
#[derive(Clone)]
pub struct Target {
    group: Option<Regex>,
    version: Option<Regex>,
    kind: Option<Regex>,
    name: Option<Regex>,
    namespace: Option<Regex>,
    labels: String,
    annotations: String,
}

impl Patch {
    pub fn new(document: Document, mut targets: Vec<Option<Target>>) -> Self {
        if targets.is_empty() {
            targets.push(None);
        }
        Self { document, targets }
    }

    /// `bases` are the source objects that the built one may have been made from.
    pub fn applies_to(&self, built: Node<'_>, bases: &[Node<'_>]) -> bool {
        self.targets.iter().any(|target| match target {
            Some(target) => target.selects_on_the_way(built, bases),
            None => self.names(built, bases),
        })
    }

    fn names(&self, built: Node<'_>, bases: &[Node<'_>]) -> bool {
        let patch = self.document.root();
        let namespace = patch.at("metadata.namespace").text();
        let is_in_it = |object: &Node<'_>| {
            object.at("metadata.namespace").str_or(namespace) == Some(namespace)
        };
        patch.is_list()
            || patch.get("kind").text() == built.get("kind").text()
                && is_name_on_the_way(patch.at("metadata.name").text(), built, bases)
                && (namespace.is_empty() || bases.iter().chain([&built]).any(is_in_it))
    }
}

/// Whether a mapping with the fields of a patch's target names this kind, and may select this object.
pub fn selects(selector: Node<'_>, built: Node<'_>, bases: &[Node<'_>]) -> bool {
    selector.get("kind").exists() && Target::new(selector).selects(built, bases)
}

/// Each kustomization between a base and the built object may add a prefix and a suffix to its name.
fn is_name_on_the_way(name: &str, built: Node<'_>, bases: &[Node<'_>]) -> bool {
    built.at("metadata.name").text().contains(name)
        && (bases.is_empty()
            || bases
                .iter()
                .any(|base| name.contains(base.at("metadata.name").text())))
}

impl Target {
    fn of(entry: Node<'_>) -> Option<Self> {
        entry.find("target").map(Self::new)
    }

    pub fn new(target: Node<'_>) -> Self {
        let pattern = |key| {
            Regex::new(&format!(
                "^(?:{})$",
                target.find(key)?.str().filter(|text| !text.is_empty())?
            ))
            .ok()
        };
        Self {
            group: pattern("group"),
            version: pattern("version"),
            kind: pattern("kind"),
            name: pattern("name"),
            namespace: pattern("namespace"),
            labels: target.get("labelSelector").text().to_owned(),
            annotations: target.get("annotationSelector").text().to_owned(),
        }
    }

    /// Like `selects`, but also by a name that the object has only between its base and the end of the build.
    pub fn selects_on_the_way(&self, built: Node<'_>, bases: &[Node<'_>]) -> bool {
        self.selects(built, bases)
            || self.name.as_ref().is_some_and(|name| {
                let name = name
                    .as_str()
                    .trim_start_matches("^(?:")
                    .trim_end_matches(")$");
                is_name_on_the_way(name, built, bases)
                    && Self {
                        name: None,
                        ..self.clone()
                    }
                    .selects(built, bases)
            })
    }

    /// This target without its namespace, labels and annotations, which a kustomization on the way may set.
    pub fn by_type_and_name(&self) -> Self {
        Self {
            namespace: None,
            labels: String::new(),
            annotations: String::new(),
            ..self.clone()
        }
    }

    pub fn selects(&self, built: Node<'_>, bases: &[Node<'_>]) -> bool {
        let forms = || bases.iter().copied().chain([built]);
        let fits = |pattern: &Option<Regex>, keys, default| {
            let text = |object: Node<'_>| {
                Node::at(object, keys)
                    .str_or(default)
                    .unwrap_or_default()
                    .to_owned()
            };
            pattern
                .as_ref()
                .is_none_or(|pattern| forms().any(|object| pattern.is_match(&text(object))))
        };
        let is_of_type = |object: Node<'_>| {
            let api_version = object.get("apiVersion").text();
            let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
            [(&self.group, group), (&self.version, version)]
                .iter()
                .all(|(pattern, text)| pattern.as_ref().is_none_or(|it| it.is_match(text)))
        };
        fits(&self.kind, "kind", "")
            && forms().any(is_of_type)
            && fits(&self.name, "metadata.name", "")
            && fits(&self.namespace, "metadata.namespace", "default")
            && forms().any(|object| may_match(&self.labels, object.at("metadata.labels")))
            && forms().any(|object| may_match(&self.annotations, object.at("metadata.annotations")))
    }
}

/// Only `key=value` and `key!=value` are judged.
fn may_match(selector: &str, map: Node<'_>) -> bool {
    selector
        .split(',')
        .filter_map(|term| term.split_once('='))
        .all(|(key, value)| {
            let found = map.find(key.trim_end_matches('!').trim()).map(Node::text);
            (found == Some(value.trim_start_matches('=').trim())) != key.ends_with('!')
        })
}

/// The targets that these kustomizations give a file of patches.
pub fn targets_of(file: &File, kustomizations: &[Document]) -> Vec<Option<Target>> {
    let mut targets = Vec::new();
    for kustomization in kustomizations {
        let folder = Path::new(&kustomization.provenance.file().name).with_file_name("");
        let is_it = |entry: &Node<'_>| {
            let path = entry.find("path").unwrap_or(*entry).text();
            paths::tidy(&folder.join(path)) == paths::tidy(Path::new(&file.name))
        };
        let lists = ["patches", "patchesJson6902", "patchesStrategicMerge"]
            .map(|key| kustomization.root().get(key));
        targets.extend(
            lists
                .into_iter()
                .flat_map(Node::items)
                .filter(is_it)
                .map(Target::of),
        );
    }
    targets
}

/// The patches that a kustomization holds as literal blocks.
pub fn inline(kustomization: &Document) -> Vec<Patch> {
    let blocks = kustomization
        .root()
        .descendants()
        .filter(|node| node.style() == Style::Literal);
    let patches = |block: Node<'_>| {
        let target = block.parent().and_then(Target::of);
        Document::in_block(block)
            .into_iter()
            .map(move |document| Patch::new(document, vec![target.clone()]))
    };
    blocks.flat_map(patches).collect()
}
