//! The objects that exist at run time though no manifest holds them.

use foldhash::HashMap;

use super::Inputs;
use crate::model::{Bundle, Object, pattern};
use crate::template::hole;

/// The objects among the inputs that make a controller create a Secret or ConfigMap, by that kind and its name.
#[derive(Default)]
pub struct Suppliers<'a> {
    by_name: HashMap<(&'a str, &'a str), Vec<&'a Object>>,
    named_by_holes: Vec<(&'a str, &'a str, &'a Object)>,
}

impl<'a> Suppliers<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut suppliers = Self::default();
        for object in bundle.objects() {
            for (kind, name) in supplied_by(object).into_iter().filter(|(_, name)| !name.is_empty()) {
                match hole::has_holes(name) {
                    true => suppliers.named_by_holes.push((kind, name, object)),
                    false => suppliers.by_name.entry((kind, name)).or_default().push(object),
                }
            }
        }
        suppliers
    }

    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        let by_name: &HashMap<(&str, &str), Vec<&'a Object>> = &self.by_name;
        let by_holes = self.named_by_holes.iter().filter(|entry| entry.0 == kind && pattern::may_equal(entry.1, name));
        let fitting = hole::has_holes(name)
            .then(|| by_name.iter().filter(|(key, _)| key.0 == kind && pattern::may_equal(key.1, name)));
        let named =
            by_name.get(&(kind, name)).into_iter().chain(fitting.into_iter().flatten().map(|(_, objects)| objects));
        let mut candidates = named.flatten().copied().chain(by_holes.map(|entry| entry.2));
        candidates.find(|object| {
            namespace.is_empty() || object.namespace().is_empty() || pattern::may_equal(object.namespace(), namespace)
        })
    }
}

fn supplied_by(object: &Object) -> Vec<(&'static str, &str)> {
    let secret = |name| vec![("Secret", name)];
    let named_or_own = |keys| Some(object.at(keys).text()).filter(|name| !name.is_empty()).unwrap_or(object.name());
    match (object.group(), object.kind()) {
        ("cert-manager.io" | "certmanager.k8s.io", "Certificate") => secret(object.at("spec.secretName").text()),
        ("bitnami.com", "SealedSecret") => secret(object.name()),
        ("external-secrets.io", "ExternalSecret") => secret(named_or_own("spec.target.name")),
        ("secrets.hashicorp.com", _) => secret(object.at("spec.destination.name").text()),
        ("secrets-store.csi.x-k8s.io", _) => {
            object.at("spec.secretObjects").items().map(|item| ("Secret", item.get("secretName").text())).collect()
        }
        ("trust.cert-manager.io", "Bundle") => vec![("ConfigMap", object.name()), ("Secret", object.name())],
        ("", "Service") => [
            "service.beta.openshift.io/serving-cert-secret-name",
            "service.alpha.openshift.io/serving-cert-secret-name",
        ]
        .map(|key| ("Secret", object.annotation(key).text()))
        .into(),
        ("networking.k8s.io", "Ingress") => {
            let issuers = ["cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme"];
            let is_issued = issuers.iter().any(|key| object.annotation(key).exists());
            let tls = object.at("spec.tls").items().filter(|_| is_issued);
            tls.map(|tls| ("Secret", tls.get("secretName").text())).collect()
        }
        _ => Vec::new(),
    }
}

pub fn supplies(inputs: &Inputs<'_>, kind: &str, namespace: &str, name: &str) -> bool {
    let is_standard = match kind {
        "ServiceAccount" => {
            name == "default" || namespace == "kube-system" && inputs.bundle.find(("", kind, "", name)).is_none()
        }
        "ConfigMap" => matches!(name, "kube-root-ca.crt" | "openshift-service-ca.crt" | "istio-ca-root-cert"),
        "ClusterRole" => matches!(name, "cluster-admin" | "admin" | "edit" | "view") || name.starts_with("system:"),
        "Role" => name == "extension-apiserver-authentication-reader" || name.starts_with("system:"),
        "Service" => name == "kubernetes",
        _ => false,
    };
    is_standard || matches!(kind, "Secret" | "ConfigMap") && inputs.suppliers().find(kind, namespace, name).is_some()
}
