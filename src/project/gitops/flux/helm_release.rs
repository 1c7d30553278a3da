//! Makes the release of a Flux HelmRelease: its chart, with its name, namespace, values and post-renderers.

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::kustomization::common_metadata_fields;
use super::source::SourceResolver;
use super::{remote_chart, values};
use crate::helm::{CHART, LONGEST_RELEASE_NAME, Release};
use crate::model::{Object, Obstacle, Renderable};
use crate::project::gitops::applied::AppliedObjects;
use crate::project::gitops::deployed::{DeployedSources, Destination, known_text, placement_by};
use crate::project::gitops::this_repository::Target;
use crate::project::source::{Build, Placement, Source};

/// How many characters of a hash end a release name that Flux has shortened.
const HASH_LENGTH: usize = 12;

pub fn target<'a>(object: &'a Object, resolver: SourceResolver<'_>) -> Option<Target<'a>> {
    let chart = object.at("spec.chart.spec");
    resolver.locate(object, chart.get("chart"), chart.get("sourceRef"))
}

/// `None` for an object that names no chart, and so can only be a patch.
pub fn deployed_by(
    object: &Object,
    applied: &AppliedObjects,
    resolver: SourceResolver<'_>,
) -> Option<DeployedSources> {
    let source_ref = object.at("spec.chart.spec.sourceRef");
    if !source_ref.exists() && !object.at("spec.chartRef").exists() {
        return None;
    }

    let namespace = namespace(object);
    let unrendered = |obstacle, reason| {
        let deployed =
            DeployedSources::unrendered(object, Renderable::Release, namespace, obstacle, reason);
        Some(deployed)
    };

    let (with_defaults, source_files) = if remote_chart::is_remote(object) {
        match remote_chart::named_by(object, resolver) {
            Ok(named) => (Release::of_remote(named.release), named.files),
            Err(reason) => return unrendered(Obstacle::RemoteSource, reason),
        }
    } else {
        match local_chart(object, resolver) {
            Ok(release) => (release, Vec::new()),
            Err(reason) => return unrendered(Obstacle::RemoteSource, reason),
        }
    };

    let values = values::of(object, applied, resolver);
    let release = Release {
        values: values.layers,
        name: release_name(object),
        namespace: namespace.map(str::to_owned),
        ..with_defaults
    };
    let placement = Placement {
        namespace: release.namespace.clone(),
        looked_at: [source_files, values.holder_files].concat(),
        lacks_values: values.are_partial,
        post_renderers: post_renderers(object),
        ..placement_by(object)
    };

    Some(DeployedSources {
        placement,
        sources: vec![Source::Build(Build::Chart(release))],
        destination: Destination::of_flux_object(object),
    })
}

/// The error says why the chart is not in this repository.
fn local_chart(object: &Object, resolver: SourceResolver<'_>) -> Result<Release, String> {
    let Some(target) = target(object, resolver) else {
        return Err(resolver.why_elsewhere(object.at("spec.chart.spec.sourceRef")));
    };

    let folder = &target.folder;
    let has_folder = resolver.repository.has_folder(resolver.view, folder);
    if !has_folder || !resolver.view.is_file_as_spelled(&folder.join(CHART)) {
        return Err("its path holds no chart in this repository".to_owned());
    }
    Ok(Release::of_chart_at(folder))
}

fn namespace(object: &Object) -> Option<&str> {
    let target = object.at("spec.targetNamespace");
    if target.exists() {
        return known_text(target);
    }
    known_text(object.at("metadata.namespace"))
}

/// Without a `releaseName`, Flux calls a release `TARGET_NAMESPACE-NAME`, or just `NAME`. `None` if a part is unknown.
fn release_name(object: &Object) -> Option<String> {
    let given = object.at("spec.releaseName");
    if given.exists() {
        return known_text(given).map(shortened);
    }

    let name = known_text(object.at("metadata.name"))?;
    let target_namespace = object.at("spec.targetNamespace");
    if !target_namespace.exists() {
        return Some(shortened(name));
    }

    let namespace = known_text(target_namespace)?;
    Some(shortened(&format!("{namespace}-{name}")))
}

/// Flux ends a name that is too long for Helm with the start of its hash.
fn shortened(name: &str) -> String {
    if name.len() <= LONGEST_RELEASE_NAME {
        return name.to_owned();
    }

    let mut short: String = name
        .chars()
        .take(LONGEST_RELEASE_NAME - HASH_LENGTH - 1)
        .collect();
    short.push('-');
    for byte in &Sha256::digest(name)[..HASH_LENGTH / 2] {
        short += &format!("{byte:02x}");
    }
    short
}

/// The fields of each kustomization that Flux runs over Helm's output, in their order.
fn post_renderers(object: &Object) -> Vec<Map<String, Value>> {
    let mut kustomizations = Vec::new();

    for renderer in object.at("spec.postRenderers").items() {
        let mut fields = Map::new();
        for field in ["patches", "images"] {
            let list = renderer.get("kustomize").get(field);
            if list.is_list() && !list.is_empty() {
                fields.insert(field.to_owned(), list.to_json_with_variables());
            }
        }
        kustomizations.push(fields);
    }
    kustomizations.push(common_metadata_fields(object.at("spec.commonMetadata")));

    kustomizations.retain(|fields| !fields.is_empty());
    kustomizations
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_ends_in_its_hash() {
        assert_eq!(shortened("web"), "web");
        assert_eq!(shortened(&"a".repeat(60)), "a".repeat(40) + "-11ee391211c6");
    }
}
