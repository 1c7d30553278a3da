//! A template expression must not give way to a literal, as when upstream's text is pasted over it.

use super::{Inputs, Update};
use crate::finding::{Change, Findings, Needs, Remedy, rule};
use crate::model::certificate::CaBundle;
use crate::model::{Node, Object, Path, pattern};
use crate::text::list;

rule!(HARDCODED_VARIABLE = "hardcoded-variable", Error, needs: Needs::Before);
check!(Change, check);

fn check(update: &Update<'_>, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let changed = update
        .differences
        .iter()
        .filter(|difference| difference.change == Change::Changed);
    for difference in changed.filter(|_| update.is_same_template) {
        let (was, now) = (difference.old, difference.new);
        let (mut lost, kept) = (
            pattern::expressions(was.text()),
            pattern::expressions(now.text()),
        );
        lost.retain(|it| kept.contains(it) || !is_still_in_a_branch(it, &difference.path, update));

        // `ca-bundle-lost` says more about this one.
        let is_collapsed_bundle = now.name() == "caBundle"
            && matches!(
                CaBundle::read(now),
                CaBundle::Absent | CaBundle::Placeholder(_)
            );
        if kept.len() >= lost.len()
            || is_collapsed_bundle
            || !now.is_fully_known() && kept.is_empty()
        {
            continue;
        }
        lost.retain(|expression| !kept.contains(expression));
        // In a long text, an expression may have gone with its whole line, which is ordinary drift.
        let is_deleted = !pattern::may_equal(was.text(), now.text());
        let is_long_text = was.text().trim_end().contains('\n');
        let is_in_deleted_lines =
            is_long_text && (is_deleted || !pattern::may_stay(was.text(), now.text()));
        if lost.is_empty() || is_in_deleted_lines {
            continue;
        }
        let names = list(
            &lost
                .iter()
                .map(|expression| format!("{{{{ {expression} }}}}"))
                .collect::<Vec<_>>(),
            "and",
        );
        let finding = findings.add(
            HARDCODED_VARIABLE,
            now,
            format!("{names} was replaced by a literal"),
        );
        finding
            .related(was.place(), "the variable stood here")
            .help(format!("put {names} back"));
        finding.remedy(Remedy::restore(was, !is_deleted));
        finding.causes.push(difference.path.clone());
    }
}

/// Whether a field had an expression only in some forms, and still has it in some. Variants are a sample, so an old form
/// that takes a branch may be compared with a new one that does not.
fn is_still_in_a_branch(expression: &str, path: &Path, update: &Update<'_>) -> bool {
    let keys: Vec<&str> = path.keys().collect();
    let has_it = |form: &Object| has_expression_at(form.root(), &keys, expression);

    update.old_forms.len() > 1
        && update.new_forms.iter().any(has_it)
        && !update.old_forms.iter().all(has_it)
}

/// It looks in every item of each list on the way, since a branch moves the items that follow it.
fn has_expression_at(node: Node<'_>, keys: &[&str], expression: &str) -> bool {
    if node.is_list() {
        let mut items = node.items();
        return items.any(|item| has_expression_at(item, keys, expression));
    }

    match keys.split_first() {
        Some((key, rest)) => node
            .find(key)
            .is_some_and(|child| has_expression_at(child, rest, expression)),
        None => pattern::expressions(node.text())
            .iter()
            .any(|it| it == expression),
    }
}
