//! Traces a node of built output back to the base or patch that the user edits.

use std::sync::{Arc, OnceLock};

use super::patch::{self, Patch, Target};
use crate::build::source_objects::{self, NameMatch};
use crate::build::trace::{self, Reach, Traced, follow};
use crate::kustomize::Role;
use crate::load::documents;
use crate::model::{Builder, ChartTemplate, Document, Node, Object, without_hash_suffix};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::text::{File, Place};

pub struct Origins {
    build: String,
    home: Arc<File>,
    /// The build's files, starting with the one that is applied last.
    files: Vec<(Arc<File>, Role)>,
    /// Parsed when a place is first wanted, which a clean run never does.
    sources: OnceLock<Sources>,
    kustomizations: OnceLock<Vec<Document>>,
}

#[derive(Default)]
struct Sources {
    resources: Vec<Object>,
    patches: Vec<Patch>,
    kustomizations: Vec<Document>,
}

impl Origins {
    pub fn new(build: String, home: Arc<File>, files: Vec<(Arc<File>, Role)>) -> Self {
        let (sources, kustomizations) = (OnceLock::new(), OnceLock::new());
        Self {
            build,
            home,
            files,
            sources,
            kustomizations,
        }
    }

    /// The root of each kustomization, without a look at the other files.
    pub fn kustomizations(&self) -> impl Iterator<Item = Node<'_>> {
        let files = self
            .files
            .iter()
            .filter(|(_, role)| *role == Role::Kustomization);
        let parse = || {
            files
                .flat_map(|(file, _)| Document::all_in(file).unwrap_or_default())
                .collect()
        };
        self.kustomizations
            .get_or_init(parse)
            .iter()
            .map(Document::root)
    }

    /// The files of resources and patches.
    pub fn manifests(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files
            .iter()
            .filter(|(_, role)| *role != Role::Kustomization)
            .map(|(file, _)| file)
    }

    /// Whether a target may select an object at some stage before the end of the build.
    pub fn may_select(&self, target: &Target, built: &[&Object]) -> bool {
        let (sources, wider) = (
            self.sources.get_or_init(|| self.parse()),
            target.by_type_and_name(),
        );
        // One that is deleted on the way has no built form to say what its namespace and labels became.
        let is_built = |resource: &Object| {
            built
                .iter()
                .any(|it| it.kind() == resource.kind() && it.name().contains(resource.name()))
        };
        let moves_objects = self
            .kustomizations()
            .filter(|root| root.get("namespace").exists())
            .count()
            > 1;
        let target = if moves_objects { &wider } else { target };
        sources
            .resources
            .iter()
            .any(|it| if is_built(it) { target } else { &wider }.selects(it.root(), &[]))
            || built
                .iter()
                .any(|it| target.selects_on_the_way(it.root(), &sources.resources_of(it.root())))
    }

    fn parse(&self) -> Sources {
        let mut sources = Sources::default();
        for (file, role) in &self.files {
            let plain = || Document::all_in(file).unwrap_or_default();
            match role {
                Role::Resource => sources
                    .resources
                    .extend(documents::objects_in(file, &Settings::default())),
                Role::Patch => {
                    let targets = patch::targets_of(file, &sources.kustomizations);
                    sources.patches.extend(
                        plain()
                            .into_iter()
                            .map(|document| Patch::new(document, targets.clone())),
                    );
                }
                Role::Kustomization | Role::Other => {
                    for document in plain() {
                        sources.patches.extend(patch::inline(&document));
                        sources.kustomizations.push(document);
                    }
                }
            }
        }
        sources
    }
}

impl Builder for Origins {
    fn build(&self) -> &str {
        &self.build
    }

    fn file(&self) -> &Arc<File> {
        &self.home
    }

    fn source(&self, node: Node<'_>) -> Option<Node<'_>> {
        let traced = self.sources.get_or_init(|| self.parse()).trace(node)?;
        traced.is_literal().then_some(traced.node)
    }

    fn place(&self, node: Node<'_>) -> Place {
        let traced = self.sources.get_or_init(|| self.parse()).trace(node);
        trace::place(traced, &self.home)
    }

    fn value_behind(&self, node: Node<'_>) -> Option<Node<'_>> {
        let sources = self.sources.get_or_init(|| self.parse());
        let traced = sources.trace(node);
        if traced.is_some_and(Traced::is_literal) || !node.is_written() {
            return None;
        }
        let given = sources
            .kustomizations
            .iter()
            .flat_map(|it| it.root().at("spec.postBuild.substitute").entries());
        let mut used = given.filter(|(name, value)| {
            traced.is_some_and(|it| it.node.text().contains(&format!("${{{name}")))
                && node.text() == value.text()
        });
        used.next().map(|(_, value)| value)
    }

    fn values_in(&self, node: Node<'_>) -> Vec<Node<'_>> {
        let (list, keys): (_, &[&str]) = match node.name() {
            "image" => ("images", &["newTag", "newName", "digest"]),
            "replicas" => ("replicas", &["count"]),
            _ => return Vec::new(),
        };
        let entries = self
            .kustomizations()
            .flat_map(|root| root.get(list).items());
        let mut entries: Vec<Node<'_>> = entries.collect();
        let subject = if list == "images" {
            node
        } else {
            node.document().root().at("metadata.name")
        };
        entries.retain(|entry| {
            subject
                .text()
                .contains(entry.find("newName").unwrap_or(entry.get("name")).text())
        });
        entries
            .into_iter()
            .flat_map(|entry| keys.iter().filter_map(move |key| entry.find(key)))
            .collect()
    }

    fn is_from_patch(&self, node: Node<'_>) -> bool {
        let sources = self.sources.get_or_init(|| self.parse());
        let is_patch = |source: Node<'_>| {
            sources
                .patches
                .iter()
                .any(|patch| std::ptr::eq(&patch.document, source.document()))
        };
        sources
            .trace(node)
            .is_some_and(|traced| traced.is_exact && is_patch(traced.node))
    }

    fn restatements(&self, root: Node<'_>) -> Vec<Node<'_>> {
        let sources = self.sources.get_or_init(|| self.parse());
        let (bases, api_version) = (sources.resources_of(root), root.get("apiVersion").text());
        let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        let patches = sources
            .patches
            .iter()
            .filter(|patch| patch.applies_to(root, &bases))
            .map(|it| it.document.root());
        let in_kustomizations = sources
            .kustomizations
            .iter()
            .flat_map(|it| it.root().descendants());
        let selectors = in_kustomizations.filter(|node| {
            matches!(node.name(), "target" | "select" | "source" | "objref")
                && patch::selects(*node, root, &bases)
        });
        let fields = [
            ("apiVersion", api_version),
            ("group", group),
            ("version", version),
        ];
        let restated = |map| {
            fields
                .into_iter()
                .filter_map(move |(key, old)| Node::find(map, key).filter(|it| it.is(old)))
        };
        patches.chain(selectors).flat_map(restated).collect()
    }

    fn is_in_crds_folder(&self) -> bool {
        false
    }

    fn chart(&self) -> Option<&dyn ChartTemplate> {
        None
    }

    fn lends(&self, value: &str) -> bool {
        self.files
            .iter()
            .any(|(file, _)| Redacted::new(file).lends(value))
    }
}

impl Sources {
    /// The source of a built node.
    fn trace(&self, node: Node<'_>) -> Option<Traced<'_>> {
        let way = &trace::path_in_object(node)[..];
        let value = way[way.len() - 1];

        let bases = self.resources_of(way[0]);
        let resources = bases.iter().map(|resource| follow(*resource, way, true));
        let applied = self
            .patches
            .iter()
            .filter(|patch| patch.applies_to(way[0], &bases));
        let patches = applied.flat_map(|patch| apply(patch.document.root(), way));
        // A patch restates what identifies its target, and a collection is where its base has it.
        let is_base_first =
            value.len() > 0 || matches!(value.name(), "apiVersion" | "kind" | "name");
        let reaches: Vec<Reach<'_>> = if is_base_first {
            resources.chain(patches).collect()
        } else {
            patches.chain(resources).collect()
        };
        let best = trace::best_reach(reaches).map(|reach| reach.traced(node));
        if best.is_some_and(|traced| traced.is_exact) {
            return best;
        }
        match self.setting(way) {
            Some(node) => Some(Traced {
                node,
                is_exact: false,
            }),
            None => best,
        }
    }

    /// The source objects with the longest name that the built one's could have been made from.
    fn resources_of(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let name_match = if self.kustomizations.is_empty() {
            NameMatch::Preferred
        } else {
            NameMatch::Required
        };
        source_objects::matching(&self.resources, built, name_match)
    }

    /// The line of a kustomization that brings in a value: a label, an image, a namespace or a generator.
    fn setting(&self, way: &[Node<'_>]) -> Option<Node<'_>> {
        let (built, last) = (way[0], way[way.len() - 1]);
        let value = last
            .entries()
            .next()
            .filter(|_| last.name().ends_with("abels") || last.name() == "annotations")
            .map_or(last, |(_, first)| first);
        let roots = self.kustomizations.iter().map(Document::root);
        let is_word = |node: &Node<'_>| !node.is_key() && !node.text().is_empty();
        let gives = |node: &Node<'_>| match node.name() {
            "newTag" | "newName" | "digest" => {
                value.name() == "image" && value.text().contains(node.text())
            }
            "count" => value.name() == "replicas" && value.text() == node.text(),
            "" => {
                node.text()
                    .strip_prefix(value.name())
                    .and_then(|rest| rest.strip_prefix('='))
                    == Some(value.text())
            }
            name => name == value.name() && name != "kind" && value.text() == node.text(),
        };
        let generator = match built.get("kind").text() {
            "ConfigMap" => "configMapGenerator",
            "Secret" => "secretGenerator",
            _ => "",
        };
        let name = without_hash_suffix(built.at("metadata.name").text());
        let mut generators = roots
            .clone()
            .flat_map(|root| root.get(generator).items())
            .map(|item| item.get("name"));
        roots
            .flat_map(Node::descendants)
            .filter(is_word)
            .find(gives)
            .or_else(|| generators.find(|own| is_word(own) && name.contains(own.text())))
    }
}

/// What a patch says along the way: it is part of an object, or a list of JSON patch operations.
fn apply<'s>(patch: Node<'s>, way: &[Node<'_>]) -> Vec<Reach<'s>> {
    let reaches: Vec<Reach<'s>> = if patch.is_list() {
        let operation = |operation: Node<'s>| {
            let pointer: Vec<String> = operation
                .get("path")
                .text()
                .split('/')
                .skip(1)
                .map(|key| key.replace("~1", "/").replace("~0", "~"))
                .collect();
            let leads_here = pointer.len() < way.len()
                && pointer
                    .iter()
                    .zip(&way[1..])
                    .all(|(key, node)| node.key().is_none() || node.name() == key);
            (leads_here && operation.get("value").exists())
                .then(|| follow(operation.get("value"), &way[pointer.len()..], true))
        };
        patch.items().filter_map(operation).collect()
    } else {
        vec![follow(patch, way, false)]
    };
    // A variable in it may have been replaced since.
    reaches
        .into_iter()
        .filter(|reach| reach.agrees || patch.is_map() && reach.steps_left == 0)
        .collect()
}
