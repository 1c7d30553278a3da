//! Flow context: structure by brackets, which includes JSON. go-yaml ignores indentation here.

use super::anchors::Properties;
use super::keys::OpenMap;
use super::parser::{OUTSIDE, Parser, Result};
use super::tree::{Node, OWNED};
use super::{Kind, Problem, Style};

#[derive(Clone, Copy)]
struct Bracket {
    at: usize,
    closer: u8,
    /// The indentation of the enclosing block collection.
    indent: isize,
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn skip_flow(&mut self) {
        if self.peek() <= b'#' {
            self.skip_space(true, true);
        }
    }

    /// Reads the collection that opens at the cursor, and stops right after its closing bracket.
    pub fn flow_collection(&mut self, indent: isize, properties: &Properties<'a>) -> Result<()> {
        let (kind, closer) = if self.peek() == b'{' {
            (Kind::Map, b'}')
        } else {
            (Kind::List, b']')
        };
        let bracket = Bracket {
            at: self.pos,
            closer,
            indent,
        };
        let id = self.open(kind, Style::Flow, self.pos, properties)?;
        let mut map = OpenMap::new(id);
        let mut items = 0;
        self.pass_punctuation();
        while self.peek() != closer {
            self.check_size()?;
            if kind == Kind::Map {
                self.flow_entry(&mut map, bracket)?;
            } else {
                self.flow_item(bracket)?;
                items += 1;
            }
            if self.peek() == b',' {
                self.pass_punctuation();
            } else if self.peek() != closer {
                return Err(self.missing_comma(bracket));
            }
        }
        self.advance_to(self.pos + 1);
        if kind == Kind::Map {
            return self.close_map(&map);
        }
        self.close(id, items);
        Ok(())
    }

    #[inline]
    fn pass_punctuation(&mut self) {
        self.advance_to(self.pos + 1);
        self.skip_flow();
    }

    /// Reads a node, which may be empty. A collection is pushed; a scalar is returned, as it may be a key.
    fn flow_node(&mut self, bracket: Bracket) -> Result<Option<Node>> {
        let properties = if matches!(self.peek(), b'&' | b'!') {
            self.properties(true)?
        } else {
            Properties::NONE
        };
        let mut node = match self.peek() {
            b'"' | b'\'' => Some(self.quoted()?),
            b'[' | b'{' => self
                .flow_collection(bracket.indent, &properties)
                .map(|()| None)?,
            b'*' => {
                self.refuse_properties(&properties, self.pos)?;
                self.alias()?
            }
            b',' | b']' | b'}' | b':' => Some(Node::empty(self.last_end)),
            _ if self.fresh && self.column == OUTSIDE => return Err(self.unclosed(bracket)),
            _ if self.at_plain(true) => {
                let mut node = self.plain_line(true);
                self.plain_continuation(&mut node, bracket.indent, true)?;
                Some(node)
            }
            _ if self.has_left(bracket) => return Err(self.unclosed(bracket)),
            _ => return Err(self.unexpected()),
        };
        if let Some(node) = &mut node {
            self.settle(node, &properties)?;
        }
        self.skip_flow();
        Ok(node)
    }

    /// Reads what starts an entry or an item, and says whether a `?` marked it as a key.
    #[inline]
    fn flow_head(&mut self, bracket: Bracket) -> Result<(Option<Node>, bool)> {
        let start = self.pos;
        let explicit = self.peek() == b'?';
        if explicit {
            self.pass_punctuation();
        } else if matches!(self.peek(), b',' | b']' | b'}') {
            return Err(self.unexpected());
        }
        let node = self.flow_node(bracket)?;
        if !explicit && self.peek() == b':' {
            if self.line_start > start && self.has_left(bracket) {
                return Err(self.unclosed(bracket));
            }
            self.check_key_extent(start)?;
        }
        Ok((node, explicit))
    }

    fn flow_entry(&mut self, map: &mut OpenMap, bracket: Bracket) -> Result<()> {
        let start = self.pos;
        let key = self
            .flow_head(bracket)?
            .0
            .ok_or_else(|| self.collection_as_key(start))?;
        self.flow_value(map, key, bracket)
    }

    fn flow_value(&mut self, map: &mut OpenMap, key: Node, bracket: Bracket) -> Result<()> {
        self.push_key(map, key)?;
        if self.peek() != b':' {
            return self.push_value(Node::empty(self.last_end), &Properties::NONE);
        }
        self.pass_punctuation();
        if let Some(value) = self.flow_node(bracket)? {
            self.push(value);
        }
        Ok(())
    }

    /// Reads an item of a list, where `key: value` is a map of one entry.
    fn flow_item(&mut self, bracket: Bracket) -> Result<()> {
        let start = self.pos;
        let (node, explicit) = self.flow_head(bracket)?;
        if !explicit && self.peek() != b':' {
            if let Some(node) = node {
                self.push(node);
            }
            return Ok(());
        }
        let key = node.ok_or_else(|| self.collection_as_key(start))?;
        let mut map = OpenMap::new(self.open(Kind::Map, Style::Flow, start, &Properties::NONE)?);
        self.flow_value(&mut map, key, bracket)?;
        self.close_map(&map)
    }

    /// Whether the cursor's line looks like block context again. Only errors go by this.
    #[cold]
    fn has_left(&self, bracket: Bracket) -> bool {
        let indentation = (self.after_spaces(self.line_start) - self.line_start) as isize;
        self.peek() == 0
            || (self.line_start > bracket.at
                && (indentation <= bracket.indent || self.is_marker(self.line_start)))
    }

    #[cold]
    fn missing_comma(&self, bracket: Bracket) -> Box<Problem> {
        if self.has_left(bracket) || matches!(self.peek(), b']' | b'}') {
            return self.unclosed(bracket);
        }
        if self.peek() == b'?' {
            return self.error(
                self.pos,
                "inside brackets, a value that contains `?` must be quoted",
            );
        }
        // Plain text with no comma after it runs on into the next line's key.
        let run_on = self
            .tree
            .nodes
            .last()
            .filter(|node| node.style == Style::Plain && node.has(OWNED));
        let at = run_on
            .filter(|_| self.peek() == b':')
            .map_or(self.last_end, |node| node.span.start as usize);
        self.error(
            at,
            &format!(
                "expected `,` or `{}` after this value",
                char::from(bracket.closer)
            ),
        )
    }

    #[cold]
    fn unclosed(&self, bracket: Bracket) -> Box<Problem> {
        self.error(
            bracket.at,
            &format!(
                "unclosed bracket: no `{}` matches it",
                char::from(bracket.closer)
            ),
        )
    }
}
