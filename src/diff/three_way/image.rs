//! Merges an image that ours, the user's copy of upstream, pulls from a mirror.
//!
//! An image is a name and a version, and ours may set the one while the other follows upstream. If upstream went from
//! `web:1` to `web:2`, our `mirror.example.com/web:1` becomes `mirror.example.com/web:2`.

use crate::model::{ImageRef, Node};

/// One image in the base (upstream's previous release), upstream and ours, which has a name of its own for it.
struct Images<'a> {
    base: ImageRef<'a>,
    upstream: ImageRef<'a>,
    ours: ImageRef<'a>,
}

impl<'a> Images<'a> {
    fn of(base: Node<'a>, upstream: Node<'a>, ours: Node<'a>) -> Option<Self> {
        if ours.name() != "image" {
            return None;
        }

        let images = Self {
            base: ImageRef::parse(base.str()?),
            upstream: ImageRef::parse(upstream.str()?),
            ours: ImageRef::parse(ours.str()?),
        };

        // If upstream went over to another image, our mirror still has the old one.
        let is_same_image = images.base.base_name() == images.upstream.base_name();
        if is_same_image && images.ours.name != images.base.name {
            Some(images)
        } else {
            None
        }
    }
}

/// Whether ours is upstream's new image, from a registry of our own.
pub fn is_mirrored(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    Images::of(base, upstream, ours).is_some_and(|it| it.ours.version == it.upstream.version)
}

/// Our image with upstream's new version, if ours is a mirror of the base's.
pub fn next_in_mirror(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> Option<String> {
    let images = Images::of(base, upstream, ours)?;

    // Some mirrors fold the path into the name, as `mirrored-team-web`. Any other name, such as `web-fips`, is a build
    // of our own, which may not exist under the new tag.
    let our_name = images.ours.base_name();
    let prefix = our_name.strip_suffix(images.base.base_name())?;
    let is_mirror = prefix.is_empty() || prefix.ends_with(['-', '_']);

    if !is_mirror || images.ours.version != images.base.version {
        return None;
    }
    Some(format!("{}{}", images.ours.name, images.upstream.version))
}
