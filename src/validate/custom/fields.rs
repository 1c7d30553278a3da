//! Looking up many keys in one mapping.

use foldhash::HashMap;

use crate::model::Node;

/// A mapping, indexed when a search for each field would be slow.
pub struct IndexedMap<'a> {
    pub node: Node<'a>,
    index: Option<HashMap<&'a str, Node<'a>>>,
}

impl<'a> IndexedMap<'a> {
    /// The `properties` of a schema.
    pub fn of(schema: Node<'a>) -> Self {
        Self::new(schema.get("properties"))
    }

    pub fn new(node: Node<'a>) -> Self {
        Self {
            node,
            index: (node.len() > 64).then(|| node.entries().collect()),
        }
    }

    pub fn get(&self, name: &'a str) -> Node<'a> {
        match &self.index {
            Some(index) => index
                .get(name)
                .copied()
                .unwrap_or_else(|| self.node.lacking(name)),
            None => self.node.get(name),
        }
    }
}
