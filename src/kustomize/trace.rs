//! Traces a node of kustomize's output back to the line that the user edits.
//!
//! The path from the object's root to the node is followed into each resource that the object may come from, and into
//! each patch that applies to it. The first resource or patch that has the same value there is the source. If there is
//! no such file, the value may come from a field of a kustomization, such as an `images` entry or a generator. Failing
//! that too, the result is the node that is furthest along the path.
//!
//! The user cannot edit a remote base or chart, so the line that names it takes the place of its nodes.

use super::entries::GeneratorKind;
use super::remote_source::RemoteSource;
use super::sources::Sources;
use super::target::Lineage;
use crate::build::trace::{Reach, Traced, best_reach, follow, path_in_object};
use crate::model::{Node, Provenance, variable, without_hash_suffix};

/// The source of a built node. `None` if no file says anything about its object.
pub fn source_of<'s>(built: Node<'_>, sources: &'s Sources) -> Option<Traced<'s>> {
    let traced = nearest_source(built, sources);

    let remote = match traced {
        Some(traced) => sources.remote_with(traced.node),
        None => sources.remote_for_unexplained(),
    };
    match remote {
        Some(remote) => Some(Traced {
            node: sources.node_naming(remote)?,
            is_exact: false,
        }),
        None => traced,
    }
}

/// The node of the user's values that a remote chart put here.
pub fn chart_value_behind<'s>(built: Node<'_>, sources: &'s Sources) -> Option<Node<'s>> {
    if !sources.has_remotes() {
        return None;
    }

    let traced = nearest_source(built, sources)?;
    let Provenance::Built(chart) = &traced.node.document().provenance else {
        return None;
    };

    if !traced.is_exact {
        return None;
    }
    chart.value_behind(traced.node)
}

/// The remote base, file or chart that a built node's object comes from. `None` also for a value that one of the user's
/// kustomizations sets, such as an image or a label.
pub fn remote_behind<'s>(built: Node<'_>, sources: &'s Sources) -> Option<&'s RemoteSource> {
    if !sources.has_remotes() {
        return None;
    }

    if let Some(traced) = nearest_source(built, sources) {
        let mut kustomizations = sources.kustomizations();
        let is_in_kustomization =
            kustomizations.any(|it| std::ptr::eq(&**it.document(), traced.node.document()));
        if is_in_kustomization {
            return None;
        }
    }

    let object = path_in_object(built)[0];
    match sources.resources_before_renaming(object).first() {
        Some(resource) => sources.remote_with(*resource),
        None if generator_of(object, sources).is_some() => None,
        None => sources.remote_for_unexplained(),
    }
}

/// Like `source_of`, but the result may be a node of a remote source.
fn nearest_source<'s>(built: Node<'_>, sources: &'s Sources) -> Option<Traced<'s>> {
    let path = path_in_object(built);

    let reaches = follow_into_manifests(&path, sources);
    let best = best_reach(reaches).map(|reach| reach.traced(built));
    if best.is_some_and(|traced| traced.is_exact) {
        return best;
    }

    // A `${NAME}` that was filled in explains the value better than a kustomization's field that happens to equal it.
    let value = path[path.len() - 1];
    if best.is_some_and(|traced| is_filled_from(traced.node, value)) {
        return best;
    }

    let in_kustomization =
        field_that_sets(value, sources).or_else(|| generator_of(path[0], sources));
    match in_kustomization {
        Some(node) => Some(Traced {
            node,
            is_exact: false,
        }),
        None => best,
    }
}

/// Whether a source's field gives a built one once its variables are filled in.
fn is_filled_from(source: Node<'_>, built: Node<'_>) -> bool {
    source.name() == built.name()
        && variable::is_in(source.text())
        && variable::may_equal(source.text(), built.text())
}

/// How far each resource and patch of an object goes along a path in it. The order matters: of two that get equally
/// far, `best_reach` takes the first.
fn follow_into_manifests<'s>(path: &[Node<'_>], sources: &'s Sources) -> Vec<Reach<'s>> {
    let object = path[0];
    let value = path[path.len() - 1];

    let resources = sources.resources_before_renaming(object);
    let lineage = Lineage {
        built: object,
        resources: &resources,
    };

    let mut in_patches = Vec::new();
    for patch in sources.patches() {
        if patch.applies_to(lineage) {
            in_patches.extend(follow_into_patch(patch.document.root(), path));
        }
    }
    let by_position = true;
    let in_resources = resources
        .iter()
        .map(|resource| follow(*resource, path, by_position));

    // A patch only repeats what identifies its object, and only adds to a collection. For any other value, the patch
    // overrides the resource.
    let identifies_object = matches!(value.name(), "apiVersion" | "kind" | "name");
    if identifies_object || value.len() > 0 {
        in_resources.chain(in_patches).collect()
    } else {
        in_patches.extend(in_resources);
        in_patches
    }
}

/// Where a patch sets the value at the end of a path. A JSON patch may set it in several operations.
fn follow_into_patch<'s>(patch: Node<'s>, path: &[Node<'_>]) -> Vec<Reach<'s>> {
    let mut reaches = Vec::new();

    if patch.is_list() {
        for operation in patch.items() {
            if let Some(reach) = follow_into_operation(operation, path)
                && reach.agrees
            {
                reaches.push(reach);
            }
        }
        return reaches;
    }

    // The field counts even with another value, since a variable in it may have been replaced after the patch.
    let by_position = false;
    let reach = follow(patch, path, by_position);
    let has_field = patch.is_map() && reach.steps_left == 0;
    if reach.agrees || has_field {
        reaches.push(reach);
    }
    reaches
}

/// Follows the rest of a path into the `value` of a JSON patch operation, if its pointer is the start of that path.
fn follow_into_operation<'s>(operation: Node<'s>, path: &[Node<'_>]) -> Option<Reach<'s>> {
    let value = operation.get("value");
    let pointer = pointer_steps(operation.get("path").text());
    if !value.exists() || pointer.len() >= path.len() {
        return None;
    }

    // Positions in lists are not compared, since other patches may have moved the items.
    for (step, node) in pointer.iter().zip(&path[1..]) {
        if node.key().is_some() && node.name() != step {
            return None;
        }
    }
    let by_position = true;
    Some(follow(value, &path[pointer.len()..], by_position))
}

/// The keys and positions in a JSON pointer, in which `~1` stands for `/` and `~0` for `~`.
fn pointer_steps(pointer: &str) -> Vec<String> {
    let steps = pointer.split('/').skip(1);
    steps
        .map(|step| step.replace("~1", "/").replace("~0", "~"))
        .collect()
}

/// The first scalar of a kustomization that brings in a built value, such as a label, an image or a namespace.
fn field_that_sets<'s>(built: Node<'_>, sources: &'s Sources) -> Option<Node<'s>> {
    // A whole map of labels (or `matchLabels`) or annotations is traced by its first entry.
    let is_metadata_map = built.name().ends_with("abels") || built.name() == "annotations";
    let value = match built.entries().next() {
        Some((_, first)) if is_metadata_map => first,
        _ => built,
    };

    let mut nodes = sources.kustomization_nodes();
    nodes.find(|node| is_text_value(*node) && may_set(*node, value))
}

/// Whether a scalar of a kustomization looks like the cause of a built value.
fn may_set(field: Node<'_>, value: Node<'_>) -> bool {
    match field.name() {
        "newTag" | "newName" | "digest" => {
            value.name() == "image" && value.text().contains(field.text())
        }
        "count" => value.name() == "replicas" && value.text() == field.text(),
        // An item of a list has no name. It may be one of a generator's `literals`.
        "" => is_literal_for(field.text(), value),
        // Such a field is the kustomization's own kind, or selects objects. It sets nothing.
        "kind" => false,
        name => value.name() == name && value.text() == field.text(),
    }
}

/// Whether a text is `KEY=value` for the key and the value of this node.
fn is_literal_for(text: &str, value: Node<'_>) -> bool {
    let Some(after_key) = text.strip_prefix(value.name()) else {
        return false;
    };
    after_key.strip_prefix('=') == Some(value.text())
}

/// The `name` of the first generator that may have made a built ConfigMap or Secret.
fn generator_of<'s>(object: Node<'_>, sources: &'s Sources) -> Option<Node<'s>> {
    let kind = GeneratorKind::of_object(object.get("kind").text())?;
    let built_name = without_hash_suffix(object.at("metadata.name").text());

    for kustomization in sources.kustomizations() {
        for generator in kustomization.generators_of(kind) {
            if is_text_value(generator.name) && built_name.contains(generator.name.text()) {
                return Some(generator.name);
            }
        }
    }
    None
}

/// Whether a node is a scalar that is neither empty nor a key.
fn is_text_value(node: Node<'_>) -> bool {
    !node.is_key() && !node.text().is_empty()
}
