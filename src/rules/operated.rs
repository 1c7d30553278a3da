//! What an operator may make from the custom resources among the inputs.

use foldhash::HashSet;

use crate::model::{Bundle, Node, Object};

#[derive(Default)]
pub struct Operated<'a> {
    /// The names and label values of the custom resources.
    words: HashSet<&'a str>,
    /// The names of those that are no mere deployer of manifests.
    names: HashSet<&'a str>,
}

impl<'a> Operated<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut operated = Self::default();
        for object in bundle
            .objects()
            .iter()
            .filter(|object| object.api.is_none() && may_make_pods(object))
        {
            let labels = ["labels", "podLabels"].into_iter().flat_map(|key| {
                object
                    .root()
                    .keys_named(key)
                    .filter_map(move |found| found.parent()?.find(key))
            });
            let values = labels
                .flat_map(Node::entries)
                .map(|(_, value)| value.text());
            operated.words.extend(values.chain([object.name()]));
            operated
                .names
                .extend((!object.group().ends_with(".fluxcd.io")).then_some(object.name()));
        }
        operated
    }

    /// Whether pods that no manifest holds may have a label with this value.
    pub fn may_label(&self, value: &str) -> bool {
        self.words.contains(value)
    }

    /// Whether a name starts or ends with a custom resource's, as those that operators give do.
    pub fn may_make(&self, name: &str) -> bool {
        let mut parts = name
            .match_indices('-')
            .flat_map(|(at, _)| [&name[..at], &name[at + 1..]]);
        // The Prometheus operator names its Services after the kind.
        self.names.contains(name)
            || name.ends_with("-operated")
            || parts.any(|part| self.names.contains(part))
    }
}

fn may_make_pods(object: &Object) -> bool {
    const GROUPS_OF_SETTINGS: [&str; 5] = [
        "cert-manager.io",
        ".istio.io",
        "gateway.networking.k8s.io",
        "route.openshift.io",
        "external-secrets.io",
    ];
    !matches!(
        object.kind(),
        "ServiceMonitor" | "PodMonitor" | "PrometheusRule" | "ScaledObject" | "SealedSecret"
    ) && !object.kind().ends_with("TriggerAuthentication")
        && !GROUPS_OF_SETTINGS
            .iter()
            .any(|end| object.group().ends_with(end))
}
