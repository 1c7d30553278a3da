//! Matches an object that Helm or kustomize printed (a built object) with the objects in the source
//! files that it may come from.
//!
//! A build changes names: kustomize adds prefixes and suffixes, and Helm fills in expressions. So
//! among the source objects of the same kind, the best match is the one whose name makes up most of
//! the built name.

use crate::model::{Node, Object, pattern, variable};

/// What to do when no source of the right kind has a name that fits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameMatch {
    /// Match no source. The object may come from a generator or a remote base.
    Required,
    /// Match the sources of the same kind, whatever their names. The object is known to come from
    /// these sources.
    Preferred,
}

/// How well a source matches a built object. The fields are compared in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    /// Whether the built name contains the source's name, or the source's expressions may produce
    /// it.
    name_fits: bool,
    /// The length of a name that fits, without its expressions.
    name_length: usize,
    is_in_same_namespace: bool,
}

impl Closeness {
    fn of(source: &Object, built_name: &str, built_namespace: &str) -> Self {
        // Flux fills in a `${NAME}` after the build.
        let name = &*variable::as_holes(source.name());
        let name_fits = built_name.contains(source.name()) || pattern::may_equal(name, built_name);
        let name_length = if name_fits {
            pattern::literal_length(name)
        } else {
            0
        };

        Self {
            name_fits,
            name_length,
            is_in_same_namespace: built_namespace == source.namespace(),
        }
    }
}

/// The roots of the sources with the longest name that the built object's could be made from.
/// For `prod-web-api`, the source `web-api` wins over `web`.
pub fn matching<'s>(
    sources: &'s [Object],
    built: Node<'_>,
    name_match: NameMatch,
) -> Vec<Node<'s>> {
    let kind = built.get("kind").text();
    let name = built.at("metadata.name").text();
    let namespace = built.at("metadata.namespace").text();

    let mut best = None;
    let mut roots = Vec::new();
    for source in sources {
        if source.kind() != kind {
            continue;
        }

        let closeness = Closeness::of(source, name, namespace);
        if name_match == NameMatch::Required && !closeness.name_fits {
            continue;
        }

        if Some(closeness) > best {
            best = Some(closeness);
            roots.clear();
        }
        if Some(closeness) == best {
            roots.push(source.root());
        }
    }

    roots
}
