//! Lines up the keys of two mappings, like a database's outer join.
//!
//! Equal keys are joined first. A key from a template may hold a hole (an expression whose value
//! is unknown), so the keys that are left are then joined where they may be equal.

use foldhash::HashMap;

use super::loops::is_repeated;
use crate::model::{Node, pattern};
use crate::template::hole::{self, Piece};

/// Up to this many keys, searching through them is faster than building an index.
const MOST_SEARCHED: usize = 16;

/// A key, its old value and its new value. A side that lacks the key has an unwritten node.
type Row<'a> = (&'a str, Node<'a>, Node<'a>);

/// Every key of either mapping with both values: the old keys in their order, then the new ones.
/// A key with a hole takes the first unmatched key that it fits.
pub fn join<'a>(old: Node<'a>, new: Node<'a>) -> Vec<Row<'a>> {
    join_strictly(old, new, |_| false)
}

/// Like [`join`], where `must_be_named` picks old values that the new mapping has only if it names
/// their key. No loop stands for those, and no key that is all expression.
pub fn join_strictly<'a>(
    old: Node<'a>,
    new: Node<'a>,
    must_be_named: impl Fn(Node<'a>) -> bool,
) -> Vec<Row<'a>> {
    let mut unmatched = Unmatched::new(new);

    let mut rows = Vec::with_capacity(old.len());
    for (key, old_value) in old.entries() {
        let new_value = match unmatched.take(key) {
            Some(new_value) => new_value,
            None if must_be_named(old_value) => new.without(key),
            None => new.lacking(key),
        };
        rows.push((key, old_value, new_value));
    }

    for (key, new_value) in unmatched.entries.into_iter().flatten() {
        let may_fit = old.is_open() || (new.is_open() && hole::has_holes(key));
        let can_stand_for = |old_value| !must_be_named(old_value) || names_one_key(key, new_value);

        if may_fit && let Some(slot) = free_slot(&mut rows, key, can_stand_for) {
            *slot = new_value;
        } else if !is_loop_entry(key, new_value) {
            rows.push((key, old.lacking(key), new_value));
        }
    }

    rows.retain(|(key, old_value, new_value)| {
        new_value.is_written() || !is_loop_entry(key, *old_value)
    });
    rows
}

/// The place for the new value in the first row that has no new value, and whose key may equal `key`.
fn free_slot<'r, 'a>(
    rows: &'r mut [Row<'a>],
    key: &str,
    can_stand_for: impl Fn(Node<'a>) -> bool,
) -> Option<&'r mut Node<'a>> {
    for (old_key, old_value, new_value) in rows {
        if !new_value.is_written() && pattern::may_equal(old_key, key) && can_stand_for(*old_value)
        {
            return Some(new_value);
        }
    }
    None
}

/// Whether an entry says which key it is, as `{{ domain }}/role` does outside a loop.
fn names_one_key(key: &str, value: Node<'_>) -> bool {
    !is_loop_entry(key, value) && hole::pieces(key).iter().any(Piece::has_words)
}

/// Whether a loop over an unknown mapping wrote this entry. The loop may run no times, so it is no
/// difference that the other side lacks the entry.
fn is_loop_entry(key: &str, value: Node<'_>) -> bool {
    hole::has_holes(key) && is_repeated(value)
}

/// The entries of the new mapping that no old key has taken yet.
struct Unmatched<'a> {
    /// An entry that is taken leaves `None`.
    entries: Vec<Option<(&'a str, Node<'a>)>>,
    /// Where each key is in `entries`. It is empty for a small mapping.
    positions: HashMap<&'a str, usize>,
}

impl<'a> Unmatched<'a> {
    fn new(mapping: Node<'a>) -> Self {
        let entries: Vec<_> = mapping.entries().map(Some).collect();

        let mut positions = HashMap::default();
        if entries.len() > MOST_SEARCHED {
            positions.reserve(entries.len());
            for (position, (key, _)) in mapping.entries().enumerate() {
                positions.insert(key, position);
            }
        }

        Self { entries, positions }
    }

    fn take(&mut self, key: &str) -> Option<Node<'a>> {
        let position = self.position_of(key)?;
        let (_, value) = self.entries[position].take()?;
        Some(value)
    }

    fn position_of(&self, key: &str) -> Option<usize> {
        if !self.positions.is_empty() {
            return self.positions.get(key).copied();
        }

        self.entries
            .iter()
            .position(|entry| entry.is_some_and(|(other, _)| other == key))
    }
}
