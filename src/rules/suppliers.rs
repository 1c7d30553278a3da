//! The objects that exist at run time though no manifest holds them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Inputs, platform, products};
use crate::model::{Bundle, Object, pattern};
use crate::template::hole;

/// The objects among the inputs that make a controller create another, by that kind and its name.
#[derive(Default)]
pub struct Suppliers<'a> {
    by_kind: HashMap<&'static str, BTreeMap<String, Vec<&'a Object>>>,
    named_by_holes: Vec<(&'static str, String, &'a Object)>,
    /// The StatefulSets, by the names of their claims up to the ordinal.
    by_claim_stem: HashMap<String, Vec<&'a Object>>,
    claim_stems_with_holes: Vec<String>,
}

impl<'a> Suppliers<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut suppliers = Self::default();
        for object in bundle.objects() {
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
            for (kind, name) in supplied_by(object) {
                suppliers.add(kind, name.to_owned(), object);
            }
            for (kind, name) in products::of(object) {
                suppliers.add(kind, name, object);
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

    /// The names of a kind that are supplied, each with its supplier.
    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = (&str, &'a Object)> {
        let by_name = self.by_kind.get(kind).into_iter().flatten();
        by_name.flat_map(|(name, objects)| objects.iter().map(move |it| (name.as_str(), *it)))
    }

    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        let mut candidates: Vec<&'a Object> = Vec::new();

        if hole::has_holes(name) {
            let fitting = self
                .of_kind(kind)
                .filter(|(own, _)| pattern::may_equal(own, name));
            candidates.extend(fitting.map(|(_, object)| object));
        } else if let Some(named) = self.by_kind.get(kind).and_then(|it| it.get(name)) {
            candidates.extend(named);
        }

        for (own_kind, own_name, object) in &self.named_by_holes {
            if *own_kind == kind && pattern::may_equal(own_name, name) {
                candidates.push(object);
            }
        }

        candidates.into_iter().find(|object| {
            namespace.is_empty()
                || object.namespace().is_empty()
                || pattern::may_equal(object.namespace(), namespace)
        })
    }

    fn add(&mut self, kind: &'static str, name: String, supplier: &'a Object) {
        if hole::has_holes(&name) {
            self.named_by_holes.push((kind, name, supplier));
        } else if !name.is_empty() {
            let by_name = self.by_kind.entry(kind).or_default();
            by_name.entry(name).or_default().push(supplier);
        }
    }
}

/// The kind and name of each object that this one asks a controller for by name.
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
        ("external-secrets.io", "ClusterExternalSecret") => {
            let names = [
                "spec.externalSecretSpec.target.name",
                "spec.externalSecretName",
            ];
            let given = names.into_iter().find_map(|keys| object.at(keys).str());
            secret(given.unwrap_or(object.name()))
        }
        ("isindir.github.com", "SopsSecret") => object
            .at("spec.secretTemplates")
            .items()
            .map(|item| ("Secret", item.get("name").text()))
            .collect(),
        // Any of Crossplane's kinds may have this field.
        _ if object.api.is_none() => {
            secret(object.at("spec.writeConnectionSecretToRef.name").text())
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

/// Whether the platform, a controller or a chart is known to make an object.
pub fn supplies(inputs: &Inputs<'_>, kind: &str, namespace: &str, name: &str) -> bool {
    let suppliers = inputs.suppliers();

    platform::has(inputs, kind, namespace, name)
        || kind == "PersistentVolumeClaim" && suppliers.makes_claim(namespace, name)
        || suppliers.find(kind, namespace, name).is_some()
        || inputs
            .unseen()
            .is_named_after_release(kind, namespace, name)
}
