//! The objects that exist at run time though no manifest holds them.

use foldhash::HashMap;

use super::Inputs;
use crate::model::{Bundle, Object, pattern};
use crate::template::hole;

/// The objects among the inputs that make a controller create another, by that kind and its name.
#[derive(Default)]
pub struct Suppliers<'a> {
    by_name: HashMap<(&'a str, &'a str), Vec<&'a Object>>,
    named_by_holes: Vec<(&'a str, &'a str, &'a Object)>,
    /// The StatefulSets, by the names of their claims up to the ordinal.
    by_claim_stem: HashMap<String, Vec<&'a Object>>,
    claim_stems_with_holes: Vec<String>,
    /// The namespace and name of each release that Flux or Argo CD makes of a chart from elsewhere.
    releases: Vec<(&'a str, &'a str)>,
}

impl<'a> Suppliers<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut suppliers = Self::default();
        for object in bundle.objects() {
            suppliers.releases.extend(release_of(object));
            for template in object.at("spec.volumeClaimTemplates").items() {
                let stem = format!("{}-{}", template.at("metadata.name").text(), object.name());
                match hole::has_holes(&stem) {
                    true => suppliers.claim_stems_with_holes.push(stem),
                    false => suppliers
                        .by_claim_stem
                        .entry(stem)
                        .or_default()
                        .push(object),
                }
            }
            for (kind, name) in supplied_by(object)
                .into_iter()
                .filter(|(_, name)| !name.is_empty())
            {
                match hole::has_holes(name) {
                    true => suppliers.named_by_holes.push((kind, name, object)),
                    false => suppliers
                        .by_name
                        .entry((kind, name))
                        .or_default()
                        .push(object),
                }
            }
        }
        suppliers
    }

    /// Whether a StatefulSet's controller may make a claim of this name.
    fn makes_claim(&self, namespace: &str, name: &str) -> bool {
        let is_ordinal = |text: &str| text.parse::<u32>().is_ok() || hole::has_holes(text);
        let Some((stem, _)) = name
            .rsplit_once('-')
            .filter(|(_, ordinal)| is_ordinal(ordinal))
        else {
            return false;
        };
        let is_near = |set: &&Object| {
            namespace.is_empty()
                || set.namespace().is_empty()
                || pattern::may_equal(set.namespace(), namespace)
        };
        self.by_claim_stem
            .get(stem)
            .is_some_and(|sets| sets.iter().any(is_near))
            || self
                .claim_stems_with_holes
                .iter()
                .any(|own| pattern::may_equal(own, stem))
            || hole::has_holes(stem) && !self.by_claim_stem.is_empty()
    }

    pub fn installs_charts_in(&self, namespace: &str) -> bool {
        self.releases_in(namespace).next().is_some()
    }

    fn releases_in(&self, namespace: &str) -> impl Iterator<Item = &'a str> {
        let may_be_there = move |own: &str| {
            namespace.is_empty() || own.is_empty() || pattern::may_equal(own, namespace)
        };
        self.releases
            .iter()
            .filter(move |(own, _)| may_be_there(own))
            .map(|(_, name)| *name)
    }

    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        let by_name: &HashMap<(&str, &str), Vec<&'a Object>> = &self.by_name;
        let by_holes = self
            .named_by_holes
            .iter()
            .filter(|entry| entry.0 == kind && pattern::may_equal(entry.1, name));
        let fitting = hole::has_holes(name).then(|| {
            by_name
                .iter()
                .filter(|(key, _)| key.0 == kind && pattern::may_equal(key.1, name))
        });
        let named = by_name
            .get(&(kind, name))
            .into_iter()
            .chain(fitting.into_iter().flatten().map(|(_, objects)| objects));
        let mut candidates = named
            .flatten()
            .copied()
            .chain(by_holes.map(|entry| entry.2));
        candidates.find(|object| {
            namespace.is_empty()
                || object.namespace().is_empty()
                || pattern::may_equal(object.namespace(), namespace)
        })
    }
}

fn release_of(object: &Object) -> Option<(&str, &str)> {
    let or_own = |keys, own| object.at(keys).str().unwrap_or(own);
    match (object.group(), object.kind()) {
        ("helm.toolkit.fluxcd.io", "HelmRelease")
            if !object.at("spec.chart.spec.chart").text().contains('/') =>
        {
            Some((
                or_own("spec.targetNamespace", object.namespace()),
                or_own("spec.releaseName", object.name()),
            ))
        }
        ("argoproj.io", "Application") => {
            let mut sources = object
                .at("spec.sources")
                .items()
                .chain([object.at("spec.source")]);
            sources.any(|source| source.get("chart").exists()).then(|| {
                (
                    object.at("spec.destination.namespace").text(),
                    object.name(),
                )
            })
        }
        _ => None,
    }
}

fn supplied_by(object: &Object) -> Vec<(&'static str, &str)> {
    let secret = |name| vec![("Secret", name)];
    let named_or_own = |keys| {
        Some(object.at(keys).text())
            .filter(|name| !name.is_empty())
            .unwrap_or(object.name())
    };
    match (object.group(), object.kind()) {
        ("cert-manager.io" | "certmanager.k8s.io", "Certificate") => {
            secret(object.at("spec.secretName").text())
        }
        ("bitnami.com", "SealedSecret") => secret(object.name()),
        ("external-secrets.io", "ExternalSecret") => secret(named_or_own("spec.target.name")),
        ("secrets.hashicorp.com", _) => secret(object.at("spec.destination.name").text()),
        ("secrets-store.csi.x-k8s.io", _) => object
            .at("spec.secretObjects")
            .items()
            .map(|item| ("Secret", item.get("secretName").text()))
            .collect(),
        ("source.extensions.fluxcd.io", "ArtifactGenerator") => object
            .at("spec.artifacts")
            .items()
            .map(|item| ("ExternalArtifact", item.get("name").text()))
            .collect(),
        ("trust.cert-manager.io", "Bundle") => {
            vec![("ConfigMap", object.name()), ("Secret", object.name())]
        }
        ("", "Service") => [
            "service.beta.openshift.io/serving-cert-secret-name",
            "service.alpha.openshift.io/serving-cert-secret-name",
        ]
        .map(|key| ("Secret", object.annotation(key).text()))
        .into(),
        ("networking.k8s.io", "Ingress") => {
            let tls = object
                .at("spec.tls")
                .items()
                .filter(|_| asks_for_certificates(object));
            tls.map(|tls| ("Secret", tls.get("secretName").text()))
                .collect()
        }
        ("gateway.networking.k8s.io", "Gateway" | "ListenerSet")
            if asks_for_certificates(object) =>
        {
            let secrets = object
                .at("spec.listeners")
                .items()
                .flat_map(|it| it.at("tls.certificateRefs").items());
            secrets
                .map(|secret| ("Secret", secret.get("name").text()))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn asks_for_certificates(object: &Object) -> bool {
    let issuers = [
        "cert-manager.io/issuer",
        "cert-manager.io/cluster-issuer",
        "kubernetes.io/tls-acme",
    ];
    issuers.iter().any(|key| object.annotation(key).exists())
}

pub fn supplies(inputs: &Inputs<'_>, kind: &str, namespace: &str, name: &str) -> bool {
    let is_standard = match kind {
        "ServiceAccount" => {
            name == "default"
                || namespace == "kube-system" && inputs.bundle.find(("", kind, "", name)).is_none()
        }
        "ConfigMap" => matches!(
            name,
            "kube-root-ca.crt" | "openshift-service-ca.crt" | "istio-ca-root-cert"
        ),
        "ClusterRole" => {
            matches!(name, "cluster-admin" | "admin" | "edit" | "view")
                || name.starts_with("system:")
        }
        "Role" => {
            name == "extension-apiserver-authentication-reader" || name.starts_with("system:")
        }
        // Installing Flux makes the Service that takes its webhooks.
        "Service" => {
            name == "kubernetes"
                || name == "webhook-receiver" && matches!(namespace, "" | "flux-system")
        }
        "PersistentVolumeClaim" => inputs.suppliers().makes_claim(namespace, name),
        // Bootstrapping Flux makes it.
        "GitRepository" | "OCIRepository" | "Kustomization" => name == "flux-system",
        _ => false,
    };
    // A chart names what it makes after its release.
    let is_from_chart = || {
        !kind.ends_with("Repository")
            && !matches!(
                kind,
                "Kustomization" | "HelmRelease" | "HelmChart" | "Bucket" | "ExternalArtifact"
            )
            && inputs
                .suppliers()
                .releases_in(namespace)
                .any(|release| name.contains(release))
    };
    is_standard || inputs.suppliers().find(kind, namespace, name).is_some() || is_from_chart()
}
