//! What applies an object to a cluster, and how: whether it prunes, recreates, or applies on the server.

use std::sync::Arc;

use super::{Node, Object, Provenance};

const ARGO_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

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

/// Whether a deployer deletes an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deletes {
    Never,
    /// When a person asks for it, as in an Argo CD sync with pruning.
    OnRequest,
    Automatically,
}

/// How much of what a deployer applies was read.
#[derive(Clone)]
pub struct Reading {
    pub deployer: Arc<Deployer>,
    /// Whether any of its sources is in this repository.
    pub is_followed: bool,
}

impl Deployer {
    /// The deployer that applies this one's object, as an app of apps does.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.definition.as_ref()?.deployer.as_ref()
    }

    /// Whether its objects belong to a Helm release. Argo CD only renders a chart, and applies the objects itself.
    pub fn is_helm(&self) -> bool {
        matches!(self.tool, Tool::FluxHelmRelease | Tool::HelmfileRelease)
    }

    /// Whether it deletes this object once that is no longer among what it applies.
    pub fn prunes(&self, object: &Object) -> Deletes {
        if self.never_deletes(object) {
            return Deletes::Never;
        }

        match self.tool {
            Tool::FluxKustomization if self.is_set("spec.prune") => Deletes::Automatically,
            Tool::FluxKustomization => Deletes::Never,
            Tool::FluxHelmRelease | Tool::HelmfileRelease => Deletes::Automatically,
            Tool::ArgoApplication => match self.sync_option(object, "Prune") {
                Some("false" | "confirm") => Deletes::Never,
                _ if self.automates("prune") => Deletes::Automatically,
                _ => Deletes::OnRequest,
            },
        }
    }

    /// Whether it takes this object with it when it is deleted itself.
    pub fn deletes_when_removed(&self, object: &Object) -> bool {
        if self.never_deletes(object) || self.is_set("spec.suspend") {
            return false;
        }

        match self.tool {
            Tool::FluxKustomization => match self.field("spec.deletionPolicy").map(Node::text) {
                None | Some("MirrorPrune") => self.is_set("spec.prune"),
                Some(policy) => matches!(policy, "Delete" | "WaitForTermination"),
            },
            Tool::FluxHelmRelease | Tool::HelmfileRelease => true,
            Tool::ArgoApplication => {
                let is_spared = matches!(
                    self.sync_option(object, "Delete"),
                    Some("false" | "confirm")
                );
                !is_spared && !object.is_kept_by_helm() && self.has_argo_finalizer()
            }
        }
    }

    /// Whether Flux uninstalls this release to install `new`, which it does when the name or a namespace changes.
    pub fn is_reinstalled_as(&self, new: &Self) -> bool {
        match (self.release_target(), new.release_target()) {
            (Some(old), Some(new)) => old != new,
            _ => false,
        }
    }

    /// Whether it deletes the object and makes it anew when the server refuses an update.
    pub fn recreates(&self, object: &Object) -> bool {
        match self.tool {
            Tool::FluxKustomization => {
                self.is_set("spec.force") || has_flux_mark(object, "force", "enabled")
            }
            Tool::FluxHelmRelease | Tool::HelmfileRelease => object.is_helm_hook(),
            Tool::ArgoApplication => {
                object.is_argo_hook() || self.sync_option(object, "Force") == Some("true")
            }
        }
    }

    /// Whether it is told not to apply the object at all.
    pub fn ignores(&self, object: &Object) -> bool {
        self.tool == Tool::FluxKustomization
            && (has_flux_mark(object, "reconcile", "disabled")
                || has_flux_mark(object, "ssa", "Ignore"))
    }

    /// Whether it applies a change to an object that exists.
    pub fn updates(&self, object: &Object) -> bool {
        let is_in_crds_folder = object.document.provenance.is_in_crds_folder();

        let only_creates = match self.tool {
            Tool::FluxKustomization => has_flux_mark(object, "ssa", "IfNotPresent"),
            Tool::FluxHelmRelease => {
                let policy = self.field("spec.upgrade.crds");
                is_in_crds_folder && !policy.is_some_and(|policy| policy.is("CreateReplace"))
            }
            Tool::HelmfileRelease => is_in_crds_folder,
            Tool::ArgoApplication => false,
        };
        !only_creates && !self.ignores(object)
    }

    /// Whether it makes an object again, with no new commit, after the cluster has deleted it.
    pub fn keeps_applied(&self) -> bool {
        match self.tool {
            Tool::FluxKustomization => true,
            Tool::FluxHelmRelease => {
                let mode = self.field("spec.driftDetection.mode");
                mode.is_some_and(|mode| mode.is("enabled"))
            }
            Tool::ArgoApplication => self.automates("selfHeal"),
            Tool::HelmfileRelease => false,
        }
    }

    /// Whether it keeps a copy of the object in an annotation, as client-side `kubectl apply` does.
    pub fn applies_on_the_client(&self, object: &Object) -> bool {
        self.tool == Tool::ArgoApplication
            && self.sync_option(object, "ServerSideApply") != Some("true")
            && self.sync_option(object, "Replace") != Some("true")
    }

    /// Whether it is known to use server-side apply. Helm does so only from version 4, and only for a new release.
    pub fn applies_on_the_server(&self, object: &Object) -> bool {
        match self.tool {
            Tool::FluxKustomization => true,
            Tool::FluxHelmRelease => self.is_set("spec.install.serverSideApply"),
            Tool::ArgoApplication => self.sync_option(object, "ServerSideApply") == Some("true"),
            Tool::HelmfileRelease => false,
        }
    }

    /// Whether it is told to lay the object over one that someone else owns, so that the object need not be whole.
    pub fn may_apply_as_patch(&self, object: &Object) -> bool {
        match self.tool {
            Tool::FluxKustomization => {
                has_flux_mark(object, "ssa", "Merge") || has_flux_mark(object, "ssa", "Override")
            }
            Tool::ArgoApplication => {
                self.applies_on_the_server(object)
                    && self.sync_option(object, "Validate") == Some("false")
            }
            Tool::FluxHelmRelease | Tool::HelmfileRelease => false,
        }
    }

    /// Whether Flux fills in the `${NAME}` of this object. With no variable at all, it leaves the text alone.
    pub fn substitutes(&self, object: &Object) -> bool {
        let Some(post_build) = self.field("spec.postBuild") else {
            return false;
        };

        let has_variables = !post_build.get("substitute").is_empty()
            || !post_build.get("substituteFrom").is_empty();
        let is_on = has_variables || post_build.get("substituteStrategy").is("Always");
        is_on && !has_flux_mark(object, "substitute", "disabled")
    }

    /// Whether its object is known not to have a field.
    pub fn lacks(&self, keys: &str) -> bool {
        let definition = self.definition.as_ref();
        definition.is_some_and(|definition| definition.at(keys).is_absent())
    }

    /// Whether the object is exempt both from pruning and from the deletion of this deployer.
    fn never_deletes(&self, object: &Object) -> bool {
        match self.tool {
            Tool::FluxKustomization => {
                has_flux_mark(object, "prune", "disabled") || self.ignores(object)
            }
            Tool::FluxHelmRelease | Tool::HelmfileRelease => {
                object.is_kept_by_helm()
                    || object.is_helm_hook()
                    || object.document.provenance.is_in_crds_folder()
            }
            // Argo CD does not mark a CRD as its own.
            Tool::ArgoApplication => {
                object.is_argo_hook()
                    || object.is("apiextensions.k8s.io", "CustomResourceDefinition")
            }
        }
    }

    /// A field of its object, if that has it.
    fn field<'a>(&'a self, keys: &'a str) -> Option<Node<'a>> {
        let field = self.definition.as_ref()?.at(keys);
        field.exists().then_some(field)
    }

    fn is_set(&self, keys: &str) -> bool {
        self.field(keys).is_some_and(Node::is_true)
    }

    /// Whether an Application syncs by itself, with `prune` or `selfHeal`.
    fn automates(&self, option: &str) -> bool {
        let Some(automated) = self.field("spec.syncPolicy.automated") else {
            return false;
        };
        automated.get("enabled").bool() != Some(false) && automated.get(option).is_true()
    }

    /// The value of one of Argo CD's sync options. The object's own annotation wins over the Application's list.
    fn sync_option<'a>(&'a self, object: &'a Object, name: &str) -> Option<&'a str> {
        let of_object = object.annotation("argocd.argoproj.io/sync-options").text();
        let of_application = self.field("spec.syncPolicy.syncOptions");

        let mut options = of_object
            .split(',')
            .chain(of_application.into_iter().flat_map(Node::strings));
        options.find_map(|option| option.trim().strip_prefix(name)?.strip_prefix('='))
    }

    /// Whether an Application has the finalizer that makes Argo CD delete its objects.
    fn has_argo_finalizer(&self) -> bool {
        let finalizers = self.field("metadata.finalizers");
        let mut names = finalizers.into_iter().flat_map(Node::strings);
        names.any(|name| name.starts_with(ARGO_FINALIZER))
    }

    /// A HelmRelease's release name, the namespace that it installs into, and the one where Helm keeps its history.
    fn release_target(&self) -> Option<(String, &str, &str)> {
        let definition = self.definition.as_ref()?;
        if self.tool != Tool::FluxHelmRelease {
            return None;
        }

        let text = |keys| self.field(keys).map(Node::text);
        let target_namespace = text("spec.targetNamespace");
        let name = match (text("spec.releaseName"), target_namespace) {
            (Some(name), _) => name.to_owned(),
            (None, Some(namespace)) => format!("{namespace}-{}", definition.name()),
            (None, None) => definition.name().to_owned(),
        };

        Some((
            name,
            target_namespace.unwrap_or(definition.namespace()),
            text("spec.storageNamespace").unwrap_or(definition.namespace()),
        ))
    }
}

impl Object {
    /// Whether someone else's chart or base made it.
    pub fn is_foreign(&self) -> bool {
        match &self.document.provenance {
            Provenance::Built(tracer) => tracer.foreign_source(self.root()).is_some(),
            Provenance::Plain(_) | Provenance::Expanded(_) => false,
        }
    }

    pub fn is_helm_hook(&self) -> bool {
        self.annotation("helm.sh/hook").exists()
    }

    /// Argo CD runs a chart's hooks as its own.
    pub fn is_argo_hook(&self) -> bool {
        self.annotation("argocd.argoproj.io/hook").exists() || self.is_helm_hook()
    }

    fn is_kept_by_helm(&self) -> bool {
        let policy = self.annotation("helm.sh/resource-policy");
        policy.exists() && (policy.is_unknown() || policy.is("keep"))
    }
}

/// Whether an object has one of Flux's marks, which may be a label or an annotation, and in any case of letters.
fn has_flux_mark(object: &Object, name: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{name}");

    for marks in ["metadata.annotations", "metadata.labels"] {
        if let Some(mark) = object.at(marks).find(&key)
            && (mark.is_unknown() || mark.text().eq_ignore_ascii_case(value))
        {
            return true;
        }
    }
    false
}
