//! Chooses which forms of an old and a new object to compare, and compares them.
//!
//! A template is rendered in several variants, with different `if` branches, so an object from it may read in several
//! ways, called forms. It is often unknown which form is the deployed one. A form is therefore compared with each form
//! that may be its counterpart, and a difference counts only if all those comparisons show it.

use foldhash::HashSet;

use super::correspondence::{Correspondence, Side};
use crate::diff::address::address;
use crate::diff::context::Context;
use crate::diff::delta::Delta;
use crate::diff::fields::walk::{compare_objects, is_same_template};
use crate::model::{Family, Object, Step};

/// Compares the forms of two objects. There is one delta, or list of differences, if a side is a plain object, and
/// otherwise one for each group of forms that correspond.
pub fn compare_forms<'a>(
    old: Family<'a>,
    new: Family<'a>,
    correspondence: &Correspondence,
    context: &Context<'a>,
) -> Vec<Delta<'a>> {
    if let [only_old] = old
        && (!is_templated(only_old) || new.len() == 1)
    {
        let candidates: Vec<&Object> = new.iter().collect();
        return vec![unavoidable(only_old, Side::Old, &candidates, context)];
    }

    if let [only_new] = new
        && !is_templated(only_new)
        && !is_same_template(&old[0], only_new, context)
    {
        let candidates: Vec<&Object> = old.iter().collect();
        return vec![unavoidable(only_new, Side::New, &candidates, context)];
    }

    compare_templates(old, new, correspondence, context)
}

/// Whether other values or another Kubernetes version could give this object another form.
pub fn is_templated(object: &Object) -> bool {
    object.document.provenance.template().is_some() || object.rendered_for.is_some()
}

/// Compares each form on either side with those that the same values can give on the other.
fn compare_templates<'a>(
    old: Family<'a>,
    new: Family<'a>,
    correspondence: &Correspondence,
    context: &Context<'a>,
) -> Vec<Delta<'a>> {
    let mut deltas = Vec::new();
    let mut compared = HashSet::default();

    for side in [Side::Old, Side::New] {
        let (own_forms, other_forms) = match side {
            Side::Old => (old, new),
            Side::New => (new, old),
        };

        for form in own_forms {
            for variant in variants_of(form) {
                let compatible = correspondence.compatible_variants(side, variant);
                let candidates = candidates_for(form, other_forms, compatible);

                if compared.insert(group_key(form, &candidates)) {
                    deltas.push(unavoidable(form, side, &candidates, context));
                }
            }
        }
    }
    deltas
}

/// Each variant that gives this form, as a mask with one bit.
fn variants_of(form: &Object) -> impl Iterator<Item = u32> {
    (0..u32::BITS)
        .map(|bit| 1 << bit)
        .filter(|variant| form.variants & variant != 0)
}

/// The forms of the other side that one of these variants gives, on a Kubernetes version that
/// also gives `form`.
fn candidates_for<'a>(form: &Object, other_forms: Family<'a>, variants: u32) -> Vec<&'a Object> {
    let mut candidates: Vec<&Object> = other_forms
        .iter()
        .filter(|other| other.variants & variants != 0 && share_a_version(form, other))
        .collect();

    // Variants are a sample, which may lack the variant that corresponds.
    if candidates.is_empty() {
        candidates.extend(other_forms);
    }
    candidates
}

fn share_a_version(form: &Object, other: &Object) -> bool {
    match (form.rendered_for, other.rendered_for) {
        (Some(versions), Some(other_versions)) => !versions.intersection(other_versions).is_empty(),
        _ => true,
    }
}

/// Identifies a comparison by the forms in it, so that it is made only once.
fn group_key(form: &Object, candidates: &[&Object]) -> Vec<usize> {
    let forms = candidates.iter().copied().chain([form]);

    let mut addresses: Vec<usize> = forms.map(address).collect();
    addresses.sort_unstable();
    addresses
}

/// Compares a form on this `side` with the one of the other side's `candidates` that has the fewest differences. It
/// keeps only the differences that every other candidate has too, at or around the same path.
fn unavoidable<'a>(
    form: &'a Object,
    side: Side,
    candidates: &[&'a Object],
    context: &Context<'a>,
) -> Delta<'a> {
    let compare = |candidate: &'a Object| match side {
        Side::Old => compare_objects(form, candidate, context),
        Side::New => compare_objects(candidate, form, context),
    };

    if let [only] = candidates {
        return compare(only);
    }
    for candidate in candidates {
        if candidate.root().is_identical(form.root()) {
            return compare(candidate);
        }
    }

    let mut deltas: Vec<Delta<'a>> = candidates.iter().copied().map(compare).collect();
    let closest_index = (0..deltas.len())
        .min_by_key(|&index| deltas[index].differences.len())
        .unwrap_or(0);

    let mut closest = deltas.swap_remove(closest_index);
    for other in &deltas {
        keep_shared_differences(&mut closest, other);
    }
    closest
}

/// Drops each difference unless `other` has a difference at its path, inside it or around it.
fn keep_shared_differences(delta: &mut Delta<'_>, other: &Delta<'_>) {
    let other_paths: HashSet<&[Step]> = other
        .differences
        .iter()
        .map(|difference| &difference.path.0[..])
        .collect();
    let other_prefixes: HashSet<&[Step]> =
        other_paths.iter().flat_map(|path| prefixes(path)).collect();

    delta.differences.retain(|difference| {
        let path = &difference.path.0[..];
        other_prefixes.contains(path) || prefixes(path).any(|prefix| other_paths.contains(prefix))
    });
}

/// `a`, `a.b` and `a.b.c` for the path `a.b.c`.
fn prefixes(path: &[Step]) -> impl Iterator<Item = &[Step]> {
    (1..=path.len()).map(|length| &path[..length])
}
