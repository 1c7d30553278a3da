//! `# kcheck: ignore RULE REASON`, at the end of a line or on the line above it.

use std::sync::Arc;

use foldhash::HashMap;

use crate::finding::{Finding, Needs, Rule, rule};
use crate::load::documents;
use crate::text::{File, Place};

rule!(UNUSED_SUPPRESSION = "unused-suppression", Warning);
rule!(INVALID_SUPPRESSION = "invalid-suppression", Warning);

struct Suppression {
    rule: &'static Rule,
    comment: Place,
    is_used: bool,
}

/// The comments of every file read so far, by the file and line that each is about.
#[derive(Default)]
pub struct Suppressions {
    by_line: HashMap<(String, usize), Vec<Suppression>>,
    /// By file, what the jobs had that found all there is in it.
    had: HashMap<String, Option<Vec<Needs>>>,
    invalid: Vec<Finding>,
}

impl Suppressions {
    /// `had` is `None` when the job does not report on this file.
    pub fn read(&mut self, file: &Arc<File>, had: Option<&Vec<Needs>>) {
        let is_new = !self.had.contains_key(&file.name);
        let known = self.had.entry(file.name.clone()).or_default();
        had.iter()
            .for_each(|had| known.get_or_insert_default().extend_from_slice(had));
        if !is_new {
            return;
        }
        for (at, _) in file.text.match_indices("kcheck:") {
            let number = file.line_of(at);
            let line = file.line_range(number);
            let Some(code) = file.text[line.start..at].trim_end().strip_suffix('#') else {
                continue;
            };
            let comment = Place::new(file, line.start + code.len()..line.end);
            let mut words = file.text[at + "kcheck:".len()..line.end].split_whitespace();
            let (verb, id) = (
                words.next(),
                words
                    .next()
                    .unwrap_or_default()
                    .trim_end_matches([':', ',']),
            );
            let fault = match (verb, Rule::require(id)) {
                (Some("ignore"), Ok(rule))
                    if words.any(|word| word.contains(char::is_alphanumeric)) =>
                {
                    let target = if code.trim().is_empty() {
                        next_code_line(file, number)
                    } else {
                        number
                    };
                    self.by_line
                        .entry((file.name.clone(), target))
                        .or_default()
                        .push(Suppression {
                            rule,
                            comment,
                            is_used: false,
                        });
                    continue;
                }
                (Some("ignore"), Ok(_)) => "it gives no reason".to_owned(),
                (Some("ignore"), Err(failure)) => {
                    format!("{}; {}", failure.message, failure.help.unwrap_or_default())
                }
                // Prose, or a key that is commented out.
                (Some(verb), _)
                    if !["ignore", "disable", "skip", "allow"]
                        .iter()
                        .any(|start| verb.starts_with(start)) =>
                {
                    continue;
                }
                _ => "it is not in the form that kcheck reads".to_owned(),
            };
            let mut finding = Finding::new(
                INVALID_SUPPRESSION,
                comment,
                format!("this comment suppresses nothing: {fault}"),
            );
            finding.help("write `# kcheck: ignore RULE why it is fine`");
            self.invalid.push(finding);
        }
    }

    pub fn apply(&mut self, findings: &mut Vec<Finding>) {
        if self.by_line.is_empty() {
            return;
        }
        findings.retain(|finding| !self.silence(finding));
    }

    /// Says whether a comment does.
    pub fn silence(&mut self, finding: &Finding) -> bool {
        [&finding.place]
            .into_iter()
            .chain(&finding.written_at)
            .chain(finding.failed_build.as_ref().map(|build| &build.root))
            .any(|place| {
                let here = self
                    .by_line
                    .get_mut(&(place.file.name.clone(), place.line()));
                let suppression = here
                    .into_iter()
                    .flatten()
                    .find(|suppression| suppression.rule == finding.rule);
                suppression
                    .map(|suppression| suppression.is_used = true)
                    .is_some()
            })
    }

    /// The comments that did nothing, of those whose rule ran.
    pub fn idle(self) -> Vec<Finding> {
        let had = |place: &Place| self.had.get(&place.file.name).and_then(Option::as_ref);
        let unused = self.by_line.into_values().flatten().filter(|suppression| {
            !suppression.is_used
                && had(&suppression.comment)
                    .is_some_and(|had| had.contains(&suppression.rule.needs))
        });
        let unused = unused.map(|Suppression { rule, comment, .. }| {
            let mut finding = Finding::new(
                UNUSED_SUPPRESSION,
                comment,
                format!("there is no {rule} finding here to suppress"),
            );
            finding.help("remove the comment, or move it to the line that the finding points at");
            finding
        });
        unused
            .chain(
                self.invalid
                    .into_iter()
                    .filter(|finding| had(&finding.place).is_some()),
            )
            .collect()
    }
}

/// A finding's file with a comment that silences it, unless the comment would become part of a value or break the file.
pub fn with_suppression(finding: &Finding) -> Option<Arc<File>> {
    let file = &finding.place.file;
    let line = file.line_range(finding.place.line());
    let code = file.text[line.clone()].trim_start();
    let is_json = file.name.contains(".json") || file.text.trim_start().starts_with("{\"");
    // A finding about a whole file stays on its first line, whatever is put there.
    if is_json || finding.place.span.end == 0 || code.is_empty() || code.starts_with('#') {
        return None;
    }
    let indentation = &file.text[line.start..line.end - code.len()];
    let comment = format!(
        "{indentation}# kcheck: ignore {} TODO: say why it is fine\n",
        finding.rule
    );
    let commented = File::new(
        &file.name,
        file.spliced(vec![(line.start..line.start, comment)]),
        file.encoding,
    );
    (documents::meaning(file)? == documents::meaning(&commented)?).then_some(commented)
}

fn next_code_line(file: &File, after: usize) -> usize {
    let rest = file.text[file.line_range(after).end..].lines().skip(1);
    after
        + 1
        + rest
            .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'))
            .count()
}
