//! Whether more than their likeness says that two objects under different names are one.

use super::similarity::{Features, name_likeness};
use crate::model::{Bundle, Node, Object, pattern};

const RBAC: &str = "rbac.authorization.k8s.io";

pub fn is_one_object([theirs, ours]: [&Object; 2], bundles: [&Bundle; 2]) -> bool {
    let names_agree = are_related(theirs.name(), ours.name());
    match (theirs.group(), theirs.kind()) {
        // Many roles read the same few resources, so it is who holds them that counts.
        (RBAC, "Role" | "ClusterRole") => {
            match [holders(theirs, bundles[0]), holders(ours, bundles[1])] {
                [a, b] if a.is_empty() || b.is_empty() => names_agree,
                [a, b] => {
                    let (theirs, ours) = (run_as(&a, bundles[0]), run_as(&b, bundles[1]));
                    let is_one = |(a, b): (Node<'_>, Node<'_>)| {
                        a.get("command").exists() && do_one_job(a, b)
                    };
                    any_related(a, b)
                        || theirs.len() == ours.len()
                            && !ours.is_empty()
                            && theirs.into_iter().zip(ours).all(is_one)
                }
            }
        }
        (RBAC, _) => {
            let [a, b] = [theirs, ours].map(|binding| binding.at("roleRef.name").text());
            (names_agree || are_related(a, b))
                && any_related(subjects(theirs).collect(), subjects(ours).collect())
        }
        _ if theirs.pod().is_some() => names_agree || any_related(programs(theirs), programs(ours)),
        _ => {
            let (a, b) = (Features::of(theirs), Features::of(ours));
            name_likeness(theirs, ours) >= 600 || a.len() >= 8 && a.likeness(&b) >= 900
        }
    }
}

/// Whether the second has taken the place of the first, though they may have little in common.
pub fn succeeds([old, new]: [&Object; 2], bundles: [&Bundle; 2]) -> bool {
    let names_agree = are_related(old.name(), new.name());
    let is_same =
        |keys| old.at(keys).len() > 0 && old.at(keys).fingerprint() == new.at(keys).fingerprint();
    match (old.group(), old.kind()) {
        (RBAC, "Role" | "ClusterRole") => {
            let (before, after) = (bindings(old, bundles[0]), bindings(new, bundles[1]));
            before
                .iter()
                .any(|a| after.iter().any(|b| a.name() == b.name()))
                || names_agree && any_related(holders(old, bundles[0]), holders(new, bundles[1]))
        }
        (RBAC, _) => names_agree && is_one_object([old, new], bundles),
        ("", "Service") => names_agree && is_same("spec.selector"),
        ("", "ConfigMap") => {
            let keys = |object| {
                Object::at(object, "data")
                    .entries()
                    .map(|(key, _)| key)
                    .collect::<Vec<_>>()
            };
            let (before, after) = (keys(old), keys(new));
            names_agree
                && 2 * before
                    .iter()
                    .filter(|key| new.at("data").find(key).is_some())
                    .count()
                    > before.len().max(after.len())
        }
        _ if old.pod().is_some() => {
            is_same("spec.selector") || names_agree && any_related(programs(old), programs(new))
        }
        _ => false,
    }
}

fn any_related(a: Vec<&str>, b: Vec<&str>) -> bool {
    a.iter().any(|a| b.iter().any(|b| are_related(a, b)))
}

/// Whether two names may be equal, or one is the other with a prefix or a suffix.
pub fn are_related(a: &str, b: &str) -> bool {
    let is_joint = |c: char| !c.is_alphanumeric();
    let extends = |long: &str, short: &str| {
        long.strip_prefix(short)
            .is_some_and(|rest| rest.starts_with(is_joint))
            || long
                .strip_suffix(short)
                .is_some_and(|rest| rest.ends_with(is_joint))
    };
    pattern::may_equal(a, b) || extends(a, b) || extends(b, a)
}

fn subjects(binding: &Object) -> impl Iterator<Item = &str> {
    binding
        .at("subjects")
        .items()
        .map(|subject| subject.get("name").text())
}

/// The names of the subjects that a role is bound to.
pub fn holders<'a>(role: &Object, bundle: &'a Bundle) -> Vec<&'a str> {
    bindings(role, bundle)
        .into_iter()
        .flat_map(subjects)
        .collect()
}

/// The first container of each workload that runs as one of these ServiceAccounts.
fn run_as<'a>(accounts: &[&str], bundle: &'a Bundle) -> Vec<Node<'a>> {
    let pods = bundle.families().filter_map(|family| family[0].pod());
    let held = pods.filter(|pod| accounts.contains(&pod.spec().get("serviceAccountName").text()));
    held.filter_map(|pod| pod.spec().get("containers").items().next())
        .collect()
}

pub fn bindings<'a>(role: &Object, bundle: &'a Bundle) -> Vec<&'a Object> {
    let bindings = ["RoleBinding", "ClusterRoleBinding"]
        .into_iter()
        .flat_map(|kind| bundle.of_kind(RBAC, kind));
    let binds = |binding: &&Object| {
        binding.at("roleRef.kind").is(role.kind()) && binding.at("roleRef.name").is(role.name())
    };
    bindings.filter(binds).collect()
}

fn programs(workload: &Object) -> Vec<&str> {
    workload
        .pod()
        .into_iter()
        .flat_map(|pod| pod.containers())
        .filter_map(program)
        .collect()
}

/// The name of a container's image, without registry or tag.
pub fn program(container: Node<'_>) -> Option<&str> {
    container
        .get("image")
        .text()
        .rsplit('/')
        .next()?
        .split([':', '@'])
        .next()
        .filter(|it| !it.is_empty())
}

/// One image may serve many jobs, as a shell's does.
pub fn do_one_job(a: Node<'_>, b: Node<'_>) -> bool {
    let is_same = |key| a.get(key).fingerprint() == b.get(key).fingerprint();
    let is_one_program = program(a).is_some() && program(a) == program(b);
    let names_agree = are_related(a.get("name").text(), b.get("name").text());
    let runs_a_shell = a.get("command").strings().any(|word| word == "-c");
    is_one_program && (names_agree || is_same("command") && (!runs_a_shell || is_same("args")))
        || a.get("command").exists() && is_same("command") && is_same("args")
}
