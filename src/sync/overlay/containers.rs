//! Finds the patches that name a container which upstream has renamed, moved or removed.
//!
//! A strategic merge patch names a container by its `name`. A JSON patch names it by its position, in a pointer such
//! as `/spec/template/spec/containers/0/image`, and may also `test` its name. One patch can be for several objects, so
//! a replacement is offered only if it is right for all of them.
//!
//! The base is the release of upstream that the user last followed, not a kustomize base. Our build is the run of
//! kustomize on the user's overlay.

use super::object_history::{ContainerHistory, ObjectHistory, containers_of};
use super::stale_reference::StaleReference;
use crate::model::{Node, Object};

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

/// The objects that one patch is for.
#[derive(Default)]
pub struct Patched<'h, 'a> {
    /// The objects that the patch applied to in the base, or applies to in our build.
    pub histories: Vec<&'h ObjectHistory<'a>>,
    /// The objects in our resource files that the patch applies to, whether or not they come from upstream.
    pub resources: Vec<&'a Object>,
}

/// The stale names and positions of containers in one document of a patch.
pub fn in_patch<'a>(patch: Node<'a>, patched: &Patched<'_, 'a>) -> Vec<StaleReference<'a>> {
    if patch.is_list() {
        in_json_patch(patch, patched)
    } else {
        in_merge_patch(patch, patched)
    }
}

fn in_merge_patch<'a>(patch: Node<'a>, patched: &Patched<'_, 'a>) -> Vec<StaleReference<'a>> {
    let mut stale = Vec::new();

    for list_name in CONTAINER_LISTS {
        let pod_specs = patch.keys_named(list_name).filter_map(Node::parent);

        for pod_spec in pod_specs {
            for container in pod_spec.get(list_name).items() {
                stale.extend(by_name(container.get("name"), patched));
            }
        }
    }
    stale
}

fn in_json_patch<'a>(patch: Node<'a>, patched: &Patched<'_, 'a>) -> Vec<StaleReference<'a>> {
    let mut stale = Vec::new();

    for operation in patch.items() {
        stale.extend(by_position(operation.get("path"), patched));
        stale.extend(by_position(operation.get("from"), patched));

        if tests_container_name(operation) {
            stale.extend(by_name(operation.get("value"), patched));
        }
    }
    stale
}

/// Whether an operation is a `test` of a path that ends like `containers/0/name`.
fn tests_container_name(operation: Node<'_>) -> bool {
    let path = operation.get("path").text();
    let Some(list_name) = path.rsplit('/').nth(2) else {
        return false;
    };

    operation.get("op").is("test")
        && path.ends_with("/name")
        && CONTAINER_LISTS.contains(&list_name)
}

/// A container that our build no longer has under its old name.
struct LostName<'h, 'a> {
    history: &'h ObjectHistory<'a>,
    /// `None` if upstream has removed the container.
    new_name: Option<&'a str>,
}

/// Judges the name of a container in a patch.
fn by_name<'a>(name: Node<'a>, patched: &Patched<'_, 'a>) -> Option<StaleReference<'a>> {
    let old_name = name.str()?;

    let mut lost = Vec::new();
    for history in &patched.histories {
        lost.extend(lost_name(history, old_name));
    }
    let LostName { history, new_name } = *lost.first()?;

    // The patch deletes a container that upstream has removed, so the result is the same.
    if new_name.is_none() && name.parent()?.get("$patch").is("delete") {
        return None;
    }

    // One patch may be for several objects, which no longer agree.
    let mut our_containers = patched.resources.iter().copied().flat_map(containers_of);
    let is_still_used = our_containers.any(|container| container.get("name").is(old_name));
    let all_agree = lost.iter().all(|other| other.new_name == new_name);
    let replacement = if all_agree && !is_still_used {
        new_name.map(str::to_owned)
    } else {
        None
    };

    let change = match new_name {
        Some(new_name) => format!("which is now {new_name}"),
        None => "which upstream removed".to_owned(),
    };
    let object = &history.base.identity;
    let message = format!("this patch is for the container {old_name} of {object}, {change}");
    Some(StaleReference::new(name, history, replacement, message))
}

/// What became of an object's container of this name, if upstream's rename or removal has reached our build.
fn lost_name<'h, 'a>(history: &'h ObjectHistory<'a>, old_name: &str) -> Option<LostName<'h, 'a>> {
    if history.ours.is_none() || history.our_container(old_name).is_some() {
        return None;
    }

    let mut containers = history.containers.iter();
    let container = containers.find(|container| container.base.get("name").is(old_name))?;
    let new_name = container
        .upstream
        .map(|upstream| upstream.get("name").text());

    let has_arrived = new_name.is_none_or(|name| history.our_container(name).is_some());
    if !has_arrived {
        return None;
    }
    Some(LostName { history, new_name })
}

/// A JSON pointer that leads through a container, such as `/spec/containers/0/image`.
struct ContainerPointer<'a> {
    steps: Vec<&'a str>,
    /// Which of the steps is the container's position.
    position_step: usize,
    /// `containers` or `initContainers`.
    list_name: &'a str,
    position: usize,
}

impl<'a> ContainerPointer<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let steps: Vec<&str> = text.split('/').collect();
        let list_step = steps
            .iter()
            .position(|step| CONTAINER_LISTS.contains(step))?;
        let position_step = list_step + 1;

        Some(Self {
            list_name: steps[list_step],
            position: steps.get(position_step)?.parse().ok()?,
            position_step,
            steps,
        })
    }

    /// Whether it points at the container itself, and not at one of its fields.
    fn ends_at_container(&self) -> bool {
        self.position_step + 1 == self.steps.len()
    }

    fn leads_through(&self, container: Node<'_>) -> bool {
        let list = container.parent();
        let is_in_list = list.is_some_and(|list| list.name() == self.list_name);
        is_in_list && position_of(container) == Some(self.position)
    }

    /// The text of this pointer with another position in it.
    fn with_position(&self, position: usize) -> String {
        let position = position.to_string();
        let mut steps = self.steps.clone();
        steps[self.position_step] = &position;
        steps.join("/")
    }
}

/// The container that a pointer led through in the base, and where it is now.
struct Followed<'h, 'a> {
    history: &'h ObjectHistory<'a>,
    container: ContainerHistory<'a>,
    /// `None` if it is gone. It is the old position until upstream's change has reached our build.
    new_position: Option<usize>,
}

/// Judges the `path` or `from` of a JSON patch operation.
fn by_position<'a>(node: Node<'a>, patched: &Patched<'_, 'a>) -> Option<StaleReference<'a>> {
    let pointer = ContainerPointer::parse(node.str()?)?;
    let old_position = pointer.position;

    // Such an operation adds a container, and refers to no existing container.
    if pointer.ends_at_container() && node.parent()?.get("op").is("add") {
        return None;
    }

    let mut followed = Vec::new();
    for history in &patched.histories {
        followed.extend(follow(&pointer, history));
    }
    let moved = followed
        .iter()
        .find(|other| other.new_position != Some(old_position))?;

    // Where the base had a container at the new position too, a stale pointer looks the same as a pointer that the user
    // has already updated.
    let old_count = moved.container.base.parent().map_or(0, Node::len);
    let is_sure = moved
        .new_position
        .is_none_or(|position| position >= old_count);
    let all_agree = followed
        .iter()
        .all(|other| other.new_position == moved.new_position);
    let replacement = match moved.new_position {
        Some(position) if is_sure && all_agree => Some(pointer.with_position(position)),
        _ => None,
    };

    let change = match moved.new_position {
        Some(position) => format!("which is now at {position}"),
        None => "which upstream removed".to_owned(),
    };
    let name = moved.container.base.get("name").text();
    let object = &moved.history.base.identity;
    let message =
        format!("position {old_position} was that of the container {name} of {object}, {change}");

    let mut reference = StaleReference::new(node, moved.history, replacement, message);
    reference.is_sure = is_sure;
    Some(reference)
}

/// Follows the container that a pointer led through. `None` if there was no such container, or our build has lost the
/// whole object.
fn follow<'h, 'a>(
    pointer: &ContainerPointer<'_>,
    history: &'h ObjectHistory<'a>,
) -> Option<Followed<'h, 'a>> {
    let _still_in_our_build = history.ours?;

    let mut containers = history.containers.iter().copied();
    let container = containers.find(|container| pointer.leads_through(container.base))?;

    let our_position = history.our_counterpart(container).and_then(position_of);
    let upstream_position = container.upstream.and_then(position_of);
    let new_position = if our_position == upstream_position {
        upstream_position
    } else {
        Some(pointer.position)
    };

    Some(Followed {
        history,
        container,
        new_position,
    })
}

/// The position of a container in its list.
fn position_of(container: Node<'_>) -> Option<usize> {
    let mut items = container.parent()?.items();
    items.position(|item| item.id() == container.id())
}
