//! Block context: structure by indentation.

use super::anchors::Properties;
use super::keys::OpenMap;
use super::parser::{Parser, Result};
use super::tree::Node;
use super::{Kind, Problem, Style};

/// What comes before a node, which decides what may start it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum After {
    /// `key:`. A collection must start on a new line, but a list need not be indented.
    Key,
    /// `-`, or nothing. A collection may start on the same line.
    Dash,
    /// `?` or its `:`, which have both freedoms.
    Explicit,
    /// `---`, which has neither.
    Marker,
}

impl<'a> Parser<'a> {
    /// Reads the node at the cursor, inside a collection indented by `indent`.
    pub fn block_node(&mut self, indent: isize, after: After) -> Result<()> {
        let mut outer = Properties::NONE;
        loop {
            if self.fresh && self.column <= indent {
                return self.unindented(indent, after, &outer);
            }
            let start = self.pos;
            let column = (start - self.line_start) as isize;
            let may_nest = self.fresh || matches!(after, After::Dash | After::Explicit);
            let mut inner = Properties::NONE;
            match self.peek() {
                b'-' if may_nest && self.at_indicator(b'-') => {
                    return self.block_list(column, false, &outer);
                }
                b'?' if may_nest && self.at_indicator(b'?') => {
                    let map = OpenMap::new(self.open(Kind::Map, Style::Block, start, &outer)?);
                    return self.block_entries(map, column);
                }
                b'&' | b'!' => {
                    inner = self.properties(false)?;
                    // Properties that end their line belong to what follows, not to its first key.
                    if self.fresh {
                        outer = self.combine(&outer, &inner, start)?;
                        continue;
                    }
                }
                _ => {}
            }
            let is_plain = self.at_plain(false);
            let mut node = if is_plain {
                self.plain_line(false)
            } else if matches!(self.peek(), b'|' | b'>') {
                self.block_scalar(indent)?
            } else if let Some(node) = self.marked_node(indent, &outer, &inner)? {
                node
            } else {
                return Ok(());
            };
            if is_plain && may_nest && !self.ascii {
                self.check_invisible(&node)?;
            }
            if !self.fresh && self.at_indicator(b':') {
                if !may_nest {
                    return Err(self.colon_in_value());
                }
                let mut map = OpenMap::new(self.open(Kind::Map, Style::Block, start, &outer)?);
                self.block_entry(&mut map, node, &inner, start, column)?;
                return self.block_entries(map, column);
            }
            if is_plain {
                self.finish_plain_value(&mut node, indent, may_nest)?;
            }
            let properties = if outer.is_empty() {
                inner
            } else {
                self.combine(&outer, &inner, start)?
            };
            return self.push_value(node, &properties);
        }
    }

    /// A node whose next token is not indented: empty, but for two exceptions.
    fn unindented(
        &mut self,
        indent: isize,
        after: After,
        properties: &Properties<'a>,
    ) -> Result<()> {
        let level = self.column == indent && indent >= 0;
        if level && after != After::Dash && self.at_indicator(b'-') {
            return self.block_list(indent, true, properties);
        }
        let is_block_scalar = level && matches!(self.peek(), b'|' | b'>');
        let node = if is_block_scalar {
            self.block_scalar(indent)?
        } else {
            Node::empty(self.last_end)
        };
        self.push_value(node, properties)
    }

    /// Reads a node that starts with punctuation. A collection is pushed; a scalar is returned, as it may be a key.
    fn marked_node(
        &mut self,
        indent: isize,
        outer: &Properties<'a>,
        inner: &Properties<'a>,
    ) -> Result<Option<Node>> {
        let start = self.pos;
        let node = match self.peek() {
            b'"' | b'\'' => Some(self.quoted()?),
            b'[' | b'{' => {
                let properties = self.combine(outer, inner, start)?;
                self.flow_collection(indent, &properties)?;
                None
            }
            b'*' => {
                self.refuse_properties(inner, start)?;
                let node = self.alias()?;
                if node.is_none() {
                    self.refuse_properties(outer, start)?;
                }
                node
            }
            b':' if !inner.is_empty() => return Ok(Some(Node::empty(self.last_end))),
            _ => return Err(self.unexpected()),
        };
        if self.json && self.depth == 0 {
            self.skip_flow();
        } else {
            self.skip(true)?;
        }
        if node.is_none() && !self.fresh && self.at_indicator(b':') {
            return Err(self.collection_as_key(start));
        }
        Ok(node)
    }

    #[inline(always)]
    pub fn push_value(&mut self, mut node: Node, properties: &Properties<'a>) -> Result<()> {
        self.settle(&mut node, properties)?;
        self.push(node);
        Ok(())
    }

    #[inline(always)]
    fn finish_plain_value(
        &mut self,
        node: &mut Node,
        indent: isize,
        could_be_key: bool,
    ) -> Result<()> {
        self.finish_plain(node, indent)?;
        if self.fresh {
            Ok(())
        } else {
            Err(self.colon_in_continuation(node, could_be_key))
        }
    }

    fn block_list(
        &mut self,
        column: isize,
        unindented: bool,
        properties: &Properties<'a>,
    ) -> Result<()> {
        let id = self.open(Kind::List, Style::Block, self.pos, properties)?;
        let mut len = 0;
        loop {
            self.check_size()?;
            len += 1;
            self.advance_to(self.pos + 1);
            self.skip(false)?;
            self.block_node(column, After::Dash)?;
            if !self.continues(column)? {
                break;
            }
            if !self.at_indicator(b'-') {
                if unindented {
                    break;
                }
                return Err(self.error(
                    self.pos,
                    "bad indentation, or a list item that lacks its `- `",
                ));
            }
        }
        self.close(id, len);
        Ok(())
    }

    /// Whether the next token belongs to the collection at `column`.
    #[inline]
    fn continues(&self, column: isize) -> Result<bool> {
        if !self.fresh {
            return Err(self.error(
                self.pos,
                "unexpected text after a value; quote the whole value",
            ));
        }
        if self.column > column {
            return Err(self.error(
                self.pos,
                "bad indentation: this line does not line up with the ones above",
            ));
        }
        Ok(self.column == column)
    }

    /// Reads the remaining entries of a map and closes it.
    fn block_entries(&mut self, mut map: OpenMap, column: isize) -> Result<()> {
        while map.is_empty() || self.continues(column)? {
            self.check_size()?;
            let start = self.pos;
            if !self.at_plain(false) {
                self.marked_entry(&mut map, column)?;
                continue;
            }
            let key = self.plain_line(false);
            if self.peek() != b':' {
                return Err(self.missing_colon(start));
            }
            if !self.ascii {
                self.check_invisible(&key)?;
            }
            self.block_entry(&mut map, key, &Properties::NONE, start, column)?;
        }
        self.close_map(&map)
    }

    /// Reads an entry from the `:` after its key.
    #[inline(always)]
    fn block_entry(
        &mut self,
        map: &mut OpenMap,
        mut key: Node,
        properties: &Properties<'a>,
        start: usize,
        column: isize,
    ) -> Result<()> {
        self.check_key_extent(start)?;
        self.settle(&mut key, properties)?;
        self.push_key(map, key)?;
        self.advance_to(self.pos + 1);
        self.skip(true)?;
        // `key: word` is most of every manifest.
        if !self.fresh && self.peek().is_ascii_alphanumeric() {
            let mut value = self.plain_line(false);
            if self.peek() == b':' {
                return Err(self.colon_in_value());
            }
            self.finish_plain_value(&mut value, column, false)?;
            return self.push_value(value, &Properties::NONE);
        }
        self.block_node(column, After::Key)
    }

    /// Reads an entry whose key starts with punctuation.
    #[inline(never)]
    fn marked_entry(&mut self, map: &mut OpenMap, column: isize) -> Result<()> {
        let start = self.pos;
        if self.at_indicator(b'?') {
            return self.explicit_entry(map, column);
        }
        if self.at_indicator(b'-') {
            return Err(self.error(
                start,
                "bad indentation: a list item among the keys of a map",
            ));
        }
        let properties = self.properties(false)?;
        let key = if self.line_start > start || self.peek() == 0 {
            None
        } else if self.at_plain(false) {
            Some(self.plain_line(false))
        } else {
            self.marked_node(column, &Properties::NONE, &properties)?
        };
        match key {
            Some(key) if !self.fresh && self.at_indicator(b':') => {
                self.block_entry(map, key, &properties, start, column)
            }
            _ => Err(self.missing_colon(start)),
        }
    }

    fn explicit_entry(&mut self, map: &mut OpenMap, column: isize) -> Result<()> {
        let (start, id) = (self.pos, self.tree.nodes.len());
        self.explicit_node(column)?;
        let key = self.tree.nodes[id];
        if key.is_collection() {
            return Err(self.collection_as_key(start));
        }
        self.tree.nodes.truncate(id);
        self.push_key(map, key)?;
        if self.continues(column)? && self.at_indicator(b':') {
            self.explicit_node(column)
        } else {
            self.push_value(Node::empty(self.last_end), &Properties::NONE)
        }
    }

    fn explicit_node(&mut self, column: isize) -> Result<()> {
        self.advance_to(self.pos + 1);
        self.skip(false)?;
        self.block_node(column, After::Explicit)
    }

    #[cold]
    fn missing_colon(&self, start: usize) -> Box<Problem> {
        self.error(
            start,
            "expected `key: value`; a colon, the space after it, or indentation is missing",
        )
    }

    #[cold]
    fn colon_in_value(&self) -> Box<Problem> {
        self.error(
            self.pos,
            "`: ` inside a value; quote the value, or start a new line",
        )
    }

    /// Plain text ran on into a line that looks like an entry.
    #[cold]
    fn colon_in_continuation(&self, node: &Node, could_be_key: bool) -> Box<Problem> {
        if could_be_key {
            return self.missing_colon(node.span.start as usize);
        }
        let message = "bad indentation, or `: ` inside a value that continues from the line above";
        self.error(self.after_blanks(self.line_start), message)
    }
}
