//! Lays three lists of siblings side by side, in the order that the merged list will have.

use foldhash::{HashMap, HashSet};

use super::matching::{Matching, names_within, squeezed};
use super::outline::{Kind, Node, siblings};
use super::piece::Three;

/// One node, by its index on each side that has it.
pub type Slot = Three<Option<usize>>;

/// Takes apart each template block that one side put around the base's nodes, or took away from around them. Its nodes
/// then stand beside their counterparts.
pub fn open_wrappers(nodes: &mut Three<Vec<Node<'_>>>) {
    const MAX_NESTING: usize = 8;

    for _ in 0..MAX_NESTING {
        let mut wrappers = HashSet::default();
        for side in [&nodes.upstream, &nodes.ours] {
            wrappers.extend(wrappers_in(side, &nodes.base));
            wrappers.extend(wrappers_in(&nodes.base, side));
        }
        if wrappers.is_empty() {
            return;
        }

        for side in [&mut nodes.base, &mut nodes.upstream, &mut nodes.ours] {
            for node in std::mem::take(side) {
                let condition = squeezed(node.head);
                if node.kind == Kind::Block && wrappers.contains(&condition) {
                    side.push(Node::single(
                        Kind::Opener,
                        Some(condition.clone()),
                        node.lead,
                        node.head,
                    ));
                    side.extend(siblings(node.inner));
                    side.push(Node::single(Kind::Closer, Some(condition), "", node.tail));
                } else {
                    side.push(node);
                }
            }
        }
    }
}

/// The first lines of the blocks in `side` that hold a node which `other` has outside any block.
fn wrappers_in(side: &[Node<'_>], other: &[Node<'_>]) -> Vec<String> {
    let label = |node: &Node<'_>| node.name.clone().unwrap_or_else(|| squeezed(node.body));
    let mut blocks = side
        .iter()
        .filter(|node| node.kind == Kind::Block)
        .peekable();
    if blocks.peek().is_none() {
        return Vec::new();
    }

    let mut missing: HashSet<_> = other
        .iter()
        .filter(|node| node.kind != Kind::Comment)
        .map(label)
        .collect();
    for node in side {
        missing.remove(&label(node));
    }

    let mut wrappers = Vec::new();
    for block in blocks {
        let mut held = names_within(block);
        held.extend(siblings(block.inner).iter().map(label));
        if held.iter().any(|name| missing.contains(name)) {
            wrappers.push(squeezed(block.head));
        }
    }
    wrappers
}

/// The slots of every node that upstream or ours has. There are none if each side put a list in an order of its own.
pub fn arrange(nodes: Three<&[Node<'_>]>) -> Option<Vec<Slot>> {
    let (upstream, ours) = slots_of_each_side(nodes);

    let is_on_all_sides =
        |slot: &&Slot| slot.base.is_some() && slot.upstream.is_some() && slot.ours.is_some();
    let their_order: Vec<_> = upstream
        .iter()
        .filter(is_on_all_sides)
        .map(|slot| slot.base)
        .collect();
    let our_order: Vec<_> = ours
        .iter()
        .filter(is_on_all_sides)
        .map(|slot| slot.base)
        .collect();

    let follows_upstream = !their_order.is_sorted() && their_order != our_order;
    if follows_upstream && our_order.is_sorted() {
        return Some(interleave(&upstream, &ours, nodes));
    }

    let has_free_order =
        |node: &Node<'_>| matches!(node.kind, Kind::Entry | Kind::Document | Kind::Comment);
    if follows_upstream && !nodes.ours.iter().all(has_free_order) {
        return None;
    }
    Some(interleave(&ours, &upstream, nodes))
}

/// Upstream's slots in its order, and ours in ours.
fn slots_of_each_side(nodes: Three<&[Node<'_>]>) -> (Vec<Slot>, Vec<Slot>) {
    let mut upstream: Vec<_> = (0..nodes.upstream.len())
        .map(|index| Slot {
            upstream: Some(index),
            ..Slot::default()
        })
        .collect();
    let mut ours: Vec<_> = (0..nodes.ours.len())
        .map(|index| Slot {
            ours: Some(index),
            ..Slot::default()
        })
        .collect();

    let in_upstream = Matching::of_edit(nodes.base, nodes.upstream).found;
    let in_ours = Matching::of_edit(nodes.base, nodes.ours).found;
    for base in 0..nodes.base.len() {
        let slot = Slot {
            base: Some(base),
            upstream: in_upstream[base],
            ours: in_ours[base],
        };
        if let Some(index) = slot.upstream {
            upstream[index] = slot;
        }
        if let Some(index) = slot.ours {
            ours[index] = slot;
        }
    }

    let added = |slots: &[Slot]| -> Vec<usize> {
        (0..slots.len())
            .filter(|&index| slots[index].base.is_none())
            .collect()
    };
    let (theirs_added, ours_added) = (added(&upstream), added(&ours));
    let their_nodes: Vec<_> = theirs_added
        .iter()
        .map(|&index| nodes.upstream[index].clone())
        .collect();
    let our_nodes: Vec<_> = ours_added
        .iter()
        .map(|&index| nodes.ours[index].clone())
        .collect();

    for (from, to) in Matching::of_additions(&their_nodes, &our_nodes)
        .found
        .into_iter()
        .enumerate()
    {
        if let Some(to) = to {
            upstream[theirs_added[from]].ours = Some(ours_added[to]);
            ours[ours_added[to]].upstream = Some(theirs_added[from]);
        }
    }

    (upstream, ours)
}

/// Puts the nodes that only `follower` has into `leader`'s order, each after the shared node that it followed.
fn interleave(leader: &[Slot], follower: &[Slot], nodes: Three<&[Node<'_>]>) -> Vec<Slot> {
    let is_shared = |slot: &Slot| slot.upstream.is_some() && slot.ours.is_some();
    let mut runs: HashMap<Option<usize>, Vec<Slot>> = HashMap::default();

    for side in [leader, follower] {
        let mut anchor = None;
        for slot in side {
            if is_shared(slot) {
                anchor = slot.ours;
            } else {
                runs.entry(anchor).or_default().push(*slot);
            }
        }
    }

    let mut slots = order_run(runs.remove(&None).unwrap_or_default(), nodes);
    for slot in leader.iter().filter(|slot| is_shared(slot)) {
        slots.push(*slot);
        slots.extend(order_run(
            runs.remove(&slot.ours).unwrap_or_default(),
            nodes,
        ));
    }
    slots
}

/// Orders what the two sides have alone at one place. Upstream's comes first, since a later flag or patch wins.
fn order_run(run: Vec<Slot>, nodes: Three<&[Node<'_>]>) -> Vec<Slot> {
    let (theirs, ours): (Vec<_>, Vec<_>) =
        run.into_iter().partition(|slot| slot.upstream.is_some());
    let their_last = theirs.last().and_then(|slot| slot.upstream);
    let Some(our_first) = ours.first().and_then(|slot| slot.ours) else {
        return theirs;
    };

    // A new condition takes in nothing of the other side's, unless it is around the whole list.
    let we_wrap_all =
        nodes.ours[0].kind == Kind::Opener && nodes.ours[nodes.ours.len() - 1].kind == Kind::Closer;
    let ours_go_first = match nodes.ours[our_first].kind {
        Kind::Opener if we_wrap_all => our_first == 0,
        Kind::Closer => !we_wrap_all || our_first + 1 < nodes.ours.len(),
        _ => their_last.is_some_and(|index| nodes.upstream[index].kind == Kind::Opener),
    };

    if ours_go_first {
        [ours, theirs].concat()
    } else {
        [theirs, ours].concat()
    }
}
