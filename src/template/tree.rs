//! The block structure that all dialects parse into.

use std::ops::Range;

use super::Error;

pub const MAX_NESTING: usize = 200;

#[derive(Clone)]
pub struct Tag<'a> {
    /// With the delimiters.
    pub span: Range<usize>,
    /// The statement's first word. Empty for an expression.
    pub keyword: &'a str,
    /// What follows the keyword.
    pub code: &'a str,
    /// The tag's indentation, if nothing else is on its line.
    pub alone: Option<usize>,
}

impl<'a> Tag<'a> {
    pub fn new(text: &str, span: Range<usize>, keyword: &'a str, code: &'a str) -> Self {
        let alone = column(text, span.start).filter(|_| line_end(text, span.end).is_some());
        Self {
            span,
            keyword,
            code,
            alone,
        }
    }

    /// Whether the tag, with any quotes around it, is all of a key's value or of a list item.
    pub fn is_whole_value(&self, text: &str) -> bool {
        let before = text[..self.span.start].trim_end_matches(['"', '\'']);
        let after = text[self.span.end..]
            .trim_start_matches(['"', '\''])
            .trim_start_matches(' ');
        before.ends_with(' ')
            && before.trim_end_matches(' ').ends_with([':', '-'])
            && (after.is_empty() || after.starts_with(['\r', '\n', '#', ',', '}']))
    }
}

pub enum Node<'a> {
    Text(Range<usize>),
    /// The line break after a statement that has a line to itself. It is dropped where it would leave a blank line.
    Break(Range<usize>),
    Output(Tag<'a>),
    Statement(Tag<'a>),
    /// The opening tag and its body, then each `else` and its body.
    Block(Vec<Arm<'a>>),
}

pub struct Arm<'a> {
    pub tag: Tag<'a>,
    pub body: Vec<Node<'a>>,
    /// Where the tag that ends the body starts.
    pub end: usize,
    /// Where the block's closing tag ends. Only its last arm has this.
    pub after: usize,
}

impl Arm<'_> {
    /// As in `if image` around `image: {{ image }}`.
    pub fn writes_what_it_tests(&self) -> bool {
        const MOST_TESTED: usize = 8;
        let tested: Vec<&str> = paths(self.tag.code).take(MOST_TESTED).collect();
        let is_tested = |path: &str| {
            tested.iter().any(|start| {
                path.strip_prefix(start)
                    .is_some_and(|rest| !rest.starts_with(is_word))
            })
        };
        let writes = |node: &Node<'_>| match node {
            Node::Output(tag) => paths(tag.code).any(is_tested),
            Node::Block(arms) => {
                matches!(arms[0].tag.keyword, "for" | "range")
                    && paths(arms[0].tag.code).any(is_tested)
            }
            _ => false,
        };
        self.tag.keyword == "with" || self.body.iter().any(writes)
    }
}

/// The dotted names in an expression.
fn paths(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_word(c) && c != '.')
        .filter(|path| !path.is_empty())
}

/// Nests a scanner's tags.
#[derive(Default)]
pub struct Builder<'a> {
    root: Vec<Node<'a>>,
    /// For each open block, its finished arms and the current one.
    open: Vec<(Vec<Arm<'a>>, Arm<'a>)>,
}

impl<'a> Builder<'a> {
    pub fn push(&mut self, node: Node<'a>) {
        if !matches!(&node, Node::Text(range) | Node::Break(range) if range.is_empty()) {
            self.open
                .last_mut()
                .map_or(&mut self.root, |(_, arm)| &mut arm.body)
                .push(node);
        }
    }

    pub fn open(&mut self, tag: Tag<'a>) -> Result<(), Error> {
        if self.open.len() >= MAX_NESTING {
            return Err(too_deep(tag.span));
        }
        if tag.code.is_empty() && matches!(tag.keyword, "if" | "for" | "range") {
            return Err(Error::syntax(
                tag.span,
                format!("`{}` needs an expression", tag.keyword),
            ));
        }
        self.open.push((
            Vec::new(),
            Arm {
                tag,
                body: Vec::new(),
                end: 0,
                after: 0,
            },
        ));
        Ok(())
    }

    /// The keyword of the innermost open block.
    fn innermost(&self) -> Option<&'a str> {
        self.open
            .last()
            .map(|(arms, current)| arms.first().unwrap_or(current).tag.keyword)
    }

    /// Starts another arm of the open block, whose keyword must be one of `blocks`.
    pub fn arm(&mut self, tag: Tag<'a>, blocks: &[&str]) -> Result<(), Error> {
        let fits = self
            .innermost()
            .is_some_and(|keyword| blocks.contains(&keyword));
        let Some((arms, current)) = self
            .open
            .last_mut()
            .filter(|(_, arm)| fits && arm.tag.keyword != "else")
        else {
            return Err(Error::syntax(
                tag.span,
                "this branch has no conditional to belong to",
            ));
        };
        current.end = tag.span.start;
        arms.push(std::mem::replace(
            current,
            Arm {
                tag,
                body: Vec::new(),
                end: 0,
                after: 0,
            },
        ));
        Ok(())
    }

    /// Closes the open block, which must be a `block` if the dialect's end tags name one.
    pub fn close(&mut self, tag: Tag<'a>, block: Option<&str>) -> Result<(), Error> {
        if let (Some(open), Some(block)) = (self.innermost(), block)
            && open != block
        {
            return Err(Error::syntax(
                tag.span,
                format!("expected `end{open}`, found `{}`", tag.keyword),
            ));
        }
        let Some((mut arms, last)) = self.open.pop() else {
            return Err(Error::syntax(
                tag.span,
                format!("`{}` has no block to close", tag.keyword),
            ));
        };
        arms.push(Arm {
            end: tag.span.start,
            after: tag.span.end,
            ..last
        });
        self.push(Node::Block(arms));
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Node<'a>>, Error> {
        match self
            .open
            .last()
            .map(|(arms, current)| &arms.first().unwrap_or(current).tag)
        {
            Some(tag) => Err(Error::syntax(
                tag.span.clone(),
                format!("this `{}` is never closed", tag.keyword),
            )),
            None => Ok(self.root),
        }
    }
}

pub fn too_deep(span: Range<usize>) -> Error {
    Error::limit(
        span,
        format!("the template nests more than {MAX_NESTING} deep"),
    )
}

/// The column of `at`, if only blanks come before it on its line.
pub fn column(text: &str, at: usize) -> Option<usize> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with('\n')).then_some(at - before.len())
}

/// Where the next line starts, if only blanks follow `at` on its own.
pub fn line_end(text: &str, at: usize) -> Option<usize> {
    let after = text[at..].trim_start_matches([' ', '\t', '\r']);
    (after.is_empty() || after.starts_with('\n'))
        .then(|| text.len() - after.len().saturating_sub(1))
}

/// The range without the white space that a `-` in a neighbouring tag removes.
pub fn trimmed(text: &str, range: Range<usize>, start: bool, end: bool) -> Range<usize> {
    let from = if start {
        range.end - text[range.clone()].trim_ascii_start().len()
    } else {
        range.start
    };
    from..if end {
        from + text[from..range.end].trim_ascii_end().len()
    } else {
        range.end
    }
}

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The leading word, and what follows it and any white space.
pub fn split_word(code: &str) -> (&str, &str) {
    let (word, rest) = code.split_at(code.find(|c| !is_word(c)).unwrap_or(code.len()));
    (word, rest.trim_start())
}

/// The offset after the string literal that opens at `start`.
pub fn string_end(code: &str, start: usize) -> Option<usize> {
    let bytes = code.as_bytes();
    let quote = *bytes.get(start)?;
    let mut at = start + 1;
    while *bytes.get(at)? != quote {
        at += if bytes[at] == b'\\' && quote != b'`' {
            2
        } else {
            1
        };
    }
    Some(at + 1)
}
