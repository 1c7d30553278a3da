//! Matches the conditions of two versions of a template.
//!
//! Each version is rendered in several variants, which answer its conditions differently. A set of variants is a mask
//! with one bit for each. Conditions that ask the same question are matched, so that a variant is compared only with
//! the variants that the same values would give on the other side. A condition that now decides differently is a change
//! in itself.

use std::mem;

use super::conditions::{ALL_VARIANTS, Condition, conditions_of};
use super::question::Question;
use super::template_change::TemplateChange;
use crate::model::Family;

/// One of the two versions.
#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// How the conditions of the old version relate to those of the new.
#[derive(Default)]
pub struct Correspondence {
    matched: Vec<Matched>,
    /// The conditions that decide differently on the two sides.
    pub rewritten: Vec<TemplateChange>,
    /// An inline if that changed. Its values may show that already.
    pub rewritten_inline: Option<TemplateChange>,
}

/// An old and a new condition that correspond to each other.
struct Matched {
    old: Condition,
    new: Condition,
}

/// The conditions that have no match yet.
struct Unmatched {
    old: Vec<Condition>,
    new: Vec<Condition>,
}

impl Unmatched {
    fn retain(&mut self, is_kept: fn(&Condition) -> bool) {
        self.old.retain(is_kept);
        self.new.retain(is_kept);
    }
}

impl Correspondence {
    /// Matches the conditions in and around two versions of one object.
    pub fn new(old: Family<'_>, new: Family<'_>) -> Self {
        let mut unmatched = Unmatched {
            old: conditions_of(old),
            new: conditions_of(new),
        };

        // Tags that are not understood can only be matched in order, which needs the same number of them on each side.
        if count_not_understood(&unmatched.old) != count_not_understood(&unmatched.new) {
            unmatched.retain(Condition::is_understood);
        }

        let mut correspondence = Self::default();
        correspondence.match_same_questions(&mut unmatched);
        correspondence.note_changed_guards(old, new);
        correspondence.note_swapped_arms();

        correspondence.rewritten_inline = first_inline_change(&unmatched);
        unmatched.retain(|condition| !condition.is_inline);

        if unmatched.old.len() == unmatched.new.len() {
            correspondence.match_in_order(unmatched);
        } else {
            correspondence.note_unmatched_guards(&unmatched, old, new);
        }
        correspondence
    }

    /// The variants of the other side that agree with this variant on every matched condition.
    pub fn compatible_variants(&self, side: Side, variant: u32) -> u32 {
        let mut compatible = ALL_VARIANTS;

        for matched in &self.matched {
            let (own, other) = match side {
                Side::Old => (&matched.old, &matched.new),
                Side::New => (&matched.new, &matched.old),
            };

            if own.holds & variant != 0 {
                compatible &= !other.fails;
            } else if own.fails & variant != 0 {
                compatible &= !other.holds;
            }
        }
        compatible
    }

    /// Matches each old condition with the first new one that asks the same.
    fn match_same_questions(&mut self, unmatched: &mut Unmatched) {
        for old in mem::take(&mut unmatched.old) {
            let same = unmatched
                .new
                .iter()
                .position(|new| new.question == old.question);

            match same {
                Some(position) => {
                    let new = unmatched.new.remove(position);
                    self.matched.push(Matched { old, new });
                }
                None => unmatched.old.push(old),
            }
        }
    }

    /// Notes each matched condition that now decides differently whether the object exists.
    fn note_changed_guards(&mut self, old_family: Family<'_>, new_family: Family<'_>) {
        for Matched { old, new } in &self.matched {
            if required_answer(old, old_family) != required_answer(new, new_family) {
                self.rewritten.push(changed(old, new));
            }
        }
    }

    fn note_swapped_arms(&mut self) {
        for (first, second) in self.matched.iter().zip(self.matched.iter().skip(1)) {
            if are_swapped(first, second) {
                self.rewritten.push(changed(&first.old, &second.new));
            }
        }
    }

    /// Treats each new condition as a rewrite of the old condition at its position. That is a guess, but position is
    /// the best evidence left.
    fn match_in_order(&mut self, unmatched: Unmatched) {
        for (old, new) in unmatched.old.into_iter().zip(unmatched.new) {
            self.rewritten.push(changed(&old, &new));
            self.matched.push(Matched {
                old: holding_in_own_arm(old),
                new: holding_in_own_arm(new),
            });
        }
    }

    /// Notes each condition that only one side has, and that decides whether the object exists.
    fn note_unmatched_guards(&mut self, unmatched: &Unmatched, old: Family<'_>, new: Family<'_>) {
        for removed in &unmatched.old {
            if required_answer(removed, old).is_some() {
                self.rewritten.push(TemplateChange {
                    old: Some(removed.snippet()),
                    new: None,
                });
            }
        }

        for added in &unmatched.new {
            if required_answer(added, new).is_some() {
                self.rewritten.push(TemplateChange {
                    old: None,
                    new: Some(added.snippet()),
                });
            }
        }
    }
}

fn count_not_understood(conditions: &[Condition]) -> usize {
    conditions
        .iter()
        .filter(|condition| !condition.is_understood())
        .count()
}

fn changed(old: &Condition, new: &Condition) -> TemplateChange {
    TemplateChange {
        old: Some(old.snippet()),
        new: Some(new.snippet()),
    }
}

/// The first inline if that only the old side has, with the first that only the new side has.
fn first_inline_change(unmatched: &Unmatched) -> Option<TemplateChange> {
    let old = unmatched.old.iter().find(|old| old.is_inline)?;
    let new = unmatched.new.iter().find(|new| new.is_inline);

    Some(TemplateChange {
        old: Some(old.snippet()),
        new: new.map(Condition::snippet),
    })
}

/// Puts a condition's negation back, so that it holds in the variants that take its arm.
fn holding_in_own_arm(mut condition: Condition) -> Condition {
    if Question::of_tag(&condition.tag).is_some_and(|question| question.is_negated) {
        mem::swap(&mut condition.holds, &mut condition.fails);
    }
    condition
}

/// Whether two arms of one conditional changed places, though both their tests can hold. The
/// arguments are in the old order.
fn are_swapped(first: &Matched, second: &Matched) -> bool {
    does_order_matter(&first.old, &second.old)
        && does_order_matter(&first.new, &second.new)
        && first.new.source.start > second.new.source.start
}

/// Whether two conditions are arms of one conditional, and may both hold. Two tests for equality
/// are taken to exclude each other.
fn does_order_matter(first: &Condition, second: &Condition) -> bool {
    first.source.end == second.source.end
        && !first.is_inline
        && !(tests_equality(first) && tests_equality(second))
}

fn tests_equality(condition: &Condition) -> bool {
    condition.question.contains(" == ") || condition.question.starts_with("eq ")
}

/// The answer that a condition around the whole object must have for the object to exist. Returns
/// `None` if the condition is no such guard.
fn required_answer(condition: &Condition, family: Family<'_>) -> Option<bool> {
    if !condition.is_understood() || condition.is_inline {
        return None;
    }

    let is_around = family
        .iter()
        .all(|form| condition.source.start <= form.extent().start);
    if !is_around {
        return None;
    }

    let exists_if_yes = family
        .iter()
        .any(|form| form.variants & condition.holds != 0);
    let exists_if_no = family
        .iter()
        .any(|form| form.variants & condition.fails != 0);
    if exists_if_yes == exists_if_no {
        return None;
    }
    Some(exists_if_yes)
}
