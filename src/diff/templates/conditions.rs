//! Reads the conditions in and around an object from the text of its Jinja or Go template.
//!
//! A template is rendered in several variants, and records which of them took each arm of an `if` or a loop. This file
//! finds the tag (`{% if … %}` or `{{ if … }}`) in front of each arm, and works out in which variants that tag's test
//! holds and in which it fails. A set of variants is a mask with one bit for each.

use std::ops::Range;

use super::question::Question;
use super::template_change::Snippet;
use crate::model::{Family, extent_of};
use crate::template::Branch;

pub const ALL_VARIANTS: u32 = u32::MAX;

/// One test that the template's values do not decide.
///
/// In a variant that does not reach the test, the test neither holds nor fails.
pub struct Condition {
    /// What it asks, without a `not` around the whole test. It is empty for a tag that is not understood.
    pub question: String,
    /// The template tag, as written.
    pub tag: String,
    /// It is an arm of an expression, as in `{{ a if c else b }}`, which chooses a value and no
    /// lines.
    pub is_inline: bool,
    /// The variants in which the answer to the question is yes.
    pub holds: u32,
    /// The variants in which the answer is no.
    pub fails: u32,
    /// The text from its own arm to the last arm of its conditional.
    pub source: Range<usize>,
}

impl Condition {
    pub fn is_understood(&self) -> bool {
        !self.question.is_empty()
    }

    pub fn snippet(&self) -> Snippet {
        Snippet {
            code: self.tag.clone(),
            start: self.source.start,
        }
    }
}

/// The conditions in and around an object. Empty unless the object comes from a template. `family` has the object as it
/// reads in each variant.
pub fn conditions_of(family: Family<'_>) -> Vec<Condition> {
    let Some(template) = family[0].document.provenance.template() else {
        return Vec::new();
    };
    let Some(extent) = extent_of(family) else {
        return Vec::new();
    };

    let mut reader = Reader {
        text: &template.file.text,
        conditions: Vec::new(),
        open_arms: Vec::new(),
    };
    for branch in template.branches.iter() {
        match expression_around(reader.text, &branch.source) {
            Some(expression) => reader.read_inline_arm(branch, expression),
            None => reader.read_block_arm(branch),
        }
    }

    let mut conditions = reader.conditions;
    conditions
        .retain(|Condition { source, .. }| source.start < extent.end && extent.start < source.end);
    conditions
}

/// Reads a template's arms in the order of its text.
struct Reader<'a> {
    text: &'a str,
    conditions: Vec<Condition>,
    /// The arms that may lie around the next one, outermost first.
    open_arms: Vec<OpenArm<'a>>,
}

struct OpenArm<'a> {
    branch: &'a Branch,
    chain: Chain,
}

/// The arms of one `if … elif … else` that have been read so far.
struct Chain {
    /// The variants that reach the conditional, and have taken none of these arms.
    remaining: u32,
    /// The positions of these arms' conditions in [`Reader::conditions`].
    conditions: Vec<usize>,
}

/// The tag that opens an arm.
struct Tag<'a> {
    start: usize,
    /// What stands between its delimiters, as `if .Values.debug`.
    code: &'a str,
}

impl<'a> Reader<'a> {
    /// Reads an arm of an expression such as `{{ a if c else b }}`.
    fn read_inline_arm(&mut self, branch: &Branch, expression: &str) {
        let mut arm = self
            .text
            .get(branch.source.clone())
            .unwrap_or_default()
            .trim();
        if arm == expression {
            arm = "";
        }

        let question = format!("{arm} of {}", without_inline_negation(expression));
        self.conditions.push(Condition {
            question: question.replace('\'', "\""),
            tag: expression.to_owned(),
            is_inline: true,
            holds: branch.variants,
            fails: !branch.variants,
            source: branch.source.clone(),
        });
    }

    /// Reads an arm that follows a tag such as `{% if c %}` or `{{ else }}`.
    fn read_block_arm(&mut self, branch: &'a Branch) {
        let tag = tag_before(self.text, branch.source.start).unwrap_or(Tag {
            start: branch.source.start,
            code: "",
        });
        let previous = self.close_arms_before(&tag);

        let question = Question::of_tag(tag.code);
        if branch.source.is_empty() && question.is_none() {
            return;
        }

        let mut chain = self.chain_for(&tag, previous);
        chain.remaining &= !branch.variants;
        for &index in &chain.conditions {
            self.conditions[index].source.end = branch.source.end;
        }

        if tag.code != "else" {
            let question = question.unwrap_or_default();
            let condition = block_condition(&tag, question, branch, chain.remaining);
            chain.conditions.push(self.conditions.len());
            self.conditions.push(condition);
        }

        self.open_arms.push(OpenArm { branch, chain });
    }

    /// Closes the arms that end before this tag, and returns the outermost of them.
    fn close_arms_before(&mut self, tag: &Tag<'_>) -> Option<OpenArm<'a>> {
        let has_ended = |arm: &mut OpenArm<'_>| arm.branch.source.end <= tag.start;

        let mut outermost = None;
        while let Some(closed) = self.open_arms.pop_if(has_ended) {
            outermost = Some(closed);
        }
        outermost
    }

    /// The conditional that a tag belongs to: that of the previous arm, or else a new one.
    fn chain_for(&self, tag: &Tag<'_>, previous: Option<OpenArm<'a>>) -> Chain {
        if let Some(previous) = previous
            && self.continues(previous.branch, tag)
        {
            return previous.chain;
        }

        let remaining = match self.open_arms.last() {
            Some(outer) => outer.branch.variants,
            None => ALL_VARIANTS,
        };
        Chain {
            remaining,
            conditions: Vec::new(),
        }
    }

    /// Whether a tag is the `else`, `else if` or `elif` that directly follows this arm.
    fn continues(&self, arm: &Branch, tag: &Tag<'_>) -> bool {
        let between = self.text.get(arm.source.end..tag.start);
        tag.code.starts_with("el") && between.is_some_and(|text| text.trim().is_empty())
    }
}

/// The condition of the arm that a tag opens. `skipping` are the variants that reach the tag and
/// do not take the arm.
fn block_condition(tag: &Tag<'_>, question: Question, arm: &Branch, skipping: u32) -> Condition {
    let mut holds = arm.variants;
    let mut fails = skipping;
    if question.is_negated {
        std::mem::swap(&mut holds, &mut fails);
    }

    let words: Vec<&str> = tag.code.split_whitespace().collect();
    Condition {
        question: question.text,
        tag: words.join(" "),
        is_inline: false,
        holds,
        fails,
        source: arm.source.clone(),
    }
}

/// The code of the `{{ expression }}` that an arm is part of.
fn expression_around<'a>(text: &'a str, arm: &Range<usize>) -> Option<&'a str> {
    let before = text.get(..arm.start)?;
    let start = before.rfind("{{")?;

    let since_opener = &before[start..];
    if since_opener.contains("}}") || since_opener.contains("%}") {
        return None;
    }

    let end = arm.end + text.get(arm.end..)?.find("}}")?;
    Some(without_trim_marks(&text[start + 2..end]))
}

/// The tag that ends just before this offset.
fn tag_before(text: &str, offset: usize) -> Option<Tag<'_>> {
    let before = text.get(..offset)?.trim_end();

    for (opener, closer) in [("{%", "%}"), ("{{", "}}"), ("%{", "}")] {
        if let Some(unclosed) = before.strip_suffix(closer) {
            let start = unclosed.rfind(opener)?;
            let code = without_trim_marks(&unclosed[start + opener.len()..]);
            return Some(Tag { start, code });
        }
    }
    None
}

/// A tag's code without the `-`, `+` and `~` that control the whitespace around the tag.
fn without_trim_marks(code: &str) -> &str {
    code.trim_matches(['-', '+', '~']).trim()
}

/// One spelling for `a if c else b` and `b if not c else a`. Other expressions stay as they are.
fn without_inline_negation(expression: &str) -> String {
    let Some((if_true, rest)) = expression.split_once(" if ") else {
        return expression.to_owned();
    };
    let Some((test, if_false)) = rest.split_once(" else ") else {
        return expression.to_owned();
    };
    let Some(question) = Question::of_tag(&format!("if {test}")) else {
        return expression.to_owned();
    };

    if question.is_negated {
        format!("{if_false} if {} else {if_true}", question.text)
    } else {
        format!("{if_true} if {} else {if_false}", question.text)
    }
}
