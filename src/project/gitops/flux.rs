//! Works out what a Flux Kustomization or HelmRelease deploys from this repository.
//!
//! A Kustomization builds a folder, with the patches, images and names that it adds. A HelmRelease renders a chart with
//! its values. Overlays often patch these objects themselves. Those overlays are not built yet, so a patch is
//! recognized by its shape (the same kind and name, and no source), and the object is followed once with each of its
//! patches.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::deployed::{
    DeployedSources, Destination, GitOpsContext, file_of, placement_by, usable_release_name,
};
use super::flux_source::SourceResolver;
use super::this_repository::{Target, ThisRepository};
use crate::files::View;
use crate::helm::{CHART, Release, Values};
use crate::kustomize::Kustomization;
use crate::model::{Node, Object, variable};
use crate::paths;
use crate::project::source::{Build, Placement, Source};
use crate::template::Vars;

/// The fields of a kustomization that a Flux Kustomization can set, each with where it sets it.
const KUSTOMIZE_FIELDS: [(&str, &str); 6] = [
    ("namespace", "spec.targetNamespace"),
    ("namePrefix", "spec.namePrefix"),
    ("nameSuffix", "spec.nameSuffix"),
    ("patches", "spec.patches"),
    ("images", "spec.images"),
    ("components", "spec.components"),
];

/// The kinds of Flux object that deploy something.
#[derive(Clone, Copy)]
enum Kind {
    Kustomization,
    HelmRelease,
}

impl Kind {
    fn of(object: &Object) -> Option<Self> {
        match (object.group(), object.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            _ => None,
        }
    }
}

/// The folder that a Kustomization builds, or that of a HelmRelease's chart.
pub fn target<'a>(
    repository: &ThisRepository,
    view: &View,
    object: &'a Object,
) -> Option<Target<'a>> {
    let flux_object = FluxObject {
        kind: Kind::of(object)?,
        base: object,
        patch: None,
    };
    flux_object.target(repository, view)
}

/// What an object deploys: once as it is written, or else once with each patch that the repository has for it.
pub fn deployed_by(object: &Object, context: GitOpsContext<'_>) -> Vec<DeployedSources> {
    let Some(kind) = Kind::of(object) else {
        return Vec::new();
    };
    if !names_source(object) {
        return Vec::new();
    }

    // An overlay patches such an object with an object of the same name that names no source.
    let patches = context.repository.nearest(object, |other| {
        other.kind() == object.kind() && other.name() == object.name() && !names_source(other)
    });
    let mut variants: Vec<Option<&Object>> = patches.into_iter().map(Some).collect();
    if variants.is_empty() {
        variants.push(None);
    }

    let mut all_deployed = Vec::new();
    for patch in variants {
        let flux_object = FluxObject {
            kind,
            base: object,
            patch,
        };
        let deployed = match kind {
            Kind::Kustomization => deployed_by_kustomization(flux_object, context),
            Kind::HelmRelease => deployed_by_helm_release(flux_object, context),
        };
        if let Some(deployed) = deployed {
            all_deployed.push(deployed);
        }
    }
    all_deployed
}

fn names_source(object: &Object) -> bool {
    object.at("spec.sourceRef").exists()
        || object.at("spec.chart.spec.sourceRef").exists()
        || object.at("spec.chartRef").exists()
}

/// A Kustomization or a HelmRelease, with one overlay's patch of it, if it has any.
#[derive(Clone, Copy)]
struct FluxObject<'a> {
    kind: Kind,
    base: &'a Object,
    patch: Option<&'a Object>,
}

impl<'a> FluxObject<'a> {
    /// The base, and then the patch.
    fn layers(self) -> impl Iterator<Item = &'a Object> {
        std::iter::once(self.base).chain(self.patch)
    }

    fn last_layer(self) -> &'a Object {
        self.patch.unwrap_or(self.base)
    }

    /// A field as the patch has it, or else as the base has it.
    fn at(self, keys: &'a str) -> Node<'a> {
        match self.patch {
            Some(patch) if patch.at(keys).exists() => patch.at(keys),
            _ => self.base.at(keys),
        }
    }

    /// A field's text, if it is there and holds no variable.
    fn known_text(self, keys: &'a str) -> Option<&'a str> {
        self.at(keys).str().filter(|text| !variable::is_in(text))
    }

    fn target(self, repository: &ThisRepository, view: &View) -> Option<Target<'a>> {
        let resolver = SourceResolver { repository, view };
        match self.kind {
            Kind::Kustomization => {
                let path = self.at("spec.path");
                resolver.locate(self.base, path, self.at("spec.sourceRef"))
            }
            Kind::HelmRelease => {
                let path = self.at("spec.chart.spec.chart");
                resolver.locate(self.base, path, self.at("spec.chart.spec.sourceRef"))
            }
        }
    }
}

fn deployed_by_kustomization(
    object: FluxObject<'_>,
    context: GitOpsContext<'_>,
) -> Option<DeployedSources> {
    let folder = object.target(context.repository, context.view)?.folder;
    if !context.view.is_folder(&folder) {
        return None;
    }

    let sources = kustomization_sources(object, &folder, context);

    // One Kustomization often adds `substituteFrom` to the other Kustomizations with a patch.
    let fills_variables = object.at("spec.postBuild").exists()
        || context.repository.objects.iter().any(patches_post_build);
    let placement = Placement {
        vars: substitutions(object),
        fills_variables,
        ..placement_by(object.last_layer())
    };

    let kubeconfig_secret = object.at("spec.kubeConfig.secretRef.name").text();
    Some(DeployedSources {
        placement,
        sources,
        destination: Destination::named(kubeconfig_secret),
    })
}

/// The folder's kustomization, or else the manifests below it. If the object has patches or the like to add, they all
/// become one kustomization with those fields, as Flux would write it.
fn kustomization_sources(
    object: FluxObject<'_>,
    folder: &Path,
    context: GitOpsContext<'_>,
) -> Vec<Source> {
    let view = context.view;
    let fields = kustomize_fields(object, folder, view);
    let sources = match Kustomization::in_folder(view, folder) {
        Some(kustomization) => vec![Source::Build(Build::Kustomization(kustomization))],
        None => context.manifests_below(folder),
    };
    if fields.is_empty() || sources.is_empty() {
        return sources;
    }

    let resources = sources
        .iter()
        .filter_map(|source| source.path()?.strip_prefix(folder).ok())
        .map(paths::with_slashes)
        .collect();
    let object_file = file_of(object.last_layer());
    match Kustomization::rewritten(view, folder, resources, fields, &object_file) {
        Some(rewritten) => vec![Source::Build(Build::Kustomization(rewritten))],
        None => sources,
    }
}

/// The fields that a Flux Kustomization adds to the kustomization in its folder.
fn kustomize_fields(object: FluxObject<'_>, folder: &Path, view: &View) -> Map<String, Value> {
    let mut fields = Map::new();
    for (field, keys) in KUSTOMIZE_FIELDS {
        let value = object.at(keys);
        if !value.is_empty() {
            fields.insert(field.to_owned(), value.to_plain_json());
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

/// The variables of `postBuild.substitute`. The patch's value for a name wins.
fn substitutions(object: FluxObject<'_>) -> Vars {
    let mut vars = Vars::new();
    for layer in object.layers() {
        for (name, value) in layer.at("spec.postBuild.substitute").entries() {
            vars.insert(name.to_owned(), value.text().into());
        }
    }
    vars
}

/// Whether an object has a patch that may give other Kustomizations a `postBuild`.
fn patches_post_build(object: &Object) -> bool {
    let mut patches = object.at("spec.patches").items();
    patches.any(|patch| patch.get("patch").text().contains("postBuild"))
}

fn deployed_by_helm_release(
    object: FluxObject<'_>,
    context: GitOpsContext<'_>,
) -> Option<DeployedSources> {
    let repository = context.repository;
    let folder = object.target(repository, context.view)?.folder;
    if !context.view.is_file(&folder.join(CHART)) {
        return None;
    }

    // Values from the cluster cannot be read here, and the chart may well be wrong without them.
    if !object.at("spec.valuesFrom").is_empty() {
        return None;
    }

    let namespace = object
        .known_text("spec.targetNamespace")
        .or(object.known_text("metadata.namespace"));
    let release = Release {
        values: release_values(object, repository),
        name: usable_release_name(release_name(object)),
        namespace: namespace.map(str::to_owned),
        ..Release::of_chart_at(&folder)
    };

    // The Kustomization that applies the HelmRelease may fill the variables in its values.
    let mut gitops_objects = repository.objects.iter();
    let fills_variables = gitops_objects.any(|other| other.at("spec.postBuild").exists());
    let placement = Placement {
        namespace: release.namespace.clone(),
        fills_variables,
        ..placement_by(object.last_layer())
    };

    Some(DeployedSources {
        placement,
        sources: vec![Source::Build(Build::Chart(release))],
        destination: Destination::InCluster,
    })
}

/// A HelmRelease's values, of which the last wins: its files, its own `values`, and those of the patch.
fn release_values(object: FluxObject<'_>, repository: &ThisRepository) -> Vec<Values> {
    let mut values = Vec::new();
    for path in object.at("spec.chart.spec.valuesFiles").strings() {
        values.push(Values::File(repository.resolve(path)));
    }

    for layer in object.layers() {
        let inline = layer.at("spec.values");
        if inline.is_map() {
            values.push(Values::Inline(Arc::clone(&layer.document), inline.id()));
        }
    }
    values
}

/// Without a `releaseName`, Flux calls a release `TARGET_NAMESPACE-NAME`, or just `NAME`.
fn release_name(object: FluxObject<'_>) -> String {
    if let Some(name) = object.known_text("spec.releaseName") {
        return name.to_owned();
    }

    let name = object.known_text("metadata.name").unwrap_or("release-name");
    match object.known_text("spec.targetNamespace") {
        Some(namespace) => format!("{namespace}-{name}"),
        None => name.to_owned(),
    }
}
