//! For a report too long to read through: where its findings are, and what to do first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Options;
use crate::finding::{Finding, Severity};
use crate::outcome::Outcome;
use crate::text::{count, printable};

/// A report of fewer findings speaks for itself.
const LEAST_FINDINGS: usize = 50;
const MOST_ROWS: usize = 10;

fn findings(outcome: &Outcome) -> impl Iterator<Item = &Finding> {
    outcome
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Note)
}

pub fn is_wanted(outcome: &Outcome) -> bool {
    outcome.edits.is_none() && findings(outcome).count() >= LEAST_FINDINGS
}

pub fn opening(outcome: &Outcome, options: Options) -> String {
    let folder = |finding: &Finding| {
        let (folder, _) = finding
            .place
            .file
            .name
            .rsplit_once('/')
            .unwrap_or((".", ""));
        folder.split('/').take(2).collect::<Vec<_>>().join("/")
    };
    table(
        "By rule",
        outcome,
        |finding| finding.rule.to_string(),
        options,
    ) + &table("By folder", outcome, folder, options)
}

fn table(
    heading: &str,
    outcome: &Outcome,
    key: impl Fn(&Finding) -> String,
    options: Options,
) -> String {
    let mut counts = BTreeMap::<String, [usize; 2]>::new();
    findings(outcome).for_each(|it| {
        counts.entry(key(it)).or_default()[usize::from(it.severity != Severity::Error)] += 1
    });
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|(_, counts)| Reverse(*counts));
    let mut text = format!(
        "{}\n",
        options.paint.bold(format!("errors  warnings  {heading}"))
    );
    for (name, [errors, warnings]) in rows.iter().take(MOST_ROWS) {
        text += &format!("{errors:>6}  {warnings:>8}  {}\n", printable(name));
    }
    if let Some(rest @ 1..) = rows.len().checked_sub(MOST_ROWS) {
        text += &format!("{:18}and {}\n", "", count(rest, "other"));
    }
    text + "\n"
}

pub fn next_step(outcome: &Outcome) -> &'static str {
    match outcome.count(Severity::Error) {
        0 => {
            "Next: these warnings fail nothing. Leave out what you do not deploy with `exclude` in kcheck.toml (`kcheck init` writes one).\n"
        }
        _ => {
            "Next: to fail only on what is new, record these with `--write-baseline kcheck-baseline.yaml`, and name that file as `baseline` in kcheck.toml (`kcheck init` writes one).\n"
        }
    }
}
