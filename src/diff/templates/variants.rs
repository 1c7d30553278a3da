//! Compares objects that have several forms. A difference counts only when no choice of branches removes it, unless
//! it is known which branches correspond.

use foldhash::HashSet;

use super::conditions::{Conditions, Rewritten};
use super::unwalked;
use crate::diff::address::address;
use crate::diff::comparison::{ChangedForm, Pair};
use crate::diff::context::Context;
use crate::diff::counterparts::Counterparts;
use crate::diff::delta::Delta;
use crate::diff::difference::{Difference, IN_TEMPLATE};
use crate::diff::fields::walk::{compare_objects, is_edited_copy};
use crate::finding::Change;
use crate::model::{Family, Node, Object, Path, Step};
use crate::redact::HIDDEN;

pub fn compare<'a>(upstream: Family<'a>, ours: Family<'a>, context: &Context<'a>) -> Pair<'a> {
    let is_edited_copy = is_edited_copy(&upstream[0], &ours[0], context);
    let against_ours = |theirs: &'a Object| {
        unavoidable(&ours.iter().collect::<Vec<_>>(), theirs, |form| {
            compare_objects(theirs, form, context)
        })
    };
    let conditions = if is_edited_copy {
        Conditions::new(upstream, ours)
    } else {
        Conditions::default()
    };
    let deltas: Vec<Delta<'a>> = match (upstream, ours) {
        ([theirs], _) if !is_template(theirs) || ours.len() == 1 => vec![against_ours(theirs)],
        (_, [own]) if !is_template(own) && !is_edited_copy => {
            vec![unavoidable(
                &upstream.iter().collect::<Vec<_>>(),
                own,
                |form| compare_objects(form, own, context),
            )]
        }
        _ => with_counterparts([upstream, ours], &conditions, context),
    };
    let changed = |delta: &Delta<'a>, is_avoidable| {
        let (before, after) = delta.forms.filter(|_| !delta.differences.is_empty())?;
        Some(ChangedForm {
            before,
            after,
            differences: delta.differences.clone(),
            is_avoidable,
        })
    };
    let changed_forms = (upstream.len() > 1 || ours.len() > 1).then(|| {
        let mut all: Vec<_> = deltas
            .iter()
            .filter_map(|delta| changed(delta, false))
            .collect();
        if let ([theirs], false) = (upstream, is_template(&upstream[0])) {
            all.extend(
                ours.iter()
                    .filter_map(|form| changed(&compare_objects(theirs, form, context), true)),
            );
        }
        all
    });
    // With a base, each branch follows upstream or not by itself.
    let is_by_form = context.lineage.is_some()
        && ours.len() > 1
        && upstream.len() == 1
        && !is_template(&upstream[0]);
    let mut by_form: Vec<Delta<'a>> = ours
        .iter()
        .filter(|_| is_by_form)
        .map(|form| compare_objects(&upstream[0], form, context))
        .collect();
    let mut counterparts = Counterparts::default();
    if is_by_form { &by_form } else { &deltas }
        .iter()
        .for_each(|delta| counterparts.extend(&delta.matches));
    by_form
        .iter_mut()
        .for_each(|delta| delta.matches = Vec::new());
    let mut deltas = deltas.into_iter();
    let Delta {
        mut differences,
        bindings,
        left_to_holes,
        ..
    } = deltas.next().unwrap_or_default();
    if deltas.len() > 0 {
        let key = |difference: &Difference<'_>| {
            (
                difference.path.clone(),
                difference.new.located().map(|at| at.source.start),
            )
        };
        let mut seen: HashSet<_> = differences.iter().map(key).collect();
        differences.extend(
            deltas
                .flat_map(|other| other.differences)
                .filter(|d| seen.insert(key(d))),
        );
    }
    let mut rewritten = conditions.rewritten;
    // Where a field differs, it most likely shows these already.
    if is_edited_copy && differences.is_empty() {
        rewritten.extend(
            conditions
                .rewritten_inline
                .or_else(|| unwalked::changed(upstream, ours)),
        );
    }
    differences.extend(
        rewritten
            .into_iter()
            .map(|change| in_template(change, upstream, ours)),
    );
    Pair {
        old: upstream,
        new: ours,
        differences,
        bindings,
        is_edited_copy,
        is_doubtful: false,
        counterparts,
        by_form,
        left_to_holes,
        changed_forms,
    }
}

fn is_template(object: &Object) -> bool {
    object.document.provenance.template().is_some() || object.rendered_for.is_some()
}

/// Between two templates, each form on either side is compared with those that the same values can give on the other.
fn with_counterparts<'a>(
    sides: [Family<'a>; 2],
    conditions: &Conditions,
    context: &Context<'a>,
) -> Vec<Delta<'a>> {
    let mut deltas = Vec::new();
    let mut compared = HashSet::default();
    for side in [0, 1] {
        for form in sides[side] {
            for variant in (0..32)
                .map(|bit| 1 << bit)
                .filter(|variant| form.variants & variant != 0)
            {
                let variants = conditions.counterparts(side, variant);
                let corresponds = |other: &&Object| {
                    let versions = form.rendered_for.zip(other.rendered_for);
                    other.variants & variants != 0
                        && versions.is_none_or(|(a, b)| !a.intersection(b).is_empty())
                };
                let mut others: Vec<&Object> = sides[1 - side].iter().filter(corresponds).collect();
                // Variants are a sample, which may lack the one that corresponds.
                if others.is_empty() {
                    others.extend(sides[1 - side]);
                }
                let mut group: Vec<usize> =
                    others.iter().copied().chain([form]).map(address).collect();
                group.sort_unstable();
                if compared.insert(group) {
                    deltas.push(unavoidable(&others, form, |other| match side {
                        0 => compare_objects(form, other, context),
                        _ => compare_objects(other, form, context),
                    }));
                }
            }
        }
    }
    deltas
}

fn in_template<'a>(
    [was, now]: Rewritten,
    upstream: Family<'a>,
    ours: Family<'a>,
) -> Difference<'a> {
    let first_node = |family: Family<'a>, tag: &Option<(String, usize)>| {
        let from = tag.as_ref().map_or(0, |(_, at)| *at);
        let start = |node: &Node<'_>| {
            node.located()
                .map(|at| at.source.start)
                .filter(|start| *start >= from)
        };
        let nodes = family
            .iter()
            .filter_map(|form| form.root().descendants().find(|node| start(node).is_some()));
        nodes.min_by_key(start).unwrap_or(family[0].root())
    };
    let (theirs, own) = (first_node(upstream, &was), first_node(ours, &now));
    let change = match (&was, &now) {
        (None, _) => Change::Added,
        (_, None) => Change::Removed,
        _ => Change::Changed,
    };
    // A condition may compare with a Secret's value.
    let is_secret = ours[0].kind() == "Secret";
    let shown = [was, now].map(|tag| {
        tag.map(|(tag, _)| if is_secret { HIDDEN.to_owned() } else { tag })
            .into()
    });
    let path = Path(vec![Step::Key(IN_TEMPLATE.to_owned())]);
    Difference {
        change,
        path,
        old: theirs,
        new: own,
        shown: Some(shown),
        grants: Vec::new(),
    }
}

/// The differences from the closest form that every other form has too, at or around the same path.
fn unavoidable<'a>(
    forms: &[&'a Object],
    other: &Object,
    compare: impl Fn(&'a Object) -> Delta<'a>,
) -> Delta<'a> {
    if let [only] = forms {
        return compare(only);
    }
    if let Some(identical) = forms
        .iter()
        .find(|form| form.root().is_identical(other.root()))
    {
        return compare(identical);
    }
    let mut deltas: Vec<Delta<'a>> = forms.iter().copied().map(compare).collect();
    let best = (0..deltas.len())
        .min_by_key(|&index| deltas[index].differences.len())
        .unwrap_or(0);
    let mut kept = deltas.swap_remove(best);
    for delta in &deltas {
        let paths: HashSet<&[Step]> = delta
            .differences
            .iter()
            .map(|difference| &difference.path.0[..])
            .collect();
        let ancestors: HashSet<&[Step]> = paths.iter().flat_map(|path| prefixes(path)).collect();
        kept.differences.retain(|Difference { path, .. }| {
            ancestors.contains(&path.0[..])
                || prefixes(&path.0).any(|prefix| paths.contains(prefix))
        });
    }
    kept
}

fn prefixes(path: &[Step]) -> impl Iterator<Item = &[Step]> {
    (1..=path.len()).map(|length| &path[..length])
}
