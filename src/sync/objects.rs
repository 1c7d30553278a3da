//! Adds upstream's new objects beside their kin, and removes those that it has dropped.

use std::collections::{BTreeMap, BTreeSet};

use super::{Scope, value_of};
use crate::diff::{Comparison, Pair};
use crate::edit::{Editor, Refusal, Variables};
use crate::model::{Family, Object, pattern};
use crate::template::hole;

const BUILT: Refusal = Refusal("ours is built by kustomize or Helm");

/// The expressions that ours has for upstream's namespaces, where each stands for one and no other does.
pub fn variables(comparison: &Comparison<'_>) -> Variables {
    let bindings = comparison.pairs.iter().flat_map(|pair| &pair.bindings);
    let mut values = BTreeMap::<&str, BTreeSet<&str>>::new();
    let mut expressions = BTreeMap::<&str, BTreeSet<&str>>::new();
    for binding in bindings.filter(|binding| binding.ours.located().is_some_and(|at| !at.repeated)) {
        values.entry(binding.expression).or_default().insert(binding.value);
        if binding.ours.name() == "namespace" && pattern::literal_length(binding.ours.text()) == 0 {
            expressions.entry(binding.value).or_default().insert(binding.expression);
        }
    }
    let certain = expressions.into_iter().filter_map(|(namespace, candidates)| {
        let only = candidates.first().filter(|only| candidates.len() == 1 && values[**only].len() == 1)?;
        Some((namespace.to_owned(), hole::marker(&hole::decode(only))))
    });
    Variables(certain.collect())
}

pub fn add<'a>(
    family: Family<'a>,
    comparison: &Comparison<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let [new] = family else { return Err(Refusal("upstream's template gives it several forms")) };
    let is_editable =
        |own: &Object| own.document.provenance.build().is_none() && scope.allows(&new.identity, own.root()).is_ok();
    let closeness = |pair: &&Pair<'a>| {
        let theirs = &pair.upstream[0];
        let same_file = theirs.document.provenance.file().name == new.document.provenance.file().name;
        let start = |object: &Object| object.root().span().start;
        let is_before = same_file && start(theirs) < start(new);
        (theirs.kind() == new.kind(), same_file, is_before, if is_before { start(theirs) } else { 0 })
    };
    let kin = comparison
        .pairs
        .iter()
        .filter(|pair| is_editable(&pair.ours[0]))
        .max_by_key(closeness)
        .map(|pair| &pair.ours[0]);
    let Some(kin) = kin.or_else(|| comparison.added.iter().map(|family| &family[0]).rfind(|own| is_editable(own)))
    else {
        return Err(if scope.spoiled.contains(&new.identity) {
            Refusal("the edit did not read back as planned")
        } else {
            BUILT
        });
    };
    if !new.root().is_fully_known()
        && kin.document.provenance.template().map(|t| t.dialect)
            != new.document.provenance.template().map(|t| t.dialect)
    {
        return Err(Refusal("upstream's object is a template"));
    }
    editor.add_object(kin.root(), &value_of(new.root(), scope)?)
}

pub fn remove<'a>(family: Family<'a>, scope: &Scope<'_>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let own = &family[0];
    if own.document.provenance.build().is_some() {
        return Err(BUILT);
    }
    scope.allows(&own.identity, own.root())?;
    editor.remove(own.root())
}
