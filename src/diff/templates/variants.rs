//! Compares an old object with a new one, in all their variants, and returns their `Pair`: both objects with their
//! differences.
//!
//! A plain object has one form, and an object from a template has one for each choice of branches. Comparing the forms
//! gives one or more deltas, which are partial results. This file merges those into one list of differences, and adds
//! the changes to the template's own code.

use foldhash::HashSet;

use super::correspondence::Correspondence;
use super::forms::{compare_forms, is_templated};
use super::template_change::TemplateChange;
use super::unwalked;
use crate::diff::comparison::{ChangedForm, Pair};
use crate::diff::context::Context;
use crate::diff::counterparts::Counterparts;
use crate::diff::delta::Delta;
use crate::diff::difference::Difference;
use crate::diff::fields::walk::{compare_objects, is_same_template};
use crate::model::{Family, Path};

/// Compares two objects that were found to be versions of the same object.
pub fn compare<'a>(old: Family<'a>, new: Family<'a>, context: &Context<'a>) -> Pair<'a> {
    let is_same_template = is_same_template(&old[0], &new[0], context);
    let correspondence = if is_same_template {
        Correspondence::new(old, new)
    } else {
        Correspondence::default()
    };

    let deltas = compare_forms(old, new, &correspondence, context);
    let changed_forms = changed_forms(old, new, &deltas, context);

    let mut by_form = compare_each_new_form(old, new, context);
    let counterparts = if by_form.is_empty() {
        counterparts_in(&deltas)
    } else {
        counterparts_in(&by_form)
    };
    // The counterparts hold these now, so their memory is freed.
    for delta in &mut by_form {
        delta.matches = Vec::new();
    }

    let mut merged = merge(deltas);
    if is_same_template {
        let has_changed_fields = !merged.differences.is_empty();
        for change in template_changes(old, new, correspondence, has_changed_fields) {
            merged.differences.push(change.into_difference(old, new));
        }
    }

    Pair {
        old,
        new,
        differences: merged.differences,
        bindings: merged.bindings,
        is_same_template,
        is_doubtful: false,
        counterparts,
        by_form,
        left_to_holes: merged.left_to_holes,
        changed_forms,
    }
}

/// The pairs of forms that differ. Returns `None` if each side has only one form.
fn changed_forms<'a>(
    old: Family<'a>,
    new: Family<'a>,
    deltas: &[Delta<'a>],
    context: &Context<'a>,
) -> Option<Vec<ChangedForm<'a>>> {
    if old.len() <= 1 && new.len() <= 1 {
        return None;
    }

    let mut changed_forms: Vec<_> = deltas.iter().filter_map(changed_form).collect();

    // Any of the new forms may be applied over a plain object, and not only the form that differs least.
    if is_plain(old) {
        for form in new {
            let delta = compare_objects(&old[0], form, context);
            if let Some(mut changed) = changed_form(&delta) {
                changed.is_avoidable = true;
                changed_forms.push(changed);
            }
        }
    }
    Some(changed_forms)
}

fn changed_form<'a>(delta: &Delta<'a>) -> Option<ChangedForm<'a>> {
    if delta.differences.is_empty() {
        return None;
    }

    let (old, new) = delta.forms?;
    Some(ChangedForm {
        old,
        new,
        differences: delta.differences.clone(),
        is_avoidable: false,
    })
}

/// In a three-way comparison, each branch of the user's template may or may not have followed upstream. So this
/// compares a plain old object with each of several new forms. In any other case the result is empty.
fn compare_each_new_form<'a>(
    old: Family<'a>,
    new: Family<'a>,
    context: &Context<'a>,
) -> Vec<Delta<'a>> {
    if context.lineage.is_none() || new.len() <= 1 || !is_plain(old) {
        return Vec::new();
    }

    new.iter()
        .map(|form| compare_objects(&old[0], form, context))
        .collect()
}

fn is_plain(family: Family<'_>) -> bool {
    family.len() == 1 && !is_templated(&family[0])
}

fn counterparts_in<'a>(deltas: &[Delta<'a>]) -> Counterparts<'a> {
    let mut counterparts = Counterparts::default();
    for delta in deltas {
        counterparts.extend(&delta.matches);
    }
    counterparts
}

/// The first delta, with each difference of the others that it does not have yet.
fn merge(deltas: Vec<Delta<'_>>) -> Delta<'_> {
    let mut deltas = deltas.into_iter();
    let mut merged = deltas.next().unwrap_or_default();
    if deltas.len() == 0 {
        return merged;
    }

    let mut seen: HashSet<_> = merged.differences.iter().map(place_of).collect();
    for delta in deltas {
        for difference in delta.differences {
            if seen.insert(place_of(&difference)) {
                merged.differences.push(difference);
            }
        }
    }
    merged
}

/// A difference's path and its offset in the new template, which are the same in every form that
/// has the difference.
fn place_of(difference: &Difference<'_>) -> (Path, Option<usize>) {
    let offset = difference.new.located().map(|located| located.source.start);
    (difference.path.clone(), offset)
}

/// The changes to the code of a template that are worth reporting.
fn template_changes(
    old: Family<'_>,
    new: Family<'_>,
    correspondence: Correspondence,
    has_changed_fields: bool,
) -> Vec<TemplateChange> {
    let mut changes = correspondence.rewritten;

    // Where a field differs, it most likely shows the other changes already.
    if has_changed_fields {
        return changes;
    }

    if let Some(change) = correspondence.rewritten_inline {
        changes.push(change);
    } else if let Some(change) = unwalked::first_change(old, new) {
        changes.push(change);
    }
    changes
}
