//! Compares objects that have several forms. A difference counts only when no choice of branches removes it.

use foldhash::HashSet;

use super::walk::{Outcome, compare_objects, is_edited_copy};
use super::{Context, Difference, Pair};
use crate::model::{Family, Object, Step};

pub fn compare<'a>(upstream: Family<'a>, ours: Family<'a>, context: &Context<'a>) -> Pair<'a> {
    let against_ours = |theirs: &'a Object| unavoidable(ours, theirs, |form| compare_objects(theirs, form, context));
    let against_upstream = |own: &'a Object| unavoidable(upstream, own, |form| compare_objects(form, own, context));
    let outcomes: Vec<Outcome<'a>> = match (upstream, ours) {
        ([theirs], _) if !is_template(theirs) || ours.len() == 1 => vec![against_ours(theirs)],
        (_, [own]) if !is_template(own) => vec![against_upstream(own)],
        // Between two templates, each form on either side must have its counterpart.
        _ => upstream.iter().map(against_ours).chain(ours.iter().map(against_upstream)).collect(),
    };
    let mut outcomes = outcomes.into_iter();
    let Outcome { mut differences, bindings } = outcomes.next().unwrap_or_default();
    if outcomes.len() > 0 {
        let mut seen: HashSet<_> = differences.iter().map(|difference| difference.path.clone()).collect();
        differences.extend(outcomes.flat_map(|other| other.differences).filter(|d| seen.insert(d.path.clone())));
    }
    Pair { upstream, ours, differences, bindings, is_edited_copy: is_edited_copy(&upstream[0], &ours[0], context) }
}

fn is_template(object: &Object) -> bool {
    object.document.provenance.template().is_some() || object.rendered_for.is_some()
}

/// The differences from the closest form that every other form has too, at or around the same path.
fn unavoidable<'a>(forms: Family<'a>, other: &Object, compare: impl Fn(&'a Object) -> Outcome<'a>) -> Outcome<'a> {
    if let [only] = forms {
        return compare(only);
    }
    if forms.iter().any(|form| form.root().is_identical(other.root())) {
        return Outcome::default();
    }
    let mut outcomes: Vec<Outcome<'a>> = forms.iter().map(compare).collect();
    let closest = (0..outcomes.len()).min_by_key(|&index| outcomes[index].differences.len()).unwrap_or(0);
    let mut kept = outcomes.swap_remove(closest);
    for outcome in &outcomes {
        let paths: HashSet<&[Step]> = outcome.differences.iter().map(|difference| &difference.path.0[..]).collect();
        let ancestors: HashSet<&[Step]> = paths.iter().flat_map(|path| prefixes(path)).collect();
        kept.differences.retain(|Difference { path, .. }| {
            ancestors.contains(&path.0[..]) || prefixes(&path.0).any(|prefix| paths.contains(prefix))
        });
    }
    kept
}

fn prefixes(path: &[Step]) -> impl Iterator<Item = &[Step]> {
    (1..=path.len()).map(|length| &path[..length])
}
