//! Reads the local files of a kustomization that was not built, and works out what the build could change in each object.
//!
//! Only kustomize can say what the output is. So this errs on the safe side: an object that any patch or replacement may
//! be aimed at counts as changed.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::entries::PatchText;
use super::ineffective_edits::INEFFECTIVE_EDIT;
use super::kustomization::{Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use super::replaced_containers::ReplacedContainer;
use super::{address, private_files};
use crate::files::View;
use crate::finding::Finding;
use crate::load::{self, Contents, StandIns};
use crate::model::{Document, Node, Object, Standing};
use crate::paths;
use crate::settings::Settings;

/// The fields of a kustomization that change objects without a patch, each with the fields of theirs that it sets.
const TRANSFORMERS: [(&str, &[&str]); 8] = [
    ("namespace", &["namespace"]),
    ("namePrefix", &["metadata.name"]),
    ("nameSuffix", &["metadata.name"]),
    ("commonLabels", &["labels", "selector", "podSelector"]),
    ("labels", &["labels", "selector", "podSelector"]),
    ("commonAnnotations", &["annotations"]),
    ("images", &["image"]),
    ("replicas", &["replicas"]),
];

/// The fields of a kustomization with which it may change anything in any object.
const OPEN_FIELDS: [&str; 3] = ["transformers", "configurations", "vars"];

/// kustomize leaves an object with this annotation out of its output.
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// Adds the objects of the kustomization's own resources and patches to `contents`, each to be checked by itself.
pub fn add_local_files(
    kustomization: &Kustomization,
    view: &View,
    settings: &Settings,
    contents: &mut Contents,
) {
    // Without a build, nothing marks the values that must be kept out of reports.
    let private = private_files::stand_in_files(kustomization, view, &mut StandIns::default());
    let is_private = |path: &Path| {
        let name = paths::display_name(path);
        private.iter().any(|file| file.name == name)
    };

    let changes = Changes::of(kustomization, view);
    let has_failed = contents.findings.iter().any(|it| it.rule.is_failure);
    let mut seen = HashSet::default();
    let mut custom_resources = Vec::new();
    let mut custom_patches = Vec::new();

    for (path, role) in &kustomization.files {
        if !matches!(role, Role::Resource | Role::Patch) || is_private(path) {
            continue;
        }
        if !seen.insert(view.real(path)) {
            continue;
        }

        // kustomize says what is wrong with a file that cannot be read.
        let Ok(file) = view.text(path) else {
            continue;
        };
        let Ok(read) = load::manifests_in(&file, settings) else {
            continue;
        };

        contents.commented.extend(read.commented);
        if !has_failed {
            let findings = read.findings.into_iter();
            let syntax_errors = findings.filter(|it| it.rule == load::SYNTAX_ERROR);
            contents.findings.extend(syntax_errors);
        }

        for family in read.families {
            if family[0].api.is_none() {
                match role {
                    Role::Patch => custom_patches.push(family[0].clone()),
                    _ => custom_resources.push(family[0].clone()),
                }
            }

            let standing = match role {
                Role::Patch => changes.standing_of_patch(&family[0], path),
                _ => changes.standing_of_resource(&family[0]),
            };
            if let Some(standing) = standing {
                contents.add_apart(family, standing);
            }
        }
    }

    for patch in &custom_patches {
        if !changes.may_keep_images(patch) {
            let findings = replaced_containers(patch, &custom_resources);
            contents.findings.extend(findings);
        }
    }
}

/// A finding for each container that loses its image when the patch is applied to the resource of its name.
fn replaced_containers(patch: &Object, resources: &[Object]) -> Vec<Finding> {
    let mut resources = resources.iter();
    let Some(resource) =
        resources.find(|it| it.kind() == patch.kind() && it.name() == patch.name())
    else {
        return Vec::new();
    };

    let mut findings = Vec::new();
    for container in ReplacedContainer::all(resource.root(), patch.root()) {
        let place = container.patched.get("name").place();
        let mut finding = Finding::new(INEFFECTIVE_EDIT, place, container.message());
        finding
            .related(container.original.place(), "the base has them here")
            .help(ReplacedContainer::HELP);
        findings.push(finding);
    }
    findings
}

/// All that the kustomizations of a build may do to its objects.
#[derive(Default)]
struct Changes {
    /// The names of the fields that its transformers set.
    fields_set: Vec<&'static str>,
    edits: Vec<Edit>,
    /// Whether a schema may tell kustomize how to merge the lists of custom resources.
    has_schema: bool,
}

/// A patch, a replacement or a plugin.
#[derive(Default)]
struct Edit {
    /// The kind that it is aimed at, or a pattern for it. Empty for any kind.
    kind: String,
    /// Likewise for the name.
    name: String,
    /// The names of the fields that it may remove or replace.
    words: Vec<String>,
    /// The file that it is written in, if it is a patch with a file of its own.
    patch_file: Option<PathBuf>,
}

impl Changes {
    fn of(kustomization: &Kustomization, view: &View) -> Self {
        let view = view.with_edits(kustomization.rewritten.clone());
        let mut changes = Self::default();

        for path in kustomization.paths_of(Role::Kustomization) {
            let text = view.text(path).ok();
            if let Some(file) = text.as_ref().and_then(KustomizationFile::parse) {
                changes.add(&file, path.parent().unwrap_or(path), &view);
            }
        }
        changes
    }

    fn add(&mut self, file: &KustomizationFile, folder: &Path, view: &View) {
        for (field, fields_set) in TRANSFORMERS {
            if file.root().get(field).exists() {
                self.fields_set.extend(fields_set);
            }
        }

        self.has_schema |= file.root().get("openapi").exists();

        let has_open_field = OPEN_FIELDS.iter().any(|it| file.root().get(it).exists());
        if has_open_field || file.components().any(address::is_remote) {
            self.edits.push(Edit::default());
        }

        for item in file.items("replacements") {
            match item.get("path").str() {
                Some(path) => {
                    let documents = documents_at(&folder.join(path), view);
                    for document in &documents {
                        self.add_replacements(document.root());
                    }
                }
                None => self.add_replacements(item),
            }
        }

        for entry in file.patches() {
            match entry.text() {
                PatchText::Inline(node) => {
                    let documents = Document::embedded(node.text()).unwrap_or_default();
                    self.add_patches(&documents, entry.target, None);
                }
                PatchText::File(name) => {
                    let path = folder.join(name);
                    let documents = documents_at(&path, view);
                    if documents.is_empty() {
                        self.edits.push(Edit::default());
                    }
                    self.add_patches(&documents, entry.target, Some(&path));
                }
            }
        }
    }

    /// `root` is one replacement, or a list of them.
    fn add_replacements(&mut self, root: Node<'_>) {
        for node in root.descendants() {
            if let Some(select) = node.find("select") {
                self.edits.push(Edit {
                    kind: select.get("kind").text().to_owned(),
                    name: select.get("name").text().to_owned(),
                    words: words_in(node),
                    ..Edit::default()
                });
            }
        }
    }

    fn add_patches(&mut self, patches: &[Document], target: Option<Node<'_>>, file: Option<&Path>) {
        for patch in patches.iter().map(Document::root) {
            let (kind, name) = match target {
                Some(target) => (target.get("kind"), target.get("name")),
                None => (patch.get("kind"), patch.at("metadata.name")),
            };

            self.edits.push(Edit {
                kind: kind.text().to_owned(),
                name: name.text().to_owned(),
                words: words_in(patch),
                patch_file: file.map(Path::to_owned),
            });
        }
    }

    /// Whether the containers that this patch names may have images in the output, though it gives them none.
    fn may_keep_images(&self, patch: &Object) -> bool {
        let may_set_image = |edit: &Edit| {
            may_match(&edit.kind, patch.kind())
                && may_match(&edit.name, patch.name())
                && edit.words.iter().any(|word| word == "image")
        };
        self.has_schema || self.edits.iter().any(may_set_image)
    }

    /// `None` for an object that is not in the output.
    fn standing_of_resource(&self, object: &Object) -> Option<Standing> {
        if object.at("metadata.annotations").get(LOCAL_CONFIG).exists() {
            return None;
        }

        let mut is_changed = false;
        let mut words = Vec::new();
        for edit in &self.edits {
            if may_match(&edit.kind, object.kind()) && may_match(&edit.name, object.name()) {
                is_changed = true;
                words.extend_from_slice(&edit.words);
            }
        }

        if is_changed {
            return Some(Standing::Part(words));
        }

        // To set the namespace also renames a Namespace.
        let mut fields_set = self.fields_set.clone();
        if object.is("", "Namespace") && fields_set.contains(&"namespace") {
            fields_set.push("metadata.name");
        }
        Some(Standing::Whole(fields_set))
    }

    /// `None` for a patch with a target of another kind or of any kind, since kustomize then ignores the patch's own.
    fn standing_of_patch(&self, patch: &Object, path: &Path) -> Option<Standing> {
        let is_for_its_kind =
            |edit: &Edit| edit.patch_file.as_deref() == Some(path) && edit.kind == patch.kind();

        if self.edits.iter().any(is_for_its_kind) {
            Some(Standing::Part(Vec::new()))
        } else {
            None
        }
    }
}

fn documents_at(path: &Path, view: &View) -> Vec<Document> {
    let Ok(file) = view.text(path) else {
        return Vec::new();
    };
    Document::all_in(&file).unwrap_or_default()
}

/// The keys of a patch or a replacement, and the steps of the paths in it.
fn words_in(root: Node<'_>) -> Vec<String> {
    let mut words = Vec::new();
    for node in root.descendants() {
        words.extend(node.text().split(['/', '.']).map(str::to_owned));
    }
    words
}

/// Whether a selector's kind or name may be for an object's. The selector may be a regular expression, and the build may
/// have added a prefix or a suffix to the name by then.
fn may_match(wanted: &str, own: &str) -> bool {
    let is_pattern = wanted.contains(['*', '+', '?', '|', '[', '(', '\\', '^', '$']);
    wanted.is_empty() || is_pattern || wanted.contains(own)
}
