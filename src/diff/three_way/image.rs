//! An image is a name and a version, and ours may set the one while the other follows upstream.

use crate::diff::pairing::evidence::program;
use crate::model::Node;

/// The name, and the tag and digest.
fn parts(image: &str) -> (&str, &str) {
    let named = image.split('@').next().unwrap_or(image);
    let tag = named
        .rfind(':')
        .filter(|colon| !named[*colon..].contains('/'));
    image.split_at(tag.unwrap_or(named.len()))
}

/// Whether ours is upstream's new image, from a place of our own.
pub fn is_mirrored(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    let (Some(was), Some(now), Some(own)) = (base.str(), upstream.str(), ours.str()) else {
        return false;
    };
    let is_same_program = || base.parent().and_then(program) == upstream.parent().and_then(program);
    let (was, now, own) = (parts(was), parts(now), parts(own));
    ours.name() == "image" && own.1 == now.1 && own.0 != was.0 && is_same_program()
}
