//! Recognises an image that ours, the user's copy of upstream, pulls from a mirror, and whose version has followed
//! upstream.
//!
//! An image is a name and a version, and ours may set the one while the other follows upstream. If
//! upstream went from `web:1` to `web:2` and ours has `mirror.example.com/web:2`, nothing is left
//! to merge.

use crate::diff::pairing::evidence::image_base_name;
use crate::model::{ImageRef, Node};

/// Whether ours is upstream's new image, from a registry of our own. `base` is the image in upstream's previous
/// release.
pub fn is_mirrored(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    if ours.name() != "image" {
        return false;
    }
    let (Some(base_image), Some(upstream_image), Some(our_image)) =
        (parse(base), parse(upstream), parse(ours))
    else {
        return false;
    };
    if our_image.version != upstream_image.version || our_image.name == base_image.name {
        return false;
    }

    // If upstream went over to another image, our mirror still has the old one.
    base.parent().and_then(image_base_name) == upstream.parent().and_then(image_base_name)
}

/// `None` unless the node is a string with no unknown template expression in it.
fn parse(node: Node<'_>) -> Option<ImageRef<'_>> {
    node.str().map(ImageRef::parse)
}
