//! Markdown for a pull request's comment. Users' text is only ever in code spans, where nothing links or mentions.

use super::alert::{self, Root};
use super::{account, components, drift, summary};
use crate::finding::{Drift, Finding, Severity};
use crate::outcome::{ComponentResult, Outcome};
use crate::text::{count, shorten};

/// GitHub's limit is 65,536 characters. The rest is for headings, and for what a workflow adds.
const MOST_BYTES: usize = 63_000;
const MOST_IN_A_SPAN: usize = 600;

pub fn render(outcome: &Outcome) -> String {
    let root = Root::find();
    let mut page = Page { text: format!("## kcheck\n\n{}\n", summary::totals(outcome)), cut: 0 };
    page.text.extend(summary::unchecked(outcome).map(|line| format!("\n{line}\n")));
    if let Some(account) = &outcome.account {
        page.text += &format!("\n{}\n", account::counts(account));
        page.section("Left to do", Fold::Open, &account::tasks(account), |(entry, task)| {
            format!("- [ ] {} {}\n", code(&root.locate(&task.place).name), code(&account::instruction(entry, task)))
        });
    }
    let findings = |severity| outcome.findings.iter().filter(move |finding| finding.severity == severity);
    let (regressions, errors): (Vec<_>, Vec<_>) = findings(Severity::Error).partition(|error| error.is_regression());
    let of_finding = |finding: &&Finding| finding_item(finding, &root);
    let (causes, rest) = drift::split(outcome);
    let of_drift = |drift: &&Drift| {
        let place = drift.place().map(|place| format!(" at {}", code(&root.locate(place).name)));
        format!("- {}{}\n", code(&alert::describe(drift)), place.unwrap_or_default())
    };
    page.section("Regressions", Fold::Open, &regressions, of_finding);
    page.section("Errors", Fold::Open, &errors, of_finding);
    page.section("Changes behind the regressions", Fold::Open, &causes, of_drift);
    page.section("Warnings", Fold::Open, &findings(Severity::Warning).collect::<Vec<_>>(), of_finding);
    page.section("Components", Fold::Open, &outcome.components, component_item);
    page.section("Drift", Fold::Closed, &rest, of_drift);
    page.section("Notes", Fold::Closed, &findings(Severity::Note).collect::<Vec<_>>(), of_finding);
    page.section("Skipped files", Fold::Closed, &outcome.skipped, |skip| {
        format!("- {}: {}\n", code(&skip.file), code(&skip.reason))
    });
    if page.cut > 0 {
        page.text +=
            &format!("\n**{} cut** to fit a comment. `--format json` has them all.\n", count(page.cut, "item"));
    }
    page.text
}

enum Fold {
    Open,
    Closed,
}

struct Page {
    text: String,
    cut: usize,
}

impl Page {
    fn section<T>(&mut self, heading: &str, fold: Fold, items: &[T], write: impl Fn(&T) -> String) {
        if items.is_empty() {
            return;
        }
        let heading = format!("{heading} ({})", items.len());
        let (start, end) = match fold {
            Fold::Open => (format!("\n### {heading}\n\n"), ""),
            Fold::Closed => (format!("\n<details><summary>{heading}</summary>\n\n"), "\n</details>\n"),
        };
        self.text += &start;
        for item in items {
            match (self.cut == 0).then(|| write(item)).filter(|item| self.text.len() + item.len() <= MOST_BYTES) {
                Some(item) => self.text += &item,
                None => self.cut += 1,
            }
        }
        self.text += end;
    }
}

fn finding_item(finding: &Finding, root: &Root) -> String {
    let place = code(&root.locate(&finding.place).name);
    let help = finding.help.as_ref().map(|help| format!("  - help: {}\n", code(help))).unwrap_or_default();
    format!("- **{}** at {place}\n  - {}\n{help}", finding.rule, code(&summary::title(finding)))
}

fn component_item(component: &ComponentResult) -> String {
    let counts = components::COLUMNS.map(|status| format!("{} {}", components::name(status), component.count(status)));
    format!("- {}: {}\n", code(&component.name), counts.join(", "))
}

fn code(text: &str) -> String {
    // Parsers give up on a very long fence.
    let text = shorten(&alert::clean(text), MOST_IN_A_SPAN).replace("````````", "`…");
    match text.split(|c| c != '`').map(str::len).max() {
        Some(longest @ 1..) => format!("{0} {text} {0}", "`".repeat(longest + 1)),
        _ if text.is_empty() => String::new(),
        _ => format!("`{text}`"),
    }
}
