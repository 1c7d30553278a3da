//! What one object of Flux or Argo CD deploys, in a shape that is the same for both tools. It also holds the helpers
//! that `flux.rs` and `argo.rs` share.

use std::path::PathBuf;
use std::sync::Arc;

use super::this_repository::ThisRepository;
use crate::files::{View, path_of};
use crate::helm::LONGEST_RELEASE_NAME;
use crate::model::{Deployer, Node, Object, Obstacle, Renderable, Tool, Unrendered, variable};
use crate::paths;
use crate::project::source::{Placement, Source};
use crate::settings::Excludes;
use crate::template::hole;

/// What one Flux Kustomization or HelmRelease deploys, or one source of an Argo CD Application.
pub struct DeployedSources {
    /// Which object deploys the sources, and the namespace and variables that it applies to them.
    pub placement: Placement,
    /// The files, charts and kustomizations that are deployed.
    pub sources: Vec<Source>,
    pub destination: Destination,
}

/// The cluster that an object deploys to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Destination {
    /// The cluster that the object itself is in.
    InCluster,
    /// Another cluster, by Argo CD's URL or name for it, or by the name of the Secret with Flux's kubeconfig.
    Remote(String),
}

impl Destination {
    /// A Flux object names another cluster by the Secret or ConfigMap that says how to reach it.
    pub fn of_flux_object(object: &Object) -> Self {
        let kubeconfig = object.at("spec.kubeConfig");
        let holder = kubeconfig.find("secretRef");
        let holder = holder.unwrap_or(kubeconfig.get("configMapRef"));
        Self::named(&hole::display(holder.get("name").text()))
    }

    /// An object that names no cluster deploys to the cluster that it is in.
    pub fn named(name: &str) -> Self {
        if name.is_empty() {
            Self::InCluster
        } else {
            Self::Remote(name.to_owned())
        }
    }
}

impl DeployedSources {
    /// What an object deploys that cannot be followed.
    pub fn unrendered(
        object: &Object,
        what: Renderable,
        namespace: Option<&str>,
        obstacle: Obstacle,
        reason: String,
    ) -> Self {
        let placement = placement_by(object);
        let unrendered = Unrendered {
            what,
            name: placement.deployer.name.clone(),
            file: object.place().file.name.clone(),
            namespace: namespace.map(str::to_owned),
            obstacle,
            reason,
        };

        Self {
            placement,
            sources: vec![Source::Unrendered(unrendered)],
            destination: Destination::of_flux_object(object),
        }
    }

    /// The sources, each with the placement that the object gives it.
    pub fn into_placed_sources(self) -> Vec<Source> {
        let placement = Arc::new(self.placement);
        self.sources
            .into_iter()
            .map(|source| Source::Placed(Box::new(source), Arc::clone(&placement)))
            .collect()
    }
}

/// What is needed to follow an object to its sources.
#[derive(Clone, Copy)]
pub struct GitOpsContext<'a> {
    pub view: &'a View,
    pub repository: &'a ThisRepository,
    pub excludes: Option<&'a Excludes>,
}

/// The file that an object is written in, from the current folder. For a built object, that is its resource or template.
pub fn file_of(object: &Object) -> PathBuf {
    paths::from_here(&path_of(&object.place().file.name))
}

/// A field's text, if it is there and holds no variable.
pub fn known_text(node: Node<'_>) -> Option<&str> {
    node.str().filter(|text| !variable::is_in(text))
}

/// A placement that says only which object deploys a source.
pub fn placement_by(object: &Object) -> Placement {
    let tool = match object.kind() {
        "Kustomization" => Tool::FluxKustomization,
        "HelmRelease" => Tool::FluxHelmRelease,
        _ => Tool::ArgoApplication,
    };
    let deployer = Deployer {
        tool,
        name: object.identity.to_string(),
        definition: Some(object.clone()),
        is_switched_off: false,
    };

    Placement::new(deployer, file_of(object))
}

/// The name, unless it is too long for Helm. Then the chart is rendered with the default name.
pub fn usable_release_name(name: String) -> Option<String> {
    if name.len() <= LONGEST_RELEASE_NAME {
        Some(name)
    } else {
        None
    }
}
