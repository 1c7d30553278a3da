//! Finds the entries of a kustomization's `images` that name an image which upstream has renamed or dropped.
//!
//! An entry applies to every container with that image. So the new name is offered as a replacement only if the entry
//! would then reach the same containers as before.
//!
//! The base is the release of upstream that the user last followed, not a kustomize base. Our build is the run of
//! kustomize on the user's overlay.

use super::object_history::{ObjectHistory, containers_of};
use super::resources::Resources;
use super::stale_reference::StaleReference;
use crate::kustomize::{ImageEntry, KustomizationFile};
use crate::model::{ImageRef, Node, Object};

/// A container that had the entry's image in the base, and has it neither upstream nor in our build.
#[derive(Clone, Copy)]
struct LostImage<'h, 'a> {
    history: &'h ObjectHistory<'a>,
    /// The name of the image that it has now. `None` if the container is gone.
    new_name: Option<&'a str>,
}

/// Judges one entry of the `images` of `file`.
pub fn in_entry<'a>(
    entry: ImageEntry<'a>,
    file: &KustomizationFile,
    histories: &[ObjectHistory<'a>],
    resources: &Resources<'_>,
) -> Option<StaleReference<'a>> {
    let old_name = entry.name.str()?;
    let lost = lost_images(old_name, histories);
    let is_still_used = resources
        .objects
        .iter()
        .any(|object| uses(object, old_name));

    // A container that is gone matters only if the entry has nothing left to change.
    let renamed = lost.iter().find(|image| image.new_name.is_some());
    let LostImage { history, new_name } = match renamed {
        Some(renamed) => *renamed,
        None if is_still_used => return None,
        None => *lost.first()?,
    };

    // The entry is still needed for the old name, and another entry has taken over the new name.
    if is_still_used && file.images().any(|other| other.name.str() == new_name) {
        return None;
    }

    let mut replacement = None;
    if let Some(new_name) = new_name
        && !is_still_used
        && reaches_same_containers(new_name, &lost, histories)
    {
        replacement = Some(new_name.to_owned());
    }

    let change = match new_name {
        Some(new_name) => format!("which is now {new_name}"),
        None => "which upstream no longer uses".to_owned(),
    };
    let object = &history.base.identity;
    let message = format!("this entry is for the image {old_name} of {object}, {change}");
    Some(StaleReference::new(
        entry.name,
        history,
        replacement,
        message,
    ))
}

/// The containers that upstream took this image from, where that change has reached our build.
fn lost_images<'h, 'a>(
    old_name: &str,
    histories: &'h [ObjectHistory<'a>],
) -> Vec<LostImage<'h, 'a>> {
    let mut lost = Vec::new();

    for history in histories {
        for &container in &history.containers {
            if image_of(container.base) != old_name {
                continue;
            }

            let new_name = container.upstream.map(image_of);
            if new_name == Some(old_name) {
                continue;
            }

            let our_name = history.our_counterpart(container).map(image_of);
            if our_name == new_name {
                lost.push(LostImage { history, new_name });
            }
        }
    }
    lost
}

/// Whether an entry for `new_name` would reach each renamed container, and no container that the entry left alone in
/// the base.
fn reaches_same_containers(
    new_name: &str,
    lost: &[LostImage<'_, '_>],
    histories: &[ObjectHistory<'_>],
) -> bool {
    let mut new_names = lost.iter().filter_map(|image| image.new_name);
    if new_names.any(|other| other != new_name) {
        return false;
    }

    !histories.iter().any(|history| uses(history.base, new_name))
}

fn uses(object: &Object, image_name: &str) -> bool {
    containers_of(object).any(|container| image_of(container) == image_name)
}

/// The name of a container's image, without its tag and digest.
fn image_of(container: Node<'_>) -> &str {
    ImageRef::parse(container.get("image").text()).name
}
