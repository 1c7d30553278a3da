//! The two ways in which a patch names a container: by its name, or in a JSON patch by its position.

use super::StaleReference;
use super::passage::{ObjectHistory, containers};
use crate::model::{Node, Object};

const LISTS: [&str; 2] = ["containers", "initContainers"];

/// `patched` are the base's objects that it is for, and `resources` all of the build's.
pub fn in_patch<'a>(
    patch: Node<'a>,
    patched: &[&ObjectHistory<'a>],
    resources: &[&Object],
) -> Vec<StaleReference<'a>> {
    if patch.is_list() {
        return patch
            .items()
            .flat_map(|operation| in_operation(operation, patched, resources))
            .collect();
    }
    let lists = LISTS.into_iter().flat_map(|key| {
        patch
            .keys_named(key)
            .filter_map(move |it| it.parent()?.find(key))
    });
    lists
        .flat_map(Node::items)
        .filter_map(|item| by_name(item.get("name"), patched, resources))
        .collect()
}

fn by_name<'a>(
    name: Node<'a>,
    patched: &[&ObjectHistory<'a>],
    resources: &[&Object],
) -> Option<StaleReference<'a>> {
    let old = name.str()?;
    let successor = |passage: &ObjectHistory<'a>| {
        let (_, now) = passage
            .containers
            .iter()
            .find(|(was, _)| was.get("name").is(old))?;
        let new = now.map(|it| it.get("name").text());
        let has_arrived = new.is_none_or(|new| passage.own_container(new).is_some());
        (passage.own.is_some() && passage.own_container(old).is_none() && has_arrived)
            .then_some(new)
    };
    let lost: Vec<_> = patched
        .iter()
        .filter_map(|passage| Some((*passage, successor(passage)?)))
        .collect();
    let &(passage, new) = lost.first()?;
    if new.is_none() && name.parent()?.get("$patch").is("delete") {
        return None;
    }
    // One patch may be for several objects, which no longer agree.
    let is_in_use = resources
        .iter()
        .any(|object| containers(object).any(|it| it.get("name").is(old)));
    let replacement = new.filter(|_| !is_in_use && lost.iter().all(|(_, other)| *other == new));
    let deed = new.map_or("which upstream removed".to_owned(), |new| {
        format!("which is now {new}")
    });
    let message = format!(
        "this patch is for the container {old} of {}, {deed}",
        passage.was.identity
    );
    Some(StaleReference::new(
        name,
        passage,
        replacement.map(str::to_owned),
        message,
    ))
}

fn position(container: Node<'_>) -> Option<usize> {
    container
        .parent()?
        .items()
        .position(|item| item.id() == container.id())
}

fn in_operation<'a>(
    operation: Node<'a>,
    patched: &[&ObjectHistory<'a>],
    resources: &[&Object],
) -> Vec<StaleReference<'a>> {
    let path = operation.get("path").text();
    let is_name = LISTS
        .iter()
        .any(|list| path.ends_with("/name") && path.rsplit('/').nth(2) == Some(list));
    let tested = Some(operation.get("value")).filter(|_| is_name && operation.get("op").is("test"));
    let pointers = ["path", "from"]
        .into_iter()
        .filter_map(|key| by_position(operation.get(key), patched));
    pointers
        .chain(tested.and_then(|name| by_name(name, patched, resources)))
        .collect()
}

fn by_position<'a>(
    pointer: Node<'a>,
    patched: &[&ObjectHistory<'a>],
) -> Option<StaleReference<'a>> {
    let mut steps: Vec<String> = pointer.str()?.split('/').map(str::to_owned).collect();
    let at = steps.iter().position(|step| LISTS.contains(&&step[..]))?;
    let (list, index) = (steps[at].clone(), steps.get(at + 1)?.parse::<usize>().ok()?);
    // That adds a container, and names none.
    if steps.len() == at + 2 && pointer.parent()?.get("op").is("add") {
        return None;
    }
    let is_it = |was: Node<'_>| {
        was.parent().is_some_and(|it| it.name() == list) && position(was) == Some(index)
    };
    let follow = |passage: &&ObjectHistory<'a>| {
        let &(was, now) = passage
            .containers
            .iter()
            .find(|(was, _)| is_it(*was))
            .filter(|_| passage.own.is_some())?;
        let own = now
            .into_iter()
            .chain([was])
            .find_map(|it| passage.own_container(it.get("name").text()));
        let (own, now) = (own.and_then(position), now.and_then(position));
        Some((was, if own == now { now } else { Some(index) }))
    };
    let places: Vec<_> = patched
        .iter()
        .filter_map(|passage| Some((*passage, follow(passage)?)))
        .collect();
    let &(passage, (was, now)) = places.iter().find(|(_, (_, now))| *now != Some(index))?;
    let (name, object) = (was.get("name").text(), &passage.was.identity);
    let deed = now.map_or("which upstream removed".to_owned(), |now| {
        format!("which is now at {now}")
    });
    let message = format!("position {index} was that of the container {name} of {object}, {deed}");
    // Where the base had a container at the new position too, nothing tells an old pointer from a mended one.
    let is_sure = now.is_none_or(|now| now >= was.parent().map_or(0, Node::len));
    let replacement = now
        .filter(|_| is_sure && places.iter().all(|(_, (_, other))| *other == now))
        .map(|now| {
            steps[at + 1] = now.to_string();
            steps.join("/")
        });
    Some(StaleReference {
        is_sure,
        ..StaleReference::new(pointer, passage, replacement, message)
    })
}
