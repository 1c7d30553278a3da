//! What applies an object to a cluster.

use std::sync::Arc;

use super::Object;

/// The kinds of thing that deploy from a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    FluxKustomization,
    FluxHelmRelease,
    ArgoApplication,
    HelmfileRelease,
}

/// One Flux Kustomization or HelmRelease, Argo CD Application or helmfile release.
#[derive(Clone)]
pub struct Deployer {
    pub tool: Tool,
    /// Its kind and name, as in `Kustomization flux-system/apps`.
    pub name: String,
    /// Its object as the cluster gets it: built, patched and filled in. An ApplicationSet's Application is the
    /// generated one. A helmfile release has no object.
    pub definition: Option<Object>,
    /// Whether it is written in a file that nothing applies, such as one that a kustomization has commented out.
    pub is_switched_off: bool,
}

impl Deployer {
    /// The deployer that applies this one's object, as an app of apps does.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.definition.as_ref()?.deployer.as_ref()
    }

    /// Whether it deletes an object that is no longer among what it applies.
    pub fn prunes(&self) -> bool {
        let Some(definition) = &self.definition else {
            return false;
        };

        self.tool == Tool::FluxKustomization
            && definition.at("spec.prune").is_true()
            && !definition.at("spec.deletionPolicy").is("Orphan")
    }
}
