//! One variable of ours cannot be two things. Where it stands for several of upstream's values, one place differs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::diff::{Binding, Comparison};
use crate::finding::{Finding, Findings, Needs, rule};
use crate::model::Object;
use crate::template::hole;
use crate::text::{count, shorten};

rule!(INCONSISTENT_VARIABLE = "inconsistent-variable", Note, needs: Needs::Upstream);
check!(Comparison, check);

type Uses<'a> = Vec<(&'a Object, &'a Binding<'a>)>;

fn check(comparison: &Comparison<'_>) -> Vec<Finding> {
    let mut by_variable = BTreeMap::<&str, BTreeMap<&str, Uses<'_>>>::new();
    for pair in &comparison.pairs {
        // A name in a loop or a macro is local to it.
        for binding in pair
            .bindings
            .iter()
            .filter(|binding| binding.node.located().is_some_and(|at| !at.repeated))
        {
            let values = by_variable.entry(binding.expression).or_default();
            values
                .entry(binding.value)
                .or_default()
                .push((&pair.new[0], binding));
        }
    }
    let mut notes = Vec::new();
    for (expression, values) in by_variable {
        let mut values: Vec<(&str, Uses<'_>)> = values.into_iter().collect();
        values.sort_by_key(|(_, uses)| Reverse(uses.len()));
        let Some(((usual, usual_uses), others)) = values.split_first() else {
            continue;
        };
        for (value, uses) in others {
            let message = format!(
                "{{{{ {} }}}} stands for {:?} here, and for {:?} in {}",
                hole::decode(expression),
                shorten(value, 60),
                shorten(usual, 60),
                count(usual_uses.len(), "other place"),
            );
            let mut findings = Findings::new(uses[0].0);
            let note = findings.add(INCONSISTENT_VARIABLE, uses[0].1.node, message);
            note.help(
                "no one value makes both match upstream: check that this is the right variable",
            );
            for (_, binding) in &uses[1..] {
                note.related(binding.node.place(), "and here");
            }
            notes.extend(findings.found);
        }
    }
    notes
}
