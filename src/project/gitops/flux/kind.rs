//! Hands an object of Flux to the code for its kind.

use super::source::SourceResolver;
use super::{helm_release, kustomization};
use crate::files::View;
use crate::model::{Node, Object, Obstacle, Renderable};
use crate::project::gitops::applied::AppliedObjects;
use crate::project::gitops::deployed::{DeployedSources, GitOpsContext};
use crate::project::gitops::this_repository::{Target, ThisRepository};

/// The kinds of Flux object that deploy something.
enum Kind {
    Kustomization,
    HelmRelease,
    /// The Flux Operator's template of objects.
    ResourceSet,
}

impl Kind {
    fn of(object: &Object) -> Option<Self> {
        match (object.group(), object.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            ("fluxcd.controlplane.io", "ResourceSet") => Some(Self::ResourceSet),
            _ => None,
        }
    }
}

/// The folder that a Kustomization builds, or that of a HelmRelease's chart, if it is in this repository.
pub fn target<'a>(
    repository: &ThisRepository,
    view: &View,
    object: &'a Object,
) -> Option<Target<'a>> {
    let resolver = SourceResolver {
        repository,
        view,
        applied: None,
    };

    match Kind::of(object)? {
        Kind::Kustomization => kustomization::target(object, resolver),
        Kind::HelmRelease => helm_release::target(object, resolver),
        Kind::ResourceSet => None,
    }
}

/// The references to the ConfigMaps and Secrets from which an object takes variables or values.
pub fn data_sources(object: &Object) -> Vec<Node<'_>> {
    let keys = match Kind::of(object) {
        Some(Kind::Kustomization) => "spec.postBuild.substituteFrom",
        Some(Kind::HelmRelease) => "spec.valuesFrom",
        Some(Kind::ResourceSet) | None => return Vec::new(),
    };
    object.at(keys).items().collect()
}

/// What an object deploys. `applied` are the other objects of its cluster. `None` if it is no deployer of Flux, or only
/// a patch for one.
pub fn deployed_by(
    object: &Object,
    applied: &AppliedObjects,
    context: GitOpsContext<'_>,
) -> Option<DeployedSources> {
    let resolver = SourceResolver {
        repository: context.repository,
        view: context.view,
        applied: Some(applied),
    };

    match Kind::of(object)? {
        Kind::Kustomization => kustomization::deployed_by(object, applied, resolver, context),
        Kind::HelmRelease => helm_release::deployed_by(object, applied, resolver),
        Kind::ResourceSet => Some(DeployedSources::unrendered(
            object,
            Renderable::Generator,
            None,
            Obstacle::Plugin,
            "only the Flux Operator renders its templates".to_owned(),
        )),
    }
}
