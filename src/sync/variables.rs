//! Learns which template expressions ours, the user's copy of upstream, has for upstream's namespaces and names.
//!
//! If our objects say `namespace: {{ ns }}` wherever upstream's say `namespace: kserve`, then whatever a sync copies
//! from upstream should say `{{ ns }}` too. The editor puts these expressions into every value that it writes.

use std::collections::{BTreeMap, BTreeSet};

use super::chart_conventions;
use super::scope::Scope;
use crate::diff::Comparison;
use crate::edit::Variables;
use crate::model::pattern;
use crate::template::hole;

/// The expressions to write in place of upstream's namespaces and, in a chart, of its names.
pub fn variables(scope: &Scope<'_>) -> Variables {
    let mut variables = Variables {
        namespaces: namespace_expressions(scope.comparison),
        ..Variables::default()
    };

    chart_conventions::add_expressions(&mut variables, scope.comparison, scope.mapper);
    variables
}

/// By upstream's namespace, our expression for it. An expression counts only if upstream has that namespace wherever we
/// use the expression, and we use no other expression for that namespace.
fn namespace_expressions(comparison: &Comparison<'_>) -> BTreeMap<String, String> {
    let mut values_by_expression = BTreeMap::<&str, BTreeSet<&str>>::new();
    let mut expressions_by_namespace = BTreeMap::<&str, BTreeSet<&str>>::new();

    for binding in comparison.pairs.iter().flat_map(|pair| &pair.bindings) {
        // An expression in a loop means nothing outside it.
        let location = binding.node.located();
        if location.is_none_or(|location| location.repeated) {
            continue;
        }

        let values = values_by_expression.entry(binding.expression).or_default();
        values.insert(binding.value);

        let is_whole_namespace =
            binding.node.name() == "namespace" && pattern::literal_length(binding.node.text()) == 0;
        if is_whole_namespace {
            let expressions = expressions_by_namespace.entry(binding.value).or_default();
            expressions.insert(binding.expression);
        }
    }

    let mut certain = BTreeMap::new();
    for (namespace, expressions) in expressions_by_namespace {
        if expressions.len() == 1
            && let Some(&expression) = expressions.first()
            && values_by_expression[expression].len() == 1
        {
            let code = hole::decode(expression);
            certain.insert(namespace.to_owned(), hole::marker(&code));
        }
    }
    certain
}
