//! Markdown for a pull request's comment. Users' text is only ever in code spans, where nothing links or mentions.

use super::alert::{self, Root};
use super::{account, changes, components, drift, review, summary};
use crate::finding::{Drift, Finding, Line, Review, Severity};
use crate::outcome::{ComponentResult, Outcome};
use crate::text::{count, shorten};

/// GitHub's limit is 65,536 characters. The rest is for headings, and for what a workflow adds.
const MOST_BYTES: usize = 63_000;
/// The reviews must leave room for the errors.
const MOST_REVIEW_BYTES: usize = MOST_BYTES / 2;
const MOST_IN_A_SPAN: usize = 600;

pub fn render(outcome: &Outcome) -> String {
    let root = Root::find();
    let mut page = Page {
        text: format!("## kcheck\n\n{}\n", summary::totals(outcome)),
        cut: 0,
        is_review_cut: false,
    };
    page.text.extend(
        outcome
            .bases
            .iter()
            .map(|base| format!("\n{}\n", code(&base.message.replace('\n', " ")))),
    );
    page.text
        .extend(summary::unchecked(outcome).map(|line| format!("\n{line}\n")));
    page.text
        .extend(super::coverage::line(&outcome.coverage).map(|line| format!("\n{line}\n")));
    review::present(outcome).for_each(|review| page.review(review));
    if let Some(account) = &outcome.account {
        page.text += &format!("\n{}\n", account::counts(account));
        page.section(
            "Left to do",
            Fold::Open,
            &account::tasks(account),
            |(entry, task)| {
                format!(
                    "- [ ] {} {}\n",
                    code(&root.locate(&task.place).name),
                    code(&account::instruction(entry, task))
                )
            },
        );
    }
    let findings = |severity| {
        outcome
            .findings
            .iter()
            .filter(move |finding| finding.severity == severity)
    };
    let (regressions, errors): (Vec<_>, Vec<_>) =
        findings(Severity::Error).partition(|error| error.is_regression());
    let of_finding = |finding: &&Finding| finding_item(finding, &root);
    let (causes, rest) = drift::split(outcome);
    let (causes, rest) = (once_each(causes), once_each(rest));
    let of_drift = |&(drift, repeats): &(&Drift, usize)| {
        let again = if repeats > 0 {
            format!(" and {}", count(repeats, "more place"))
        } else {
            String::new()
        };
        let place = drift
            .place()
            .map(|place| format!(" at {}", code(&root.locate(place).name)));
        format!(
            "- {}{}{again}\n",
            code(&alert::describe(drift)),
            place.unwrap_or_default()
        )
    };
    page.section("Regressions", Fold::Open, &regressions, of_finding);
    page.section("Errors", Fold::Open, &errors, of_finding);
    // With a base, the findings say these from old to new. As drift they would read backwards.
    if outcome.reviews.is_empty()
        || outcome
            .reviews
            .iter()
            .any(|review| review.since_base.is_none())
    {
        page.section(
            "Changes behind the regressions",
            Fold::Closed,
            &causes,
            of_drift,
        );
    }
    page.section(
        "Warnings",
        Fold::Open,
        &findings(Severity::Warning).collect::<Vec<_>>(),
        of_finding,
    );
    page.section(
        "Components",
        Fold::Open,
        &outcome.components,
        component_item,
    );
    page.section("Drift", Fold::Closed, &rest, of_drift);
    for group in changes::groups(outcome, false) {
        let units = changes::name_units(&group.units)
            .write(false, &|name| format!("<code>{}</code>", in_html(name)));
        let heading = format!("Differences in {units}");
        page.section(&heading, Fold::Closed, &once_each(group.drift), of_drift);
    }
    page.text
        .extend(changes::folded(outcome).map(|line| format!("\n{line}\n")));
    page.section(
        "Notes",
        Fold::Closed,
        &findings(Severity::Note).collect::<Vec<_>>(),
        of_finding,
    );
    page.section(
        "Skipped files",
        Fold::Closed,
        &outcome.skipped_by_weight(),
        |skip| format!("- {}: {}\n", code(&skip.file), code(&skip.reason)),
    );
    if page.is_review_cut {
        page.text += "\n**The review is cut** to fit a comment. `--format json` has all of it.\n";
    }
    if page.cut > 0 {
        page.text += &format!(
            "\n**{} cut** to fit a comment. `--format json` has them all.\n",
            count(page.cut, "item")
        );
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
    is_review_cut: bool,
}

impl Page {
    fn review(&mut self, review: &Review) {
        let mut parts = vec![format!(
            "\n### {}\n",
            review::title(review).write(true, &code)
        )];
        for (heading, shown, folded) in review::topics(review, false) {
            let more =
                (!folded.is_empty()).then(|| format!("- {}\n", review::count_folded(folded)));
            let items: String = shown.iter().map(review_item).chain(more).collect();
            parts.push(format!("\n**{heading}**\n\n{items}"));
        }
        parts.extend(review::left_out(review).map(|note| format!("\n{note}\n")));
        for part in parts {
            match self.text.len() + part.len() <= MOST_REVIEW_BYTES {
                true => self.text += &part,
                false => self.is_review_cut = true,
            }
        }
    }

    fn section<T>(&mut self, heading: &str, fold: Fold, items: &[T], write: impl Fn(&T) -> String) {
        if items.is_empty() {
            return;
        }
        let heading = format!("{heading} ({})", items.len());
        let (start, end) = match fold {
            Fold::Open => (format!("\n### {heading}\n\n"), ""),
            Fold::Closed => (
                format!("\n<details><summary>{heading}</summary>\n\n"),
                "\n</details>\n",
            ),
        };
        self.text += &start;
        for item in items {
            match (self.cut == 0)
                .then(|| write(item))
                .filter(|item| self.text.len() + item.len() <= MOST_BYTES)
            {
                Some(item) => self.text += &item,
                None => self.cut += 1,
            }
        }
        self.text += end;
    }
}

/// Each distinct change of an object, with how often it repeats there.
fn once_each(drift: Vec<&Drift>) -> Vec<(&Drift, usize)> {
    drift
        .chunk_by(|a, b| a.object == b.object)
        .flat_map(drift::distinct)
        .collect()
}

fn review_item(line: &Line) -> String {
    let mark = if line.is_risky() { "**Risky:** " } else { "" };
    let mut item = format!("- {mark}{}\n", line.words.write(false, &code));
    let changed = review::changed_lines(line);
    for (change, text) in changed.iter().take(review::MOST_CHANGED_LINES) {
        item += &format!(
            "  - {}\n",
            code(&format!("{} {}", drift::sign(*change), text.trim_start()))
        );
    }
    if let Some(rest @ 1..) = changed.len().checked_sub(review::MOST_CHANGED_LINES) {
        item += &format!("  - and {}\n", count(rest, "more line"));
    }
    item
}

fn finding_item(finding: &Finding, root: &Root) -> String {
    let place = code(&root.locate(&finding.place).name);
    let help = finding
        .help
        .as_ref()
        .map(|help| format!("  - help: {}\n", code(help)))
        .unwrap_or_default();
    format!(
        "- **{}** at {place}\n  - {}\n{help}",
        finding.rule,
        code(&summary::title(finding))
    )
}

fn component_item(component: &ComponentResult) -> String {
    let counts = components::COLUMNS
        .map(|status| format!("{} {}", components::name(status), component.count(status)));
    format!("- {}: {}\n", code(&component.name), counts.join(", "))
}

/// The user's text for a `<summary>`, in which Markdown's code spans do not work.
fn in_html(text: &str) -> String {
    let mut escaped = String::new();
    for character in alert::clean(text).chars().take(MOST_IN_A_SPAN) {
        if character.is_alphanumeric() || " /.-".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("&#{};", u32::from(character));
        }
    }
    escaped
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
