//! A chunk's documents: markers, directives, and what follows the root.

use std::ops::Range;

use super::block::After;
use super::parser::{OUTSIDE, Parser, Result};
use super::split::is_directive;
use super::{Parsed, Problem, ProblemKind, Span, Style, merge};

/// Offsets are 32 bits, and decoded text can be longer than its source.
const LONGEST_SOURCE: usize = 1 << 30;

const MAX_FILE_ALIAS_NODES: usize = 4_000_000;

/// Reads one of the chunks that [`split`](super::split()) found. It stops at the first syntax error or limit.
pub fn parse(source: &str, chunk: Range<usize>) -> Parsed {
    let mut parsed = Parsed::default();
    if chunk.end > LONGEST_SOURCE {
        let message = "the file is larger than 1 GiB".to_owned();
        parsed.problems.push(Problem {
            kind: ProblemKind::Limit,
            span: Span::default(),
            message,
        });
        return parsed;
    }
    let start = chunk.end - source[chunk.clone()].trim_start_matches('\u{feff}').len();
    let mut parser = Parser::new(&source[..chunk.end], start);
    // Chunks are read independently, so each takes a share of the file's allowance by its size.
    let share = MAX_FILE_ALIAS_NODES as u64 * chunk.len() as u64 / source.len().max(1) as u64;
    parser.alias_budget = parser.alias_budget.min(share as usize + chunk.len());
    if let Err(problem) = parser.documents(&mut parsed) {
        parsed.problems.push(*parser.root_cause(problem, start));
    }
    parsed
}

impl Parser<'_> {
    fn documents(&mut self, parsed: &mut Parsed) -> Result<()> {
        self.survey()?;
        self.skip(false)?;
        // Why kubectl would not read a further document that has no `---`.
        let mut lost = None;
        loop {
            let marked = self.prologue()?;
            if self.fresh && self.column == OUTSIDE {
                if self.peek() == 0 {
                    return Ok(());
                }
                if self.peek() == b'.' {
                    lost = Some("kubectl ignores this document: it follows `...` with no `---`");
                    self.pass_marker()?;
                }
                continue;
            }
            let is_json = self.json && self.peek() == b'{';
            let lost_here = lost.filter(|_| !marked);
            if let Some(message) = lost_here {
                let span = Span::between(self.pos, self.line_end(self.pos));
                parsed.problems.push(Problem {
                    kind: ProblemKind::LostDocument,
                    span,
                    message: message.to_owned(),
                });
            }
            match self.root(if marked { After::Marker } else { After::Dash }) {
                // kubectl never gets as far as this error.
                Err(problem) if lost_here.is_some() && problem.kind == ProblemKind::Syntax => {
                    return Ok(());
                }
                result => result?,
            }
            let is_json = is_json && self.tree.style(0) == Style::Flow;
            self.finish(parsed);
            // One report covers the rest of a line.
            if lost_here.is_some() && !self.fresh {
                return Ok(());
            }
            lost = (!is_json || self.peek() != b'{')
                .then_some("kubectl ignores everything from here: the document above has ended; check the indentation");
            self.tag_handles = Default::default();
        }
    }

    /// Reads directives and a `---`, and says whether there was one.
    fn prologue(&mut self) -> Result<bool> {
        let start = self.pos;
        while self.pos == self.line_start && is_directive(&self.bytes[self.pos..]) {
            let end = self.line_end(self.pos);
            let mut words = self.source[self.pos..end].split_ascii_whitespace();
            if let (Some("%TAG"), Some(handle), Some(prefix)) =
                (words.next(), words.next(), words.next())
            {
                self.tag_handles.insert(handle, prefix);
            }
            self.advance_to(end);
            self.skip(true)?;
        }
        let marked = self.fresh && self.column == OUTSIDE && self.peek() == b'-';
        if marked {
            self.pass_marker()?;
        } else if self.pos > start {
            return Err(self.error(start, "a directive must be followed by `---`"));
        }
        Ok(marked)
    }

    fn pass_marker(&mut self) -> Result<()> {
        self.advance_to(self.pos + 3);
        self.skip(true)
    }

    fn root(&mut self, after: After) -> Result<()> {
        self.block_node(OUTSIDE, after)?;
        // go-yaml scans one token past the root, and fails only if that is malformed.
        let misplaced = !self.fresh && (self.at_indicator(b'-') || self.at_indicator(b'?'));
        let reserved =
            matches!(self.peek(), b'@' | b'`' | b'%') && !is_directive(&self.bytes[self.pos..]);
        if misplaced || reserved {
            Err(self.unexpected())
        } else {
            Ok(())
        }
    }

    /// Hands over the tree just read, and resets for the next.
    fn finish(&mut self, parsed: &mut Parsed) {
        let mut tree = std::mem::take(&mut self.tree);
        let mut duplicates = std::mem::take(&mut self.duplicates);
        if std::mem::take(&mut self.has_merges) || !duplicates.is_empty() {
            duplicates.sort_by_key(|duplicate| duplicate.second);
            let describe = |key| {
                let name: String = tree
                    .text(key, self.source)
                    .escape_debug()
                    .take(200)
                    .collect();
                (
                    tree.span(key),
                    format!("duplicate key `{name}`; only its last value is kept"),
                )
            };
            let described: Vec<_> = duplicates
                .iter()
                .map(|duplicate| describe(duplicate.second))
                .collect();
            let moved = merge::flatten(&mut tree, self.source);
            for (duplicate, (span, message)) in duplicates.iter().zip(described) {
                let map = moved[duplicate.map as usize];
                let kind = ProblemKind::DuplicateKey {
                    first: duplicate.first,
                    map,
                    tree: parsed.trees.len(),
                };
                parsed.problems.push(Problem {
                    kind,
                    span,
                    message,
                });
            }
        }
        tree.settle(self.size);
        // A chunk nearly always has one tree, and `push` would reserve four.
        if parsed.trees.is_empty() {
            parsed.trees.reserve_exact(1);
        }
        parsed.trees.push(tree);
        self.parent = 0;
        if !self.anchors.is_empty() {
            self.anchors = Default::default();
        }
    }
}
