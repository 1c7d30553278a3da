//! A document as a flat tape of nodes in preorder.

use std::cell::Cell;
use std::ops::Range;

use super::MAX_NODES;
use super::resolve::{self, Value};

/// A node's place in its tree. The root is 0, and a map's children alternate key, value.
pub type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Null,
    Bool,
    Int,
    Float,
    String,
    Map,
    List,
}

/// How a node is written. `Block` and `Flow` are the styles of collections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    Block,
    Flow,
}

/// Byte offsets in the whole source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// `parse` refuses sources whose offsets would not fit.
    pub(super) fn between(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }
}

/// The text is in the tree's buffer rather than the source.
pub(super) const OWNED: u8 = 1;
pub(super) const KEY: u8 = 2;
pub(super) const ALIAS: u8 = 4;
/// A `<<` that merges when it is a key.
pub(super) const MERGE: u8 = 8;
const OPEN: u8 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub span: Span,
    pub parent: Id,
    /// A scalar's text starts here. A collection keeps its length here.
    pub low: u32,
    /// A scalar's text ends here. A collection keeps the id after its subtree here, or 0 until it is closed.
    pub high: u32,
    pub kind: Kind,
    pub style: Style,
    pub flags: u8,
    /// What spares a lookup from reading text. A key has its `key_hash` here. A map has a bit for each of its keys,
    /// which ends most lookups of a key that it lacks.
    pub digest: u8,
}

/// The digest of a map that may have any key.
pub(super) const ANY_KEY: u8 = u8::MAX;

/// It reads so little of a key that the compiler works it out for a literal.
#[inline(always)]
pub(super) fn key_hash(key: &[u8]) -> u8 {
    let ends = match key {
        [] => 0,
        [only] => u32::from(*only) << 8,
        [first, .., last] => u32::from(*first) << 8 | u32::from(*last) << 16,
    };
    ((ends ^ key.len() as u32).wrapping_mul(0x9e37_79b1) >> 24) as u8
}

/// A key's bit in the digest of its map.
#[inline(always)]
pub(super) fn map_bit(key_hash: u8) -> u8 {
    1 << (key_hash >> 5)
}

impl Node {
    pub fn string(style: Style, span: Span, text: Span, flags: u8) -> Self {
        Self {
            span,
            parent: 0,
            low: text.start,
            high: text.end,
            kind: Kind::String,
            style,
            flags,
            digest: 0,
        }
    }

    /// An omitted value.
    pub fn empty(at: usize) -> Self {
        let span = Span::between(at, at);
        Self::string(Style::Plain, span, span, 0)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind, Kind::Map | Kind::List)
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

/// One document. Methods that take a `source` need the text that it was parsed from.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    /// Text that differs from its source: escaped, folded or replaced.
    pub(super) owned: String,
}

/// In bytes. The tree of a larger document gets room of its own, and stays there.
const LARGE_DOCUMENT: usize = 64 << 10;

/// Aliases can give a small document more nodes than this. It then keeps the buffer that it grew in.
const MOST_COPIED: usize = 1 << 17;

/// Few documents have more nodes for their size, and room takes no memory until it is used.
const BYTES_PER_NODE: usize = 16;

/// Room does take address space, and a larger document may be one long string.
const MOST_FORESEEN_BYTES: usize = 4 << 20;

thread_local! {
    /// Every parse of a small document on a thread grows the same buffer, so that none leaves a trail of outgrown ones.
    static SCRATCH: Cell<Tree> = Cell::default();
}

impl Tree {
    /// An empty tree for a document of this many bytes.
    pub(super) fn scratch(size: usize) -> Self {
        if size <= LARGE_DOCUMENT {
            return SCRATCH.take();
        }

        let size = size.min(MOST_FORESEEN_BYTES);
        Self {
            nodes: Vec::with_capacity((size / BYTES_PER_NODE).min(MAX_NODES)),
            owned: String::with_capacity(size),
        }
    }

    /// Moves a finished tree out of the scratch buffer. `size` is what `scratch` was given.
    pub(super) fn settle(&mut self, size: usize) {
        let length = self.nodes.len();
        if size > LARGE_DOCUMENT || length > MOST_COPIED {
            return;
        }

        let mut nodes = Vec::with_capacity(length);
        nodes.append(&mut self.nodes);
        let owned = self.owned.clone();
        self.owned.clear();
        SCRATCH.set(std::mem::replace(self, Self { nodes, owned }));
    }

    #[inline]
    pub(super) fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    #[inline]
    pub fn kind(&self, id: Id) -> Kind {
        self.node(id).kind
    }

    #[inline]
    pub fn style(&self, id: Id) -> Style {
        self.node(id).style
    }

    #[inline]
    pub fn parent(&self, id: Id) -> Option<Id> {
        (id != 0).then(|| self.node(id).parent)
    }

    /// Whether an alias or a merge copied the node. A copy has the span of its original.
    #[inline]
    pub fn is_alias(&self, id: Id) -> bool {
        self.node(id).has(ALIAS)
    }

    /// The node's own text: with quotes or a `|` header, without anchor, tag, or what trails it.
    #[inline]
    pub fn span(&self, id: Id) -> Span {
        self.node(id).span
    }

    /// The number of entries or items; 0 for a scalar.
    #[inline]
    pub fn len(&self, id: Id) -> usize {
        let node = self.node(id);
        if node.is_collection() {
            node.low as usize
        } else {
            0
        }
    }

    /// The id after the node's subtree.
    #[inline]
    pub fn end(&self, id: Id) -> Id {
        let node = self.node(id);
        if node.is_collection() {
            node.high
        } else {
            id + 1
        }
    }

    /// A string's decoded value, another scalar's text as written, or "" for a collection.
    #[inline(always)]
    pub fn text<'a>(&'a self, id: Id, source: &'a str) -> &'a str {
        let node = self.node(id);
        // Comparing a literal "" is very slow with some C libraries, since it points at no memory.
        if node.is_collection() {
            &source[..0]
        } else {
            self.scalar_text(node, source)
        }
    }

    #[inline(always)]
    pub(super) fn scalar_text<'a>(&'a self, node: &Node, source: &'a str) -> &'a str {
        let home = if node.has(OWNED) { &self.owned } else { source };
        &home[node.low as usize..node.high as usize]
    }

    #[inline(always)]
    pub(super) fn scalar_bytes<'a>(&'a self, node: &Node, source: &'a str) -> &'a [u8] {
        let home = if node.has(OWNED) { &self.owned } else { source };
        &home.as_bytes()[node.low as usize..node.high as usize]
    }

    pub fn as_bool(&self, id: Id, source: &str) -> Option<bool> {
        match (self.kind(id) == Kind::Bool).then(|| resolve::value(self.text(id, source)))? {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// `None` also for an `Int` above `i64::MAX`.
    pub fn as_i64(&self, id: Id, source: &str) -> Option<i64> {
        match (self.kind(id) == Kind::Int).then(|| resolve::value(self.text(id, source)))? {
            Value::Int(value) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The value of an `Int` or a `Float`.
    pub fn as_f64(&self, id: Id, source: &str) -> Option<f64> {
        match matches!(self.kind(id), Kind::Int | Kind::Float)
            .then(|| resolve::value(self.text(id, source)))?
        {
            Value::Int(value) => Some(value as f64),
            Value::Float(value) => Some(value),
            _ => None,
        }
    }

    /// A list's items; none for another kind.
    #[inline]
    pub fn items(&self, id: Id) -> impl Iterator<Item = Id> + Clone {
        self.children(id, Kind::List, 0)
    }

    /// A map's keys and values; none for another kind.
    #[inline]
    pub fn entries(&self, id: Id) -> impl Iterator<Item = (Id, Id)> + Clone {
        self.children(id, Kind::Map, 1)
            .map(|value| (value - 1, value))
    }

    /// The values in a collection, each of which follows `keys` key nodes.
    #[inline]
    fn children(&self, id: Id, kind: Kind, keys: u32) -> impl Iterator<Item = Id> + Clone {
        let count = if self.kind(id) == kind {
            self.len(id)
        } else {
            0
        };
        let mut next = id + 1;
        (0..count).map(move |_| {
            let value = next + keys;
            next = self.end(value);
            value
        })
    }

    /// The value of a key, by linear search.
    #[inline(always)]
    pub fn get(&self, id: Id, key: &str, source: &str) -> Option<Id> {
        let hash = key_hash(key.as_bytes());
        let map = self.nodes.get(id as usize)?;
        if map.digest & map_bit(hash) == 0 {
            return None;
        }
        self.search(id, hash, key, source)
    }

    #[inline(never)]
    fn search(&self, id: Id, hash: u8, key: &str, source: &str) -> Option<Id> {
        let map = self.node(id);
        if map.kind != Kind::Map {
            return None;
        }

        let nodes = self.nodes.get(..map.high as usize)?;
        let mut at = id as usize + 1;
        let candidate = loop {
            let name = nodes.get(at)?;
            if name.digest == hash {
                break name;
            }

            let value = nodes.get(at + 1)?;
            at = if value.is_collection() {
                value.high as usize
            } else {
                at + 2
            };
        };

        if self.says(candidate, key, source) {
            Some(at as Id + 1)
        } else {
            self.search_by_text(id, key, source)
        }
    }

    /// For when another key has the same hash.
    #[cold]
    #[inline(never)]
    fn search_by_text(&self, id: Id, key: &str, source: &str) -> Option<Id> {
        let mut entries = self.entries(id);
        let (_, value) = entries.find(|&(name, _)| self.says(self.node(name), key, source))?;
        Some(value)
    }

    #[inline(always)]
    fn says(&self, scalar: &Node, text: &str, source: &str) -> bool {
        (scalar.high - scalar.low) as usize == text.len()
            && are_equal(self.scalar_bytes(scalar, source), text.as_bytes())
    }

    fn subtree(&self, id: Id) -> &[Node] {
        &self.nodes[id as usize..self.end(id) as usize]
    }

    /// Every key with this name, at any depth below a node.
    pub fn keys_named<'a>(
        &'a self,
        id: Id,
        name: &'a str,
        source: &'a str,
    ) -> impl Iterator<Item = Id> + 'a {
        let (mut start, end) = (id, self.end(id));

        std::iter::from_fn(move || {
            let key = self.next_key_named(start..end, name, source)?;
            start = key + 1;
            Some(key)
        })
    }

    /// The first key with this name among these nodes.
    pub fn next_key_named(&self, ids: Range<Id>, name: &str, source: &str) -> Option<Id> {
        let nodes = self.nodes.get(ids.start as usize..ids.end as usize)?;

        let hash = key_hash(name.as_bytes());
        for (offset, node) in nodes.iter().enumerate() {
            if node.digest == hash && node.has(KEY) && self.says(node, name, source) {
                return Some(ids.start + offset as Id);
            }
        }
        None
    }

    /// About how long a node is as compact JSON. Escapes are left out, so it is never too high.
    pub fn json_size(&self, id: Id) -> usize {
        let size = |node: &Node| match node.kind {
            Kind::Map | Kind::List => 2,
            kind => (node.high - node.low) as usize + if kind == Kind::String { 3 } else { 1 },
        };
        self.subtree(id).iter().map(size).sum()
    }

    /// Whether two subtrees have the same nodes in the same order.
    pub fn is_identical(
        &self,
        id: Id,
        source: &str,
        (other, other_id, other_source): (&Self, Id, &str),
    ) -> bool {
        let (ours, theirs) = (self.subtree(id), other.subtree(other_id));
        let is_same = |(a, b): (&Node, &Node)| match a.is_collection() {
            _ if a.kind != b.kind => false,
            true => a.low == b.low,
            false => are_equal(
                self.scalar_bytes(a, source),
                other.scalar_bytes(b, other_source),
            ),
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_same)
    }

    #[inline]
    pub fn is_key(&self, id: Id) -> bool {
        self.node(id).has(KEY)
    }

    /// The key of a map's value. Keys are scalars, so it is the node before.
    #[inline]
    pub fn key_of(&self, id: Id) -> Option<Id> {
        id.checked_sub(1).filter(|&key| self.is_key(key))
    }

    /// Makes a scalar a string with this text. A collection is left alone.
    pub fn set_text(&mut self, id: Id, text: &str) {
        let mut node = *self.node(id);
        if !node.is_collection() {
            self.replace_text(&mut node, text);
            self.nodes[id as usize] = node;
        }
        if node.has(KEY) {
            self.nodes[id as usize].digest = key_hash(text.as_bytes());
            self.nodes[node.parent as usize].digest = ANY_KEY;
        }
    }

    /// Gives a scalar this text, typed as if it stood there unquoted.
    pub fn set_plain(&mut self, id: Id, text: &str) {
        self.set_text(id, text);
        if !self.node(id).is_collection() {
            self.nodes[id as usize].kind = resolve::plain_kind(text);
        }
    }

    pub(super) fn replace_text(&mut self, node: &mut Node, text: &str) {
        node.low = self.owned.len() as u32;
        self.owned.push_str(text);
        node.high = self.owned.len() as u32;
        node.kind = Kind::String;
        node.flags |= OWNED;
    }

    /// Records that a template may put more in the node than the tree shows.
    pub fn mark_open(&mut self, id: Id) {
        self.nodes[id as usize].flags |= OPEN;
    }

    #[inline]
    pub fn is_open(&self, id: Id) -> bool {
        self.node(id).has(OPEN)
    }
}

/// Like `==`, and much faster for names and for the empty string.
#[inline]
pub fn is_same_text(a: &str, b: &str) -> bool {
    are_equal(a.as_bytes(), b.as_bytes())
}

/// Most keys are short, and a call to compare them would cost more than the comparison.
#[inline(always)]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    /// Whether the first and the last bytes agree, which for up to twice as many is all of them.
    #[inline(always)]
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            0..4 => a.iter().zip(b).all(|(a, b)| a == b),
            4..8 => ends_agree::<4>(a, b),
            8..=16 => ends_agree::<8>(a, b),
            _ => a == b,
        }
}
