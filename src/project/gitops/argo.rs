//! Works out what an Argo CD Application or ApplicationSet deploys from this repository.
//!
//! An ApplicationSet is first expanded to its Applications, and each source of an Application is followed by itself. As
//! in Argo CD, the folder that a source names decides the tool: it is a kustomization, a chart or a directory of
//! manifests. A source is not followed if something that it needs is unknown, such as a plugin or a placeholder's
//! value, since checking the source without that information would raise false alarms.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::argo_generators::{Parameters, generate};
use super::deployed::{
    DeployedSources, Destination, GitOpsContext, file_of, placement_by, usable_release_name,
};
use super::this_repository::{Target, ThisRepository};
use crate::files::View;
use crate::helm::{Release, Values};
use crate::kustomize::Kustomization;
use crate::model::{Document, ImageRef, Node, Object};
use crate::paths;
use crate::project::source::{Build, Placement, Source};

/// The options under a source's `kustomize` that are written just as in a kustomization.
const KUSTOMIZE_FIELDS: [&str; 6] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "components",
    "patches",
    "replicas",
];

/// The folders of this repository that an object deploys.
pub fn targets<'a>(
    repository: &ThisRepository,
    view: &View,
    object: &'a Object,
) -> Vec<Target<'a>> {
    application_sources(repository, view, object)
        .iter()
        .filter_map(|source| source.target(repository))
        .collect()
}

/// What an object deploys, for each of its sources that can be followed.
pub fn deployed_by(object: &Object, context: GitOpsContext<'_>) -> Vec<DeployedSources> {
    application_sources(context.repository, context.view, object)
        .iter()
        .filter_map(|source| source.deployed(context))
        .collect()
}

/// One source of one Application.
struct ApplicationSource<'a> {
    /// The Application, or the ApplicationSet that generates it.
    object: &'a Object,
    /// The mapping with the Application's `metadata` and `spec`. In an ApplicationSet, that is the template.
    application: Node<'a>,
    /// The Application's `spec.source`, or an item of its `spec.sources`.
    source: Node<'a>,
    /// The values for an ApplicationSet's placeholders. A plain Application has none.
    parameters: Parameters,
}

/// Each source of each Application that an object is or generates.
fn application_sources<'a>(
    repository: &ThisRepository,
    view: &View,
    object: &'a Object,
) -> Vec<ApplicationSource<'a>> {
    let mut parameter_sets = Vec::new();
    let application = match (object.group(), object.kind()) {
        ("argoproj.io", "Application") => {
            parameter_sets.push(Parameters::default());
            object.root()
        }
        ("argoproj.io", "ApplicationSet") => {
            for generator in object.at("spec.generators").items() {
                parameter_sets.extend(generate(generator, repository, view));
            }
            object.at("spec.template")
        }
        _ => return Vec::new(),
    };

    let mut sources = Vec::new();
    for source in source_nodes(application) {
        for parameters in &parameter_sets {
            sources.push(ApplicationSource {
                object,
                application,
                source,
                parameters: parameters.clone(),
            });
        }
    }
    sources
}

/// Argo CD ignores `spec.source` when there are `spec.sources`.
fn source_nodes(application: Node<'_>) -> Vec<Node<'_>> {
    let sources = application.at("spec.sources");
    if sources.is_empty()
        && let Some(source) = application.at("spec").find("source")
    {
        return vec![source];
    }
    sources.items().collect()
}

impl<'a> ApplicationSource<'a> {
    /// A field's text. `None` unless it is there, and every placeholder in it has a value.
    fn known_text(&self, node: Node<'_>) -> Option<String> {
        self.parameters.fill(node.str()?)
    }

    /// The folder that the source names, if it is in this repository.
    fn target(&self, repository: &ThisRepository) -> Option<Target<'a>> {
        let url = self.known_text(self.source.get("repoURL"))?;
        let revision = self.source.get("targetRevision").text();
        let revision = self.parameters.fill(revision)?;
        let confidence = repository.recognize(&url, &revision)?;

        let path_node = self.source.get("path");
        let path = self.known_text(path_node)?;
        Some(Target {
            node: path_node,
            folder: repository.resolve(&path),
            confidence,
        })
    }

    fn deployed(&self, context: GitOpsContext<'_>) -> Option<DeployedSources> {
        let folder = self.target(context.repository)?.folder;
        if !context.view.is_folder(&folder) || self.source.get("plugin").exists() {
            return None;
        }

        let sources = match Build::in_folder(context.view, &folder) {
            Some(Build::Chart(with_defaults)) => {
                let release = self.release(with_defaults, context)?;
                vec![Source::Build(Build::Chart(release))]
            }
            Some(Build::Kustomization(as_written)) => {
                let kustomization = self.kustomization(as_written, &folder, context.view)?;
                vec![Source::Build(Build::Kustomization(kustomization))]
            }
            None => self.directory_files(&folder, context),
        };

        let placement = Placement {
            namespace: self.namespace(),
            ..placement_by(self.object)
        };
        Some(DeployedSources {
            placement,
            sources,
            destination: self.destination(),
        })
    }

    fn namespace(&self) -> Option<String> {
        let namespace = self.known_text(self.application.at("spec.destination.namespace"));
        namespace.filter(|namespace| !namespace.is_empty())
    }

    /// A cluster that only an unknown placeholder names is taken for Argo CD's own.
    fn destination(&self) -> Destination {
        let destination = self.application.at("spec.destination");
        let cluster = self
            .known_text(destination.get("server"))
            .or_else(|| self.known_text(destination.get("name")))
            .unwrap_or_default();

        if cluster == "in-cluster" || cluster.contains("kubernetes.default") {
            return Destination::InCluster;
        }
        Destination::named(&cluster)
    }

    /// The manifests of a plain directory. Those in its subfolders count only with `directory.recurse`.
    fn directory_files(&self, folder: &Path, context: GitOpsContext<'_>) -> Vec<Source> {
        let mut files = context.manifests_below(folder);
        files.retain(|source| !source.is_build());

        if !self.source.at("directory.recurse").is_true() {
            files.retain(|file| file.path().and_then(Path::parent) == Some(folder));
        }
        files
    }

    /// The release that the source's `helm` options make of a chart. `None` if any of its values is unknown.
    fn release(&self, with_defaults: Release, context: GitOpsContext<'_>) -> Option<Release> {
        // Later values override earlier ones.
        let mut values = self.values_files(&with_defaults.chart.folder, context)?;
        values.extend(self.inline_values()?);
        values.extend(self.helm_parameters()?);

        let name = self
            .known_text(self.source.at("helm.releaseName"))
            .or_else(|| self.known_text(self.application.at("metadata.name")));
        Some(Release {
            values,
            name: name.and_then(usable_release_name),
            namespace: self.namespace(),
            ..with_defaults
        })
    }

    /// The files of `helm.valueFiles`. `None` if a file that is needed cannot be found.
    fn values_files(&self, chart_folder: &Path, context: GitOpsContext<'_>) -> Option<Vec<Values>> {
        let helm = self.source.get("helm");
        let ignores_missing = helm.get("ignoreMissingValueFiles").is_true();

        let mut files = Vec::new();
        for entry in helm.get("valueFiles").items() {
            let written = self.known_text(entry)?;
            let path = values_file_path(&written, chart_folder, context.repository)?;

            if context.view.is_file(&path) {
                files.push(Values::File(path));
            } else if !ignores_missing {
                // It may be in another repository, or behind a plugin.
                return None;
            }
        }
        Some(files)
    }

    /// The mapping `helm.valuesObject`, or else the text of `helm.values`. `None` if an ApplicationSet has a placeholder
    /// in either. In a plain Application, `{{` is only text for the chart.
    fn inline_values(&self) -> Option<Vec<Values>> {
        let text = self.source.at("helm.values");
        let mapping = self.source.at("helm.valuesObject");

        let is_generated = self.object.kind() != "Application";
        if is_generated && (has_placeholder(text) || has_placeholder(mapping)) {
            return None;
        }

        if mapping.is_map() {
            let document = Arc::clone(&self.object.document);
            return Some(vec![Values::Inline(document, mapping.id())]);
        }

        let mut values = Vec::new();
        for document in Document::in_block(text) {
            let root = document.root().id();
            values.push(Values::Inline(Arc::new(document), root));
        }
        Some(values)
    }

    /// `helm.parameters`, as `--set` takes them. `None` if any parameter's value is unknown.
    fn helm_parameters(&self) -> Option<Vec<Values>> {
        let mut assignments = Vec::new();
        for parameter in self.source.at("helm.parameters").items() {
            let name = parameter.get("name").text();
            let value = self.parameters.fill(parameter.get("value").text())?;

            // To `--set`, a bare comma starts another assignment.
            let value = value.replace(',', "\\,");
            assignments.push(Values::Assignment(format!("{name}={value}")));
        }
        Some(assignments)
    }

    /// The folder's kustomization with the source's `kustomize` options. `None` if those hold a placeholder.
    fn kustomization(
        &self,
        as_written: Kustomization,
        folder: &Path,
        view: &View,
    ) -> Option<Kustomization> {
        let options = self.source.get("kustomize");
        if has_placeholder_below(options) {
            return None;
        }

        let fields = kustomize_fields(options);
        if fields.is_empty() {
            return Some(as_written);
        }
        Kustomization::rewritten(view, folder, Vec::new(), fields, &file_of(self.object))
    }
}

/// The file that an entry of `valueFiles` names. `/path` is from the top of the repository, and so is `$ref/path`,
/// whose other source is taken for this repository. Any other path is from the chart's folder.
fn values_file_path(
    written: &str,
    chart_folder: &Path,
    repository: &ThisRepository,
) -> Option<PathBuf> {
    if written.starts_with('$') {
        let (_, path) = written.split_once('/')?;
        return Some(repository.resolve(path));
    }
    if written.starts_with('/') {
        return Some(repository.resolve(written));
    }

    let path = paths::tidy(&chart_folder.join(written));
    Some(paths::as_argument(&path))
}

fn has_placeholder(node: Node<'_>) -> bool {
    node.text().contains("{{") || has_placeholder_below(node)
}

fn has_placeholder_below(node: Node<'_>) -> bool {
    node.descendants().any(|below| below.text().contains("{{"))
}

/// The fields that a source's `kustomize` options add to a kustomization.
fn kustomize_fields(options: Node<'_>) -> Map<String, Value> {
    let mut fields = Map::new();
    for field in KUSTOMIZE_FIELDS {
        if let Some(value) = options.find(field) {
            fields.insert(field.to_owned(), value.to_plain_json());
        }
    }

    if let Some(images) = options.find("images") {
        let entries = images.strings().map(image_entry).collect();
        fields.insert("images".to_owned(), entries);
    }
    fields
}

/// Turns an image override, such as `old=new:tag` or `name@digest`, into an entry of a kustomization's `images`.
fn image_entry(written: &str) -> Value {
    let (old_name, new_image) = match written.split_once('=') {
        Some((old_name, new_image)) => (Some(old_name), new_image),
        None => (None, written),
    };
    let image = ImageRef::parse(new_image);

    let Some(digest) = image.digest else {
        return json!({
            "name": old_name.unwrap_or(image.name),
            "newName": image.name,
            "newTag": image.tag.unwrap_or_default(),
        });
    };

    // A tag before the digest stays a part of the name.
    let new_name = match image.tag {
        Some(tag) => format!("{}:{tag}", image.name),
        None => image.name.to_owned(),
    };
    json!({
        "name": old_name.unwrap_or(&new_name),
        "newName": new_name,
        "digest": digest,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_override_becomes_a_kustomize_entry() {
        assert_eq!(
            image_entry("web=example.com:5000/web:2"),
            json!({"name": "web", "newName": "example.com:5000/web", "newTag": "2"})
        );
        assert_eq!(
            image_entry("web=shop:2@sha256:abc"),
            json!({"name": "web", "newName": "shop:2", "digest": "sha256:abc"})
        );
    }
}
