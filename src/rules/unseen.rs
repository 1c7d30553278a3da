//! What may make objects that kcheck does not see: any release or build that was not rendered, and an operator that a
//! catalog installs.

use std::collections::BTreeSet;

use crate::model::{Bundle, Object, Obstacle, Renderable, pattern};

pub struct Unseen<'a> {
    /// The namespace and name of each release that an object asks for, of a remote chart that was not rendered.
    releases: Vec<(&'a str, &'a str)>,
    /// The namespaces of all that is unseen. One that is empty may be any.
    namespaces: BTreeSet<&'a str>,
    /// The namespace and the deployer of each folder of manifests that was not read.
    folders: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Unseen<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut releases = Vec::new();
        for object in bundle.objects() {
            if let Some(release) = release_of(object)
                && !is_rendered(object, bundle)
            {
                releases.push(release);
            }
        }

        let mut namespaces: BTreeSet<&str> =
            releases.iter().map(|(namespace, _)| *namespace).collect();
        let subscriptions = bundle.of_kind("operators.coreos.com", "Subscription");
        namespaces.extend(subscriptions.map(Object::namespace));

        let mut folders = BTreeSet::new();
        for unrendered in &bundle.unrendered {
            // What fails here fails in the cluster too, and so makes nothing there.
            if unrendered.obstacle == Obstacle::Failed {
                continue;
            }

            let namespace = unrendered.namespace.as_deref().unwrap_or_default();
            namespaces.insert(namespace);
            if unrendered.what != Renderable::Release {
                folders.insert((namespace, unrendered.name.as_str()));
            }
        }

        Self {
            releases,
            namespaces,
            folders,
        }
    }

    /// Whether something unseen may make an object of this kind in this namespace, which `referrer` needs. The namespace
    /// is empty for an object that is in none.
    pub fn may_make(&self, kind: &str, namespace: &str, referrer: &Object) -> bool {
        if !is_flux_kind(kind) {
            return self.namespaces.iter().any(|own| may_be(own, namespace));
        }

        // A Kustomization cannot make the source that it is built from.
        let referrer = referrer.identity.to_string();
        let mut folders = self.folders.iter();
        folders.any(|(own, deployer)| may_be(own, namespace) && *deployer != referrer)
    }

    /// Whether an object is named after a release in its namespace, as a chart names what it makes.
    pub fn is_named_after_release(&self, kind: &str, namespace: &str, name: &str) -> bool {
        let mut releases = self.releases.iter();
        !is_flux_kind(kind)
            && releases.any(|(own, release)| may_be(own, namespace) && name.contains(release))
    }
}

/// Whether a kind tells Flux what to deploy. Those are written in the repository, and charts do not make them.
pub fn is_flux_kind(kind: &str) -> bool {
    kind.ends_with("Repository")
        || matches!(
            kind,
            "Kustomization" | "HelmRelease" | "HelmChart" | "Bucket" | "ExternalArtifact"
        )
}

/// An empty namespace may be any.
fn may_be(a: &str, b: &str) -> bool {
    a.is_empty() || b.is_empty() || pattern::may_equal(a, b)
}

/// Whether the bundle has objects of the remote chart that a HelmRelease or an Application asks for.
fn is_rendered(release: &Object, bundle: &Bundle) -> bool {
    bundle.objects().iter().any(|object| {
        let definition = object
            .deployer
            .as_ref()
            .and_then(|it| it.definition.as_ref());
        definition.is_some_and(|it| it.identity.key() == release.identity.key())
            && object.is_foreign()
    })
}

/// The namespace and name of the release that an object asks for, if its chart is from elsewhere.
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
        ("helm.cattle.io", "HelmChart") => Some((
            or_own("spec.targetNamespace", object.namespace()),
            object.name(),
        )),
        _ => None,
    }
}
