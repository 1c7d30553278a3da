//! A template expression must not give way to a literal, as when upstream's text is pasted over it.

use super::{Inputs, Update};
use crate::finding::{Change, Findings, Needs, Remedy, rule};
use crate::model::certificate::CaBundle;
use crate::model::pattern;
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
