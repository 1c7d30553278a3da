//! Finds the lines of a file that may hold a Secret's value.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::lines::{Line, Outline, split_tags, without_comment, words};
use super::names::{
    is_data, is_metadata_field, is_secret_kind, is_secret_type, is_string_data, records_object,
    resembles, sounds_secret,
};
use super::{addresses, indirect_secrets};
use crate::text::Secrets;

pub fn secrets(name: &str, text: &str) -> Secrets {
    let mut secrets = Secrets::default();
    let mut follows_secret = false;
    for range in crate::yaml::split(text) {
        if memchr::memchr(0, text[range.clone()].as_bytes()).is_some() {
            // It is in an encoding that could not be read.
            return Secrets {
                lines: Vec::from_iter(Some(0..text.len())),
                ..Secrets::default()
            };
        }
        if is_ordinary(&text[range.clone()]) {
            follows_secret = false;
            continue;
        }
        let outline = Outline::new(text, range);
        let mut scan = Scan::new(&outline);
        follows_secret = scan.document(name, follows_secret);
        for (line, verdict) in outline
            .lines
            .iter()
            .zip(scan.verdicts)
            .filter(|(line, _)| !line.text.trim().is_empty())
        {
            secrets
                .lines
                .extend((verdict != Verdict::Shown).then(|| line.range()));
            secrets
                .block_lines
                .extend((verdict == Verdict::Value && line.has_content()).then(|| line.range()));
        }
    }
    indirect_secrets::add(text, &mut secrets);
    addresses::add_lines(text, &mut secrets);
    secrets
}

/// A quick way past most documents: an object of another kind, with no word of a Secret in it.
pub fn is_ordinary(text: &str) -> bool {
    const SIGNS: [&str; 8] = [
        "kind",
        "tringData",
        "Opaque",
        " op:",
        "{op:",
        "\"op\"",
        "last-applied-",
        "kapp.k14s.io/original",
    ];
    static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(SIGNS)
            .expect("they are few and short")
    });
    let (mut is_typed, mut is_schema) = (false, false);
    for at in SEARCH.find_iter(text).map(|found| found.start()) {
        let line = &text.as_bytes()[..at][at.saturating_sub(1024)..];
        let line = memchr::memrchr(b'\n', line).map(|end| &line[end + 1..]);
        // Below its first levels, a CRD only describes fields.
        if is_schema && line.is_some_and(|line| line.starts_with(b"      ")) {
            continue;
        }
        let Some(rest) = text[at..].strip_prefix("kind") else {
            return false;
        };
        let kind = words(rest).next().unwrap_or_default();
        if is_secret_kind(kind)
            || matches!(
                kind,
                "Kustomization" | "Component" | "List" | "SecretGenerator"
            )
        {
            return false;
        }
        let is_own = at == 0 || line.is_some_and(<[u8]>::is_empty);
        is_typed |= is_own
            && rest
                .strip_prefix(": ")
                .is_some_and(|rest| rest.starts_with(char::is_uppercase));
        is_schema |= is_own && rest.starts_with(": CustomResourceDefinition\n");
    }
    is_typed
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Verdict {
    Shown,
    /// It may hold a secret, among other things.
    Mixed,
    Value,
}

struct Scan<'a> {
    outline: &'a Outline<'a>,
    lines: &'a [Line<'a>],
    verdicts: Vec<Verdict>,
    /// The column of the document's own keys.
    outermost: usize,
    /// The lines before this one have been judged as part of a Secret.
    judged: usize,
}

impl<'a> Scan<'a> {
    fn new(outline: &'a Outline<'a>) -> Self {
        let lines = &outline.lines[..];
        let outermost = lines
            .iter()
            .filter(|line| !line.key.is_empty())
            .map(|line| line.column)
            .min()
            .unwrap_or(0);
        Self {
            outline,
            lines,
            verdicts: vec![Verdict::Shown; lines.len()],
            outermost,
            judged: 0,
        }
    }

    /// Says whether the document is a Secret, or the rest of one that a stray `---` has cut.
    fn document(&mut self, name: &str, follows_secret: bool) -> bool {
        let (lines, outermost) = (self.lines, self.outermost);
        let own = || {
            lines
                .iter()
                .filter(move |line| line.column == outermost && !line.is_item)
        };
        let kinds = || own().filter(|line| line.key == "kind");
        let starts_object =
            |line: &Line<'_>| line.is_item || line.text.starts_with(['{', '[']) || line.column == 0;
        let is_typed = lines
            .iter()
            .any(|line| words(line.text).any(|word| word == "kind") && line.has_content())
            && lines
                .iter()
                .find(|line| line.has_content())
                .is_some_and(starts_object);
        let is_known = kinds().next().is_some()
            && kinds()
                .all(|line| line.scalar().chars().all(char::is_alphanumeric) && !line.is_bare());
        let is_object = own().any(|line| matches!(line.key, "apiVersion" | "metadata"));
        let is_secret = follows_secret && !is_typed
            || own().any(names_secret)
            || !is_known
                && is_object
                && (own().any(|line| is_data(line.key))
                    || lines.iter().any(|line| {
                        line.column <= outermost + 4
                            && names_secret(line)
                            && kinds().next().is_none()
                    }));
        if is_secret {
            self.secret(0..lines.len(), outermost);
        }
        let is_schema = kinds().any(|line| line.scalar() == "CustomResourceDefinition");
        let is_generator = kinds().any(|line| line.scalar() == "SecretGenerator");
        let has_secret = LazyCell::new(|| lines.iter().any(names_secret));
        for (index, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !line.text.trim().is_empty())
        {
            if is_schema && line.column > outermost + 4 {
                continue;
            }
            if line.is_comment() {
                self.commented(index);
            } else if names_secret(line) {
                self.nested(index);
            } else if is_string_data(line.key)
                || records_object(line.key)
                || line.key == "data" && line.column == outermost && !is_known
            {
                self.hide_below(index);
            } else if line.key == "data"
                && *has_secret
                && !self.outline.siblings(index).any(|line| line.key == "kind")
            {
                // A slip may have parted it from its kind.
                self.hide(
                    index + usize::from(line.is_bare())..self.outline.block(index).end,
                    Verdict::Mixed,
                );
            } else if resembles(line.key, "secretgenerator", 2)
                || is_generator && line.column == outermost && line.key != "metadata"
            {
                self.generator(index);
            } else if line.key == "literals"
                && !self
                    .outline
                    .above(index)
                    .any(|above| lines[above].key == "configMapGenerator")
                && !kinds().any(|line| line.scalar() == "ConfigMapGenerator")
            {
                self.hide_below(index);
            } else if points_at_data(line.text) {
                self.operation(index);
            } else if line.value.contains(['{', ',', '\\']) {
                self.flow(index);
            }
        }
        if !is_typed && !is_object && !is_kustomization(name) {
            self.settings(name);
        }
        is_secret
    }

    fn hide(&mut self, lines: Range<usize>, verdict: Verdict) {
        self.verdicts[lines]
            .iter_mut()
            .filter(|known| **known < verdict)
            .for_each(|known| *known = verdict);
    }

    fn hide_below(&mut self, index: usize) {
        let block = self.outline.block(index);
        self.hide(
            index + usize::from(self.lines[index].is_bare())..block.end,
            Verdict::Value,
        );
    }

    /// Hides all of a Secret but the lines that are known to be harmless.
    fn secret(&mut self, range: Range<usize>, column: usize) {
        self.judged = range.end;
        for index in range.clone() {
            let line = &self.lines[index];
            let mut keys: Vec<&Line<'_>> = self
                .outline
                .above(index)
                .take_while(|above| *above >= range.start)
                .take(16)
                .map(|above| &self.lines[above])
                .filter(|above| above.column >= column)
                .collect();
            keys.reverse();
            let keys: Vec<&str> = keys
                .into_iter()
                .chain([line])
                .map(|line| line.key)
                .collect();
            let is_harmless = match keys[..] {
                _ if line.is_comment() => false,
                ["metadata", ..] if line.is_tag() => !line.value.contains("default"),
                _ if line.is_tag() => {
                    !line.value.contains(['"', '\''])
                        && !line.value.contains(|c: char| c.is_ascii_digit())
                }
                [""] | [.., ""] if line.is_bare() => true,
                ["apiVersion" | "kind" | "type" | "immutable"] => is_one_value(line.value),
                ["metadata"] => line.is_bare() || is_flow_metadata(line.value),
                [key] => line.is_bare() && !key.is_empty(),
                ["metadata", ref inner @ ..]
                    if inner.iter().any(|key| is_data(key) || records_object(key)) =>
                {
                    false
                }
                ["metadata", "name" | "namespace" | "generateName"] => is_one_value(line.value),
                ["metadata", "name" | "namespace" | "generateName", ..] => false,
                ["metadata", field, ..] => {
                    is_metadata_field(field) && !words(line.value).any(is_data)
                }
                _ => false,
            };
            if !is_harmless {
                let is_mixed =
                    keys == ["metadata"] || line.key.is_empty() && line.value.starts_with('{');
                self.hide(
                    index..index + 1,
                    if is_mixed {
                        Verdict::Mixed
                    } else {
                        Verdict::Value
                    },
                );
            }
        }
    }

    /// A Secret in a list, a policy or a string, the target of a patch, or a mere reference.
    fn nested(&mut self, index: usize) {
        if index < self.judged {
            return;
        }
        let column = self.lines[index].column;
        if let Some(target) = self
            .outline
            .above(index)
            .next()
            .filter(|above| self.lines[*above].key == "target")
        {
            self.patch(target);
        }
        if self
            .outline
            .siblings(index)
            .any(|line| line.key == "metadata" || is_data(line.key))
        {
            // A value that lost its indentation does not end it.
            let mapping = self.outline.mapping(index);
            let is_next = |line: &Line<'_>| {
                line.is_item && line.column <= column || line.column < column && line.is_bare()
            };
            self.secret(
                mapping.start..self.outline.first_after(mapping.end - 1, is_next),
                column,
            );
        }
    }

    /// The patch beside a target that is a Secret.
    fn patch(&mut self, target: usize) {
        for index in self
            .outline
            .mapping(target)
            .filter(|index| self.lines[*index].key == "patch")
        {
            self.hide(self.outline.block(index), Verdict::Mixed);
        }
    }

    /// A JSON patch operation, which does not say what it is for.
    fn operation(&mut self, index: usize) {
        let is_operation = |line: &Line<'_>| words(line.text).any(|word| word == "op");
        let is_whole = is_operation(&self.lines[index]);
        let lines = if is_whole {
            self.outline.block(index)
        } else {
            self.outline.mapping(index)
        };
        let targets_config_map = |patch: usize| {
            let mut entries = self
                .outline
                .mapping(patch)
                .filter(|index| self.lines[*index].key == "target");
            entries.any(|target| {
                self.lines[self.outline.block(target)]
                    .iter()
                    .any(|line| words(line.text).any(|word| word == "ConfigMap"))
            })
        };
        let patch = std::iter::once(index)
            .chain(self.outline.above(index))
            .find(|line| self.lines[*line].key == "patch");
        if (patch.is_some()
            || self.lines[lines.clone()]
                .iter()
                .any(|line| is_operation(line) || line.key == "value"))
            && !patch.is_some_and(targets_config_map)
            && (patch.is_some() || self.lines.iter().any(is_operation))
        {
            let end = self.outline.first_after(lines.end - 1, |line| {
                line.is_item || line.is_bare() || is_operation(line) || line.key == "target"
            });
            for index in (lines.start..end).filter(|index| {
                !matches!(self.lines[*index].key, "op" | "path")
                    || !is_one_value(self.lines[*index].value)
            }) {
                self.hide(index..index + 1, Verdict::Mixed);
            }
        }
    }

    fn generator(&mut self, start: usize) {
        let end = self.outline.first_after(start, |line| {
            line.column <= self.lines[start].column
                && !line.key.is_empty()
                && !line.text.contains('=')
        });
        for index in start..end {
            let line = &self.lines[index];
            let is_harmless = line.is_bare()
                || matches!(
                    line.key,
                    "apiVersion" | "kind" | "name" | "namespace" | "type" | "behavior"
                ) && is_one_value(line.value)
                    && !self
                        .outline
                        .above(index)
                        .any(|above| self.lines[above].key == "literals")
                || std::iter::once(index)
                    .chain(self.outline.above(index))
                    .any(|above| matches!(self.lines[above].key, "options" | "envs" | "files"))
                    && !line.text.contains('=');
            if !is_harmless {
                self.hide(index..index + 1, Verdict::Mixed);
            }
        }
    }

    /// A Secret in braces, as JSON, or escaped in a string.
    fn flow(&mut self, index: usize) {
        let line = &self.lines[index];
        let has_key = |text: &str, test: fn(&str) -> bool| {
            text.split_inclusive(':')
                .filter(|part| part.ends_with(':'))
                .filter_map(|part| words(part).last())
                .any(test)
        };
        let is_named = holds_secret_kind(line.text);
        if is_named && line.key == "target" {
            return self.patch(index);
        }
        let has_values = has_key(line.text, |key| {
            is_string_data(key) || key == "secretGenerator"
        });
        if !is_named && !has_values
            || self.verdicts[index] == Verdict::Mixed
                && self.verdicts.last() == Some(&Verdict::Mixed)
        {
            return;
        }
        let is_closed = line.text.contains('{')
            && line.text.matches('{').count() == line.text.matches('}').count();
        let lines = if is_closed || line.text.contains("\\n") {
            self.outline.block(index)
        } else {
            0..self.lines.len()
        };
        if has_values
            || self.lines[lines.clone()]
                .iter()
                .any(|line| has_key(line.text, |key| is_data(key) || key == "metadata"))
                && (is_closed || line.text.contains(['{', '\\']) || line.text.ends_with(','))
        {
            self.hide(lines, Verdict::Mixed);
        }
    }

    /// A Secret that is commented out.
    fn commented(&mut self, index: usize) {
        let text = self.lines[index].text;
        if self.verdicts[index] == Verdict::Shown
            && (holds_secret_kind(text)
                || words(text).any(|word| matches!(word, "stringData" | "secretGenerator")))
        {
            let start = self.lines[..index]
                .iter()
                .rposition(Line::has_content)
                .map_or(0, |above| above + 1);
            self.hide(
                start..self.outline.first_after(index, |_| true),
                Verdict::Mixed,
            );
        }
    }

    /// A file of values or variables, which does not say where they go.
    fn settings(&mut self, name: &str) {
        let name = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let is_values = words(name)
            .any(|word| matches!(word, "values" | "vars" | "env" | "secret" | "secrets"));
        for (index, line) in self.lines.iter().enumerate() {
            let assigned = line
                .text
                .trim_start_matches("export ")
                .split_once('=')
                .map(|(name, _)| name);
            let is_sentence = line.is_comment()
                && !line.value.contains([':', '='])
                && words(line.value).count() > 1;
            let names_image = matches!(
                line.key,
                "image" | "registry" | "repository" | "tag" | "digest" | "pullPolicy"
            ) && !line.value.contains("://");
            let is_plain = line.is_bare()
                || matches!(line.scalar(), "true" | "false")
                || line.scalar().parse::<u16>().is_ok()
                || names_image
                || is_sentence && !words(line.value).any(sounds_secret);
            if sounds_secret(line.key) {
                self.hide(
                    index + usize::from(line.is_bare())..self.outline.block(index).end,
                    Verdict::Mixed,
                );
            } else if is_values && !is_plain
                || assigned.is_some_and(|name| {
                    name.chars()
                        .all(|c| c.is_alphanumeric() || "_.-".contains(c))
                })
            {
                self.hide(index..index + 1, Verdict::Mixed);
            }
        }
    }
}

pub fn is_kustomization(name: &str) -> bool {
    name.rsplit(['/', '\\'])
        .next()
        .is_some_and(|name| name.to_lowercase().starts_with("kustomization"))
}

/// Whether a line gives the kind of a Secret, or a type that only a Secret has.
fn names_secret(line: &Line<'_>) -> bool {
    let mut words = words(without_comment(line.text));
    match line.key {
        "type" => is_secret_type(line.scalar()),
        _ if line.is_comment() || line.value.starts_with('{') && line.key != "kind" => false,
        "kind" => words.any(is_secret_kind),
        _ => {
            words.next().is_some_and(|key| resembles(key, "kind", 1))
                && words.next().is_some_and(is_secret_kind)
        }
    }
}

/// Whether a string is itself a Secret's manifest, as add-on ConfigMaps hold.
pub fn holds_secret_manifest(text: &str) -> bool {
    (text.contains("ata:") || text.contains("ata\":")) && holds_secret_kind(text)
}

fn holds_secret_kind(text: &str) -> bool {
    words(text)
        .zip(words(text).skip(1))
        .any(|(key, value)| is_secret_kind(value) && resembles(key, "kind", 1))
}

fn points_at_data(text: &str) -> bool {
    text.split("path").skip(1).any(|rest| {
        let pointer = rest
            .trim_start_matches([':', ' ', '"', '\'', '\\'])
            .strip_prefix('/');
        pointer
            .and_then(|pointer| words(pointer).next())
            .is_some_and(is_data)
    })
}

/// Whether no other line has run into this value.
fn is_one_value(value: &str) -> bool {
    !split_tags(without_comment(value))
        .0
        .concat()
        .contains([' ', '\t', ':', '='])
}

fn is_flow_metadata(value: &str) -> bool {
    value.starts_with('{')
        && value.trim_end_matches(',').ends_with('}')
        && !words(value).any(|word| is_data(word) || word == "applied")
}
