//! Finds upstream's objects that ours, the user's copy, holds inside another object (the holder), so that they are not
//! mistaken for objects that we dropped.
//!
//! An operator bundle's ClusterServiceVersion lists Deployments by name, and each ServiceAccount's rules in place of
//! its roles and bindings. Other wrappers, such as an OpenShift Template, hold whole manifests. Each place in a holder
//! that looks like one of these is a slot. An object is matched to a slot by its name, and a role also by its grants,
//! the single permissions in its rules.

use crate::diff::pairing::evidence;
use crate::diff::rbac::{self, Grant};
use crate::model::{Bundle, Family, Node, Object, pattern};

/// How much of an object its holder spells out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Manifest,
    /// A Deployment's name and `spec`.
    Spec,
    /// A role's `rules`.
    Rules,
}

impl Extent {
    /// The one field of the object that the holder has. `None` if it has them all.
    pub fn field(self) -> Option<&'static str> {
        match self {
            Self::Manifest => None,
            Self::Spec => Some("spec"),
            Self::Rules => Some("rules"),
        }
    }
}

/// A node of one of our objects that may contain another object.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub holder: Family<'a>,
    pub node: Node<'a>,
    pub extent: Extent,
}

/// The slot that contains one of upstream's objects.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub slot: Slot<'a>,
    /// Too little of a role is there to be sure that we took it.
    pub is_doubtful: bool,
}

/// An object as it was in the base (upstream's previous release), and as it is now unless upstream has removed it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub base: &'a Object,
    pub upstream: Option<&'a Object>,
}

impl<'a> Source<'a> {
    fn versions(self) -> impl Iterator<Item = &'a Object> {
        std::iter::once(self.base).chain(self.upstream)
    }
}

/// Every slot in these objects of ours.
pub fn slots<'a>(holders: &[Family<'a>]) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();

    for &holder in holders {
        // A built-in kind holds no other object.
        if holder[0].api.is_some() {
            continue;
        }

        for node in holder[0].root().descendants() {
            if let Some(extent) = extent_of(node) {
                slots.push(Slot {
                    holder,
                    node,
                    extent,
                });
            }
        }
    }
    slots
}

/// `None` for a node that is no slot.
fn extent_of(node: Node<'_>) -> Option<Extent> {
    if !node.is_map() {
        return None;
    }

    let is_rbac_rule = |rule: Node<'_>| rule.get("verbs").is_list();
    if node.get("kind").exists() && node.at("metadata.name").exists() {
        Some(Extent::Manifest)
    } else if node.get("rules").items().any(is_rbac_rule) {
        Some(Extent::Rules)
    } else if list_name(node) == "deployments" && node.get("spec").is_map() {
        Some(Extent::Spec)
    } else {
        None
    }
}

/// The key of the list that an item is in.
fn list_name(item: Node<'_>) -> &str {
    item.parent().map_or("", Node::name)
}

/// Where ours holds either version of an object. `base` has all the objects of upstream's previous release.
pub fn find<'a>(source: Source<'_>, base: &Bundle, slots: &[Slot<'a>]) -> Option<Match<'a>> {
    let kind = source.base.kind();

    for &slot in slots {
        let Some(name) = name_in(slot, kind) else {
            continue;
        };

        // A name that is all expression fits any object, and so proves nothing.
        let fits = |object: &Object| pattern::may_equal(name, object.name());
        if pattern::literal_length(name) > 0 && source.versions().any(fits) {
            return Some(Match {
                slot,
                is_doubtful: false,
            });
        }
    }

    if matches!(kind, "Role" | "ClusterRole") {
        find_rules(source, base, slots)
    } else {
        None
    }
}

/// The name of the object in a slot, if it is one of this kind.
fn name_in<'a>(slot: Slot<'a>, kind: &str) -> Option<&'a str> {
    match slot.extent {
        Extent::Manifest if slot.node.get("kind").is(kind) => {
            Some(slot.node.at("metadata.name").text())
        }
        Extent::Spec if kind == "Deployment" => Some(slot.node.get("name").text()),
        _ => None,
    }
}

/// How well the rules in a slot match a role. The greater is the better, and the first field counts most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_sure: bool,
    /// The percentage of the role's grants that are there, and one more if they have the role's
    /// scope.
    score: usize,
}

/// A role, with what its bindings in the base say about it.
struct BoundRole<'a> {
    source: Source<'a>,
    subjects: Vec<&'a str>,
    is_cluster_wide: bool,
}

/// The rules that have the most of a role's grants, among those for a subject that the role is
/// bound to.
fn find_rules<'a>(source: Source<'_>, base: &Bundle, slots: &[Slot<'a>]) -> Option<Match<'a>> {
    let role = BoundRole::new(source, base);
    let mut best = None;
    let mut best_rank = None;

    for &slot in slots.iter().filter(|slot| slot.extent == Extent::Rules) {
        let Some(rank) = role.rank(slot.node) else {
            continue;
        };

        if best_rank.is_none_or(|best_rank| rank > best_rank) {
            best_rank = Some(rank);
            best = Some(Match {
                slot,
                is_doubtful: !rank.is_sure,
            });
        }
    }
    best
}

impl<'a> BoundRole<'a> {
    fn new(source: Source<'a>, base: &'a Bundle) -> Self {
        let bindings = evidence::bindings_of(source.base, base);
        let is_cluster_wide = if bindings.is_empty() {
            source.base.kind() == "ClusterRole"
        } else {
            bindings
                .iter()
                .any(|binding| binding.kind() == "ClusterRoleBinding")
        };

        Self {
            source,
            subjects: evidence::subjects_bound_to(source.base, base),
            is_cluster_wide,
        }
    }

    /// `None` if the rules in this slot are for another ServiceAccount, or have too few of the
    /// role's grants.
    fn rank(&self, slot: Node<'_>) -> Option<Rank> {
        let account = slot.get("serviceAccountName").text();
        let is_for_subject = evidence::any_related(&self.subjects, &[account]);
        if !is_for_subject && !account.is_empty() && !self.subjects.is_empty() {
            return None;
        }

        let percentages = self
            .source
            .versions()
            .map(|role| percent_granted(role, slot));
        let percent = percentages.max().unwrap_or(0);
        let has_same_scope = self.is_cluster_wide == (list_name(slot) == "clusterPermissions");

        // In the very place where the role belongs, fewer of its grants are enough.
        let is_in_place = is_for_subject && has_same_scope;
        let least_to_match = if is_in_place { 1 } else { 50 };
        let least_to_be_sure = if is_in_place { 50 } else { 100 };
        if percent < least_to_match {
            return None;
        }

        Some(Rank {
            is_sure: percent >= least_to_be_sure,
            score: percent + usize::from(has_same_scope),
        })
    }
}

/// The percentage of a role's grants that the rules in this slot allow, rounded up.
fn percent_granted(role: &Object, slot: Node<'_>) -> usize {
    let Some(granted) = rbac::Granted::by(slot.get("rules")) else {
        return 0;
    };

    let grants: Vec<Grant<'_>> = role.at("rules").items().flat_map(rbac::grants_of).collect();
    let allowed = grants
        .iter()
        .filter(|grant| granted.spells_out(**grant) || granted.may_fill_in(grant));

    // `max(1)` avoids dividing by zero for a role with no grants.
    (100 * allowed.count()).div_ceil(grants.len().max(1))
}
