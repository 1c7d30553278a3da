//! What a rule may know beside the object that it judges.

use std::sync::{Arc, OnceLock};

use super::admission_policy::Policies;
use super::alternatives::Alternatives;
use super::argo_project::Projects;
use super::dead_rule::Resources;
use super::graph::{LabelIndex, Population, Watchers};
use super::image_markers::ImagePolicies;
use super::lone_namespace::NamespaceHabits;
use super::misspelt_label::PodLabels;
use super::operated::Operated;
use super::platform;
use super::slips::Named;
use super::suppliers::Suppliers;
use super::surroundings::Surroundings;
use super::unseen::Unseen;
use crate::catalog::VersionSet;
use crate::model::{Bundle, Crds, Object};
use crate::settings::Settings;

pub struct Inputs<'a> {
    pub bundle: &'a Bundle,
    pub crds: &'a Crds<'a>,
    pub settings: &'a Settings,
    pub surroundings: Surroundings<'a>,
    is_cluster: OnceLock<bool>,
    has_deployed_objects: OnceLock<bool>,
    is_for_openshift: OnceLock<bool>,
    unseen: OnceLock<Unseen<'a>>,
    argo_projects: OnceLock<Projects<'a>>,
    image_policies: OnceLock<ImagePolicies<'a>>,
    namespace_habits: OnceLock<NamespaceHabits<'a>>,
    named: OnceLock<Named<'a>>,
    suppliers: OnceLock<Suppliers<'a>>,
    operated: OnceLock<Operated<'a>>,
    /// One for each `Population`.
    labelled: [OnceLock<LabelIndex<'a>>; 3],
    pod_labels: OnceLock<PodLabels<'a>>,
    watchers: OnceLock<Watchers>,
    policies: OnceLock<Policies<'a>>,
    custom_resources: OnceLock<Resources<'a>>,
    alternatives: OnceLock<Arc<Alternatives<'a>>>,
}

impl<'a> Inputs<'a> {
    pub fn new(bundle: &'a Bundle, crds: &'a Crds<'a>, settings: &'a Settings) -> Self {
        Self {
            bundle,
            crds,
            settings,
            surroundings: Surroundings::default(),
            is_cluster: OnceLock::new(),
            has_deployed_objects: OnceLock::new(),
            is_for_openshift: OnceLock::new(),
            unseen: OnceLock::new(),
            argo_projects: OnceLock::new(),
            image_policies: OnceLock::new(),
            namespace_habits: OnceLock::new(),
            named: OnceLock::new(),
            suppliers: OnceLock::new(),
            operated: OnceLock::new(),
            labelled: Default::default(),
            pod_labels: OnceLock::new(),
            watchers: OnceLock::new(),
            policies: OnceLock::new(),
            custom_resources: OnceLock::new(),
            alternatives: OnceLock::new(),
        }
    }

    /// The inputs for another bundle, with the same CRDs and settings.
    pub fn for_bundle<'b>(&'b self, bundle: &'b Bundle) -> Inputs<'b> {
        Inputs::new(bundle, self.crds, self.settings)
    }

    /// The inputs for the same bundle with other CRDs. A tree with many copies of a CRD asks for these very often.
    pub fn with_crds<'b>(&'b self, crds: &'b Crds<'b>) -> Inputs<'b> {
        let alternatives: Arc<Alternatives<'b>> = self.alternatives().clone();

        Inputs {
            alternatives: OnceLock::from(alternatives),
            ..Inputs::new(self.bundle, crds, self.settings)
        }
    }

    /// Whether the bundle is all that a cluster's deployers apply. Any other that kcheck found is only a part.
    pub(super) fn is_cluster(&self) -> bool {
        // A cluster starts with a Kustomization that somebody applies by hand.
        let shows_cluster = |object: &Object| {
            object.is_deployed()
                || object.deployer.is_none()
                    && object.is("kustomize.toolkit.fluxcd.io", "Kustomization")
        };
        // An app that is switched off has a Kustomization too, and lacks all the rest of its cluster.
        let is_switched_off = |object: &Object| object.deployer.is_some() && !object.is_deployed();

        *self.is_cluster.get_or_init(|| {
            let objects = self.bundle.objects();
            objects.iter().any(shows_cluster) && !objects.iter().any(is_switched_off)
        })
    }

    pub(super) fn has_deployed_objects(&self) -> bool {
        let search = || self.bundle.objects().iter().any(Object::is_deployed);
        *self.has_deployed_objects.get_or_init(search)
    }

    pub(super) fn is_for_openshift(&self) -> bool {
        *self.is_for_openshift.get_or_init(|| {
            let mut others = self.surroundings.all_others().iter();
            platform::shows_openshift(self.bundle) || others.any(|it| platform::shows_openshift(it))
        })
    }

    pub(super) fn unseen(&self) -> &Unseen<'a> {
        self.unseen.get_or_init(|| Unseen::new(self.bundle))
    }

    pub(super) fn argo_projects(&self) -> &Projects<'a> {
        self.argo_projects.get_or_init(|| Projects::new(self))
    }

    pub(super) fn image_policies(&self) -> &ImagePolicies<'a> {
        self.image_policies.get_or_init(|| ImagePolicies::new(self))
    }

    pub(super) fn namespace_habits(&self) -> &NamespaceHabits<'a> {
        self.namespace_habits
            .get_or_init(|| NamespaceHabits::new(self))
    }

    pub(super) fn named(&self) -> &Named<'a> {
        self.named.get_or_init(|| Named::new(self.bundle))
    }

    pub fn suppliers(&self) -> &Suppliers<'a> {
        self.suppliers.get_or_init(|| Suppliers::new(self.bundle))
    }

    pub(super) fn custom_resources(&self) -> &Resources<'a> {
        self.custom_resources
            .get_or_init(|| Resources::custom(self.crds))
    }

    pub(super) fn policies(&self) -> &Policies<'a> {
        self.policies.get_or_init(|| Policies::among(self.bundle))
    }

    pub(super) fn operated(&self) -> &Operated<'a> {
        self.operated.get_or_init(|| Operated::new(self.bundle))
    }

    pub(super) fn labelled(&self, population: Population) -> &LabelIndex<'a> {
        self.labelled[population as usize].get_or_init(|| LabelIndex::new(self.bundle, population))
    }

    pub(super) fn pod_labels(&self) -> &PodLabels<'a> {
        self.pod_labels.get_or_init(|| PodLabels::new(self.bundle))
    }

    /// The Services, budgets or autoscalers of a workload.
    pub(super) fn watchers(&self, workload: &Object, kind: &str) -> Vec<&'a Object> {
        self.watchers
            .get_or_init(|| Watchers::new(self))
            .of(workload, kind, self)
    }

    /// Whether two objects reach one cluster. All that the user names together do.
    pub fn are_together(&self, a: &Object, b: &Object) -> bool {
        !self.settings.is_found || !self.alternatives().keep_apart(a, b)
    }

    pub(super) fn alternatives(&self) -> &Arc<Alternatives<'a>> {
        self.alternatives
            .get_or_init(|| Arc::new(Alternatives::among(self.bundle)))
    }

    /// Whether an object's absence from the inputs means anything.
    pub fn is_whole(&self) -> bool {
        !self.settings.partial && !self.bundle.has_gaps
    }

    /// The Kubernetes versions that this form of an object is meant for. `None` when its template picks by version.
    pub fn versions(&self, object: &Object) -> Option<VersionSet> {
        let is_template = object.document.provenance.template().is_some();
        let is_picked = is_template && object.at("apiVersion").is_chosen_by_capability();
        (!is_picked).then(|| object.rendered_for.unwrap_or(self.settings.versions))
    }
}
