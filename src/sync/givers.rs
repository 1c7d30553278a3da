//! Finds which values, variables or literal words to change so that a templated scalar reads as upstream's.

use std::ops::Range;

use serde_json::Value;
use similar::{Algorithm, DiffOp};

use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::Node;
use crate::yaml::{Kind, plain_kind};

/// Each guess that is wrong costs a render.
const MOST_GUESSES: usize = 3;

/// New text for one part of a scalar, at the place that gives that part.
#[derive(Clone)]
pub struct Assignment<'a> {
    /// A scalar of a values or vars file, or else the template's own.
    pub node: Node<'a>,
    /// Set for words of the template's own: where they are in its file.
    words: Option<Range<usize>>,
    pub was: String,
    pub now: String,
}

impl<'a> Assignment<'a> {
    pub fn make(&self, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        match &self.words {
            Some(range) => {
                editor.splice(SourceNode::of(self.node)?, range.clone(), self.now.clone())
            }
            None => {
                let keeps_type = matches!(self.node.kind(), Kind::Int | Kind::Bool)
                    && plain_kind(&self.now) == self.node.kind();
                let typed = keeps_type
                    .then(|| serde_json::from_str::<Value>(&self.now).ok())
                    .flatten();
                editor.set(
                    self.node,
                    &typed.unwrap_or_else(|| self.now.as_str().into()),
                )
            }
        }
    }
}

/// Words that differ between two texts.
struct Hunk<'t> {
    /// In the old text.
    words: Range<usize>,
    new_words: &'t str,
    /// `words` without the characters that the old and the new words both start and end with.
    core: Range<usize>,
    new_core: &'t str,
}

fn hunks<'t>(old: &str, new: &'t str) -> Vec<Hunk<'t>> {
    fn words(text: &str) -> Vec<&str> {
        let is_break = |c: char| ":/@=, ".contains(c);
        let parts = text.split_inclusive(is_break);
        parts
            .flat_map(|part| {
                <[&str; 2]>::from(part.split_at(part.trim_end_matches(is_break).len()))
            })
            .collect()
    }
    let (before, after) = (words(old), words(new));
    let bytes = |words: &[&str], range: Range<usize>| {
        words[..range.start].concat().len()..words[..range.end].concat().len()
    };
    let shared = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| -> usize {
        a.zip(b)
            .take_while(|(a, b)| a == b)
            .map(|(c, _)| c.len_utf8())
            .sum()
    };
    let operations = crate::text::align(Algorithm::Myers, &before, &after).into_iter();
    let hunk = |operation: DiffOp| {
        let (words, new_words) = (
            bytes(&before, operation.old_range()),
            &new[bytes(&after, operation.new_range())],
        );
        let old_words = &old[words.clone()];
        let start = shared(&mut old_words.chars(), &mut new_words.chars());
        let end = shared(
            &mut old_words[start..].chars().rev(),
            &mut new_words[start..].chars().rev(),
        );
        Hunk {
            core: words.start + start..words.end - end,
            new_core: &new_words[start..new_words.len() - end],
            words,
            new_words,
        }
    };
    operations
        .filter(|it| !matches!(it, DiffOp::Equal { .. }))
        .map(hunk)
        .collect()
}

/// Where `part` stands in a text as more than a piece of a word or a number. A version may follow a `v`.
pub fn occurrences<'t>(text: &'t str, part: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
    let is_alone = move |range: &Range<usize>| {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let before = before.strip_suffix('v').unwrap_or(before);
        let joins = |c: char| {
            c.is_alphanumeric() || c == '.' && part.contains(|c: char| c.is_ascii_digit())
        };
        !part.is_empty() && !before.ends_with(joins) && !after.starts_with(joins)
    };
    text.match_indices(part)
        .map(move |(at, _)| at..at + part.len())
        .filter(is_alone)
}

/// The ways to turn `old` into `new`, the likeliest first. `values` may be parts of it, and `template` writes it.
pub fn guesses<'a>(
    old: &str,
    new: &str,
    values: &[Node<'a>],
    template: Option<SourceNode<'a>>,
) -> Vec<Vec<Assignment<'a>>> {
    let hunks = hunks(old, new);
    let covers = |place: &Range<usize>, hunk: &Hunk<'_>| {
        place.start <= hunk.core.start && hunk.core.end <= place.end
    };
    let givers = |hunk: &Hunk<'_>| {
        let mut found: Vec<(Node<'a>, Range<usize>)> = Vec::new();
        for value in values {
            let is_new = found.iter().all(|(it, _)| {
                !std::ptr::eq(it.document(), value.document()) || it.id() != value.id()
            });
            found.extend(
                occurrences(old, value.text())
                    .find(|it| is_new && covers(it, hunk))
                    .map(|it| (*value, it)),
            );
        }
        found
    };
    let guess = |choice: usize| {
        let (mut assignments, mut rest) = (Vec::new(), &hunks[..]);
        while let Some(hunk) = rest.first() {
            let literal = template
                .and_then(|template| own_words(template, &old[hunk.words.clone()], hunk.new_words));
            let choice = if assignments.is_empty() { choice } else { 0 };
            if let Some(literal) = literal.clone().filter(|_| choice == 0) {
                assignments.push(literal);
                rest = &rest[1..];
                continue;
            }
            let (node, place) = givers(hunk)
                .into_iter()
                .nth(choice - usize::from(literal.is_some()))?;
            let (within, later) =
                rest.split_at(rest.iter().take_while(|hunk| covers(&place, hunk)).count());
            let mut now = node.text().to_owned();
            for hunk in within.iter().rev() {
                now.replace_range(
                    hunk.core.start - place.start..hunk.core.end - place.start,
                    hunk.new_core,
                );
            }
            assignments.push(Assignment {
                node,
                words: None,
                was: node.text().to_owned(),
                now,
            });
            rest = later;
        }
        (!assignments.is_empty()).then_some(assignments)
    };
    (0..MOST_GUESSES).map_while(guess).collect()
}

/// An edit of the template's own words, if it spells `was` out once outside its tags and `now` needs no quotes.
fn own_words<'a>(template: SourceNode<'a>, was: &str, now: &str) -> Option<Assignment<'a>> {
    let range = template.range();
    let found = occurrences(&template.text()[range.clone()], was)
        .map(|it| range.start + it.start..range.start + it.end);
    let mut literal = found.filter(|it| template.tags().within(it).is_empty());
    let words = literal.next().filter(|_| literal.next().is_none());
    let is_plain = now
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./@:=+".contains(c));
    let assignment = Assignment {
        node: template.0,
        words,
        was: was.to_owned(),
        now: now.to_owned(),
    };
    (assignment.words.is_some() && is_plain).then_some(assignment)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Document;

    fn first_guess(old: &str, new: &str, values: &str) -> Vec<String> {
        let documents = Document::embedded(values).unwrap();
        let values: Vec<Node<'_>> = documents[0]
            .root()
            .entries()
            .map(|(_, value)| value)
            .collect();
        let first = guesses(old, new, &values, None)
            .into_iter()
            .next()
            .unwrap_or_default();
        first
            .iter()
            .map(|it| format!("{}={}", it.node.name(), it.now))
            .collect()
    }

    #[test]
    fn each_changed_part_goes_to_the_value_that_gives_it() {
        let values = "{workers: 4, repository: a.io/web, tag: 1.4.0}";
        assert_eq!(
            first_guess("a.io/web:v1.4.0", "a.io/web:v1.5.0", values),
            ["tag=1.5.0"]
        );
        assert_eq!(
            first_guess("a.io/web:1.4.0", "b.io/x/web:2.0", values),
            ["repository=b.io/x/web", "tag=2.0"]
        );
        assert!(first_guess("a.io/web:2.4.0", "a.io/web:2.5.0", values).is_empty());
    }
}
