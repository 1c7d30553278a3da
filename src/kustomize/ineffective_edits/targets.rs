//! Reports a patch whose `target` selects no object at any step of the build.
//!
//! The target is tried on the output, then on the resources in their files, and then on the names that an object may
//! have in between. If all fail, the finding points at the field that is probably misspelled.

use super::build_ends::BuildEnds;
use super::rule::INEFFECTIVE_EDIT;
use crate::finding::{Finding, Severity};
use crate::kustomize::entries::PatchEntry;
use crate::kustomize::target::{Lineage, Target};
use crate::load::documents;
use crate::model::{Node, Object};
use crate::settings::Settings;
use crate::text::closest;

/// The part of a target that is probably wrong.
struct Mistake<'a> {
    node: Node<'a>,
    /// A kind or a name in the output that is spelled much like it.
    suggestion: Option<&'a str>,
}

impl<'a> BuildEnds<'a> {
    /// The finding for a patch, if its target matches nothing.
    pub fn check_patch(&self, entry: PatchEntry<'a>) -> Option<Finding> {
        let node = entry.target?;

        // An object from an unseen source leaves no trace if the patch deletes it.
        if self.has_unseen_sources && may_delete(entry) {
            return None;
        }

        let target = Target::new(node);
        if self
            .built
            .iter()
            .any(|object| target.selects(object.root()))
        {
            return None;
        }
        if self.may_select_on_the_way(&target) || self.names_renamed_and_deleted_object(node) {
            return None;
        }

        let mistake = self.find_mistake(node);
        let message = format!(
            "the target {} matches no object, so its patch is not applied",
            node.show()
        );
        let help = match mistake.suggestion {
            Some(suggestion) => format!("did you mean {suggestion}?"),
            None => "name an object of this build, or remove the patch".to_owned(),
        };

        let mut finding = Finding::new(INEFFECTIVE_EDIT, mistake.node.place(), message);
        finding.help(help);

        // A selector sets a policy for whatever objects ask for it, and there may be none yet.
        let has_selector = ["labelSelector", "annotationSelector"]
            .iter()
            .any(|key| node.get(key).exists());
        if has_selector && !node.get("name").exists() && mistake.suggestion.is_none() {
            finding.level(Severity::Note);
        }
        Some(finding)
    }

    /// Whether a target may select an object at some step before the end of the build.
    fn may_select_on_the_way(&self, target: &Target) -> bool {
        let by_type_and_name = target.by_type_and_name();

        // If two kustomizations set the namespace, an object passes through a namespace that is in neither its file nor
        // the output.
        let kustomizations = self.sources.kustomizations();
        let namespace_count = kustomizations.filter(|file| file.sets_namespace()).count();
        let target = if namespace_count > 1 {
            &by_type_and_name
        } else {
            target
        };

        for resource in self.sources.resources() {
            // A resource that the build deletes is not in the output, so there is nothing to say what its namespace and
            // labels became.
            let is_selected = if self.is_in_output(resource) {
                target.selects(resource.root())
            } else {
                by_type_and_name.selects(resource.root())
            };
            if is_selected {
                return true;
            }
        }

        for object in self.built {
            let resources = self.sources.resources_of(object.root());
            let lineage = Lineage {
                built: object.root(),
                resources: &resources,
            };
            if target.selects_on_the_way(lineage) {
                return true;
            }
        }
        false
    }

    /// Whether the output may have a resource, perhaps with a prefix or a suffix on its name.
    fn is_in_output(&self, resource: &Object) -> bool {
        let mut built = self.built.iter();
        built.any(|object| {
            object.kind() == resource.kind() && object.name().contains(resource.name())
        })
    }

    /// Whether a target names an object that is deleted after a base gave it a prefix or a suffix. That name is then
    /// in no file and in no output.
    fn names_renamed_and_deleted_object(&self, target: Node<'_>) -> bool {
        let kind = target.get("kind").text();
        let name = target.get("name").text();
        let is_of_kind = |object: &Object| kind.is_empty() || object.kind() == kind;

        let original_name = self.without_prefixes_and_suffixes(name);
        if original_name == name {
            return false;
        }

        let mut built = self.built.iter();
        if built.any(|object| is_of_kind(object) && object.name().contains(original_name)) {
            return false;
        }

        for file in self.sources.manifest_texts() {
            if !file.text.contains(original_name) {
                continue;
            }
            for object in documents::objects_in(file, &Settings::default()) {
                if is_of_kind(&object) && object.name() == original_name {
                    return true;
                }
            }
        }
        false
    }

    fn without_prefixes_and_suffixes<'n>(&self, mut name: &'n str) -> &'n str {
        for file in self.sources.kustomizations() {
            name = name.strip_prefix(file.name_prefix()).unwrap_or(name);
            name = name.strip_suffix(file.name_suffix()).unwrap_or(name);
        }
        name
    }

    /// Blames the target's `kind` if no object has that kind, or else its `name` if no object of the kind has that
    /// name, or else the whole target.
    fn find_mistake(&self, target: Node<'a>) -> Mistake<'a> {
        let kind = target.get("kind");
        let name = target.get("name");

        let mut names_of_kind = Vec::new();
        for object in self.built {
            if object.kind() == kind.text() {
                names_of_kind.push(object.name());
            }
        }

        if names_of_kind.is_empty() && !kind.text().is_empty() {
            let kinds = self.built.iter().map(|object| object.kind());
            return Mistake {
                node: kind,
                suggestion: closest(kind.text(), kinds),
            };
        }

        if !name.text().is_empty() && !names_of_kind.contains(&name.text()) {
            return Mistake {
                node: name,
                suggestion: closest(name.text(), names_of_kind),
            };
        }

        Mistake {
            node: target,
            suggestion: None,
        }
    }
}

/// Whether a patch may be a `$patch: delete`. A patch that is in a file is not opened to find out.
fn may_delete(entry: PatchEntry<'_>) -> bool {
    let is_in_file = entry.path.is_some_and(Node::exists);
    is_in_file
        || entry
            .patch
            .is_some_and(|patch| patch.text().contains("delete"))
}
