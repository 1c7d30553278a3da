//! Answers the questions that the rest of kcheck asks about where a field of kustomize's output came from.
//!
//! Each built document points to its build's `Origins`, through the `BuildTracer` trait. A finding asks the `Origins`
//! for the place to report. An edit asks which line to change, and which patches must change along with an object.

use std::sync::Arc;

use super::remote_source::RemoteSource;
use super::sources::Sources;
use super::target::{Lineage, Target, split_api_version};
use super::trace::{chart_value_behind, remote_behind, source_of};
use crate::build::trace::place as place_of_traced;
use crate::model::{BuildTracer, ChartTemplate, Node};
use crate::redact::Redacted;
use crate::text::{File, Place};

/// Where the objects of one build came from.
pub struct Origins {
    /// The kustomization's folder, as reports name it.
    pub build_name: String,
    /// The file that defines the build. A node that no source explains is reported there.
    pub root_file: Arc<File>,
    /// The build's kustomization files, resources and patches.
    pub sources: Sources,
}

impl BuildTracer for Origins {
    fn build_name(&self) -> &str {
        &self.build_name
    }

    /// The file to point at when no line is known.
    fn file(&self) -> &Arc<File> {
        &self.root_file
    }

    /// The node of a source file that spells out this built node. `None` if the sources have only a `${NAME}` there, or
    /// only a node nearby.
    fn source(&self, node: Node<'_>) -> Option<Node<'_>> {
        let traced = source_of(node, &self.sources)?;
        if traced.is_literal() {
            Some(traced.node)
        } else {
            None
        }
    }

    /// Where to report a built node: at its source, or else as near to it as is known.
    fn place(&self, node: Node<'_>) -> Place {
        // A report shows the line, so it must not be one that holds a Secret's value.
        if let Some(value) = chart_value_behind(node, &self.sources)
            && !node.is_secret()
        {
            return value.place();
        }

        let traced = source_of(node, &self.sources);
        place_of_traced(traced, &self.root_file)
    }

    /// The value that a remote chart put here, or the variable of a Flux Kustomization that was substituted for a `${NAME}`.
    fn value_behind(&self, node: Node<'_>) -> Option<Node<'_>> {
        if let Some(value) = chart_value_behind(node, &self.sources) {
            return Some(value);
        }

        let traced = source_of(node, &self.sources)?;

        // No variable is involved if the source spells the value out, or if the output lacks the field.
        let is_in_output = node.is_written();
        if traced.is_literal() || !is_in_output {
            return None;
        }

        for kustomization in self.sources.kustomizations() {
            for (name, value) in kustomization.flux_variables() {
                // This is `${NAME` with no closing brace, so that it also finds `${NAME:=default}`.
                let usage = ["${", name].concat();
                if traced.node.text().contains(&usage) && node.text() == value.text() {
                    return Some(value);
                }
            }
        }
        None
    }

    /// The fields of `images` and `replicas` entries that may have set this built value.
    fn source_values(&self, node: Node<'_>) -> Vec<Node<'_>> {
        match node.name() {
            "image" => self.values_in_image(node.text()),
            "replicas" => self.replica_counts_of(node.document().root()),
            _ => Vec::new(),
        }
    }

    /// Whether a patch set this built node.
    fn is_from_patch(&self, node: Node<'_>) -> bool {
        let Some(traced) = source_of(node, &self.sources) else {
            return false;
        };

        // A trace that is not exact has found only a node nearby, which did not set the value.
        if !traced.is_exact {
            return false;
        }

        let mut patches = self.sources.patches().iter();
        patches.any(|patch| std::ptr::eq(&patch.document, traced.node.document()))
    }

    fn data_file_with(&self, text: &str) -> Option<&Arc<File>> {
        self.sources
            .data_files
            .iter()
            .find(|file| *file.text == text)
    }

    /// `None` also where several resources may be the one.
    fn resource_of(&self, root: Node<'_>) -> Option<Node<'_>> {
        match self.sources.resources_of(root)[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The fields of patches and selectors that repeat this object's `apiVersion`. An edit that changes the version
    /// must change them too.
    fn api_version_mentions(&self, root: Node<'_>) -> Vec<Node<'_>> {
        let api_version = root.get("apiVersion").text();
        let resources = self.sources.resources_of(root);
        // A patch may name the object as it is in its resource file, or as it is in the output.
        let lineage = Lineage {
            built: root,
            resources: &resources,
        };

        let mut fields = Vec::new();
        for patch in self.sources.patches() {
            if patch.applies_to(lineage) {
                fields.extend(fields_that_repeat(api_version, patch.document.root()));
            }
        }
        for node in self.sources.kustomization_nodes() {
            if is_selector_of(node, lineage) {
                fields.extend(fields_that_repeat(api_version, node));
            }
        }
        fields
    }

    /// Only a Helm chart has a `crds/` folder.
    fn is_in_crds_folder(&self) -> bool {
        false
    }

    /// No template of a chart is traced through kustomize.
    fn chart(&self) -> Option<&dyn ChartTemplate> {
        None
    }

    /// The remote base, file or chart that made this node's object.
    fn foreign_source(&self, node: Node<'_>) -> Option<String> {
        remote_behind(node, &self.sources).map(RemoteSource::label)
    }

    /// Whether a Secret in the build's files takes this value from a YAML anchor or a variable.
    fn gives_to_secret(&self, value: &str) -> bool {
        let mut files = self.sources.texts();
        files.any(|file| Redacted::new(file).gives_to_secret(value))
    }
}

impl Origins {
    /// The `newTag`, `newName` and `digest` of each `images` entry that may have made this built image.
    fn values_in_image(&self, image: &str) -> Vec<Node<'_>> {
        let mut values = Vec::new();

        for kustomization in self.sources.kustomizations() {
            for entry in kustomization.images() {
                let resulting_name = entry.new_name.unwrap_or(entry.name);
                if image.contains(resulting_name.text()) {
                    values.extend(entry.new_tag);
                    values.extend(entry.new_name);
                    values.extend(entry.digest);
                }
            }
        }
        values
    }

    /// The `count` of each `replicas` entry that may be for this built object.
    fn replica_counts_of(&self, object: Node<'_>) -> Vec<Node<'_>> {
        let built_name = object.at("metadata.name").text();
        let mut counts = Vec::new();

        for kustomization in self.sources.kustomizations() {
            for entry in kustomization.replicas() {
                if built_name.contains(entry.name.text()) {
                    counts.extend(entry.count);
                }
            }
        }
        counts
    }
}

/// Whether a node of a kustomization names an object's kind and may select that object, as it is in its resource file
/// or in the output. The node may be a patch's `target`, the `select` or `source` of a replacement, or the `objref` of
/// a variable.
fn is_selector_of(node: Node<'_>, lineage: Lineage<'_>) -> bool {
    matches!(node.name(), "target" | "select" | "source" | "objref")
        && node.get("kind").exists()
        && Target::new(node).selects_resource_or_output(lineage)
}

/// The mapping's `apiVersion`, `group` and `version` fields that agree with `api_version`. For `apps/v1`, those are
/// `apiVersion: apps/v1`, `group: apps` and `version: v1`.
fn fields_that_repeat<'s>(api_version: &str, map: Node<'s>) -> Vec<Node<'s>> {
    let (group, version) = split_api_version(api_version);
    let expected = [
        ("apiVersion", api_version),
        ("group", group),
        ("version", version),
    ];

    let mut fields = Vec::new();
    for (key, text) in expected {
        let field = map.get(key);
        if field.is(text) {
            fields.push(field);
        }
    }
    fields
}
