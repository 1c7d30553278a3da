//! The parser's state: a cursor over the text, and the tree under construction.
//!
//! The grammar is recursive descent, spread over the sibling files. Whatever reads a node leaves the cursor on the
//! next token, so each byte of indentation is looked at once.

use foldhash::HashMap;

use super::anchors::{Anchor, Properties};
use super::keys::Duplicate;
use super::tree::{ANY_KEY, Node};
use super::{
    Id, Kind, MAX_ALIAS_NODES, MAX_DEPTH, MAX_NODES, Problem, ProblemKind, Span, Style, Tree,
};

pub(super) type Result<T> = std::result::Result<T, Box<Problem>>;

/// The column of the end of a document, and the indentation around its root.
pub(super) const OUTSIDE: isize = -1;

pub(super) struct Parser<'a> {
    /// The source up to the end of the chunk.
    pub source: &'a str,
    pub bytes: &'a [u8],
    pub pos: usize,
    pub line_start: usize,
    /// The token at `pos` is the first of its line.
    pub fresh: bool,
    /// The column of a fresh token, or [`OUTSIDE`].
    pub column: isize,
    /// Where the last value ended, which is where the block collections around it end.
    pub last_end: usize,
    /// The chunk opens with a bracket, so JSON's escapes are allowed.
    pub json: bool,
    /// Most chunks are ASCII with no carriage return, which spares some checks.
    pub ascii: bool,
    pub has_returns: bool,

    /// The length of the chunk.
    pub size: usize,
    pub tree: Tree,
    pub parent: Id,
    pub depth: usize,
    pub anchors: HashMap<&'a str, Anchor>,
    pub tag_handles: HashMap<&'a str, &'a str>,
    pub alias_budget: usize,
    pub duplicates: Vec<Duplicate>,
    pub has_merges: bool,
}

/// 0 stands for the end of the chunk: a real NUL is refused before parsing.
#[inline]
pub(super) fn is_space(byte: u8) -> bool {
    byte <= b' '
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, start: usize) -> Self {
        let size = source.len() - start;
        Self {
            source,
            bytes: source.as_bytes(),
            pos: start,
            line_start: start,
            fresh: true,
            column: 0,
            last_end: start,
            json: matches!(
                source.as_bytes()[start..].trim_ascii_start().first(),
                Some(b'{' | b'[')
            ),
            ascii: true,
            has_returns: false,
            size,
            tree: Tree::scratch(size),
            parent: 0,
            depth: 0,
            anchors: HashMap::default(),
            tag_handles: HashMap::default(),
            alias_budget: size
                .saturating_mul(100)
                .saturating_add(10_000)
                .min(MAX_ALIAS_NODES),
            duplicates: Vec::new(),
            has_merges: false,
        }
    }

    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.pos)
    }

    /// The eight bytes from `at`, the first in the low bits, if there are that many.
    #[inline]
    pub fn word(&self, at: usize) -> Option<u64> {
        self.bytes
            .get(at..at + 8)?
            .first_chunk()
            .copied()
            .map(u64::from_le_bytes)
    }

    /// Whether the cursor is on `-`, `?` or `:` as an indicator rather than the start of text.
    #[inline]
    pub fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && is_space(self.byte(self.pos + 1))
    }

    /// Whether the line that starts at `at` is a `---` or `...` marker.
    pub fn is_marker(&self, at: usize) -> bool {
        matches!(self.bytes.get(at..at + 3), Some(b"---" | b"...")) && is_space(self.byte(at + 3))
    }

    #[inline]
    pub fn after_spaces(&self, mut at: usize) -> usize {
        while let Some(word) = self.word(at) {
            let others = word ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        self.after(at, |byte| byte == b' ')
    }

    #[inline]
    pub fn after_blanks(&self, at: usize) -> usize {
        self.after(at, |byte| matches!(byte, b' ' | b'\t'))
    }

    #[inline]
    pub fn after(&self, mut at: usize, matches: impl Fn(u8) -> bool) -> usize {
        while self.bytes.get(at).is_some_and(|&byte| matches(byte)) {
            at += 1;
        }
        at
    }

    /// The offset after the line break at `at`.
    #[inline]
    pub fn after_break(&self, at: usize) -> usize {
        at + 1 + usize::from(self.byte(at) == b'\r' && self.byte(at + 1) == b'\n')
    }

    #[inline]
    pub fn line_end(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.bytes[at..])
            .map_or(self.bytes.len(), |found| at + found)
    }

    /// Moves past the end of a token.
    #[inline]
    pub fn advance_to(&mut self, at: usize) {
        self.pos = at;
        self.last_end = at;
        self.fresh = false;
    }

    /// Moves to the next token in block context, where a tab may only follow something that no key can follow.
    #[inline(always)]
    pub fn skip(&mut self, tabs: bool) -> Result<()> {
        // Nearly always the token is one space away, or starts the next line.
        if self.peek() == b'\n' {
            self.line_start = self.pos + 1;
            self.pos = self.after_spaces(self.line_start);
            self.fresh = true;
            if self.peek() > b'.' {
                self.column = (self.pos - self.line_start) as isize;
                return Ok(());
            }
        } else if !self.fresh && self.peek() == b' ' && self.byte(self.pos + 1) > b'#' {
            self.pos += 1;
            return Ok(());
        }
        self.skip_further(tabs)
    }

    #[inline(never)]
    fn skip_further(&mut self, tabs: bool) -> Result<()> {
        self.skip_space(tabs && !self.fresh, false);
        if self.peek() == b'\t' {
            Err(self.tab(self.pos))
        } else {
            Ok(())
        }
    }

    /// Moves past blanks, comments and line breaks, stopping at a tab that is not allowed.
    pub fn skip_space(&mut self, mut tabs: bool, tabs_in_indentation: bool) {
        loop {
            self.pos = self.after_spaces(self.pos);
            match self.peek() {
                b'\n' | b'\r' => {
                    self.pos = self.after_break(self.pos);
                    self.line_start = self.pos;
                    self.fresh = true;
                    tabs = tabs_in_indentation;
                }
                b'\t' if tabs => self.pos += 1,
                b'#' => self.pos = self.line_end(self.pos),
                0 => {
                    self.fresh = true;
                    self.column = OUTSIDE;
                    return;
                }
                _ => break,
            }
        }
        let ends = self.pos == self.line_start && self.is_marker(self.pos);
        self.column = if ends {
            OUTSIDE
        } else {
            (self.pos - self.line_start) as isize
        };
    }

    #[inline(always)]
    pub fn push(&mut self, mut node: Node) {
        node.parent = self.parent;
        self.tree.nodes.push(node);
    }

    /// Starts a collection, which takes the nodes pushed until [`Self::close`].
    #[inline(always)]
    pub fn open(
        &mut self,
        kind: Kind,
        style: Style,
        start: usize,
        properties: &Properties<'a>,
    ) -> Result<Id> {
        if self.depth == MAX_DEPTH {
            return Err(self.too_deep(start));
        }
        let id = self.tree.nodes.len() as Id;
        self.push(Node {
            span: Span::between(start, start),
            parent: 0,
            low: 0,
            high: 0,
            kind,
            style,
            flags: 0,
            digest: if kind == Kind::Map { ANY_KEY } else { 0 },
        });
        self.parent = id;
        self.depth += 1;
        if let Some(name) = properties.anchor {
            self.anchors.insert(name, Anchor::Collection(id));
        }
        Ok(id)
    }

    #[inline]
    pub fn close(&mut self, id: Id, len: u32) {
        let end = self.tree.nodes.len() as Id;
        let node = &mut self.tree.nodes[id as usize];
        node.low = len;
        node.high = end;
        node.span.end = self.last_end as u32;
        self.parent = node.parent;
        self.depth -= 1;
    }

    /// A problem at the character at `at`.
    #[cold]
    pub fn problem(&self, kind: ProblemKind, at: usize, message: &str) -> Box<Problem> {
        let next = self.source.get(at..).and_then(|rest| rest.chars().next());
        let width = next
            .filter(|next| !matches!(next, '\n' | '\r'))
            .map_or(0, char::len_utf8);
        Box::new(Problem {
            kind,
            span: Span::between(at, at + width),
            message: message.to_owned(),
        })
    }

    #[cold]
    pub fn error(&self, at: usize, message: &str) -> Box<Problem> {
        self.problem(ProblemKind::Syntax, at, message)
    }

    #[cold]
    pub fn tab(&self, at: usize) -> Box<Problem> {
        self.error(at, "a tab is used as indentation; YAML needs spaces")
    }

    /// Call it for each entry of a collection.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        match self.tree.nodes.len() > MAX_NODES {
            true => Err(self.problem(
                ProblemKind::Limit,
                self.pos,
                &format!("a document has more than {MAX_NODES} keys and values"),
            )),
            false => Ok(()),
        }
    }

    #[cold]
    pub fn too_deep(&self, at: usize) -> Box<Problem> {
        self.problem(
            ProblemKind::Limit,
            at,
            &format!("nested more than {MAX_DEPTH} levels deep"),
        )
    }
}
