//! The report for a terminal: the review, diagnostics, regressions, drift, and totals.

use std::cmp::Reverse;

use super::{Options, coverage, diagnostic, drift, edits, overview, review, summary};
use crate::finding::Finding;
use crate::outcome::Outcome;
use crate::text::{count, printable};

/// Findings of a rule after this many get one line each.
const MOST_DRAWN: usize = 5;
const MOST_LISTED: usize = 200;
const MOST_SKIPPED: usize = 5;

pub fn render(outcome: &Outcome, options: Options) -> String {
    let mut text = String::new();
    // `git apply` skips what stands before a patch.
    review::write(outcome, options, &mut text);
    text.extend(
        outcome
            .edits
            .as_ref()
            .map(|edits| edits::patch(edits, options.is_terminal)),
    );
    let is_long = overview::is_wanted(outcome);
    text.extend(is_long.then(|| overview::opening(outcome, options)));
    let mut findings: Vec<&Finding> = outcome.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut drawn = foldhash::HashMap::<_, usize>::default();
    let (full, brief): (Vec<&Finding>, Vec<&Finding>) = findings.into_iter().partition(|finding| {
        let times = drawn.entry((finding.rule, finding.severity)).or_default();
        *times += 1;
        options.all || *times <= MOST_DRAWN
    });
    full.iter()
        .for_each(|finding| diagnostic::draw(finding, options, &mut text));
    if !brief.is_empty() {
        text += &options.paint.bold("More of the same (--all draws each)\n");
        brief.iter().take(MOST_LISTED).for_each(|finding| {
            text += &format!("  {}\n", diagnostic::line(finding, options.paint))
        });
        if let Some(rest @ 1..) = brief.len().checked_sub(MOST_LISTED) {
            text += &format!(
                "  and {} (--format short lists them)\n",
                count(rest, "more finding")
            );
        }
        text.push('\n');
    }
    if !outcome.hides_drift {
        drift::write(outcome, options, &mut text);
    }
    super::components::write(outcome, options, &mut text);
    skipped(outcome, options, &mut text);
    text += &format!("{}\n", options.paint.bold(summary::totals(outcome)));
    text.extend(outcome.edits.as_ref().map(edits::closing));
    text.extend(
        outcome
            .bases
            .iter()
            .flat_map(|it| it.message.lines())
            .map(|it| format!("{}\n", printable(it))),
    );
    text.extend(summary::unchecked(outcome).map(|line| line + "\n"));
    text.extend(coverage::line(&outcome.coverage).map(|line| line + "\n"));
    text.extend(is_long.then(|| overview::next_step(outcome)));
    outcome
        .account
        .iter()
        .for_each(|account| super::account::write(account, options, &mut text));
    text
}

fn skipped(outcome: &Outcome, options: Options, text: &mut String) {
    let shown = if options.all {
        usize::MAX
    } else {
        MOST_SKIPPED
    };
    for skip in outcome.skipped_by_weight().into_iter().take(shown) {
        let line = format!("Skipped {}: {}", skip.file, skip.reason);
        *text += &format!("{}\n", options.paint.dim(printable(&line)));
    }
    if let Some(rest @ 1..) = outcome.skipped.len().checked_sub(shown) {
        let line = format!("Skipped {} (--all lists them)", count(rest, "more file"));
        *text += &format!("{}\n", options.paint.dim(line));
    }
}
