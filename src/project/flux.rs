//! What a Flux Kustomization or HelmRelease deploys from this repository.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::deployer::{DeployedSources, GitOpsContext, file_of};
use super::home::{Confidence, Target};
use super::{Build, Placement, Source, ThisRepository};
use crate::files::View;
use crate::helm::{CHART, Release, Values};
use crate::kustomize::Kustomization;
use crate::model::{Node, Object, variable};
use crate::paths;

const KUSTOMIZE: &str = "kustomize.toolkit.fluxcd.io";
const HELM: &str = "helm.toolkit.fluxcd.io";
/// The source that bootstrapping makes for the repository that Flux is run from.
const BOOTSTRAP: &str = "flux-system";

/// The folder that a Kustomization builds, or a HelmRelease's chart.
pub fn target<'a>(home: &ThisRepository, view: &View, object: &'a Object) -> Option<Target<'a>> {
    let (path, source) = match (object.group(), object.kind()) {
        (KUSTOMIZE, "Kustomization") => (object.at("spec.path"), object.at("spec.sourceRef")),
        (HELM, "HelmRelease") => (
            object.at("spec.chart.spec.chart"),
            object.at("spec.chart.spec.sourceRef"),
        ),
        _ => return None,
    };
    located(home, view, object, path, source)
}

fn located<'a>(
    home: &ThisRepository,
    view: &View,
    object: &Object,
    node: Node<'a>,
    source: Node<'_>,
) -> Option<Target<'a>> {
    let (kind, name) = (source.get("kind").text(), source.get("name").text());
    let path = node.str_or("").filter(|path| !variable::is_in(path))?;
    if kind != "ExternalArtifact" {
        return Some(Target {
            node,
            folder: home.folder(path),
            sureness: is_home(home, view, object, kind, name)?,
        });
    }
    let is_it = |artifact: &Node<'_>| artifact.get("name").is(name);
    let makes_it = |it: &Object| {
        it.kind() == "ArtifactGenerator" && it.at("spec.artifacts").items().any(|it| is_it(&it))
    };
    let generator = *home.nearest(object, makes_it).first()?;
    let copied = |copy: Node<'_>| {
        let (alias, from) = copy.get("from").text().strip_prefix('@')?.split_once('/')?;
        let rest = paths::tidy(Path::new(path))
            .strip_prefix(copy.get("to").text().strip_prefix("@artifact/")?)
            .ok()?
            .to_owned();
        let source = generator
            .at("spec.sources")
            .items()
            .find(|source| source.get("alias").is(alias))?;
        let sureness = is_home(
            home,
            view,
            generator,
            source.get("kind").text(),
            source.get("name").text(),
        )?;
        Some(Target {
            node,
            folder: home.folder(from.strip_suffix("**")?).join(rest),
            sureness,
        })
    };
    let copies = generator
        .at("spec.artifacts")
        .items()
        .find(is_it)?
        .get("copy");
    copies
        .items()
        .filter_map(copied)
        .max_by_key(|target| view.is_folder(&target.folder))
}

/// Whether the source of this kind and name, as `object` sees it, is this repository.
fn is_home(
    home: &ThisRepository,
    view: &View,
    object: &Object,
    kind: &str,
    name: &str,
) -> Option<Confidence> {
    let source = home
        .nearest(object, |it| {
            it.kind() == kind && it.name() == name && it.at("spec.url").exists()
        })
        .first()
        .copied();
    let by_address = source
        .filter(|_| kind == "GitRepository")
        .and_then(|source| {
            let pinned = ["commit", "semver", "tag", "name", "branch"]
                .into_iter()
                .find_map(|key| source.at("spec.ref").find(key));
            home.is_at(source.at("spec.url").text(), pinned.map_or("", Node::text))
        });
    // The bootstrap source is this repository if its paths are here, whatever a fork or a tool did to its address.
    let leads_here = |it: &Object| {
        let path = paths::tidy(Path::new(it.at("spec.path").text()));
        it.at("spec.sourceRef.name").is(name)
            && path.components().next().is_some()
            && view.is_folder(&home.folder(&path.to_string_lossy()))
    };
    let is_bootstrap = name == BOOTSTRAP && matches!(kind, "GitRepository" | "OCIRepository");
    match source {
        _ if by_address == Some(Confidence::Sure) || !is_bootstrap => by_address,
        None if home.objects.iter().any(leads_here) => Some(Confidence::Sure),
        None => Some(Confidence::Likely),
        Some(_) => home
            .objects
            .iter()
            .any(leads_here)
            .then_some(Confidence::Likely),
    }
}

pub fn deliveries(object: &Object, around: GitOpsContext<'_>) -> Vec<DeployedSources> {
    let is_kustomization = object.is(KUSTOMIZE, "Kustomization");
    if !is_kustomization && !object.is(HELM, "HelmRelease") {
        return Vec::new();
    }
    // An overlay patches such an object with one of the same name that names no source.
    let is_whole = |it: &Object| {
        it.at("spec.sourceRef").exists()
            || it.at("spec.chart.spec.sourceRef").exists()
            || it.at("spec.chartRef").exists()
    };
    let is_patch =
        |it: &Object| it.kind() == object.kind() && it.name() == object.name() && !is_whole(it);
    let patches = around.home.nearest(object, is_patch);
    let layers: Vec<Vec<&Object>> = match () {
        () if !is_whole(object) => Vec::new(),
        () if patches.is_empty() => vec![vec![object]],
        () => patches
            .into_iter()
            .map(|patch| vec![object, patch])
            .collect(),
    };
    let delivery = |layers: &Vec<&Object>| {
        if is_kustomization {
            kustomization(layers, around)
        } else {
            release(layers, around)
        }
    };
    layers.iter().filter_map(delivery).collect()
}

/// The field as the last layer that has it gives it.
fn field<'a>(layers: &[&'a Object], keys: &'a str) -> Node<'a> {
    layers
        .iter()
        .rev()
        .map(|layer| layer.at(keys))
        .find(|node| node.exists())
        .unwrap_or(layers[0].at(keys))
}

fn kustomization(layers: &[&Object], around: GitOpsContext<'_>) -> Option<DeployedSources> {
    let GitOpsContext { view, home, .. } = around;
    let target = located(
        home,
        view,
        layers[0],
        field(layers, "spec.path"),
        field(layers, "spec.sourceRef"),
    )?;
    let folder = Some(target.folder).filter(|folder| view.is_folder(folder))?;
    let keys = [
        ("namespace", "spec.targetNamespace"),
        ("namePrefix", "spec.namePrefix"),
        ("nameSuffix", "spec.nameSuffix"),
        ("patches", "spec.patches"),
        ("images", "spec.images"),
        ("components", "spec.components"),
    ];
    let given = keys
        .into_iter()
        .map(|(key, keys)| (key, field(layers, keys)))
        .filter(|(_, node)| !node.is_empty());
    let mut fields: Map<String, Value> = given
        .map(|(key, node)| (key.to_owned(), node.to_plain_json()))
        .collect();
    if let Some(Value::Array(components)) = fields.get_mut("components") {
        let may_be_missing = field(layers, "spec.ignoreMissingComponents").is_true();
        components.retain(|it| {
            it.as_str().is_none_or(|it| {
                !variable::is_in(it) && (!may_be_missing || view.is_folder(&folder.join(it)))
            })
        });
    }
    let own = Kustomization::in_folder(view, &folder)
        .map(|own| vec![Source::Build(Build::Kustomization(own))]);
    let mut sources = own.unwrap_or_else(|| around.manifests_below(&folder));
    let last = layers[layers.len() - 1];
    if !fields.is_empty() && !sources.is_empty() {
        let inner = sources
            .iter()
            .filter_map(|source| source.path()?.strip_prefix(&folder).ok());
        let rewritten = Kustomization::rewritten(
            view,
            &folder,
            inner.map(paths::with_slashes).collect(),
            fields,
            &file_of(last),
        );
        sources = rewritten.map_or(sources, |it| vec![Source::Build(Build::Kustomization(it))]);
    }
    let given = layers
        .iter()
        .flat_map(|layer| layer.at("spec.postBuild.substitute").entries());
    let vars = given
        .map(|(name, value)| (name.to_owned(), value.text().into()))
        .collect();
    // One Kustomization often gives the others their `substituteFrom` with a patch.
    let patches_in = |it: &Object| {
        it.at("spec.patches")
            .items()
            .any(|patch| patch.get("patch").text().contains("postBuild"))
    };
    let fills_variables =
        field(layers, "spec.postBuild").exists() || home.objects.iter().any(patches_in);
    let destination = field(layers, "spec.kubeConfig.secretRef.name")
        .text()
        .to_owned();
    Some(DeployedSources {
        placement: Placement {
            vars,
            fills_variables,
            ..Placement::by(last)
        },
        sources,
        destination,
    })
}

fn release(layers: &[&Object], around: GitOpsContext<'_>) -> Option<DeployedSources> {
    let GitOpsContext { view, home, .. } = around;
    let target = located(
        home,
        view,
        layers[0],
        field(layers, "spec.chart.spec.chart"),
        field(layers, "spec.chart.spec.sourceRef"),
    )?;
    // Values from the cluster cannot be had, and the chart may well be wrong without them.
    if !view.is_file(&target.folder.join(CHART)) || !field(layers, "spec.valuesFrom").is_empty() {
        return None;
    }
    let files = field(layers, "spec.chart.spec.valuesFiles")
        .strings()
        .map(|path| Values::File(home.folder(path)));
    let inline = layers
        .iter()
        .map(|layer| (layer, layer.at("spec.values")))
        .filter(|(_, values)| values.is_map());
    let inline =
        inline.map(|(layer, values)| Values::Inline(Arc::clone(&layer.document), values.id()));
    let known = |keys| {
        field(layers, keys)
            .str()
            .filter(|text| !variable::is_in(text))
            .map(str::to_owned)
    };
    let (name, elsewhere) = (
        known("metadata.name").unwrap_or("release-name".to_owned()),
        known("spec.targetNamespace"),
    );
    let default_name = elsewhere
        .as_ref()
        .map_or(name.clone(), |namespace| format!("{namespace}-{name}"));
    let release = Release {
        values: files.chain(inline).collect(),
        name: Some(known("spec.releaseName").unwrap_or(default_name))
            .filter(|name| name.len() <= 53),
        namespace: elsewhere.or(known("metadata.namespace")),
        ..Release::of_chart_at(&target.folder)
    };
    let placement = Placement {
        namespace: release.namespace.clone(),
        fills_variables: home
            .objects
            .iter()
            .any(|it| it.at("spec.postBuild").exists()),
        ..Placement::by(layers[layers.len() - 1])
    };
    Some(DeployedSources {
        placement,
        sources: vec![Source::Build(Build::Chart(release))],
        destination: String::new(),
    })
}
