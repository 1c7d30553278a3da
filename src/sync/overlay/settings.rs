//! The entries of a kustomization's `replicas` and `images`.

use super::passage::{ObjectHistory, containers};
use super::{Resources, StaleReference};
use crate::kustomize::image_name;
use crate::model::{Node, Object};

pub fn replicas<'a>(
    entry: Node<'a>,
    passages: &[ObjectHistory<'a>],
    resources: &Resources<'_>,
) -> Option<StaleReference<'a>> {
    let name = entry.get("name");
    let is_scaled = |it: &Object| {
        matches!(
            it.kind(),
            "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController"
        )
    };
    let is_named = |object: &Object| is_scaled(object) && name.is(object.name());
    let passage = passages
        .iter()
        .find(|it| is_named(it.was) && !it.own.is_some_and(is_named))?;
    let replacement = passage
        .own
        .filter(|own| is_scaled(own))
        .map(|own| own.name().to_owned());
    let message = format!(
        "these replicas are for {}, {}",
        passage.was.identity,
        passage.deed()
    );
    (!resources.objects.iter().any(is_named))
        .then(|| StaleReference::new(name, passage, replacement, message))
}

pub fn image<'a>(
    entry: Node<'a>,
    passages: &[ObjectHistory<'a>],
    resources: &Resources<'_>,
) -> Option<StaleReference<'a>> {
    let name = entry.get("name");
    let old = name.str()?;
    let image = |container: Node<'a>| image_name(container.get("image").text());
    let mut lost = Vec::new();
    for passage in passages {
        for &(was, now) in passage
            .containers
            .iter()
            .filter(|(was, now)| image(*was) == old && now.map(image) != Some(old))
        {
            let own = now
                .into_iter()
                .chain([was])
                .find_map(|it| passage.own_container(it.get("name").text()));
            lost.extend((own.map(image) == now.map(image)).then_some((passage, now.map(image))));
        }
    }
    let uses = |object: &Object, image: &str| {
        containers(object).any(|it| image_name(it.get("image").text()) == image)
    };
    let is_in_use = resources.objects.iter().any(|object| uses(object, old));
    let renamed = lost.iter().find(|(_, new)| new.is_some());
    let &(passage, new) = renamed.or(lost.first().filter(|_| !is_in_use))?;
    // Another entry has taken over.
    if entry
        .parent()?
        .items()
        .any(|other| other.get("name").str() == new && is_in_use)
    {
        return None;
    }
    // It must not reach a container that it left alone.
    let is_clear = |new: &&str| {
        !is_in_use
            && lost
                .iter()
                .all(|(_, other)| other.is_none_or(|other| other == *new))
            && !passages.iter().any(|it| uses(it.was, new))
    };
    let deed = new.map_or("which upstream no longer uses".to_owned(), |new| {
        format!("which is now {new}")
    });
    let message = format!(
        "this entry is for the image {old} of {}, {deed}",
        passage.was.identity
    );
    Some(StaleReference::new(
        name,
        passage,
        new.filter(is_clear).map(str::to_owned),
        message,
    ))
}
