//! Finds where our kustomizations and patches name something that upstream has renamed or removed.

mod containers;
mod objects;
mod passage;
mod settings;

use std::path::{Path, PathBuf};

use crate::diff::Comparison;
use crate::files::View;
use crate::finding::{Finding, Severity};
use crate::kustomize::{INEFFECTIVE_EDIT, Target};
use crate::kustomize::{Kustomization, Role};
use crate::load::documents;
use crate::model::{Bundle, Document, Node, Object};
use crate::paths;
use crate::settings::Settings;
use crate::yaml::Id;
use passage::ObjectHistory;

/// What one build does to its resources.
pub struct Overlay {
    kustomizations: Vec<Document>,
    patches: Vec<Patch>,
    /// Whether a kustomization sets the namespace, so that a resource's own says nothing.
    moves_objects: bool,
}

struct Patch {
    /// The position of its kustomization, and its item there.
    entry: (usize, Id),
    documents: Vec<Document>,
}

/// What a build's edits are applied to.
pub struct Resources<'a> {
    objects: Vec<Object>,
    /// As absolute paths.
    files: Vec<PathBuf>,
    /// What a remote base or a chart gave is known only as it came out.
    built: &'a Bundle,
}

/// Text of ours that names something as the base had it.
pub struct StaleReference<'a> {
    pub node: Node<'a>,
    /// What it must say to do what it did. `None` when no text would.
    pub replacement: Option<String>,
    /// The object in the base.
    pub was: &'a Object,
    message: String,
    /// False where the text may have been brought up to date already.
    is_sure: bool,
}

impl<'a> StaleReference<'a> {
    fn new(
        node: Node<'a>,
        passage: &ObjectHistory<'a>,
        replacement: Option<String>,
        message: String,
    ) -> Self {
        Self {
            node,
            replacement,
            was: passage.was,
            message,
            is_sure: true,
        }
    }

    /// Whether this is why lint finds that an edit does nothing.
    pub fn explains(&self, finding: &Finding) -> bool {
        let (entry, place) = (self.node.parent().unwrap_or(self.node), &finding.place);
        let start = entry.key().unwrap_or(entry).span().start;
        finding.rule == INEFFECTIVE_EDIT
            && place.file.name == self.node.place().file.name
            && (start..entry.span().end).contains(&place.span.start)
    }

    pub fn finding(&self) -> Finding {
        let mut finding = Finding::new(INEFFECTIVE_EDIT, self.node.place(), &self.message);
        finding.level(if self.is_sure {
            Severity::Error
        } else {
            Severity::Warning
        });
        finding
            .related(self.was.place(), "upstream before")
            .help(match &self.replacement {
                Some(replacement) => format!("write {replacement} here"),
                None => "point it at what upstream has now, or remove it".to_owned(),
            });
        finding
    }
}

impl<'a> Resources<'a> {
    pub fn read(build: &Kustomization, view: &View, built: &'a Bundle) -> Self {
        let paths = || {
            build
                .files
                .iter()
                .filter(|(_, role)| *role == Role::Resource)
                .map(|(path, _)| path)
        };
        let texts = paths().filter_map(|path| view.text(path).ok());
        let objects = texts
            .flat_map(|file| documents::objects_in(&file, &Settings::default()))
            .collect();
        Self {
            objects,
            files: paths().map(paths::absolute).collect(),
            built,
        }
    }
}

impl Overlay {
    /// Upstream's own kustomizations came with the release, and are left out.
    pub fn read(build: &Kustomization, view: &View, is_upstreams: impl Fn(&Path) -> bool) -> Self {
        let mut overlay = Self {
            kustomizations: Vec::new(),
            patches: Vec::new(),
            moves_objects: false,
        };
        let parse = |path: &Path| {
            view.text(path)
                .ok()
                .and_then(|it| Document::all_in(&it).ok())
                .unwrap_or_default()
        };
        for (path, _) in build
            .files
            .iter()
            .filter(|(path, role)| *role == Role::Kustomization && !is_upstreams(path))
        {
            for kustomization in parse(path) {
                let root = kustomization.root();
                let lists = ["patches", "patchesJson6902", "patchesStrategicMerge"]
                    .map(|key| root.get(key));
                for entry in lists.into_iter().flat_map(Node::items) {
                    let text = entry.find("patch").or(entry.find("path")).unwrap_or(entry);
                    let documents = match text.name() == "patch" || text.text().contains('\n') {
                        true => Document::in_block(text),
                        false => parse(&paths::tidy(&path.with_file_name(text.text()))),
                    };
                    overlay.patches.push(Patch {
                        entry: (overlay.kustomizations.len(), entry.id()),
                        documents,
                    });
                }
                overlay.moves_objects |= root.get("namespace").exists();
                overlay.kustomizations.push(kustomization);
            }
        }
        overlay
    }

    /// `theirs` compares the base with upstream. Only what has reached these resources counts.
    pub fn stale<'a>(
        &'a self,
        theirs: &Comparison<'a>,
        resources: &'a Resources<'a>,
    ) -> Vec<StaleReference<'a>> {
        let passages = ObjectHistory::all(theirs, resources);
        let mut stale: Vec<StaleReference<'a>> = self
            .patches
            .iter()
            .flat_map(|patch| self.in_patch(patch, &passages, resources))
            .collect();
        for root in self.kustomizations.iter().map(Document::root) {
            for replacement in root.get("replacements").items() {
                let targets = replacement
                    .get("targets")
                    .items()
                    .filter_map(|target| target.find("select"));
                let selectors = targets.chain(replacement.find("source"));
                stale.extend(
                    selectors.flat_map(|it| objects::in_target(self, it, &passages, resources)),
                );
            }
            stale.extend(
                root.get("replicas")
                    .items()
                    .filter_map(|it| settings::replicas(it, &passages, resources)),
            );
            stale.extend(
                root.get("images")
                    .items()
                    .filter_map(|it| settings::image(it, &passages, resources)),
            );
        }
        // A file may be listed twice.
        let mut seen = foldhash::HashSet::default();
        stale.retain(|it| {
            seen.insert((
                it.node.place().file.name.clone(),
                it.node.span(),
                it.replacement.clone(),
            ))
        });
        stale
    }

    fn in_patch<'a>(
        &'a self,
        patch: &'a Patch,
        passages: &[ObjectHistory<'a>],
        resources: &Resources<'_>,
    ) -> Vec<StaleReference<'a>> {
        let entry = Node::new(&self.kustomizations[patch.entry.0], patch.entry.1);
        let target = entry.find("target");
        let mut stale = target
            .map(|it| objects::in_target(self, it, passages, resources))
            .unwrap_or_default();
        let selector = target.map(|target| self.selector(target));
        for root in patch.documents.iter().map(Document::root) {
            let is_for = |object: &Object| match &selector {
                Some(selector) => selector.selects(object.root(), &[]),
                None => objects::names(self, root, object),
            };
            let patched: Vec<&ObjectHistory<'a>> = passages
                .iter()
                .filter(|it| is_for(it.was) || it.own.is_some_and(is_for))
                .collect();
            if target.is_none() && !resources.objects.iter().any(is_for) {
                stale.extend(
                    patched
                        .iter()
                        .take(1)
                        .flat_map(|passage| objects::in_header(root, passage)),
                );
            }
            let others: Vec<&Object> = resources
                .objects
                .iter()
                .filter(|object| is_for(object))
                .collect();
            stale.extend(containers::in_patch(root, &patched, &others));
        }
        // A patch in a quoted string has no lines of its own.
        for unplaced in stale
            .iter_mut()
            .filter(|it| it.node.place().file.name.is_empty())
        {
            (unplaced.node, unplaced.replacement) = (entry.find("patch").unwrap_or(entry), None);
        }
        stale
    }

    fn selector(&self, target: Node<'_>) -> Target {
        if self.moves_objects {
            Target::new(target).by_type_and_name()
        } else {
            Target::new(target)
        }
    }
}
