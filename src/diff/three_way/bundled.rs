//! Finds the place of upstream's new objects where ours, the user's copy, is an operator bundle.
//!
//! A ClusterServiceVersion lists the operator's Deployments, and the rules of each ServiceAccount. From those, the
//! Operator Lifecycle Manager makes the accounts, roles and bindings. So a new Deployment or role belongs in those lists,
//! and the account and the binding that come with a role need no object of ours.

use foldhash::HashSet;

use super::bundle_place::{BundleEntry, BundlePlace};
use super::held::HeldObjects;
use super::holders::Extent;
use super::unmerged::ThreeWay;
use crate::diff::address::address;
use crate::diff::comparison::Comparison;
use crate::diff::rbac::{self, Grant, Granted};
use crate::model::{Node, Object, pattern};

const HOLDER: &str = "ClusterServiceVersion";

/// Gives each new object that belongs in our ClusterServiceVersion its place, and takes those that are there already, or
/// need no place, off the list of new objects.
pub fn place_new_objects<'a>(
    three_way: &mut ThreeWay<'a>,
    held: &'a HeldObjects<'a>,
    upstream_to_ours: &'a Comparison<'a>,
) {
    let Some(bundle) = OperatorBundle::new(three_way, held, upstream_to_ours) else {
        return;
    };

    let mut implied = HashSet::default();
    for new in &mut three_way.new_objects {
        let object = &new.upstream[0];
        let Some(entries) = bundle.missing_entries(object) else {
            continue;
        };

        implied.extend(bundle.implied_by(object).into_iter().map(address));
        new.in_bundle = Some(BundlePlace {
            holder: bundle.holder,
            entries,
        });
    }

    three_way.new_objects.retain(|new| {
        if implied.contains(&address(&new.upstream[0])) {
            for cause in new.causes.clone() {
                three_way.changes[cause].is_in_dropped = true;
            }
            return false;
        }

        let place = new.in_bundle.as_ref();
        place.is_none_or(|place| !place.entries.is_empty())
    });
}

/// Our ClusterServiceVersion, and upstream's objects.
struct OperatorBundle<'a> {
    holder: &'a Object,
    upstream: Vec<&'a Object>,
    holds_deployments: bool,
    /// The ServiceAccounts that it has rules for, or that its Deployments run as, the new ones too.
    accounts: Vec<&'a str>,
}

impl<'a> OperatorBundle<'a> {
    /// `None` unless just one ClusterServiceVersion of ours surely holds objects of upstream's.
    fn new(
        three_way: &ThreeWay<'a>,
        held: &'a HeldObjects<'a>,
        upstream_to_ours: &'a Comparison<'a>,
    ) -> Option<Self> {
        let mut parts = Vec::from_iter(held.values());
        parts.retain(|part| {
            !part.base_to_ours.is_doubtful && part.base_to_ours.new[0].kind() == HOLDER
        });

        let holder = &parts.first()?.base_to_ours.new[0];
        let mut holders = parts.iter().map(|part| &part.base_to_ours.new[0]);
        if holders.any(|other| address(other) != address(holder)) {
            return None;
        }
        let holds_deployments = parts.iter().any(|part| part.extent == Extent::Spec);

        let mut accounts = Vec::new();
        for node in holder.at("spec.install").descendants() {
            accounts.extend(node.find("serviceAccountName").map(Node::text));
        }
        for new in &three_way.new_objects {
            if holds_deployments && new.upstream[0].is("apps", "Deployment") {
                let account = new.upstream[0].at("spec.template.spec.serviceAccountName");
                accounts.extend(account.str());
            }
        }

        let shared = upstream_to_ours.pairs.iter().map(|pair| &pair.old[0]);
        let missing = upstream_to_ours.removed.iter().map(|family| &family[0]);
        Some(Self {
            holder,
            upstream: shared.chain(missing).collect(),
            holds_deployments,
            accounts,
        })
    }

    fn list(&self, key: &'static str) -> Node<'a> {
        self.holder.at("spec.install.spec").get(key)
    }

    /// What the ClusterServiceVersion lacks of a new object. `None` if that object does not belong in it.
    fn missing_entries(&self, new: &'a Object) -> Option<Vec<BundleEntry<'a>>> {
        if matches!(new.kind(), "Role" | "ClusterRole") {
            return self.missing_rules(new);
        }
        if !new.is("apps", "Deployment") || !self.holds_deployments {
            return None;
        }

        let list = self.list("deployments");
        if list.items().any(|item| item.get("name").is(new.name())) {
            return Some(Vec::new());
        }
        Some(vec![BundleEntry::Deployment { list }])
    }

    /// `None` unless the role is bound to the operator's accounts alone, in their own namespace or in all.
    fn missing_rules(&self, role: &'a Object) -> Option<Vec<BundleEntry<'a>>> {
        let mut wanted = Vec::new();

        for binding in self.bindings_of(role) {
            for subject in binding.at("subjects").items() {
                let account = subject.get("name").text();
                let mut accounts = self.accounts.iter();
                if !subject.get("kind").is("ServiceAccount")
                    || !accounts.any(|ours| pattern::may_equal(ours, account))
                {
                    return None;
                }
                wanted.push((list_for(binding, subject)?, account));
            }
        }

        wanted.sort_unstable();
        wanted.dedup();
        if wanted.is_empty() || role.at("rules").len() == 0 {
            return None;
        }

        let entries = wanted.into_iter();
        let missing = entries.filter_map(|(key, name)| missing_grants(role, self.list(key), name));
        Some(missing.collect())
    }

    fn bindings_of(&self, role: &Object) -> Vec<&'a Object> {
        let mut bindings = self.upstream.clone();
        bindings.retain(|binding| {
            binding.at("roleRef.kind").is(role.kind())
                && binding.at("roleRef.name").is(role.name())
                && (role.kind() == "ClusterRole" || binding.namespace() == role.namespace())
        });
        bindings
    }

    /// The bindings and accounts that are made from a role's entries. An account that has more than a name is not.
    fn implied_by(&self, role: &Object) -> Vec<&'a Object> {
        let bindings = self.bindings_of(role);
        let mut implied = bindings.clone();

        for subject in bindings.iter().flat_map(|it| it.at("subjects").items()) {
            let accounts = self.upstream.iter().copied().filter(|account| {
                account.is("", "ServiceAccount")
                    && subject.get("name").is(account.name())
                    && is_bare(account)
            });
            implied.extend(accounts);
        }
        implied
    }
}

fn is_bare(account: &Object) -> bool {
    let mut keys = account.root().entries().map(|(key, _)| key);
    keys.all(|key| matches!(key, "apiVersion" | "kind" | "metadata"))
        && !account.at("metadata.annotations").exists()
}

/// The key of the list that gives an account what a binding does. `None` for a binding in another namespace.
fn list_for(binding: &Object, account: Node<'_>) -> Option<&'static str> {
    if binding.kind() == "ClusterRoleBinding" {
        return Some("clusterPermissions");
    }

    let namespace = account.get("namespace").text();
    if namespace.is_empty() || binding.namespace().is_empty() || namespace == binding.namespace() {
        return Some("permissions");
    }
    None
}

/// The grants of a role that a list of permissions does not give an account. `None` if it gives them all.
fn missing_grants<'a>(
    role: &'a Object,
    list: Node<'a>,
    account: &'a str,
) -> Option<BundleEntry<'a>> {
    let mut grants: Vec<Grant<'a>> = role.at("rules").items().flat_map(rbac::grants_of).collect();
    let mut our_rules = None;

    for item in list.items() {
        if !pattern::may_equal(item.get("serviceAccountName").text(), account) {
            continue;
        }

        our_rules = Some(item.get("rules"));
        if let Some(granted) = Granted::by(item.get("rules")) {
            grants.retain(|grant| !granted.spells_out(*grant));
        }
    }

    if grants.is_empty() {
        return None;
    }
    Some(match our_rules {
        Some(list) => BundleEntry::Rules { list, grants },
        None => BundleEntry::Account {
            list,
            name: account,
            grants,
        },
    })
}
