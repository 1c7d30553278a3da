//! Matches the containers and ports of two lists that their keys did not match, because the key
//! itself changed.
//!
//! This is done only where the two sides have a common history. A container that was renamed is
//! known by the job that it does, and a port with a new number by its name.

use super::walk::Walk;
use crate::diff::pairing::evidence;
use crate::diff::pairing::index_pair::{self, IndexPair};
use crate::model::Node;

/// Past this many candidate pairs, items are matched by their keys alone.
const MOST_TRIED: usize = 256;

impl<'a> Walk<'a, '_> {
    /// Fills gaps in `matches`, which has for each old item the position of the new item with the
    /// same key.
    ///
    /// `list_name` is the field that holds the items, such as `containers`.
    pub fn match_renamed_containers(
        &self,
        list_name: &str,
        old: &[Node<'a>],
        new: &[Node<'a>],
        matches: &mut [Option<usize>],
    ) {
        if !self.context.has_base || old.len() * new.len() > MOST_TRIED {
            return;
        }

        if list_name == "ports" {
            match_ports_by_name(old, new, matches);
        } else if is_container_list(list_name) {
            let is_sole_container = list_name == "containers" && old.len() == 1 && new.len() == 1;
            match_containers(old, new, matches, |old, new| {
                self.is_same_container(old, new, is_sole_container)
            });
        }
    }

    /// Whether two containers with different names are the same container. Where the common ancestor of both sides
    /// shows which container comes from which, that decides.
    fn is_same_container(&self, old: Node<'a>, new: Node<'a>, is_sole_container: bool) -> bool {
        match &self.context.lineage {
            Some(lineage) if lineage.is_known => lineage.are_cousins(old, new),
            _ => is_sole_container || evidence::do_one_job(old, new),
        }
    }
}

pub fn is_container_list(key: &str) -> bool {
    matches!(key, "containers" | "initContainers")
}

/// Matches the unmatched containers that `is_same` accepts, unless either has another candidate.
fn match_containers<'a>(
    old_containers: &[Node<'a>],
    new_containers: &[Node<'a>],
    matches: &mut [Option<usize>],
    is_same: impl Fn(Node<'a>, Node<'a>) -> bool,
) {
    let mut candidates = Vec::new();
    for (old, &old_container) in old_containers.iter().enumerate() {
        if matches[old].is_some() {
            continue;
        }

        for (new, &new_container) in new_containers.iter().enumerate() {
            let is_free = !matches.contains(&Some(new)) && new_container.get("name").is_known();
            if is_free && is_same(old_container, new_container) {
                candidates.push(IndexPair { old, new });
            }
        }
    }

    for renamed in index_pair::unambiguous(&candidates) {
        matches[renamed.old] = Some(renamed.new);
    }
}

/// Matches each unmatched old port with the first free new port that has its name.
fn match_ports_by_name(
    old_ports: &[Node<'_>],
    new_ports: &[Node<'_>],
    matches: &mut [Option<usize>],
) {
    for (old, old_port) in old_ports.iter().enumerate() {
        if matches[old].is_some() {
            continue;
        }
        let Some(name) = old_port.get("name").str() else {
            continue;
        };

        for (new, new_port) in new_ports.iter().enumerate() {
            if new_port.get("name").is(name) && !matches.contains(&Some(new)) {
                matches[old] = Some(new);
                break;
            }
        }
    }
}
