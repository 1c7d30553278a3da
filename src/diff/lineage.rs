//! What a common base says about upstream and ours, so that objects and list items pair as they descend.

use foldhash::{HashMap, HashSet};

use super::address::address;
use super::comparison::{Comparison, Pair};
use super::difference::Difference;
use crate::finding::Change;
use crate::model::Node;

/// A list item's place, which is the same in every form of a template.
type Spot = (usize, usize);

#[derive(Clone, Default)]
pub struct Lineage {
    /// False while the base is compared with ours, since the lineage is worked out from that comparison.
    pub is_known: bool,
    /// By the address of upstream's object, ours that comes from the same one, and whether that is in doubt.
    pub cousins: HashMap<usize, (usize, bool)>,
    /// The list items that upstream has added.
    fresh: HashSet<Spot>,
    /// Our list items that stand for those which upstream has removed.
    stale: HashSet<Spot>,
    /// The list items that upstream has changed.
    changed: HashSet<Spot>,
    /// Upstream's items and ours that come from the same one: each container, and each item that upstream has changed.
    items: HashSet<(Spot, Spot)>,
}

fn spot(node: Node<'_>) -> Spot {
    match node.located() {
        Some(located) => (
            std::sync::Arc::as_ptr(node.document().provenance.file()).addr(),
            located.source.start,
        ),
        None => (
            std::ptr::from_ref(node.document()).addr(),
            node.id() as usize,
        ),
    }
}

fn is_item(node: &Node<'_>) -> bool {
    node.is_written() && node.parent().is_some_and(Node::is_list)
}

impl Lineage {
    /// `theirs` compares the base with upstream, and `own` the base with ours.
    pub fn new(theirs: &Comparison<'_>, own: &Comparison<'_>) -> Self {
        let mut lineage = Self {
            is_known: true,
            ..Self::default()
        };
        let by_base: HashMap<usize, _> = own
            .pairs
            .iter()
            .map(|pair| (address(&pair.old[0]), pair))
            .collect();
        for moved in &theirs.pairs {
            let Some(own) = by_base.get(&address(&moved.old[0])) else {
                continue;
            };
            lineage.cousins.insert(
                address(&moved.new[0]),
                (address(&own.new[0]), own.is_doubtful),
            );
            for (base, upstream) in moved.containers() {
                let spots = own
                    .counterparts
                    .exact(base)
                    .filter_map(|own| Some((spot(upstream?), spot(own))));
                lineage.items.extend(spots);
            }
            for change in &moved.differences {
                lineage.add_changed_items(change, own);
                if change.change == Change::Added {
                    lineage.fresh.extend(
                        change
                            .new
                            .descendants()
                            .chain([change.new])
                            .filter(is_item)
                            .map(spot),
                    );
                } else if change.change == Change::Removed
                    && change.grants.is_empty()
                    && is_item(&change.old)
                {
                    lineage
                        .stale
                        .extend(own.counterparts.exact(change.old).map(spot));
                }
            }
        }
        lineage
    }

    /// Notes the list items that a change of upstream's lies in. `own` compares the base's object with ours.
    fn add_changed_items(&mut self, change: &Difference<'_>, own: &Pair<'_>) {
        if change.is_in_template() {
            return;
        }

        let in_base = std::iter::successors(Some(change.old), |node| node.parent());
        let upstream = std::iter::successors(Some(change.new), |node| node.parent());
        for (base, upstream) in in_base
            .zip(upstream)
            .filter(|(base, upstream)| is_item(base) && is_item(upstream))
        {
            self.changed.insert(spot(upstream));
            self.items.extend(
                own.counterparts
                    .exact(base)
                    .map(|ours| (spot(upstream), spot(ours))),
            );
        }
    }

    pub fn is_changed(&self, upstream: Node<'_>) -> bool {
        !self.changed.is_empty() && self.changed.contains(&spot(upstream))
    }

    pub fn are_cousins(&self, upstream: Node<'_>, ours: Node<'_>) -> bool {
        self.items.contains(&(spot(upstream), spot(ours)))
    }

    pub fn is_fresh(&self, upstream: Node<'_>) -> bool {
        !self.fresh.is_empty() && self.fresh.contains(&spot(upstream))
    }

    pub fn is_stale(&self, ours: Node<'_>) -> bool {
        !self.stale.is_empty() && self.stale.contains(&spot(ours))
    }
}
