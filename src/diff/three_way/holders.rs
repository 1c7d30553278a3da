//! Finds upstream's objects that ours holds inside another object, so that they do not pass for ones that we dropped.
//!
//! An operator bundle's ClusterServiceVersion lists Deployments by name, and each ServiceAccount's rules in place of
//! its roles and bindings. Other wrappers, such as an OpenShift Template, hold whole manifests.

use crate::diff::pairing::evidence;
use crate::diff::rbac::{self, Grant};
use crate::model::{Bundle, Family, Node, Object, pattern};

/// How much of an object its holder spells out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Manifest,
    Spec,
    Rules,
}

/// A node of one of our objects that may stand for another object.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub holder: Family<'a>,
    pub node: Node<'a>,
    pub extent: Extent,
}

/// The slot that stands for one of upstream's objects.
pub struct Match<'a> {
    pub slot: Slot<'a>,
    /// Too little of a role is there to be sure that we took it.
    pub is_doubtful: bool,
}

/// Every slot in these objects of ours.
pub fn slots<'a>(holders: &[Family<'a>]) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    // A built-in kind holds no other object.
    for &holder in holders.iter().filter(|holder| holder[0].api.is_none()) {
        for node in holder[0].root().descendants().filter(|node| node.is_map()) {
            let Some(extent) = extent_of(node) else {
                continue;
            };
            slots.push(Slot {
                holder,
                node,
                extent,
            });
        }
    }
    slots
}

fn extent_of(node: Node<'_>) -> Option<Extent> {
    if node.get("kind").exists() && node.at("metadata.name").exists() {
        Some(Extent::Manifest)
    } else if node
        .get("rules")
        .items()
        .any(|rule| rule.get("verbs").is_list())
    {
        Some(Extent::Rules)
    } else if list_name(node) == "deployments" && node.get("spec").is_map() {
        Some(Extent::Spec)
    } else {
        None
    }
}

fn list_name(item: Node<'_>) -> &str {
    item.parent().map_or("", Node::name)
}

/// Where ours holds an object. `versions` has it as it is in `base`, and then as upstream has it, if it still does.
pub fn find<'a>(versions: &[&Object], base: &Bundle, slots: &[Slot<'a>]) -> Option<Match<'a>> {
    let kind = versions[0].kind();
    let name_in = |slot: &Slot<'a>| match slot.extent {
        Extent::Manifest if slot.node.get("kind").is(kind) => {
            Some(slot.node.at("metadata.name").text())
        }
        Extent::Spec if kind == "Deployment" => Some(slot.node.get("name").text()),
        _ => None,
    };

    for slot in slots {
        let Some(name) = name_in(slot).filter(|name| pattern::literal_length(name) > 0) else {
            continue;
        };
        if versions
            .iter()
            .any(|object| pattern::may_equal(name, object.name()))
        {
            return Some(Match {
                slot: *slot,
                is_doubtful: false,
            });
        }
    }
    if matches!(kind, "Role" | "ClusterRole") {
        find_rules(versions, base, slots)
    } else {
        None
    }
}

/// The rules that have the most of a role's grants, among those for a subject that the role is bound to.
fn find_rules<'a>(versions: &[&Object], base: &Bundle, slots: &[Slot<'a>]) -> Option<Match<'a>> {
    let subjects = evidence::holders(versions[0], base);
    let bindings = evidence::bindings(versions[0], base);
    let is_cluster_wide = match &bindings[..] {
        [] => versions[0].kind() == "ClusterRole",
        bindings => bindings
            .iter()
            .any(|binding| binding.kind() == "ClusterRoleBinding"),
    };

    let mut best: Option<((bool, usize), Match<'a>)> = None;
    for slot in slots.iter().filter(|slot| slot.extent == Extent::Rules) {
        let account = slot.node.get("serviceAccountName").text();
        let is_for_subject = subjects
            .iter()
            .any(|subject| evidence::are_related(subject, account));
        if !account.is_empty() && !subjects.is_empty() && !is_for_subject {
            continue;
        }

        let percent = versions
            .iter()
            .map(|role| percent_granted(role, slot.node))
            .max()
            .unwrap_or(0);
        let has_same_reach = is_cluster_wide == (list_name(slot.node) == "clusterPermissions");
        let is_doubtful = match (is_for_subject && has_same_reach, percent) {
            (true, 50..) | (false, 100) => false,
            (true, 1..) | (false, 50..) => true,
            _ => continue,
        };

        let rank = (!is_doubtful, percent + usize::from(has_same_reach));
        if best.as_ref().is_none_or(|(best_rank, _)| rank > *best_rank) {
            best = Some((
                rank,
                Match {
                    slot: *slot,
                    is_doubtful,
                },
            ));
        }
    }
    best.map(|(_, found)| found)
}

/// How much of a role's grants the rules in this node allow, rounded up.
fn percent_granted(role: &Object, node: Node<'_>) -> usize {
    let Some(granted) = rbac::Granted::by(node.get("rules")) else {
        return 0;
    };
    let grants: Vec<Grant<'_>> = role.at("rules").items().flat_map(rbac::grants_of).collect();
    let allowed = grants
        .iter()
        .filter(|grant| granted.spells_out(**grant) || granted.may_fill_in(grant))
        .count();
    (100 * allowed).div_ceil(grants.len().max(1))
}
