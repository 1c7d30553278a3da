//! A generated CRD spells out the same types, such as a container, many times over. Where the first copy of a schema's
//! `properties` gives no finding, the others need no walk. A copy of one that gives any is walked like any other, so
//! each finding has its own place.

use foldhash::{HashMap, HashSet};

use crate::model::{Node, Object};
use crate::yaml::Id;

/// A smaller mapping is walked sooner than it is looked up.
const LEAST_NODES: Id = 32;

/// How many different mappings of one size a later one is compared with, which keeps the work linear.
const MOST_COMPARED: usize = 4;

/// A walk, with all that it depends on beside the mapping itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Walk {
    Fields,
    Structure { in_map: bool },
}

pub struct Repeats {
    /// For each large `properties`, the first that is identical to it, which may be itself.
    originals: HashMap<Id, Id>,
    /// The originals of which a copy came through a walk with no finding.
    passed: HashSet<(Id, Walk)>,
}

impl Repeats {
    /// `None` for a template, where the same nodes may stand for different things.
    pub fn within(crd: &Object) -> Option<Self> {
        let document = &*crd.document;
        if document.has_holes || document.provenance.template().is_some() {
            return None;
        }

        let tree = &document.tree;
        let mut rest = crd.root().id()..tree.end(crd.root().id());
        let mut originals = HashMap::default();
        let mut by_size = HashMap::<_, Vec<Node<'_>>>::default();

        while let Some(key) = tree.next_key_named(rest.clone(), "properties", &document.text) {
            let properties = Node::new(document, key + 1);
            let (start, end) = (properties.id(), tree.end(properties.id()));
            if end - start < LEAST_NODES {
                rest.start = end;
                continue;
            }

            let earlier = by_size.entry((end - start, properties.len())).or_default();
            let mut latest = earlier.iter().rev().take(MOST_COMPARED);
            if let Some(original) = latest.find(|it| it.is_identical(properties)) {
                originals.insert(start, original.id());
                rest.start = end;
            } else {
                earlier.push(properties);
                originals.insert(start, start);
                rest.start = start;
            }
        }

        Some(Self {
            originals,
            passed: HashSet::default(),
        })
    }

    pub fn has_passed(&self, properties: Node<'_>, walk: Walk) -> bool {
        let original = self.originals.get(&properties.id());
        original.is_some_and(|original| self.passed.contains(&(*original, walk)))
    }

    pub fn note_passed(&mut self, properties: Node<'_>, walk: Walk) {
        if let Some(original) = self.originals.get(&properties.id()) {
            self.passed.insert((*original, walk));
        }
    }
}
