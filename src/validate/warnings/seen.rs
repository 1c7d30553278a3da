//! A map from keys to the first node that had each, which allocates nothing for a list of usual length.

use std::hash::Hash;

use foldhash::HashMap;

use crate::model::Node;

const FEW: usize = 8;

pub struct Seen<'a, K> {
    few: [Option<(K, Node<'a>)>; FEW],
    rest: Option<HashMap<K, Node<'a>>>,
}

impl<'a, K: Copy + Eq + Hash> Seen<'a, K> {
    pub fn new() -> Self {
        Self {
            few: [None; FEW],
            rest: None,
        }
    }

    pub fn get(&self, key: K) -> Option<Node<'a>> {
        let near = self
            .few
            .iter()
            .flatten()
            .find(|(own, _)| *own == key)
            .map(|&(_, node)| node);
        near.or_else(|| self.rest.as_ref()?.get(&key).copied())
    }

    /// Gives the first node with this key, or else remembers this one.
    pub fn meet(&mut self, key: K, node: Node<'a>) -> Option<Node<'a>> {
        let first = self.get(key);
        if first.is_none() {
            match self.few.iter_mut().find(|slot| slot.is_none()) {
                Some(slot) => *slot = Some((key, node)),
                None => _ = self.rest.get_or_insert_default().insert(key, node),
            }
        }
        first
    }
}
