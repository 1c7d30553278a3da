//! The drift from upstream, and the regressions in it.

use super::job::Sides;
use crate::diff::{self, Comparison, History};
use crate::finding::{Causes, Finding};
use crate::model::Crds;
use crate::outcome::{Outcome, Tally};
use crate::rules::{self, Inputs, upstream_change};
use crate::source::Loaded;

pub fn check(sides: &Sides, inputs: &Inputs<'_>) -> Outcome {
    let Some(upstream) = &sides.upstream else { return Outcome::default() };
    let crds = Crds::new(&[&sides.ours.bundle, &upstream.bundle, &sides.crds]);
    let context = diff::Context::new(&upstream.bundle, &sides.ours.bundle, &crds, inputs.settings);
    let history =
        sides.base.as_ref().map(|base| History::new(&base.bundle, &upstream.bundle, &sides.ours.bundle, &context));
    let context = history.as_ref().map_or_else(|| context.clone(), |history| history.context(&context));
    let mut comparison = diff::compare(&upstream.bundle, &sides.ours.bundle, &context);
    if inputs.settings.partial {
        comparison.removed.clear();
    }
    let mut findings = rules::check_comparison(&comparison, inputs);
    if let Some(history) = &history {
        // A regression already says what missing that change does.
        let reported = Causes::of(&findings);
        let is_reported =
            |finding: &Finding| finding.object.as_ref().is_some_and(|object| reported.overlap(object, &finding.path));
        findings.extend(
            upstream_change::check(&history.sort(&comparison)).into_iter().filter(|finding| !is_reported(finding)),
        );
    }
    findings.extend([upstream].into_iter().chain(&sides.base).flat_map(unread));
    let skipped = upstream.bundle.skipped.clone();
    Outcome { findings, skipped, drift: comparison.drift(), tally: Some(tally(&comparison)), ..Outcome::default() }
}

/// Upstream is not linted, but a document of its that could not be read was not compared either.
pub fn unread(side: &Loaded) -> impl Iterator<Item = Finding> {
    side.findings.iter().filter(|finding| finding.rule == crate::load::SYNTAX_ERROR).cloned()
}

fn tally(comparison: &Comparison<'_>) -> Tally {
    let equal = comparison.pairs.iter().filter(|pair| pair.differences.is_empty()).count();
    Tally {
        equal,
        changed: comparison.pairs.len() - equal,
        added: comparison.added.len(),
        removed: comparison.removed.len(),
    }
}
