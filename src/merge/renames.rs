//! What our copy renamed throughout, so that upstream's new lines can arrive under our names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::identity::unquoted;
use super::lines::survivors;
use super::piece::Three;
use super::scan::entry_of;

/// How often a replacement must have been made to count as a rule.
const MIN_USES: usize = 3;

static HELPER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b((define|include|template|block)\s+")([^"\n]+)""#)
        .expect("the pattern is valid")
});

#[derive(Clone, Default)]
pub struct Renames {
    /// Our name for a helper template of the base's.
    helpers: BTreeMap<String, String>,
    /// Our prefix for all helpers that have one of the base's, which is what comes before the first dot.
    prefixes: BTreeMap<String, String>,
    /// The chart's name, or a template expression, and what we wrote wherever it stood.
    phrases: Vec<(String, String)>,
}

impl Renames {
    /// `files` has the texts of the base's files, and `our_files` those of all of ours.
    pub fn learn<'a>(
        files: &[(&str, Three<&str>)],
        our_files: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut renames = Self::default();
        let kept: Vec<_> = files
            .iter()
            .map(|(_, texts)| *texts)
            .filter(|texts| !texts.ours.is_empty())
            .collect();

        let base_helpers = kept
            .iter()
            .flat_map(|texts| defined_helpers(texts.base))
            .collect();
        let our_helpers = our_files.flat_map(defined_helpers).collect();
        renames.learn_helpers(&base_helpers, &our_helpers);

        if let Some((_, chart)) = files.iter().find(|(path, _)| *path == "Chart.yaml")
            && let (Some(from), Some(to)) = (chart_name(chart.base), chart_name(chart.ours))
        {
            let renamed: Vec<_> = kept
                .iter()
                .map(|texts| texts.map(|text| renames.apply(text)))
                .collect();
            let renamed: Vec<_> = renamed.iter().map(Three::as_strs).collect();
            if is_replaced_throughout(from, to, &renamed) {
                renames.phrases.push((from.to_owned(), to.to_owned()));
            }
        }

        renames
    }

    fn learn_helpers(&mut self, base: &BTreeSet<&str>, ours: &BTreeSet<&str>) {
        for old in base.difference(ours) {
            let Some((old_prefix, rest)) = old.split_once('.') else {
                continue;
            };
            let mut new_names = ours
                .difference(base)
                .filter_map(|new| new.strip_suffix(rest)?.strip_suffix('.'));
            // `b.labels` is a likelier successor of `a.labels` than `b.webhook.labels` is.
            let Some(new_prefix) = new_names.find(|prefix| !prefix.contains('.')) else {
                continue;
            };

            self.helpers
                .insert((*old).to_owned(), format!("{new_prefix}.{rest}"));
            if !ours
                .iter()
                .any(|name| name.split('.').next() == Some(old_prefix))
            {
                self.prefixes
                    .insert(old_prefix.to_owned(), new_prefix.to_owned());
            }
        }
    }

    /// The texts of one file, with the base's and upstream's under our names.
    pub fn apply_to_sides(&self, texts: Three<&str>) -> Three<String> {
        let renames = self.with_those_of(texts);
        Three {
            base: renames.apply(texts.base),
            upstream: renames.apply(texts.upstream),
            ours: texts.ours.to_owned(),
        }
    }

    /// Adds the template expressions that we replaced all through one file.
    fn with_those_of(&self, texts: Three<&str>) -> Self {
        let mut renames = self.clone();
        if texts.base == texts.ours || !texts.base.contains("{{") {
            return renames;
        }

        let base = self.apply(texts.base);
        let upstream = self.apply(texts.upstream);
        let renamed = Three {
            base: base.as_str(),
            upstream: &upstream,
            ours: texts.ours,
        };
        for ((from, to), uses) in replacements(&base, texts.ours) {
            let is_expression =
                from.starts_with(".Values.") || (from.starts_with("{{") && from.contains("}}"));
            if is_expression && uses >= MIN_USES && is_replaced_throughout(from, to, &[renamed]) {
                renames.phrases.push((from.to_owned(), to.to_owned()));
            }
        }
        renames
    }

    fn apply(&self, text: &str) -> String {
        let renamed = HELPER.replace_all(text, |found: &Captures<'_>| {
            format!("{}{}\"", &found[1], self.helper(&found[3]))
        });
        let mut text = renamed.into_owned();

        for (from, to) in &self.phrases {
            let mut replaced = String::new();
            let mut done = 0;
            for at in occurrences(&text, from, to) {
                replaced.push_str(&text[done..at]);
                replaced.push_str(to);
                done = at + from.len();
            }
            text = replaced + &text[done..];
        }
        text
    }

    fn helper(&self, name: &str) -> String {
        if let Some(ours) = self.helpers.get(name) {
            return ours.clone();
        }
        match name.split_once('.') {
            Some((prefix, rest)) if self.prefixes.contains_key(prefix) => {
                format!("{}.{rest}", self.prefixes[prefix])
            }
            _ => name.to_owned(),
        }
    }
}

fn defined_helpers(text: &str) -> impl Iterator<Item = &str> {
    let definitions = HELPER
        .captures_iter(text)
        .filter(|found| &found[2] == "define");
    definitions
        .filter_map(|found| found.get(3))
        .map(|name| name.as_str())
}

fn chart_name(chart: &str) -> Option<&str> {
    let line = chart.lines().find(|line| line.starts_with("name:"))?;
    entry_of(line)
        .map(|(_, name)| unquoted(name))
        .filter(|name| !name.is_empty())
}

/// Whether the base has `from` in several places, ours has it in none, and upstream has not moved on from it.
fn is_replaced_throughout(from: &str, to: &str, files: &[Three<&str>]) -> bool {
    let mut counts = Three::<usize>::default();

    for texts in files {
        let found = texts.map(|text| occurrences(text, from, to).len());
        counts = counts.zip(found).map(|(sum, count)| sum + count);
    }

    counts.base >= MIN_USES && counts.ours == 0 && counts.upstream * 2 > counts.base
}

/// Where `from` stands as a name of its own: not in a longer word, an address, a comment or `to`.
fn occurrences(text: &str, from: &str, to: &str) -> Vec<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut found = Vec::new();
    let mut line_start = 0;

    for line in text.split_inclusive('\n') {
        for (at, _) in line.match_indices(from) {
            let (before, after) = (&line[..at], &line[at + from.len()..]);
            let is_in_word = (from.starts_with(is_word) && before.ends_with(is_word))
                || (from.ends_with(is_word) && after.starts_with(is_word));
            let is_in_address =
                before.ends_with('/') || before.contains("://") || before.contains('#');
            let is_renamed = to
                .split_once(from)
                .is_some_and(|(left, right)| before.ends_with(left) && after.starts_with(right));
            if !is_in_word && !is_in_address && !is_renamed {
                found.push(line_start + at);
            }
        }
        line_start += line.len();
    }

    found
}

/// What differs in each line that we edited, with the number of lines that differ in just that way.
fn replacements<'a>(base: &'a str, ours: &'a str) -> BTreeMap<(&'a str, &'a str), usize> {
    let old: Vec<_> = base.lines().collect();
    let new: Vec<_> = ours.lines().collect();
    let mut counts = BTreeMap::new();
    let mut next = 0;

    for (line, survivor) in old.iter().zip(survivors(&old, &new)) {
        if survivor.is_none()
            && let Some(edited) = new.get(next)
        {
            *counts.entry(difference(line, edited)).or_default() += 1;
        }
        next = survivor.unwrap_or(next) + 1;
    }

    counts
}

/// Two lines without the words that they start and end with in common.
fn difference<'a>(mut old: &'a str, mut new: &'a str) -> (&'a str, &'a str) {
    let is_break = |letter: char| " -()".contains(letter);

    while let Some(word) = old
        .split_inclusive(is_break)
        .next()
        .filter(|word| word.ends_with(is_break))
        && let Some(rest) = new.strip_prefix(word)
    {
        (old, new) = (&old[word.len()..], rest);
    }

    while let Some(word) = old.split_inclusive(is_break).next_back()
        && let Some(rest) = new
            .strip_suffix(word)
            .filter(|rest| rest.is_empty() || rest.ends_with(is_break))
    {
        (old, new) = (&old[..old.len() - word.len()], rest);
    }

    (old, new)
}
