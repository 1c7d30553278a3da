//! Resolving merge keys and dropping overridden entries, in one pass over the few trees that need it.

use foldhash::HashSet;

use super::tree::{ALIAS, ANY_KEY, MERGE, Node};
use super::{Id, Kind, Tree};

/// Rewrites the tree. Returns each old node's new id, or that of its nearest kept ancestor.
pub(super) fn flatten(tree: &mut Tree, source: &str) -> Vec<Id> {
    let count = tree.nodes.len();
    let mut rewrite = Rewrite {
        tree,
        source,
        nodes: Vec::with_capacity(count),
        moved: vec![Id::MAX; count],
    };
    rewrite.copy(0, 0, 0);
    let Rewrite {
        nodes, mut moved, ..
    } = rewrite;
    for (id, node) in tree.nodes.iter().enumerate() {
        if moved[id] == Id::MAX {
            moved[id] = moved[node.parent as usize];
        }
    }
    tree.nodes = nodes;
    moved
}

struct Rewrite<'a> {
    tree: &'a Tree,
    source: &'a str,
    nodes: Vec<Node>,
    moved: Vec<Id>,
}

impl Rewrite<'_> {
    fn copy(&mut self, old: Id, parent: Id, flags: u8) {
        let tree = self.tree;
        let id = self.nodes.len() as Id;
        let node = *tree.node(old);
        self.moved[old as usize] = id;
        self.nodes.push(Node {
            parent,
            flags: node.flags | flags,
            ..node
        });
        match node.kind {
            Kind::List => tree.items(old).for_each(|item| self.copy(item, id, flags)),
            Kind::Map => {
                let keys = self.kept_keys(old);
                self.nodes[id as usize].low = keys.len() as u32;
                self.nodes[id as usize].digest = ANY_KEY;
                for key in keys {
                    let flags = if tree.node(key).parent == old {
                        flags
                    } else {
                        ALIAS
                    };
                    self.copy(key, id, flags);
                    self.copy(key + 1, id, flags);
                }
            }
            _ => return,
        }
        self.nodes[id as usize].high = self.nodes.len() as Id;
    }

    /// go-yaml v2 assigns entries in order, so a merge even overrides the keys written above it.
    fn kept_keys(&self, map: Id) -> Vec<Id> {
        let mut keys = Vec::new();
        self.assignments(map, &mut keys);
        let mut seen = HashSet::default();
        keys.reverse();
        keys.retain(|&key| seen.insert(self.tree.text(key, self.source)));
        keys.sort_unstable();
        keys
    }

    fn assignments(&self, map: Id, keys: &mut Vec<Id>) {
        for (key, value) in self.tree.entries(map) {
            if !self.tree.node(key).has(MERGE) {
                keys.push(key);
            } else if self.tree.kind(value) == Kind::Map {
                self.assignments(value, keys);
            } else {
                // In a list of maps, the first wins.
                let maps: Vec<Id> = self.tree.items(value).collect();
                maps.into_iter()
                    .rev()
                    .for_each(|map| self.assignments(map, keys));
            }
        }
    }
}
