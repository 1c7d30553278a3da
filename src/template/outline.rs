//! A template after evaluation: the output of every undecided branch, each piece labelled with its branch.

use std::collections::BTreeMap;
use std::ops::Range;

use super::condition::Condition;
use super::{Branch, Error, hole};

/// Wider than any real indentation, and small enough that padding cannot be used to exhaust memory.
pub const MAX_INDENT: usize = 1000;

/// What a pipeline's last filter does to the lines of its input.
#[derive(Clone, Copy, Default)]
pub struct Indent {
    pub width: usize,
    /// The first line is indented too.
    pub first: bool,
    /// A line break comes first, as with `nindent`.
    pub newline: bool,
}

#[derive(Default)]
pub struct Hole {
    pub marker: String,
    /// The value is sure to come in these quotes.
    pub quote: Option<char>,
    pub indent: Indent,
    /// The expression is of a kind that makes whole lines, such as an include.
    pub multiline: bool,
    /// The tag's indentation, if nothing else is on its line of the template.
    pub alone: Option<usize>,
}

impl Hole {
    pub fn new(expression: &str) -> Self {
        Self {
            marker: hole::marker(expression),
            ..Self::default()
        }
    }
}

pub enum Content {
    /// A copy of the source range.
    Literal,
    /// The source range and then this much indentation, unless the line so far is blank.
    Break(usize),
    Computed(Box<str>),
    Hole(Box<Hole>),
}

pub struct Fragment {
    pub content: Content,
    pub source: Range<usize>,
    /// The innermost undecided arm around it.
    pub choice: Option<usize>,
    pub repeated: bool,
}

/// An arm of an undecided conditional. It comes after its parent and its earlier siblings.
pub struct Choice {
    pub condition: Condition,
    pub parent: Option<usize>,
    pub previous: Option<usize>,
    pub source: Range<usize>,
    /// Its own conditional reads the cluster's capabilities.
    pub by_capability: bool,
    /// Its own conditional does, or one around it.
    pub under_capability: bool,
    /// See [`Branch::lacks_value`].
    pub lacks_value: bool,
    /// It is inside an expression, so it chooses a value and no lines.
    pub is_inline: bool,
}

pub struct Outline {
    pub fragments: Vec<Fragment>,
    pub choices: Vec<Choice>,
    max_bytes: usize,
}

impl Outline {
    pub fn new(template: &str) -> Self {
        Self {
            fragments: Vec::new(),
            choices: Vec::new(),
            max_bytes: template.len().saturating_mul(4).max(64 << 20),
        }
    }

    pub fn check_size(&self, bytes: usize, span: &Range<usize>) -> Result<(), Error> {
        if bytes > self.max_bytes {
            return Err(Error::limit(
                span.clone(),
                format!("the template expands to over {} MB", self.max_bytes >> 20),
            ));
        }
        Ok(())
    }

    /// Whether lines under this choice may be left out.
    pub fn is_conditional(&self, choice: Option<usize>) -> bool {
        choice
            .map(|index| &self.choices[index])
            .is_some_and(|choice| !choice.is_inline || choice.parent.is_some())
    }

    /// The arms in source order. One that a loop or macro meets several times is listed once.
    pub fn branches(&self, taken: &[u32]) -> Vec<Branch> {
        let mut branches = BTreeMap::new();
        for (
            Choice {
                source,
                by_capability,
                lacks_value,
                is_inline,
                ..
            },
            variants,
        ) in self.choices.iter().zip(taken)
        {
            if *is_inline && *variants == 0 {
                continue;
            }
            let branch = Branch {
                source: source.clone(),
                variants: 0,
                by_capability: *by_capability,
                lacks_value: *lacks_value,
            };
            branches
                .entry((source.start, source.end))
                .or_insert(branch)
                .variants |= variants;
        }
        branches.into_values().collect()
    }
}
