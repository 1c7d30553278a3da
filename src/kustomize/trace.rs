//! Traces a node of built output back to the base, patch or template that the user edits.

use std::sync::{Arc, OnceLock};

use super::patch::{self, Patch, Target};
use crate::helm::template_source::TemplateSource;
use crate::helm::values::Layers;
use crate::kustomize::Role;
use crate::load::documents;
use crate::model::{Builder, ChartTemplate, Document, Node, Object, pattern, without_hash_suffix};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::text::{File, Place, Precision};

pub struct Origins {
    build: String,
    home: Arc<File>,
    /// The build's files, starting with the one that is applied last.
    files: Vec<(Arc<File>, Role)>,
    /// Parsed when a place is first wanted, which a clean run never does.
    sources: OnceLock<Sources>,
    kustomizations: OnceLock<Vec<Document>>,
    /// Set for a chart.
    values: Option<Arc<Layers>>,
    /// Set for a template of a chart that the user can edit.
    template: Option<TemplateSource>,
    pub is_in_crds_folder: bool,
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
            values: None,
            template: None,
            is_in_crds_folder: false,
        }
    }

    pub fn of_chart(self, values: &Arc<Layers>, template: Option<TemplateSource>) -> Self {
        Self {
            values: Some(Arc::clone(values)),
            template,
            ..self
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
        if let Some(source) = self
            .template
            .as_ref()
            .and_then(|template| template.source(node))
        {
            return Some(source);
        }
        let (source, is_exact) = self.sources.get_or_init(|| self.parse()).trace(node)?;
        (is_exact && !source.is_unknown()).then_some(source)
    }

    fn place(&self, node: Node<'_>) -> Place {
        let found = self.sources.get_or_init(|| self.parse()).trace(node);
        let found = found.map(|(source, is_exact)| {
            if is_exact {
                source.place()
            } else {
                nearest(source.place())
            }
        });
        found.unwrap_or_else(|| nearest(Place::new(&self.home, self.home.line_range(1))))
    }

    fn value_behind(&self, node: Node<'_>) -> Option<Node<'_>> {
        let sources = self.sources.get_or_init(|| self.parse());
        let (source, is_exact) = sources.trace(node).unzip();
        if is_exact == Some(true) && source.is_some_and(|it| !it.is_unknown()) || !node.is_written()
        {
            return None;
        }
        match &self.values {
            Some(values) => values.giver(node, source),
            None => {
                let given = sources
                    .kustomizations
                    .iter()
                    .flat_map(|it| it.root().at("spec.postBuild.substitute").entries());
                let mut used = given.filter(|(name, value)| {
                    source.is_some_and(|it| it.text().contains(&format!("${{{name}")))
                        && node.text() == value.text()
                });
                used.next().map(|(_, value)| value)
            }
        }
    }

    fn values_in(&self, node: Node<'_>) -> Vec<Node<'_>> {
        if let Some(template) = &self.template {
            return template.values_in(node);
        }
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
            .is_some_and(|(source, is_exact)| is_exact && is_patch(source))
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
        self.is_in_crds_folder
    }

    fn chart(&self) -> Option<&dyn ChartTemplate> {
        self.template.as_ref().map(|template| template as _)
    }

    fn lends(&self, value: &str) -> bool {
        self.files
            .iter()
            .any(|(file, _)| Redacted::new(file).lends(value))
    }
}

fn nearest(place: Place) -> Place {
    Place {
        precision: Precision::Nearest,
        ..place
    }
}

/// How far a source goes along the way to a built node.
struct Reach<'s> {
    node: Node<'s>,
    steps_left: usize,
    agrees: bool,
}

impl Sources {
    /// The source of a built node, and whether it is exact.
    fn trace(&self, node: Node<'_>) -> Option<(Node<'_>, bool)> {
        let value = if node.is_key() {
            Node::new(node.document(), node.id() + 1)
        } else {
            Node::new(node.document(), node.id())
        };
        let mut way: Vec<Node<'_>> =
            std::iter::successors(Some(value), |node| node.parent()).collect();
        way.reverse();
        let is_list = way[0].get("kind").text().ends_with("List") && way.len() > 2;
        let way = &way[if is_list { 2 } else { 0 }..];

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
        let best = reaches
            .into_iter()
            .min_by_key(|reach| (!reach.agrees, reach.steps_left));
        match best {
            Some(Reach {
                node: source,
                agrees: true,
                ..
            }) => Some((
                source.key().filter(|_| node.is_key()).unwrap_or(source),
                true,
            )),
            best => self
                .setting(way)
                .or(best.map(|reach| reach.node))
                .map(|source| (source, false)),
        }
    }

    /// The source objects with the longest name that the built one's could have been made from.
    fn resources_of(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let (kind, name) = (built.get("kind").text(), built.at("metadata.name").text());
        let closeness = |resource: &Object| {
            let fits = name.contains(resource.name()) || pattern::may_equal(resource.name(), name);
            let namespace = built.at("metadata.namespace").text() == resource.namespace();
            (
                fits,
                if fits {
                    pattern::literal_length(resource.name())
                } else {
                    0
                },
                namespace,
            )
        };
        let of_kind = self
            .resources
            .iter()
            .filter(|resource| resource.kind() == kind);
        let best = of_kind
            .clone()
            .map(closeness)
            .max()
            .filter(|(fits, ..)| *fits || self.kustomizations.is_empty());
        of_kind
            .filter(|resource| Some(closeness(resource)) == best)
            .map(Object::root)
            .collect()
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

fn follow<'s>(mut source: Node<'s>, way: &[Node<'_>], by_position: bool) -> Reach<'s> {
    for (taken, step) in way.iter().enumerate().skip(1) {
        let next = match step.key() {
            Some(key) => source.find(key.text()),
            None => item_like(source, *step, by_position),
        };
        match next {
            Some(next) => source = next,
            // An expression such as `toYaml` gives all that is below it.
            None => {
                return Reach {
                    node: source,
                    steps_left: way.len() - taken,
                    agrees: source.is_unknown(),
                };
            }
        }
    }
    let built = way[way.len() - 1];
    let agrees = built.len() > 0 && source.kind() == built.kind()
        || source.fingerprint() == built.fingerprint()
        || source.is_unknown() && pattern::may_equal(source.text(), built.text());
    Reach {
        node: source,
        steps_left: 0,
        agrees,
    }
}

pub fn item_like<'s>(list: Node<'s>, built: Node<'_>, by_position: bool) -> Option<Node<'s>> {
    let key = built.item_key();
    let text = |item: Node<'_>| key.map_or(item, |key| item.get(key)).text().to_owned();
    let (wanted, fingerprint) = (
        text(built),
        std::cell::LazyCell::new(|| built.fingerprint()),
    );
    let position = || {
        built
            .parent()?
            .items()
            .position(|item| item.id() == built.id())
    };
    let same = list.items().find(|item| {
        if wanted.is_empty() {
            item.fingerprint() == *fingerprint
        } else {
            text(*item) == wanted
        }
    });
    same.or_else(|| {
        list.items()
            .find(|item| !wanted.is_empty() && pattern::may_equal(&text(*item), &wanted))
    })
    .or_else(|| {
        list.items()
            .nth(position()?)
            .filter(|_| by_position && key.is_none() || list.len() == 1 && key.is_none())
    })
}
