//! Guesses which values, variables or literal words to change so that a templated scalar renders as a new text.
//!
//! The old and the new text are compared word by word. Each hunk is traced to where it comes from: words that the
//! template spells out, or a value whose text occurs around the hunk. For `web:v1.4.0` to `web:v1.5.0` and the value
//! `tag: 1.4.0`, the guess is to set `tag` to `1.5.0`. Several sources may fit, so there are a few guesses, and
//! rendering the edited files shows which guess is right.

use std::ops::Range;

use serde_json::Value;

use super::literal_runs::LiteralRun;
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::Node;
use crate::text::word_diff::{self, Hunk, occurrences};
use crate::yaml::{Kind, plain_kind};

/// Each guess that is wrong costs a render.
const MOST_GUESSES: usize = 3;

/// One way to make a scalar follow upstream.
pub struct Guess<'a> {
    pub assignments: Vec<Assignment<'a>>,
    /// Some of the change lies in what a hole gives, and no variable was found to take it.
    pub is_partial: bool,
}

/// New text for one part of a scalar, to be written at the place where that part comes from.
pub struct Assignment<'a> {
    /// A scalar of a values or vars file, or else the template's own scalar.
    pub node: Node<'a>,
    target: Target,
    pub old: String,
    pub new: String,
}

/// How much of its node an assignment replaces.
enum Target {
    WholeValue,
    /// Literal words of a template: these bytes of its file, and the text that takes their place.
    Words(Range<usize>, String),
}

impl<'a> Assignment<'a> {
    pub fn apply(&self, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        match &self.target {
            Target::WholeValue => editor.set(self.node, &self.new_value()),
            Target::Words(range, text) => {
                let template = SourceNode::of(self.node)?;
                editor.splice(template, range.clone(), text.clone())
            }
        }
    }

    /// Whether it sets a value or a variable, and not the template's own words.
    pub fn is_of_variable(&self) -> bool {
        matches!(self.target, Target::WholeValue)
    }

    /// The new text as a value. An integer or a boolean keeps its type if the new text has that type too.
    fn new_value(&self) -> Value {
        let kind = self.node.kind();

        if matches!(kind, Kind::Int | Kind::Bool)
            && plain_kind(&self.new) == kind
            && let Ok(typed) = serde_json::from_str(&self.new)
        {
            return typed;
        }
        self.new.as_str().into()
    }
}

/// The sets of assignments that may turn `old` into `new`, the likeliest first. `values` may be parts of `old`.
/// `template` is the template's scalar that renders as `old`, if its literal words may be edited.
pub fn guesses<'a>(
    old: &str,
    new: &str,
    values: &[Node<'a>],
    template: Option<SourceNode<'a>>,
) -> Vec<Guess<'a>> {
    let hunks = word_diff::hunks(old, new);
    if hunks.is_empty() {
        return Vec::new();
    }

    let scalar = TemplatedScalar {
        text: old,
        values,
        template,
        runs: template.and_then(|template| LiteralRun::all(template, old)),
    };
    (0..MOST_GUESSES)
        .map_while(|first_choice| scalar.guess(&hunks, first_choice))
        .collect()
}

pub fn is_same_node(a: Node<'_>, b: Node<'_>) -> bool {
    std::ptr::eq(a.document(), b.document()) && a.id() == b.id()
}

/// Names a node by its file, the first line of its document, and its keys from the innermost: `values.yaml:1:tag.image.`.
pub fn address_of(node: Node<'_>) -> String {
    let document = node.document();
    let file = &document.provenance.file().name;
    let line = document.root().place().line();
    let keys: Vec<&str> = node.ancestors().map(Node::name).collect();

    format!("{file}:{line}:{}", keys.join("."))
}

/// A scalar as it reads now, with what its text may come from.
struct TemplatedScalar<'s, 'a> {
    text: &'s str,
    values: &'s [Node<'a>],
    template: Option<SourceNode<'a>>,
    /// The parts of `text` that the template spells out, if they could be placed.
    runs: Option<Vec<LiteralRun>>,
}

/// A value whose text occurs in the scalar.
struct SourceValue<'a> {
    node: Node<'a>,
    /// Where the scalar has that text.
    range: Range<usize>,
}

impl<'a> TemplatedScalar<'_, 'a> {
    /// Assignments that cover all the hunks, or `None` if a hunk has no source and is not left to a hole.
    ///
    /// The sources of a hunk are the template's own words and then the values. Guesses differ only in their first hunk,
    /// which takes the source at position `first_choice`. Every other hunk takes its first source.
    fn guess(&self, hunks: &[Hunk<'_>], first_choice: usize) -> Option<Guess<'a>> {
        let mut assignments = Vec::new();
        let mut is_partial = false;
        let mut remaining = hunks;

        while let Some(hunk) = remaining.first() {
            let mut choice = if assignments.is_empty() {
                first_choice
            } else {
                0
            };

            if let Some(words) = self.assign_literal_words(hunk) {
                if choice == 0 {
                    assignments.push(words);
                    remaining = &remaining[1..];
                    continue;
                }
                choice -= 1;
            }

            let sources = self.values_around(hunk);
            if sources.is_empty() && self.is_in_hole(hunk) {
                is_partial = true;
                remaining = &remaining[1..];
                continue;
            }

            // One value may hold several hunks, as a repository holds a registry and a path.
            let source = sources.into_iter().nth(choice)?;
            let is_in_value = |hunk: &&Hunk<'_>| hunk.is_within(&source.range);
            let count = remaining.iter().take_while(is_in_value).count();

            assignments.push(source.assign(&remaining[..count]));
            remaining = &remaining[count..];
        }

        if assignments.is_empty() {
            return None;
        }
        Some(Guess {
            assignments,
            is_partial,
        })
    }

    /// Whether a hunk changes only what an expression gives, in a scalar whose value is not known.
    fn is_in_hole(&self, hunk: &Hunk<'_>) -> bool {
        let (Some(template), Some(runs)) = (self.template, &self.runs) else {
            return false;
        };

        let is_literal =
            |run: &LiteralRun| run.is_changed_by(hunk) || run.replacement(hunk).is_some();
        template.0.is_unknown() && !runs.iter().any(is_literal)
    }

    /// The values whose text occurs around all that a hunk changes, each once.
    fn values_around(&self, hunk: &Hunk<'_>) -> Vec<SourceValue<'a>> {
        let mut sources: Vec<SourceValue<'a>> = Vec::new();

        for &node in self.values {
            if sources.iter().any(|source| is_same_node(source.node, node)) {
                continue;
            }

            let mut ranges = occurrences(self.text, node.text());
            if let Some(range) = ranges.find(|range| hunk.is_within(range)) {
                sources.push(SourceValue { node, range });
            }
        }
        sources
    }

    /// An edit of the template's own words, if it spells the old words out and the new ones need no quotes.
    fn assign_literal_words(&self, hunk: &Hunk<'_>) -> Option<Assignment<'a>> {
        let template = self.template?;
        let old_words = &self.text[hunk.old_words_range.clone()];
        let (range, text) = match &self.runs {
            Some(runs) => runs.iter().find_map(|run| run.replacement(hunk))?,
            None => (
                only_literal_occurrence(template, old_words)?,
                hunk.new_words,
            ),
        };

        if !text.chars().all(needs_no_quotes) {
            return None;
        }

        Some(Assignment {
            node: template.0,
            target: Target::Words(range, text.to_owned()),
            old: old_words.to_owned(),
            new: hunk.new_words.to_owned(),
        })
    }
}

impl<'a> SourceValue<'a> {
    /// The assignment that applies these hunks, which lie within the value.
    fn assign(&self, hunks: &[Hunk<'_>]) -> Assignment<'a> {
        let old = self.node.text();
        let mut new = old.to_owned();

        // Going from right to left keeps the offsets of the earlier hunks valid.
        for hunk in hunks.iter().rev() {
            let start = hunk.old_core_range.start - self.range.start;
            let end = hunk.old_core_range.end - self.range.start;
            new.replace_range(start..end, hunk.new_core);
        }

        Assignment {
            node: self.node,
            target: Target::WholeValue,
            old: old.to_owned(),
            new,
        }
    }
}

/// Where in its file a templated scalar has these words outside its `{{ }}` tags, if that is in exactly one place.
fn only_literal_occurrence(template: SourceNode<'_>, words: &str) -> Option<Range<usize>> {
    let scalar = template.range();
    let mut only = None;

    for in_scalar in occurrences(&template.text()[scalar.clone()], words) {
        let in_file = scalar.start + in_scalar.start..scalar.start + in_scalar.end;
        if !template.tags().within(&in_file).is_empty() {
            continue;
        }

        if only.is_some() {
            return None;
        }
        only = Some(in_file);
    }
    only
}

fn needs_no_quotes(character: char) -> bool {
    character.is_alphanumeric() || "-_./@:=+".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Document;

    fn first_guess(old: &str, new: &str, values: &str) -> Vec<String> {
        let documents = Document::embedded(values).unwrap();
        let entries = documents[0].root().entries();
        let values: Vec<Node<'_>> = entries.map(|(_, value)| value).collect();

        let guesses = guesses(old, new, &values, None);
        let Some(first) = guesses.first() else {
            return Vec::new();
        };
        first
            .assignments
            .iter()
            .map(|assignment| format!("{}={}", assignment.node.name(), assignment.new))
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
