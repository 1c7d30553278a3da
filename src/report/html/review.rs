//! The review, which is the first screen. Each line links to its differences.

use foldhash::{HashMap, HashSet};

use super::environments::Environments;
use super::markup::text;
use crate::finding::{Drift, Line, Phrase, Reference};
use crate::outcome::Outcome;
use crate::report::{Options, drift, review};
use crate::text::count;

const MOST_CHANGED_LINES: usize = 40;

/// The numbers of the lines that stand for each difference of one part of the page.
#[derive(Default)]
pub struct Links<'a> {
    /// With the units of each line's review, since two units may differ in one field in two ways.
    lines: HashMap<&'a Reference, Vec<(usize, &'a [String])>>,
    anchored: HashSet<usize>,
}

impl<'a> Links<'a> {
    /// For the changes since a base, or else for the drift.
    pub fn new(outcome: &'a Outcome, since_base: bool) -> Self {
        let mut links = Self::default();
        let all = review::present(outcome)
            .flat_map(|review| review.lines.iter().map(move |line| (review, line)));
        for (number, (review, line)) in all
            .enumerate()
            .filter(|(_, (review, _))| review.since_base.is_some() == since_base)
        {
            for reference in &line.differences {
                links
                    .lines
                    .entry(reference)
                    .or_default()
                    .push((number, &review.units));
            }
        }
        links
    }

    /// The attribute that names a difference's lines, and the anchors of those that have no earlier difference.
    pub fn mark(&mut self, drift: &Drift, units: &[&str]) -> (String, String) {
        let mut numbers = Vec::new();
        for (number, of_line) in self.lines.get(&drift.reference()).into_iter().flatten() {
            let is_shared = of_line.iter().any(|unit| units.contains(&unit.as_str()));
            if is_shared || (of_line.is_empty() && units.is_empty()) {
                numbers.push(*number);
            }
        }
        if numbers.is_empty() {
            return Default::default();
        }

        let named: Vec<String> = numbers
            .iter()
            .map(|number| format!("line-{number}"))
            .collect();
        let first = numbers
            .iter()
            .filter(|number| self.anchored.insert(**number));
        (
            format!(" data-lines='{}'", named.join(" ")),
            first
                .map(|number| format!("<a id=line-{number}></a>"))
                .collect(),
        )
    }
}

pub fn render(outcome: &Outcome, environments: &Environments<'_>, options: Options) -> String {
    let (mut page, mut numbers) = (String::new(), 0..);
    for review in review::present(outcome) {
        page += &format!(
            "<section class=review{}><h2>{}</h2><div class=card>\n",
            environments.attribute(&review.units),
            words(&review::title(review), true)
        );
        for (heading, shown, folded) in review::topics(review, options.all) {
            let mut list = |lines: &[Line]| -> String {
                lines
                    .iter()
                    .zip(&mut numbers)
                    .map(|(line, number)| item(line, number, options))
                    .collect()
            };
            page += &format!(
                "<div class=topic><h3>{heading}</h3><div><ul>{}</ul>",
                list(shown)
            );
            if !folded.is_empty() {
                let summary = review::count_folded(folded);
                page += &format!(
                    "<details><summary>{summary}</summary><ul>{}</ul></details>",
                    list(folded)
                );
            }
            page += "</div></div>\n";
        }
        page += "</div>";
        page.extend(review::left_out(review).map(|note| format!("<p>{note}</p>")));
        page += "</section>\n";
    }
    page
}

fn item(line: &Line, number: usize, options: Options) -> String {
    let mark = if line.is_risky() {
        "<b class='badge warning' role=img aria-label=risky>!</b> "
    } else {
        ""
    };
    let differences = line.differences.len();
    format!(
        "<li><a href=#line-{number}><span>{mark}{}</span> <data title='{}'>{differences}</data></a>{}</li>\n",
        words(&line.words, options.all),
        count(differences, "difference"),
        changed_lines(line),
    )
}

fn changed_lines(line: &Line) -> String {
    let lines = review::changed_lines(line);
    let rows = lines.iter().take(MOST_CHANGED_LINES);
    let mut rows: String = rows
        .map(|(change, line)| {
            format!(
                "<span class={}>{} {}</span>",
                change.name(),
                drift::sign(*change),
                text(line)
            )
        })
        .collect();
    if let Some(rest @ 1..) = lines.len().checked_sub(MOST_CHANGED_LINES) {
        rows += &format!("<span>and {}</span>", count(rest, "more line"));
    }
    match lines.len() {
        0 => String::new(),
        1..=review::MOST_CHANGED_LINES => format!("<pre>{rows}</pre>"),
        many => format!(
            "<details><summary>{}</summary><pre>{rows}</pre></details>",
            count(many, "changed line")
        ),
    }
}

pub fn words(phrase: &Phrase, is_whole: bool) -> String {
    phrase.write(is_whole, &|quoted| format!("<code>{}</code>", text(quoted)))
}
