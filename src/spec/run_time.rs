//! Evidence for the entries that exist only in a running cluster.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::model::Component;
use crate::model::{Bundle, Identity, Node, Object};
use crate::rules::{Inputs, supplies};

pub struct RunTime<'a, 'i> {
    inputs: &'a Inputs<'i>,
    /// The bindings that let a ServiceAccount manage leases, by its name.
    lease_grants: OnceCell<HashMap<&'a str, Vec<&'a Object>>>,
}

impl<'a, 'i> RunTime<'a, 'i> {
    pub fn new(inputs: &'a Inputs<'i>) -> Self {
        Self {
            inputs,
            lease_grants: OnceCell::new(),
        }
    }

    /// Why an object that no manifest holds will exist. `None` when nothing would create it.
    pub fn evidence(&self, wanted: &Identity, component: &Component<'_>) -> Option<String> {
        let Identity {
            kind,
            namespace,
            name,
            ..
        } = wanted;
        if kind == "Lease" {
            let unproven = || {
                "made by leader election; no role here shows that the component may manage leases"
                    .into()
            };
            return Some(
                self.lease_grant(namespace, component)
                    .unwrap_or_else(unproven),
            );
        }
        let service = || {
            self.inputs
                .bundle
                .find(("", "Service", namespace, name))
                .filter(|_| kind == "Endpoints")
        };
        match self
            .inputs
            .suppliers()
            .find(kind, namespace, name)
            .or_else(service)
        {
            Some(supplier) => Some(format!("supplied by {}", supplier.identity)),
            None => supplies(self.inputs, kind, namespace, name)
                .then(|| "supplied by the cluster".into()),
        }
    }

    fn lease_grant(&self, namespace: &str, component: &Component<'_>) -> Option<String> {
        let bundle = self.inputs.bundle;
        let grants = self.lease_grants.get_or_init(|| lease_grants(bundle));
        component.resources.iter().find_map(|resource| {
            let account = match resource.identity.kind.as_str() {
                "ServiceAccount" => resource.identity.name.as_str(),
                _ => bundle
                    .find(resource.identity.key())?
                    .pod()?
                    .spec()
                    .get("serviceAccountName")
                    .text(),
            };
            let reaches = |binding: &&&Object| {
                binding.namespace().is_empty() || binding.namespace() == namespace
            };
            let binding = grants.get(account)?.iter().find(reaches)?;
            Some(format!(
                "ServiceAccount {account} may manage leases, by {}",
                binding.identity
            ))
        })
    }
}

fn lease_grants(bundle: &Bundle) -> HashMap<&str, Vec<&Object>> {
    const RBAC: &str = "rbac.authorization.k8s.io";
    let allows = |rule: Node<'_>| {
        let wanted = [
            ("apiGroups", "coordination.k8s.io"),
            ("resources", "leases"),
            ("verbs", "create"),
        ];
        wanted.iter().all(|(key, value)| {
            rule.get(key)
                .strings()
                .any(|item| item == *value || item == "*")
        })
    };
    let mut grants = HashMap::<_, Vec<_>>::default();
    for binding in bundle
        .of_kind(RBAC, "RoleBinding")
        .chain(bundle.of_kind(RBAC, "ClusterRoleBinding"))
    {
        let key = (
            RBAC,
            binding.at("roleRef.kind").text(),
            binding.namespace(),
            binding.at("roleRef.name").text(),
        );
        if bundle
            .matching(key)
            .any(|role| role.at("rules").items().any(allows))
        {
            for subject in binding
                .at("subjects")
                .items()
                .filter(|subject| subject.get("kind").is("ServiceAccount"))
            {
                grants
                    .entry(subject.get("name").text())
                    .or_default()
                    .push(binding);
            }
        }
    }
    grants
}
