//! Presents a pair of objects as the API server would see it: one object applied over another.
//!
//! Rules such as the one for immutable fields judge updates. A pair of plain objects gives at most one update. An
//! object from a template has a form for each choice of branches, and may give several updates.

use super::comparison::Pair;
use super::difference::Difference;
use crate::model::{Family, Object, pattern};

/// An old form of an object, and a new form that may be applied over it.
pub struct Update<'a> {
    pub old: &'a Object,
    pub new: &'a Object,
    /// All the forms of the two objects, these among them.
    pub old_forms: Family<'a>,
    pub new_forms: Family<'a>,
    pub differences: &'a [Difference<'a>],
    /// Both are forms of two versions of one template.
    pub is_same_template: bool,
    /// Nothing says that this new form is the one that replaces the old, and another differs less.
    pub is_avoidable: bool,
    /// `new` is exactly the object that results. If false, the result is `old` with only `differences` applied.
    pub is_whole: bool,
    pub(in crate::diff) is_in_place: bool,
}

impl<'a> Update<'a> {
    /// The update of ours, the user's copy, by these differences alone. Upstream's object is used in place of the
    /// result, whatever its name.
    pub fn towards(
        ours: &'a Object,
        upstream: &'a Object,
        differences: &'a [Difference<'a>],
    ) -> Self {
        let is_in_place =
            ours.kind() == upstream.kind() && !differences.iter().any(Difference::is_of_identity);

        Self {
            old: ours,
            new: upstream,
            old_forms: std::slice::from_ref(ours),
            new_forms: std::slice::from_ref(upstream),
            differences,
            is_same_template: false,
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

impl Pair<'_> {
    /// An update for every pair of forms that differ.
    pub fn updates(&self) -> Vec<Update<'_>> {
        let Some(changed_forms) = &self.changed_forms else {
            if self.differences.is_empty() {
                return Vec::new();
            }
            return vec![self.update(&self.old[0], &self.new[0], &self.differences)];
        };

        let mut updates = Vec::with_capacity(changed_forms.len());
        for changed in changed_forms {
            let mut update = self.update(changed.old, changed.new, &changed.differences);
            update.is_avoidable = changed.is_avoidable;
            updates.push(update);
        }
        updates
    }

    /// The update between two plain objects that have no difference in meaning, and yet are not
    /// the same.
    pub fn respelling(&self) -> Option<Update<'_>> {
        let ([before], [after]) = (self.old, self.new) else {
            return None;
        };
        if !self.differences.is_empty() || !may_be_same_object(before, after) {
            return None;
        }
        if before.root().is_identical(after.root()) {
            return None;
        }

        Some(Update {
            is_whole: true,
            ..Update::towards(before, after, &[])
        })
    }

    /// Whether applying the new object would update the old one, and not create another.
    pub fn is_update(&self) -> bool {
        let (before, after) = self.forms();
        may_be_same_object(before, after)
    }

    fn update<'u>(
        &'u self,
        before: &'u Object,
        after: &'u Object,
        differences: &'u [Difference<'u>],
    ) -> Update<'u> {
        Update {
            old: before,
            new: after,
            old_forms: self.old,
            new_forms: self.new,
            differences,
            is_same_template: self.is_same_template,
            is_avoidable: false,
            is_whole: true,
            is_in_place: may_be_same_object(before, after),
        }
    }
}

/// Whether two objects can have the same kind, name and namespace once they are applied.
fn may_be_same_object(before: &Object, after: &Object) -> bool {
    if before.kind() != after.kind() || !pattern::may_equal(before.name(), after.name()) {
        return false;
    }

    // An object that names no namespace may be applied to any namespace.
    before.namespace().is_empty()
        || after.namespace().is_empty()
        || pattern::may_equal(before.namespace(), after.namespace())
}
