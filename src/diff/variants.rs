//! Compares objects that have several forms. A difference counts only when no choice of branches removes it, unless
//! it is known which branches correspond.

use std::ptr;

use foldhash::HashSet;

use super::walk::{Delta, compare_objects, is_edited_copy};
use super::{Context, Difference, Pair};
use crate::model::{Family, Object, Path, Step, extent_of};

pub fn compare<'a>(upstream: Family<'a>, ours: Family<'a>, context: &Context<'a>) -> Pair<'a> {
    let is_edited_copy = is_edited_copy(&upstream[0], &ours[0], context);
    let against_ours = |theirs: &'a Object| unavoidable(ours, theirs, |form| compare_objects(theirs, form, context));
    let against_upstream = |own: &'a Object| unavoidable(upstream, own, |form| compare_objects(form, own, context));
    let following: Vec<&Object> = ours.iter().filter(|form| context.following.contains_key(&address(form))).collect();
    let outcomes: Vec<Delta<'a>> = match (upstream, ours) {
        ([theirs], [_, _, ..]) if !following.is_empty() && !is_template(theirs) => {
            // Where no branch was like the base, one that is like upstream is enough.
            let unavoidable = against_ours(theirs).differences;
            let follow = |form| {
                let mut outcome = compare_objects(theirs, form, context);
                let is_edited =
                    |path: &Path| context.following[&address(form)].iter().any(|edited| edited.overlaps(path));
                outcome
                    .differences
                    .retain(|d| !is_edited(&d.path) || unavoidable.iter().any(|other| other.path.overlaps(&d.path)));
                outcome
            };
            following.into_iter().map(follow).collect()
        }
        ([theirs], _) if !is_template(theirs) || ours.len() == 1 => vec![against_ours(theirs)],
        (_, [own]) if !is_template(own) => vec![against_upstream(own)],
        // Between two templates, each form on either side must have its counterpart.
        _ => match is_edited_copy.then(|| same_branches(upstream, ours)).flatten() {
            Some(pairs) => pairs.into_iter().map(|(theirs, own)| compare_objects(theirs, own, context)).collect(),
            None => upstream.iter().map(against_ours).chain(ours.iter().map(against_upstream)).collect(),
        },
    };
    let mut outcomes = outcomes.into_iter();
    let Delta { mut differences, bindings, closest } = outcomes.next().unwrap_or_default();
    if outcomes.len() > 0 {
        let key = |difference: &Difference<'_>| {
            (difference.path.clone(), difference.ours.located().map(|at| at.source.start))
        };
        let mut seen: HashSet<_> = differences.iter().map(key).collect();
        differences.extend(outcomes.flat_map(|other| other.differences).filter(|d| seen.insert(key(d))));
    }
    Pair { upstream, ours, differences, bindings, is_edited_copy, closest }
}

pub fn address(form: &Object) -> usize {
    ptr::from_ref(form).addr()
}

fn is_template(object: &Object) -> bool {
    object.document.provenance.template().is_some() || object.rendered_for.is_some()
}

/// For two versions of a template with the same conditionals, the changed forms that take the same branches.
fn same_branches<'a>(upstream: Family<'a>, ours: Family<'a>) -> Option<Vec<(&'a Object, &'a Object)>> {
    let branches = |family: Family<'a>| {
        let extent = extent_of(family)?;
        let template = family[0].document.provenance.template()?;
        // A last branch may be empty, and so lie past every form.
        let rest = template.file.text.get(extent.end..)?;
        let extent = extent.start..extent.end + rest.find("\n---").unwrap_or(rest.len());
        let all = template.branches.iter();
        Some(
            all.filter(|branch| branch.source.start <= extent.end && extent.start <= branch.source.end)
                .map(|branch| branch.variants)
                .collect::<Vec<u32>>(),
        )
    };
    let (theirs, own) = (branches(upstream)?, branches(ours)?);
    let choices = |form: &Object, branches: &[u32]| -> Vec<Vec<bool>> {
        let variants = (0..32).map(|bit| 1 << bit).filter(|variant| form.variants & variant != 0);
        variants.map(|variant| branches.iter().map(|branch| branch & variant != 0).collect()).collect()
    };
    let their_choices: Vec<Vec<Vec<bool>>> = upstream.iter().map(|form| choices(form, &theirs)).collect();
    let mut pairs: Vec<(&Object, &Object)> = Vec::new();
    for form in ours {
        for choice in choices(form, &own) {
            let counterpart = &upstream[their_choices.iter().position(|all| all.contains(&choice))?];
            if !pairs.iter().any(|&(a, b)| ptr::eq(a, counterpart) && ptr::eq(b, form)) {
                pairs.push((counterpart, form));
            }
        }
    }
    // Arms that only changed places are no change.
    let has_twin =
        |form: &Object, others: Family<'_>| others.iter().any(|other| other.root().is_identical(form.root()));
    pairs.retain(|(theirs, own)| !has_twin(theirs, ours) || !has_twin(own, upstream));
    Some(pairs)
}

/// The differences from the closest form that every other form has too, at or around the same path.
fn unavoidable<'a>(forms: Family<'a>, other: &Object, compare: impl Fn(&'a Object) -> Delta<'a>) -> Delta<'a> {
    if let [only] = forms {
        return compare(only);
    }
    let identical: Vec<&Object> = forms.iter().filter(|form| form.root().is_identical(other.root())).collect();
    if !identical.is_empty() {
        return Delta { closest: identical, ..Delta::default() };
    }
    let mut outcomes: Vec<Delta<'a>> = forms.iter().map(compare).collect();
    let best = (0..outcomes.len()).min_by_key(|&index| outcomes[index].differences.len()).unwrap_or(0);
    let is_as_close = |outcome: &Delta<'_>| {
        outcome.differences.iter().map(|d| &d.path).eq(outcomes[best].differences.iter().map(|d| &d.path))
    };
    let closest =
        forms.iter().zip(&outcomes).filter(|(_, outcome)| is_as_close(outcome)).map(|(form, _)| form).collect();
    let mut kept = Delta { closest, ..outcomes.swap_remove(best) };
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
