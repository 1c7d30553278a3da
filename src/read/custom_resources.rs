//! Distinguishes custom resources from the config files of tools, once the CRDs are known. It extends `Loaded`, the
//! result of reading a bundle (the objects that are applied together).
//!
//! The files of kubeadm, kind and many others have an `apiVersion` and a `kind` too, so loading skips a document that
//! looks like such a config file and keeps it aside. If some CRD turns out to define its kind, it is an object after
//! all.
//!
//! It also lists the API groups whose CRDs must be looked for outside the bundle.

use foldhash::HashSet;

use super::loaded::Loaded;
use crate::load::manifest;
use crate::model::{Bundle, Crds, Object, Skipped};

impl Loaded {
    /// Adds to the bundle each document that was skipped as a tool's configuration, if a CRD defines its kind. The CRD may
    /// be in this bundle or in one of `other_crds`.
    pub fn adopt_custom_resources(&mut self, other_crds: &[&Bundle]) {
        let mut adopted = std::mem::take(&mut self.configurations);
        if adopted.is_empty() {
            return;
        }

        let mut bundles = vec![&self.bundle];
        bundles.extend_from_slice(other_crds);
        let crds = Crds::new(&bundles);
        adopted.retain(|object| crds.defining(object).is_some());

        for object in adopted {
            self.take_back_skip(&object);
            self.bundle.push([object]);
        }
    }

    /// Removes the record that a document was skipped as a tool's configuration.
    fn take_back_skip(&mut self, object: &Object) {
        let skip = Skipped {
            file: object.document.provenance.file().name.clone(),
            reason: manifest::configuration_reason(object),
        };

        // A file that was skipped whole was not counted among those with manifests.
        if self.bundle.skipped.contains(&skip) {
            self.bundle.files += 1;
        }

        // Where only one document of a file was skipped, the reason starts with that document's line.
        let after_line = format!(": {}", skip.reason);
        let is_its_skip = |other: &Skipped| {
            *other == skip || (other.file == skip.file && other.reason.ends_with(&after_line))
        };
        self.bundle.skipped.retain(|other| !is_its_skip(other));
    }

    /// The API groups of the custom resources whose CRDs must be looked for outside the bundle.
    pub fn undefined_groups(&self) -> HashSet<&str> {
        // Loose files may hold old releases of a CRD beside resources that are meant for today's, so the bundle's own
        // CRDs settle the matter only if the bundle has a chart or a kustomization.
        let crds = if self.builds.is_empty() {
            Crds::default()
        } else {
            Crds::new(&[&self.bundle])
        };

        let mut groups = HashSet::default();
        let objects = self.bundle.objects().iter().chain(self.objects_apart());
        for object in objects.chain(&self.configurations) {
            let is_built_in = object.api.is_some();
            if !is_built_in && crds.defining(object).is_none() {
                groups.insert(object.group());
            }
            groups.extend(groups_of_odd_resources(object));
        }
        groups
    }
}

/// The custom groups in which a role names a resource that does not look like a plural. Only the group's CRDs can tell
/// whether that is a slip. Other roles start no search, since nearly every operator has one.
fn groups_of_odd_resources(role: &Object) -> Vec<&str> {
    if role.group() != "rbac.authorization.k8s.io" {
        return Vec::new();
    }

    let is_odd = |resource: &str| {
        let name = resource.split('/').next().unwrap_or_default();
        let is_plural = name.ends_with('s') && !name.ends_with("ss") && !name.ends_with("ys");
        name != "*" && (!is_plural || name.contains(char::is_uppercase))
    };

    let mut groups = Vec::new();
    for rule in role.at("rules").items() {
        if rule.get("resources").strings().any(is_odd) {
            groups.extend(rule.get("apiGroups").strings());
        }
    }
    groups.retain(|group| group.contains('.') && !crate::catalog::is_builtin_group(group));
    groups
}
