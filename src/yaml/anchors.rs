//! Anchors and aliases.

use super::parser::{Parser, Result, is_space};
use super::resolve::{is_surely_string, plain_kind};
use super::tags::Tag;
use super::tree::{ALIAS, MERGE, Node};
use super::{Id, MAX_DEPTH, ProblemKind, Style};

/// A copy shares its text, but whoever reads the tree pays for it: this many bytes count as one more node.
const BYTES_PER_NODE: u32 = 128;

/// The anchor and tag before a node.
#[derive(Clone, Copy, Default)]
pub(super) struct Properties<'a> {
    pub anchor: Option<&'a str>,
    pub tag: Option<Tag>,
}

impl Properties<'_> {
    pub const NONE: Self = Self {
        anchor: None,
        tag: None,
    };

    pub fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    /// Kept by value, because a key in the tree has lost its kind.
    Scalar(Node),
    Collection(Id),
}

pub(super) fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

impl<'a> Parser<'a> {
    /// Reads any anchor and tag. In block context it stops at the end of the line.
    pub fn properties(&mut self, flow: bool) -> Result<Properties<'a>> {
        let mut found = Properties::NONE;
        loop {
            match self.peek() {
                b'&' if found.anchor.is_none() => found.anchor = Some(self.anchor_name()?),
                b'!' if found.tag.is_none() => found.tag = Some(self.tag()?),
                _ => return Ok(found),
            }
            if flow {
                self.skip_flow();
            } else {
                self.skip(true)?;
                if self.fresh {
                    return Ok(found);
                }
            }
        }
    }

    /// Joins the properties that one node has on separate lines.
    pub fn combine(
        &self,
        first: &Properties<'a>,
        second: &Properties<'a>,
        at: usize,
    ) -> Result<Properties<'a>> {
        if first.anchor.and(second.anchor).is_some() || first.tag.and(second.tag).is_some() {
            return Err(self.error(at, "a value can have only one anchor and one tag"));
        }
        Ok(Properties {
            anchor: first.anchor.or(second.anchor),
            tag: first.tag.or(second.tag),
        })
    }

    fn anchor_name(&mut self) -> Result<&'a str> {
        let start = self.pos;
        let end = self.after(start + 1, is_name);
        if end == start + 1 || !(is_space(self.byte(end)) || b"?:,]}%@`".contains(&self.byte(end)))
        {
            return Err(self.error(
                start,
                "invalid anchor or alias name; quote a value that starts with `*` or `&`",
            ));
        }
        self.advance_to(end);
        Ok(&self.source[start + 1..end])
    }

    /// Gives a scalar its kind, and records its anchor. An alias had both already.
    #[inline(always)]
    pub fn settle(&mut self, node: &mut Node, properties: &Properties<'a>) -> Result<()> {
        if node.has(ALIAS) || !properties.is_empty() {
            return self.settle_with(node, properties);
        }
        self.resolve_untagged(node);
        Ok(())
    }

    #[inline(always)]
    fn resolve_untagged(&self, node: &mut Node) {
        if node.style == Style::Plain
            && !is_surely_string(self.tree.scalar_bytes(node, self.source))
        {
            let text = self.tree.scalar_text(node, self.source);
            node.kind = plain_kind(text);
            if text == "<<" {
                node.flags |= MERGE;
            }
        }
    }

    fn settle_with(&mut self, node: &mut Node, properties: &Properties<'a>) -> Result<()> {
        if node.has(ALIAS) {
            return self.refuse_properties(properties, self.last_end);
        }
        match properties.tag {
            Some(tag) => self.apply_tag(node, tag)?,
            None => self.resolve_untagged(node),
        }
        if let Some(name) = properties.anchor {
            self.anchors.insert(name, Anchor::Scalar(*node));
        }
        Ok(())
    }

    pub fn refuse_properties(&self, properties: &Properties<'a>, at: usize) -> Result<()> {
        if properties.is_empty() {
            Ok(())
        } else {
            Err(self.error(at, "an alias cannot have an anchor or a tag"))
        }
    }

    /// Reads an alias. A collection is copied into the tree; a scalar is returned, since it may turn out to be a key.
    pub fn alias(&mut self) -> Result<Option<Node>> {
        let at = self.pos;
        let name = self.anchor_name()?;
        match self.anchors.get(name).copied() {
            None => Err(self.error(
                at,
                "unknown alias: no anchor of this name comes earlier in the document",
            )),
            Some(Anchor::Scalar(node)) => {
                self.charge(&node, at)?;
                Ok(Some(Node {
                    flags: (node.flags | ALIAS) & !MERGE,
                    ..node
                }))
            }
            Some(Anchor::Collection(id)) => self.copy(id, at).map(|()| None),
        }
    }

    fn copy(&mut self, first: Id, at: usize) -> Result<()> {
        let end = self.tree.end(first);
        if end == 0 {
            return Err(self.error(at, "this alias refers to a value that contains it"));
        }
        let shift = self.tree.nodes.len() as Id - first;
        let mut open_until = Vec::new();
        for id in first..end {
            let mut node = *self.tree.node(id);
            self.charge(&node, at)?;
            node.flags |= ALIAS;
            node.parent = if id == first {
                self.parent
            } else {
                node.parent + shift
            };
            if node.is_collection() {
                while open_until.pop_if(|until| *until <= id).is_some() {}
                open_until.push(node.high);
                if self.depth + open_until.len() > MAX_DEPTH {
                    return Err(self.too_deep(at));
                }
                node.high += shift;
            }
            self.tree.nodes.push(node);
        }
        Ok(())
    }

    fn charge(&mut self, node: &Node, at: usize) -> Result<()> {
        let text = if node.is_collection() {
            0
        } else {
            node.high - node.low
        };
        let left = self
            .alias_budget
            .checked_sub(1 + (text / BYTES_PER_NODE) as usize);
        self.alias_budget = left.ok_or_else(|| {
            self.problem(ProblemKind::Limit, at, "aliases expand to too much data")
        })?;
        Ok(())
    }
}
