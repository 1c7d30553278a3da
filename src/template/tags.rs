//! Where a template's tags stand, for an edit that must leave them whole.

use std::ops::Range;

use super::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Writes,
    /// It gives a name a value, which lines elsewhere may use.
    Defines,
    /// It opens, divides or closes a block.
    Steers,
}

#[derive(Clone, Debug)]
pub struct TagSpan {
    pub span: Range<usize>,
    pub purpose: Purpose,
    /// How many blocks are around the tag, not counting its own.
    outer: usize,
    /// How many are around the text that follows it.
    inner: usize,
    starts_raw: bool,
    /// It only lets literal text through, as `{{ '{{' }}` and `{% raw %}` do.
    is_escape: bool,
}

/// In the order of the text. A file that is no template has none.
#[derive(Clone, Debug, Default)]
pub struct Tags(Vec<TagSpan>);

impl Tags {
    pub const NONE: &Self = &Self(Vec::new());

    pub(super) fn of(nodes: &[Node<'_>]) -> Self {
        let mut tags = Self::default();
        tags.add(nodes, 0);
        tags
    }

    fn add(&mut self, nodes: &[Node<'_>], outer: usize) {
        let tag = |span: &Range<usize>, purpose, inner| TagSpan {
            span: span.clone(),
            purpose,
            outer,
            inner,
            starts_raw: false,
            is_escape: false,
        };
        for node in nodes {
            match node {
                Node::Text(_) | Node::Break(_) => {}
                Node::Output(own) | Node::Statement(own) => {
                    let is_assignment = own.code.starts_with('$')
                        && own
                            .code
                            .split_whitespace()
                            .nth(1)
                            .is_some_and(|word| word.ends_with('='));
                    let defines =
                        is_assignment || matches!(own.keyword, "set" | "do" | "import" | "from");
                    let purpose = if defines {
                        Purpose::Defines
                    } else {
                        Purpose::Writes
                    };
                    let is_escape = matches!(node, Node::Output(_)) && is_string_constant(own.code);
                    self.0.push(TagSpan {
                        is_escape,
                        ..tag(&own.span, purpose, outer)
                    });
                }
                Node::Block(arms) => {
                    let is_raw = arms.first().is_some_and(|arm| arm.tag.keyword == "raw");
                    for arm in arms {
                        let defines =
                            matches!(arm.tag.keyword, "set" | "macro" | "define" | "block");
                        let purpose = if defines {
                            Purpose::Defines
                        } else {
                            Purpose::Steers
                        };
                        self.0.push(TagSpan {
                            starts_raw: is_raw,
                            is_escape: is_raw,
                            ..tag(&arm.tag.span, purpose, outer + 1)
                        });
                        self.add(&arm.body, outer + 1);
                    }
                    if let Some(last) = arms.last() {
                        self.0.push(TagSpan {
                            is_escape: is_raw,
                            ..tag(&(last.end..last.after), Purpose::Steers, outer)
                        });
                    }
                }
            }
        }
    }

    pub fn all(&self) -> &[TagSpan] {
        &self.0
    }

    /// The tags that overlap a range. For an empty range, the tag that it lies inside.
    pub fn within(&self, range: &Range<usize>) -> &[TagSpan] {
        let rest = self.after(range.start);
        &rest[..rest.partition_point(|tag| tag.span.start < range.end)]
    }

    fn after(&self, offset: usize) -> &[TagSpan] {
        &self.0[self.0.partition_point(|tag| tag.span.end <= offset)..]
    }

    fn before(&self, offset: usize) -> Option<&TagSpan> {
        self.0[..self.0.len() - self.after(offset).len()].last()
    }

    /// How many blocks are around the text at this offset.
    pub fn depth(&self, offset: usize) -> usize {
        self.before(offset).map_or(0, |tag| tag.inner)
    }

    /// Whether Jinja copies the text at this offset as it is.
    pub fn is_raw(&self, offset: usize) -> bool {
        self.before(offset).is_some_and(|tag| tag.starts_raw)
    }

    /// Whether the range holds whole tags and whole blocks only.
    pub fn are_whole_in(&self, range: &Range<usize>) -> bool {
        let depth = self.depth(range.start);
        let is_inside = |tag: &TagSpan| {
            tag.outer >= depth && range.start <= tag.span.start && tag.span.end <= range.end
        };
        self.depth(range.end) == depth && self.within(range).iter().all(is_inside)
    }

    /// Whether the range always renders to the same text: it has no tags, or only whole ones that escape braces.
    pub fn is_literal(&self, range: &Range<usize>) -> bool {
        let tags = self.within(range);
        tags.is_empty() || tags.iter().all(|tag| tag.is_escape) && self.are_whole_in(range)
    }

    /// The first offset from this one on that is in no more than `depth` blocks.
    pub fn leave(&self, offset: usize, depth: usize) -> usize {
        let mut closers = self.after(offset).iter().filter(|tag| tag.inner <= depth);
        (self.depth(offset) > depth)
            .then(|| closers.next())
            .flatten()
            .map_or(offset, |tag| tag.span.end)
    }

    /// The start of the outermost block around this offset that lies in `depth` others, or else the offset.
    pub fn enter(&self, offset: usize, depth: usize) -> usize {
        let passed = &self.0[..self.0.len() - self.after(offset).len()];
        let opened = passed
            .iter()
            .rev()
            .take_while(|tag| tag.inner > depth)
            .last();
        opened.map_or(offset, |tag| tag.span.start)
    }
}

/// Whether an expression is one quoted string and nothing else.
fn is_string_constant(code: &str) -> bool {
    let is_quoted_by = |quote: char| {
        let inner = code
            .trim()
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote));
        inner.is_some_and(|inner| !inner.contains(quote))
    };
    ['"', '\'', '`'].into_iter().any(is_quoted_by)
}

/// The width that `nindent 8` or `indent(8)` gives an expression's output.
pub fn indent_filter(tag: &str) -> usize {
    let after = tag.rsplit_once("indent").map_or("", |(_, after)| after);
    let digits = after
        .trim_start_matches([' ', '('])
        .trim_start_matches("width=");
    digits
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .and_then(|width| width.parse().ok())
        .unwrap_or(0)
}
