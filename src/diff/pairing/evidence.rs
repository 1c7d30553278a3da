//! Looks for evidence, beyond similar content, that two objects or two containers with different names are the same one
//! renamed.
//!
//! What counts depends on the kind: for a role, who is bound to it; for a binding, its role and
//! subjects; for a workload, the images that it runs. Names count where one is the other with a
//! prefix or a suffix.

use super::similarity::{Features, name_likeness};
use super::state::Bundles;
use crate::model::{Bundle, ImageRef, Node, Object, pattern};

const RBAC: &str = "rbac.authorization.k8s.io";

/// How alike, in thousandths, the names of two objects must be where their kind has no evidence of
/// its own.
const CONFIRMING_NAME_LIKENESS: u32 = 600;
/// How alike their content must be if their names are not.
const CONFIRMING_LIKENESS: u32 = 900;

/// Whether two objects that are alike in content are surely the same object.
pub fn is_one_object(old: &Object, new: &Object, bundles: Bundles<'_>) -> bool {
    match (old.group(), old.kind()) {
        (RBAC, "Role" | "ClusterRole") => is_one_role(old, new, bundles),
        (RBAC, _) => is_one_binding(old, new),
        _ if old.pod().is_some() => have_related_names(old, new) || run_related_images(old, new),
        _ => are_very_alike(old, new),
    }
}

/// Many roles read the same few resources, so it is who is bound to them that counts.
fn is_one_role(old: &Object, new: &Object, bundles: Bundles<'_>) -> bool {
    let old_subjects = subjects_bound_to(old, bundles.old);
    let new_subjects = subjects_bound_to(new, bundles.new);
    if old_subjects.is_empty() || new_subjects.is_empty() {
        return have_related_names(old, new);
    }
    if any_related(&old_subjects, &new_subjects) {
        return true;
    }

    // The ServiceAccounts may have been renamed too, while the same commands run as them.
    let old_containers = containers_running_as(&old_subjects, bundles.old);
    let new_containers = containers_running_as(&new_subjects, bundles.new);
    if new_containers.is_empty() || old_containers.len() != new_containers.len() {
        return false;
    }

    let mut containers = old_containers.into_iter().zip(new_containers);
    containers.all(|(old, new)| old.get("command").exists() && do_one_job(old, new))
}

fn is_one_binding(old: &Object, new: &Object) -> bool {
    let old_role = old.at("roleRef.name").text();
    let new_role = new.at("roleRef.name").text();
    if !have_related_names(old, new) && !are_related(old_role, new_role) {
        return false;
    }

    let old_subjects: Vec<&str> = subject_names(old).collect();
    let new_subjects: Vec<&str> = subject_names(new).collect();
    any_related(&old_subjects, &new_subjects)
}

fn are_very_alike(old: &Object, new: &Object) -> bool {
    if name_likeness(old, new) >= CONFIRMING_NAME_LIKENESS {
        return true;
    }

    let old_features = Features::of(old);
    !old_features.are_few() && old_features.likeness(&Features::of(new)) >= CONFIRMING_LIKENESS
}

/// Whether `new` has taken the place of `old`, though they may have little in common.
pub fn is_successor(old: &Object, new: &Object, bundles: Bundles<'_>) -> bool {
    match (old.group(), old.kind()) {
        (RBAC, "Role" | "ClusterRole") => is_successor_role(old, new, bundles),
        (RBAC, _) => have_related_names(old, new) && is_one_binding(old, new),
        ("", "Service") => have_related_names(old, new) && have_same_selector(old, new),
        ("", "ConfigMap") => have_related_names(old, new) && share_most_data_keys(old, new),
        _ if old.pod().is_some() => {
            have_same_selector(old, new)
                || (have_related_names(old, new) && run_related_images(old, new))
        }
        _ => false,
    }
}

/// A role has taken another's place if a binding now refers to it, or if both its name and its
/// subjects are related.
fn is_successor_role(old: &Object, new: &Object, bundles: Bundles<'_>) -> bool {
    let old_bindings = bindings_of(old, bundles.old);
    let new_bindings = bindings_of(new, bundles.new);
    for binding in old_bindings {
        if new_bindings.iter().any(|new| new.name() == binding.name()) {
            return true;
        }
    }

    if !have_related_names(old, new) {
        return false;
    }

    let old_subjects = subjects_bound_to(old, bundles.old);
    let new_subjects = subjects_bound_to(new, bundles.new);
    any_related(&old_subjects, &new_subjects)
}

fn have_same_selector(old: &Object, new: &Object) -> bool {
    let selector = old.at("spec.selector");
    selector.len() > 0 && selector.fingerprint() == new.at("spec.selector").fingerprint()
}

/// Whether over half of the keys of each ConfigMap are in the other.
fn share_most_data_keys(old: &Object, new: &Object) -> bool {
    let old_data = old.at("data");
    let new_data = new.at("data");

    let shared = old_data
        .entries()
        .filter(|(key, _)| new_data.find(key).is_some());
    let most_keys = old_data.entries().count().max(new_data.entries().count());
    2 * shared.count() > most_keys
}

fn have_related_names(old: &Object, new: &Object) -> bool {
    are_related(old.name(), new.name())
}

/// Whether some name of the one list is related to some name of the other.
pub fn any_related(names: &[&str], others: &[&str]) -> bool {
    names
        .iter()
        .any(|name| others.iter().any(|other| are_related(name, other)))
}

/// Whether two names may be equal, or one is the other with a prefix or a suffix, as `web` and
/// `shop-web`.
pub fn are_related(name: &str, other: &str) -> bool {
    pattern::may_equal(name, other) || extends(name, other) || extends(other, name)
}

/// Whether `long` starts or ends with `short`, with a separator beside it.
fn extends(long: &str, short: &str) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric();
    let suffix = long.strip_prefix(short).unwrap_or_default();
    let prefix = long.strip_suffix(short).unwrap_or_default();

    suffix.starts_with(is_separator) || prefix.ends_with(is_separator)
}

/// The RoleBindings and ClusterRoleBindings that refer to a role.
pub fn bindings_of<'a>(role: &Object, bundle: &'a Bundle) -> Vec<&'a Object> {
    let mut bindings = Vec::new();

    for kind in ["RoleBinding", "ClusterRoleBinding"] {
        for binding in bundle.of_kind(RBAC, kind) {
            if binding.at("roleRef.kind").is(role.kind())
                && binding.at("roleRef.name").is(role.name())
            {
                bindings.push(binding);
            }
        }
    }
    bindings
}

/// The names of the subjects that a role is bound to.
pub fn subjects_bound_to<'a>(role: &Object, bundle: &'a Bundle) -> Vec<&'a str> {
    let bindings = bindings_of(role, bundle);
    bindings.into_iter().flat_map(subject_names).collect()
}

fn subject_names(binding: &Object) -> impl Iterator<Item = &str> {
    let subjects = binding.at("subjects").items();
    subjects.map(|subject| subject.get("name").text())
}

/// The first container of each workload that runs as one of these ServiceAccounts.
fn containers_running_as<'a>(accounts: &[&str], bundle: &'a Bundle) -> Vec<Node<'a>> {
    let mut containers = Vec::new();

    for pod in bundle.families().filter_map(|family| family[0].pod()) {
        let account = pod.spec().get("serviceAccountName").text();
        if accounts.contains(&account)
            && let Some(first) = pod.spec().get("containers").items().next()
        {
            containers.push(first);
        }
    }
    containers
}

/// Whether two containers do the same job. The image alone does not say so, since an image such as a shell's serves
/// many jobs.
pub fn do_one_job(old: Node<'_>, new: Node<'_>) -> bool {
    let is_same = |key| old.get(key).fingerprint() == new.get(key).fingerprint();

    if old.get("command").exists() && is_same("command") && is_same("args") {
        return true;
    }

    let image = image_base_name(old);
    if image.is_none() || image != image_base_name(new) {
        return false;
    }
    if are_related(old.get("name").text(), new.get("name").text()) {
        return true;
    }

    // The job of `sh -c` is in its arguments.
    let runs_a_shell = old.get("command").strings().any(|word| word == "-c");
    is_same("command") && !runs_a_shell
}

fn run_related_images(old: &Object, new: &Object) -> bool {
    any_related(&image_base_names(old), &image_base_names(new))
}

fn image_base_names(workload: &Object) -> Vec<&str> {
    match workload.pod() {
        Some(pod) => pod.containers().filter_map(image_base_name).collect(),
        None => Vec::new(),
    }
}

/// The last part of the name of a container's image: the `web` of `example.com/team/web:1.4`.
pub fn image_base_name(container: Node<'_>) -> Option<&str> {
    match ImageRef::parse(container.get("image").text()).base_name() {
        "" => None,
        name => Some(name),
    }
}
