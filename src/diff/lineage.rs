//! What a common base says about upstream and ours, so that their objects and list items are
//! paired by descent and not only by likeness.
//!
//! It is worked out from two comparisons: the base with upstream, and the base with ours. Two objects or items that
//! come from the same object or item in the base are *cousins*.
//!
//! Ours is the user's copy of upstream, and the base is the release of upstream that the copy last followed.

use std::ptr;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::address::address;
use super::comparison::{Comparison, Pair};
use super::difference::Difference;
use crate::finding::Change;
use crate::model::Node;

/// Which of upstream's objects and list items correspond to which of ours, and what upstream did to each item.
#[derive(Clone, Default)]
pub struct Lineage {
    /// False while the base is compared with ours, since the lineage is worked out from that
    /// comparison.
    pub is_known: bool,
    /// By the address of upstream's object: the address of its cousin in ours, and whether that is
    /// in doubt.
    pub cousins: HashMap<usize, (usize, bool)>,
    /// The list items that upstream has added.
    added_upstream: HashSet<ItemId>,
    /// The keys that upstream has added, and that no older loop or hole of ours is meant to write.
    keys_to_name: HashSet<ItemId>,
    /// Our list items that correspond to the items which upstream has removed.
    removed_upstream: HashSet<ItemId>,
    /// The list items that upstream has changed.
    changed_upstream: HashSet<ItemId>,
    /// The cousins of each container, and of each item that upstream has changed.
    cousin_items: HashSet<CousinItems>,
}

/// Identifies a list item or a key by its place in its file, which is the same in every rendering of a template.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ItemId {
    /// The address of the file, or of the document for a node that has no place in a file.
    source: usize,
    /// The offset in that file, or the node's id in that document.
    position: usize,
}

impl ItemId {
    fn of(node: Node<'_>) -> Self {
        match node.located() {
            Some(located) => Self {
                source: Arc::as_ptr(node.document().provenance.file()).addr(),
                position: located.source.start,
            },
            None => Self {
                source: ptr::from_ref(node.document()).addr(),
                position: node.id() as usize,
            },
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CousinItems {
    upstream: ItemId,
    ours: ItemId,
}

impl CousinItems {
    fn new(upstream: Node<'_>, ours: Node<'_>) -> Self {
        Self {
            upstream: ItemId::of(upstream),
            ours: ItemId::of(ours),
        }
    }
}

impl Lineage {
    pub fn new(base_to_upstream: &Comparison<'_>, base_to_ours: &Comparison<'_>) -> Self {
        let our_pairs_by_base: HashMap<usize, &Pair<'_>> = base_to_ours
            .pairs
            .iter()
            .map(|pair| (address(&pair.old[0]), pair))
            .collect();

        let mut lineage = Self {
            is_known: true,
            ..Self::default()
        };
        for to_upstream in &base_to_upstream.pairs {
            let base = address(&to_upstream.old[0]);
            if let Some(to_ours) = our_pairs_by_base.get(&base) {
                lineage.add_object(to_upstream, to_ours);
            }
        }
        lineage
    }

    /// Whether upstream has changed something in this item of its own.
    pub fn is_changed_upstream(&self, upstream: Node<'_>) -> bool {
        contains(&self.changed_upstream, upstream)
    }

    /// Whether upstream has added this item since the base.
    pub fn is_added_upstream(&self, upstream: Node<'_>) -> bool {
        contains(&self.added_upstream, upstream)
    }

    /// Whether upstream has added this field, and ours has it only if it names the key.
    pub fn must_be_named(&self, upstream: Node<'_>) -> bool {
        !self.keys_to_name.is_empty()
            && upstream
                .key()
                .is_some_and(|key| contains(&self.keys_to_name, key))
    }

    /// Whether this item of ours corresponds to an item that upstream has removed.
    pub fn is_removed_upstream(&self, ours: Node<'_>) -> bool {
        contains(&self.removed_upstream, ours)
    }

    /// Whether two items come from the same one in the base. This is known only for containers,
    /// and for items that upstream has changed.
    pub fn are_cousins(&self, upstream: Node<'_>, ours: Node<'_>) -> bool {
        self.cousin_items
            .contains(&CousinItems::new(upstream, ours))
    }

    /// Notes what became of one object of the base, in upstream and in ours.
    fn add_object(&mut self, to_upstream: &Pair<'_>, to_ours: &Pair<'_>) {
        let upstream = address(&to_upstream.new[0]);
        let ours = address(&to_ours.new[0]);
        self.cousins.insert(upstream, (ours, to_ours.is_doubtful));

        for (base_container, upstream_container) in to_upstream.containers() {
            if let Some(upstream_container) = upstream_container {
                self.add_cousins(base_container, upstream_container, to_ours);
            }
        }

        for difference in &to_upstream.differences {
            self.add_changed_items(difference, to_ours);
            match difference.change {
                Change::Added => {
                    self.add_new_items(difference.new);
                    self.add_new_field(difference, to_ours);
                }
                Change::Removed => self.add_removed_item(difference, to_ours),
                Change::Changed => {}
            }
        }
    }

    /// Notes that upstream's version of an item of the base is the cousin of each of ours.
    fn add_cousins(&mut self, base: Node<'_>, upstream: Node<'_>, to_ours: &Pair<'_>) {
        for ours in to_ours.counterparts.exact(base) {
            self.cousin_items.insert(CousinItems::new(upstream, ours));
        }
    }

    /// Notes the list items that a change of upstream's lies in.
    fn add_changed_items(&mut self, difference: &Difference<'_>, to_ours: &Pair<'_>) {
        if difference.is_in_template() {
            return;
        }

        for (base, upstream) in difference.old.ancestors().zip(difference.new.ancestors()) {
            if is_item(base) && is_item(upstream) {
                self.changed_upstream.insert(ItemId::of(upstream));
                self.add_cousins(base, upstream, to_ours);
            }
        }
    }

    /// Notes the list items in a value that upstream has added, and the value itself if it is a list item.
    fn add_new_items(&mut self, added: Node<'_>) {
        for node in added.descendants().chain([added]) {
            if is_item(node) {
                self.added_upstream.insert(ItemId::of(node));
            }
        }
    }

    /// Notes the keys of what upstream has added, if that is a field.
    fn add_new_field(&mut self, addition: &Difference<'_>, to_ours: &Pair<'_>) {
        let Some(base_mapping) = addition.old.parent() else {
            return;
        };

        if !addition.is_in_template() && !is_left_to_holes(base_mapping, to_ours) {
            self.add_keys_to_name(addition.new);
        }
    }

    /// Notes the key of a field, and those of the mappings in it.
    fn add_keys_to_name(&mut self, field: Node<'_>) {
        let Some(key) = field.key() else {
            return;
        };

        self.keys_to_name.insert(ItemId::of(key));
        for (_, inner) in field.entries() {
            self.add_keys_to_name(inner);
        }
    }

    /// Notes our copies of what upstream has removed, if that is a list item.
    fn add_removed_item(&mut self, removal: &Difference<'_>, to_ours: &Pair<'_>) {
        // A role's rule that lost some grants may well be there still.
        if !removal.grants.is_empty() || !is_item(removal.old) {
            return;
        }

        for ours in to_ours.counterparts.exact(removal.old) {
            self.removed_upstream.insert(ItemId::of(ours));
        }
    }
}

/// Whether a mapping of the base has keys, and ours spells out none of them. A loop or a hole there
/// stands for upstream's own keys. Beside them, it is only for extra ones.
fn is_left_to_holes(base_mapping: Node<'_>, to_ours: &Pair<'_>) -> bool {
    let spells_out_a_key = |ours: Node<'_>| {
        base_mapping
            .entries()
            .any(|(key, _)| ours.find(key).is_some())
    };

    base_mapping.len() > 0
        && !to_ours
            .counterparts
            .exact(base_mapping)
            .any(spells_out_a_key)
}

fn is_item(node: Node<'_>) -> bool {
    node.is_written() && node.parent().is_some_and(Node::is_list)
}

fn contains(items: &HashSet<ItemId>, node: Node<'_>) -> bool {
    // An empty set saves locating the node.
    !items.is_empty() && items.contains(&ItemId::of(node))
}
