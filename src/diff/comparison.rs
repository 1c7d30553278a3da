//! What a comparison of two bundles consists of.

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::counterparts::Counterparts;
use super::delta::Delta;
use super::difference::{Binding, Difference};
use crate::finding::{Change, Drift, Side};
use crate::model::{Family, Node, Object, Path, pattern};

/// An object that both sides have.
pub struct Pair<'a> {
    pub old: Family<'a>,
    pub new: Family<'a>,
    pub differences: Vec<Difference<'a>>,
    pub bindings: Vec<Binding<'a>>,
    /// Both sides are versions of one template.
    pub is_edited_copy: bool,
    /// The two objects are alike, and nothing else says that they are one.
    pub is_doubtful: bool,
    /// Empty unless there is a base.
    pub counterparts: Counterparts<'a>,
    /// With a base, how each of several forms of ours differs from upstream's one.
    pub(in crate::diff) by_form: Vec<Delta<'a>>,
    /// What upstream has and ours does not spell out, though a loop or a hole of ours may supply it.
    pub(in crate::diff) left_to_holes: Vec<Difference<'a>>,
    /// The pairs of forms that differ. It is `None` for one form on each side.
    pub(in crate::diff) changed_forms: Option<Vec<ChangedForm<'a>>>,
}

pub struct ChangedForm<'a> {
    pub(in crate::diff) before: &'a Object,
    pub(in crate::diff) after: &'a Object,
    pub(in crate::diff) differences: Vec<Difference<'a>>,
    pub(in crate::diff) is_avoidable: bool,
}

/// One form of an object, and a form of ours that may be applied over it.
pub struct Update<'a> {
    pub before: &'a Object,
    pub after: &'a Object,
    pub differences: &'a [Difference<'a>],
    /// Both are forms of two versions of one template.
    pub is_edited_copy: bool,
    /// Nothing says that this form of ours is the one that replaces upstream's, and another differs less.
    pub is_avoidable: bool,
    /// `after` is itself the result, and does not merely stand for it.
    pub is_whole: bool,
    pub(in crate::diff) is_in_place: bool,
}

#[derive(Default)]
pub struct Comparison<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub added: Vec<Family<'a>>,
    pub removed: Vec<Family<'a>>,
}

impl<'a> Pair<'a> {
    /// The form of each side in which the differences were found.
    pub fn forms(&self) -> (&'a Object, &'a Object) {
        self.forms_of(self.differences.first())
    }

    /// The form of each side that has this difference, or else its first.
    pub fn forms_of(&self, difference: Option<&Difference<'_>>) -> (&'a Object, &'a Object) {
        let holding = |family: Family<'a>, node: Option<Node<'_>>| {
            let holds = |form: &&Object| {
                node.is_some_and(|node| std::ptr::eq(node.document(), &*form.document))
            };
            family.iter().find(holds).unwrap_or(&family[0])
        };
        (
            holding(self.old, difference.map(|d| d.old)),
            holding(self.new, difference.map(|d| d.new)),
        )
    }

    /// Every pair of forms that differ.
    pub fn updates(&self) -> Vec<Update<'_>> {
        let is_edited_copy = self.is_edited_copy;
        let update = |before, after, differences, is_avoidable| Update {
            before,
            after,
            differences,
            is_edited_copy,
            is_avoidable,
            is_whole: true,
            is_in_place: may_be_one_object(before, after),
        };
        match &self.changed_forms {
            Some(all) => all
                .iter()
                .map(|form| {
                    update(
                        form.before,
                        form.after,
                        &form.differences[..],
                        form.is_avoidable,
                    )
                })
                .collect(),
            None if self.differences.is_empty() => Vec::new(),
            None => vec![update(
                &self.old[0],
                &self.new[0],
                &self.differences[..],
                false,
            )],
        }
    }

    /// The update between two plain objects that have no difference in meaning, and yet are not the same.
    pub fn rewrite(&self) -> Option<Update<'_>> {
        let ([before], [after], []) = (self.old, self.new, &self.differences[..]) else {
            return None;
        };
        let is_rewritten =
            may_be_one_object(before, after) && !before.root().is_identical(after.root());
        is_rewritten.then(|| Update {
            is_whole: true,
            ..Update::towards(before, after, &[])
        })
    }

    /// Whether applying ours would update upstream's object, not create another.
    pub fn is_update(&self) -> bool {
        let (before, after) = self.forms();
        may_be_one_object(before, after)
    }
}

impl<'a> Update<'a> {
    /// The update of ours by these differences alone. Upstream's object stands for the result, whatever its name.
    pub fn towards(
        ours: &'a Object,
        upstream: &'a Object,
        differences: &'a [Difference<'a>],
    ) -> Self {
        let is_in_place =
            ours.kind() == upstream.kind() && !differences.iter().any(Difference::is_of_identity);
        Self {
            before: ours,
            after: upstream,
            differences,
            is_edited_copy: false,
            is_avoidable: false,
            is_whole: false,
            is_in_place,
        }
    }

    /// Whether the server would see an update, and not another object.
    pub fn is_in_place(&self) -> bool {
        self.is_in_place
    }
}

fn may_be_one_object(before: &Object, after: &Object) -> bool {
    let is_unplaced = before.namespace().is_empty() || after.namespace().is_empty();
    before.kind() == after.kind()
        && pattern::may_equal(before.name(), after.name())
        && (is_unplaced || pattern::may_equal(before.namespace(), after.namespace()))
}

/// The drift that stands for a whole object on one side only.
pub fn whole_object(change: Change, object: &Object) -> Drift {
    let side = Some(Side {
        value: Value::Null,
        place: object.place(),
    });
    let (upstream, ours) = if change == Change::Added {
        (None, side)
    } else {
        (side, None)
    };
    Drift {
        change,
        object: Arc::clone(&object.identity),
        path: Path::default(),
        upstream,
        ours,
        accepted: false,
    }
}

impl Comparison<'_> {
    pub fn drift(&self) -> Vec<Drift> {
        let changed = self
            .pairs
            .par_iter()
            .flat_map_iter(|pair| pair.differences.iter().map(|d| d.to_drift(&pair.new[0])));
        let mut drift: Vec<Drift> = changed.collect();
        drift.extend(
            self.added
                .iter()
                .map(|family| whole_object(Change::Added, &family[0])),
        );
        drift.extend(
            self.removed
                .iter()
                .map(|family| whole_object(Change::Removed, &family[0])),
        );
        drift
    }
}

impl<'a> Pair<'a> {
    /// Each container of upstream's first form, with ours that stands for it.
    pub fn containers(&self) -> Vec<(Node<'a>, Option<Node<'a>>)> {
        let own = self.new[0]
            .pod()
            .into_iter()
            .flat_map(|pod| pod.containers());
        let counterpart = |theirs: Node<'a>| {
            let name = theirs.get("name");
            let renaming = self.differences.iter().find(|it| {
                it.old.is_written()
                    && it.old.id() == name.id()
                    && std::ptr::eq(it.old.document(), name.document())
            });
            let name = renaming.map_or(name, |it| it.new).text();
            (
                theirs,
                own.clone().find(|own| own.get("name").text() == name),
            )
        };
        self.old[0]
            .pod()
            .into_iter()
            .flat_map(|pod| pod.containers())
            .map(counterpart)
            .collect()
    }
}
