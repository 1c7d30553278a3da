//! Who is given a role, and who loses one.

use foldhash::{HashMap, HashSet};

use super::facts::Subject;
use super::roles::{self, GROUP, Holders};
use super::transition::{Transition, items_touched, shown, whole};
use crate::diff::Difference;
use crate::finding::{Change, Phrase, Topic, Weight};
use crate::model::{Bundle, Key, Node, Object, pattern};

/// A new role and its new bindings are told as one.
pub struct NewRoles<'a>(HashMap<Key<'a>, Holders>);

impl<'a> NewRoles<'a> {
    pub fn among(transitions: &[Transition<'a>]) -> Self {
        let added = || {
            transitions
                .iter()
                .filter_map(Transition::newcomer)
                .filter(|it| it.group() == GROUP)
        };
        let roles: HashSet<_> = added()
            .filter(|it| !roles::all_grants(it).is_empty())
            .map(|it| it.identity.key())
            .collect();
        let mut holders = HashMap::<_, Holders>::default();
        for binding in added().filter(|it| is_binding(it) && roles.contains(&role_key(it))) {
            let subjects: Vec<Subject> = subjects(binding).into_iter().map(holder).collect();
            if !subjects.is_empty() {
                let holders = holders.entry(role_key(binding)).or_default();
                holders.subjects.extend(subjects);
                holders.bindings.push(whole(binding, Change::Added));
            }
        }
        Self(holders)
    }

    pub fn holders(&self, role: &'a Object) -> Option<&Holders> {
        self.0.get(&role.identity.key())
    }

    pub fn tells_of(&self, transition: &Transition<'a>) -> bool {
        transition.newcomer().is_some_and(|it| {
            is_binding(it) && self.0.contains_key(&role_key(it)) && !subjects(it).is_empty()
        })
    }
}

fn is_binding(object: &Object) -> bool {
    object.is(GROUP, "RoleBinding") || object.is(GROUP, "ClusterRoleBinding")
}

/// In the binding's own namespace, so that a RoleBinding is never taken for a grant on the whole cluster.
fn role_key(binding: &Object) -> Key<'_> {
    (
        GROUP,
        binding.at("roleRef.kind").text(),
        binding.namespace(),
        binding.at("roleRef.name").text(),
    )
}

fn subjects(binding: &Object) -> Vec<Node<'_>> {
    binding
        .at("subjects")
        .items()
        .filter(|subject| subject.is_map())
        .collect()
}

pub fn tell(transition: &mut Transition<'_>, new_bundle: &Bundle) {
    if !is_binding(transition.object()) {
        return;
    }
    let of_role =
        transition.find(|it| it.path.is_under("roleRef.name") || it.path.is_under("roleRef.kind"));
    let of_subjects = transition.find(|it| it.path.is_under("subjects"));
    if transition.is_whole() || !of_role.is_empty() {
        let sides =
            [transition.old, transition.new].map(|side| side.map(subjects).unwrap_or_default());
        return tell_holders(transition, sides, &of_role, new_bundle);
    }
    for difference in of_subjects.into_iter().filter(|it| !it.is_reordering()) {
        let [old, new] =
            [difference.old, difference.new].map(|node| items_touched(node, "subjects"));
        if !matches!((&old[..], &new[..]), ([old], [new]) if may_be_same(*old, *new)) {
            tell_holders(transition, [old, new], &[difference], new_bundle);
        }
    }
}

fn tell_holders(
    transition: &mut Transition<'_>,
    [old, new]: [Vec<Node<'_>>; 2],
    told: &[&Difference<'_>],
    bundle: &Bundle,
) {
    for (binding, subjects, is_gain) in [(transition.new, new, true), (transition.old, old, false)]
    {
        let Some(binding) = binding else { continue };
        let role = binding.at("roleRef");
        let mut words = Phrase::own(if is_gain { "gained " } else { "lost " }).quote(format!(
            "{} {}",
            shown(role.get("kind")),
            shown(role.get("name"))
        ));
        if role.get("kind").is("ClusterRole") && !binding.namespace().is_empty() {
            words = words.say(" in ").quote(binding.namespace());
        }
        let weight = if is_gain {
            weigh(binding, bundle)
        } else {
            Weight::Slight
        };
        for subject in subjects.into_iter().filter(|subject| subject.is_map()) {
            transition
                .tell(Topic::Permissions, words.clone(), told)
                .about(holder(subject))
                .weigh(weight);
        }
    }
}

fn may_be_same(a: Node<'_>, b: Node<'_>) -> bool {
    ["kind", "namespace", "name"]
        .iter()
        .all(|key| pattern::may_equal(a.get(key).text(), b.get(key).text()))
}

fn holder(subject: Node<'_>) -> Subject {
    let [kind, namespace, name] = ["kind", "namespace", "name"].map(|key| shown(subject.get(key)));
    Subject {
        kind,
        name: if namespace.is_empty() {
            name
        } else {
            format!("{namespace}/{name}")
        },
    }
}

/// Kubernetes' own `admin` and `edit` can read Secrets.
fn weigh(binding: &Object, bundle: &Bundle) -> Weight {
    let name = binding.at("roleRef.name").text();
    match bundle.find(role_key(binding)) {
        _ if name == "cluster-admin" => Weight::Wildcard,
        Some(role)
            if roles::all_grants(role)
                .iter()
                .any(|it| roles::weigh(it) >= Weight::Risky) =>
        {
            Weight::Risky
        }
        None if matches!(name, "admin" | "edit") => Weight::Risky,
        _ => Weight::Usual,
    }
}
