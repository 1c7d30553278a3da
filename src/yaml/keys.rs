//! Map keys: making them strings, and finding duplicates.

use foldhash::{HashMap, HashMapExt};

use super::parser::{Parser, Result};
use super::resolve::{self, Value};
use super::tree::{KEY, MERGE, Node, key_hash, map_bit};
use super::{Id, Kind, Problem, Span};

/// go-yaml looks no further than this many characters for the `:` of a key.
const LONGEST_KEY: usize = 1024;

/// Up to this many keys, comparing each pair beats hashing.
const FEW_KEYS: usize = 16;

pub(super) struct Duplicate {
    pub map: Id,
    pub first: Span,
    pub second: Id,
}

/// A map being read.
pub(super) struct OpenMap {
    id: Id,
    len: u32,
    /// One bit for each key. Most maps never set a bit twice, and need no search for duplicates.
    seen: u64,
    collisions: u64,
    digest: u8,
    has_merge: bool,
}

impl OpenMap {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn new(id: Id) -> Self {
        Self {
            id,
            len: 0,
            seen: 0,
            collisions: 0,
            digest: 0,
            has_merge: false,
        }
    }
}

#[inline]
fn key_bit(key: &Node) -> u64 {
    1 << (key.digest >> 2)
}

impl Parser<'_> {
    #[inline(always)]
    pub fn push_key(&mut self, map: &mut OpenMap, mut key: Node) -> Result<()> {
        if key.kind != Kind::String {
            self.stringify(&mut key)?;
        }
        key.digest = key_hash(self.tree.scalar_bytes(&key, self.source));
        map.digest |= map_bit(key.digest);

        let bit = key_bit(&key);
        map.collisions |= map.seen & bit;
        map.seen |= bit;
        map.len += 1;
        map.has_merge |= key.has(MERGE);
        key.flags |= KEY;
        self.push(key);
        Ok(())
    }

    #[cold]
    fn stringify(&mut self, key: &mut Node) -> Result<()> {
        let text = match resolve::value(self.tree.scalar_text(key, self.source)) {
            Value::Bool(value) => value.to_string(),
            Value::Int(value) if key.kind == Kind::Float => resolve::float_key(value as f64),
            Value::Int(value) => value.to_string(),
            Value::Float(value) => resolve::float_key(value),
            Value::Null | Value::String => {
                return Err(self.error(key.span.start as usize, "a key cannot be empty or null"));
            }
        };
        self.tree.replace_text(key, &text);
        Ok(())
    }

    /// Checks that the key from `start` to the `:` at the cursor is short enough to need no `?`.
    #[inline(always)]
    pub fn check_key_extent(&self, start: usize) -> Result<()> {
        if self.line_start <= start && self.pos - start <= LONGEST_KEY {
            return Ok(());
        }
        self.check_long_key(start)
    }

    #[cold]
    fn check_long_key(&self, start: usize) -> Result<()> {
        if self.line_start > start {
            return Err(self.error(start, "a key and its `:` must be on one line"));
        }
        if self.pos - start > LONGEST_KEY
            && !self.json
            && self.source[start..self.pos].chars().count() > LONGEST_KEY
        {
            return Err(self.error(start, "a key cannot be longer than 1024 characters"));
        }
        Ok(())
    }

    #[cold]
    pub fn collection_as_key(&self, at: usize) -> Box<Problem> {
        if at > 0 && self.bytes[at - 1..].starts_with(b"{{") {
            return self.error(
                at - 1,
                "a value that starts with `{{` must be quoted, or rendered first",
            );
        }
        self.error(at, "a key cannot be a list or a map")
    }

    #[inline]
    pub fn close_map(&mut self, map: &OpenMap) -> Result<()> {
        self.close(map.id, map.len);
        self.tree.nodes[map.id as usize].digest = map.digest;
        if map.collisions != 0 {
            self.find_duplicates(map);
        }
        if map.has_merge {
            self.check_merges(map.id)
        } else {
            Ok(())
        }
    }

    fn find_duplicates(&mut self, map: &OpenMap) {
        let tree = &self.tree;
        let suspects = tree
            .entries(map.id)
            .filter(|&(key, _)| !tree.node(key).has(MERGE))
            .filter(|&(key, _)| key_bit(tree.node(key)) & map.collisions != 0)
            .map(|(key, _)| (key, tree.scalar_bytes(tree.node(key), self.source)));
        let mut few: [(Id, &[u8]); FEW_KEYS] = Default::default();
        let is_large = map.len as usize > 4 * FEW_KEYS;
        let mut many = HashMap::with_capacity(if is_large { map.len as usize } else { 0 });
        for (index, (key, text)) in suspects.enumerate() {
            let earlier = few[..index.min(FEW_KEYS)]
                .iter()
                .find(|(_, other)| *other == text);
            let first = match earlier {
                Some(&(first, _)) => first,
                None if index < FEW_KEYS => key,
                None => *many.entry(text).or_insert(key),
            };
            if let Some(slot) = few.get_mut(index) {
                *slot = (key, text);
            }
            if first != key {
                self.duplicates.push(Duplicate {
                    map: map.id,
                    first: tree.span(first),
                    second: key,
                });
            }
        }
    }

    fn check_merges(&mut self, map: Id) -> Result<()> {
        self.has_merges = true;
        let tree = &self.tree;
        for (key, value) in tree
            .entries(map)
            .filter(|&(key, _)| tree.node(key).has(MERGE))
        {
            let is_map = |id| tree.kind(id) == Kind::Map;
            if !(is_map(value) || (tree.kind(value) == Kind::List && tree.items(value).all(is_map)))
            {
                return Err(self.error(
                    tree.span(key).start as usize,
                    "`<<` needs a map or a list of maps to merge",
                ));
            }
        }
        Ok(())
    }
}
