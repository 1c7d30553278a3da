//! Finds the changes of the two sides that each look harmless among their siblings, and cannot both be taken.

use super::outline::{Kind, Node};
use super::piece::{Place, Three};
use super::scan::has_tags;
use super::slots::Slot;

/// Whether both sides added lines at one place whose meaning may depend on their order, or which may replace the same
/// lines. Keys, named items and the members of a set can simply stand side by side.
pub fn has_rival_insertions(slots: &[Slot], nodes: Three<&[Node<'_>]>, place: &Place) -> bool {
    let is_command = place.path.ends_with("args") || place.path.ends_with("command");
    let is_positional = |node: &Node<'_>| match node.kind {
        Kind::Item => is_command && node.name.is_none(),
        Kind::Other => {
            node.name.is_none() && !has_tags(node.head) && !node.head.trim_start().starts_with('"')
        }
        _ => false,
    };
    let adds_positional =
        |run: &[Slot], side: &[Node<'_>], index_of: fn(&Slot) -> Option<usize>| {
            let mut added = run
                .iter()
                .filter(|slot| slot.base.is_none())
                .filter_map(index_of);
            added.any(|index| is_positional(&side[index]))
        };

    let mut runs = slots.split(|slot| slot.upstream.is_some() && slot.ours.is_some());
    runs.any(|run| {
        adds_positional(run, nodes.upstream, |slot| slot.upstream)
            && adds_positional(run, nodes.ours, |slot| slot.ours)
    })
}

/// Whether one side took away a condition that the other side changed.
pub fn has_rival_conditions(slots: &[Slot], nodes: Three<&[Node<'_>]>) -> bool {
    let is_opener = |slot: &&Slot| {
        let kinds = nodes
            .zip(**slot)
            .map(|(side, index)| index.map(|index| side[index].kind));
        kinds.ours.or(kinds.upstream) == Some(Kind::Opener)
    };
    let (kept, added): (Vec<&Slot>, Vec<&Slot>) = slots
        .iter()
        .filter(is_opener)
        .partition(|slot| slot.base.is_some());

    let in_base = nodes
        .base
        .iter()
        .filter(|node| node.kind == Kind::Opener)
        .count();
    kept.len() < in_base
        && added
            .iter()
            .any(|slot| slot.upstream.is_none() || slot.ours.is_none())
}
