//! Makes the build of a Flux Kustomization: its folder, with the patches, images, names and labels that it adds.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::folder::Folder;
use super::source::SourceResolver;
use super::variables;
use crate::files::View;
use crate::kustomize::Kustomization;
use crate::model::{Node, Object, Obstacle, Renderable, variable};
use crate::paths;
use crate::project::gitops::applied::AppliedObjects;
use crate::project::gitops::deployed::{
    DeployedSources, Destination, GitOpsContext, file_of, known_text, placement_by,
};
use crate::project::gitops::this_repository::{Confidence, Target};
use crate::project::source::{Build, Placement, Source};

/// The fields of a kustomization that a Flux Kustomization can set, each with where it sets it.
const KUSTOMIZE_FIELDS: [(&str, &str); 6] = [
    ("namespace", "spec.targetNamespace"),
    ("namePrefix", "spec.namePrefix"),
    ("nameSuffix", "spec.nameSuffix"),
    ("patches", "spec.patches"),
    ("images", "spec.images"),
    ("components", "spec.components"),
];

pub fn target<'a>(object: &'a Object, resolver: SourceResolver<'_>) -> Option<Target<'a>> {
    resolver.locate(object, object.at("spec.path"), object.at("spec.sourceRef"))
}

/// `None` for an object that names no source, and so can only be a patch.
pub fn deployed_by(
    object: &Object,
    applied: &AppliedObjects,
    resolver: SourceResolver<'_>,
    context: GitOpsContext<'_>,
) -> Option<DeployedSources> {
    let source_ref = object.at("spec.sourceRef");
    if !source_ref.exists() {
        return None;
    }

    let unrendered = |obstacle, reason| {
        let namespace = known_text(object.at("spec.targetNamespace"));
        let deployed =
            DeployedSources::unrendered(object, Renderable::Build, namespace, obstacle, reason);
        Some(deployed)
    };

    let path = object.at("spec.path");
    if path.exists() && known_text(path).is_none() {
        return unrendered(Obstacle::UnknownInput, "its path holds a variable".into());
    }
    let Some(target) = target(object, resolver) else {
        return unrendered(Obstacle::RemoteSource, resolver.why_elsewhere(source_ref));
    };
    if !context.repository.has_folder(context.view, &target.folder) {
        let obstacle = match target.confidence {
            Confidence::Sure => Obstacle::Failed,
            Confidence::Likely => Obstacle::RemoteSource,
        };
        return unrendered(obstacle, "its path is not in this repository".into());
    }

    let folder = Folder {
        path: &target.folder,
        context,
        git_repository: resolver.git_repository(object, source_ref),
        confidence: target.confidence,
    };
    let placement = Placement {
        substitution: variables::of(object, applied),
        ..placement_by(object)
    };

    Some(DeployedSources {
        placement,
        sources: with_added_fields(folder.sources(), object, &target.folder, context.view),
        destination: Destination::of_flux_object(object),
    })
}

/// If the object has patches or the like to add, all that its folder holds becomes one kustomization with those fields,
/// as Flux would write it.
fn with_added_fields(
    sources: Vec<Source>,
    object: &Object,
    folder: &Path,
    view: &View,
) -> Vec<Source> {
    let mut fields = kustomize_fields(object, folder, view);

    // kustomize refuses a kustomization that says nothing. Flux gives it this field, so that it builds.
    if let [Source::Build(Build::Kustomization(only))] = &sources[..]
        && only.folder == folder
        && only.names_nothing()
    {
        fields.insert("buildMetadata".to_owned(), json!(["originAnnotations"]));
    }

    let mut resources = Vec::new();
    for path in sources.iter().filter_map(Source::path) {
        if let Ok(relative) = path.strip_prefix(folder) {
            resources.push(paths::with_slashes(relative));
        }
    }
    if fields.is_empty() || resources.is_empty() {
        return sources;
    }

    let Some(rewritten) =
        Kustomization::rewritten(view, folder, resources, fields, &file_of(object))
    else {
        return sources;
    };

    let mut refusals = sources;
    refusals.retain(|source| source.path().is_none());
    refusals.push(Source::Build(Build::Kustomization(rewritten)));
    refusals
}

/// The fields that a Flux Kustomization adds to the kustomization in its folder.
fn kustomize_fields(object: &Object, folder: &Path, view: &View) -> Map<String, Value> {
    let mut fields = common_metadata_fields(object.at("spec.commonMetadata"));

    for (field, keys) in KUSTOMIZE_FIELDS {
        let value = object.at(keys);
        if value.exists() && !value.is_empty() {
            fields.insert(field.to_owned(), value.to_json_with_variables());
        }
    }

    if let Some(Value::Array(components)) = fields.get_mut("components") {
        let ignores_missing = object.at("spec.ignoreMissingComponents").is_true();
        components.retain(|component| match component.as_str() {
            Some(path) if variable::is_in(path) => false,
            Some(path) if ignores_missing => view.is_folder(&folder.join(path)),
            _ => true,
        });
    }
    fields
}

/// The fields of a kustomization that put `commonMetadata` on each object, and not on its pods or selectors.
pub fn common_metadata_fields(metadata: Node<'_>) -> Map<String, Value> {
    let mut fields = Map::new();

    let labels = metadata.get("labels");
    if labels.is_map() && !labels.is_empty() {
        let entry = json!({"pairs": labels.to_json_with_variables()});
        fields.insert("labels".to_owned(), json!([entry]));
    }

    let annotations = metadata.get("annotations");
    if annotations.is_map() && !annotations.is_empty() {
        let transformer = json!({
            "apiVersion": "builtin",
            "kind": "AnnotationsTransformer",
            "metadata": {"name": "common-metadata"},
            "annotations": annotations.to_json_with_variables(),
            "fieldSpecs": [{"path": "metadata/annotations", "create": true}],
        });

        // The line break tells kustomize that this is the transformer itself, and not its path.
        let inline = format!("{transformer}\n");
        fields.insert("transformers".to_owned(), json!([inline]));
    }
    fields
}
