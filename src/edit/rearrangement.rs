//! What is to leave and enter one collection. They are spliced together, since each decides where commas go.

use std::ops::Range;

use serde_json::Value;

use super::SourceNode;
use crate::yaml::Id;

/// The number of an edit, with a range of the file and the text to put there.
pub type Replacement = (usize, Range<usize>, String);

pub struct Rearrangement<'a> {
    pub collection: SourceNode<'a>,
    pub children: Vec<SourceNode<'a>>,
    /// For each child, the edit that removes it.
    pub removed_by: Vec<Option<usize>>,
    pub inserted: Vec<Insertion>,
}

pub struct Insertion {
    pub edit: usize,
    /// How many children go before it.
    pub position: usize,
    /// A mapping or list of that one entry.
    pub entry: Value,
}

impl<'a> Rearrangement<'a> {
    pub fn new(collection: SourceNode<'a>) -> Self {
        let children = collection.children();
        Self {
            collection,
            removed_by: vec![None; children.len()],
            children,
            inserted: Vec::new(),
        }
    }

    /// How many children go up to and including this one. Another form of the template may not have it.
    pub fn count_through(&self, child: SourceNode<'_>) -> usize {
        let (id, start): (Id, usize) = (child.0.id(), child.range().start);
        match std::ptr::eq(child.0.document(), self.collection.0.document()) {
            true => self.children.partition_point(|own| own.0.id() <= id),
            false => self
                .children
                .partition_point(|own| own.range().start <= start),
        }
    }

    /// Each child that goes, with its position and its edit.
    pub fn removed(&self) -> impl Iterator<Item = (usize, usize)> {
        self.removed_by
            .iter()
            .enumerate()
            .filter_map(|(index, edit)| Some((index, (*edit)?)))
    }

    /// The positions of the children that stay.
    pub fn kept(&self) -> Vec<usize> {
        (0..self.children.len())
            .filter(|index| self.removed_by[*index].is_none())
            .collect()
    }

    /// The collection when none of its children stays.
    pub fn new_value(&self) -> Value {
        let entries = self.inserted.iter().map(|insertion| &insertion.entry);
        match self.collection.0.is_map() {
            true => Value::Object(
                entries
                    .filter_map(Value::as_object)
                    .flat_map(Clone::clone)
                    .collect(),
            ),
            false => entries
                .filter_map(Value::as_array)
                .flatten()
                .cloned()
                .collect(),
        }
    }
}

impl Insertion {
    /// Of the children that stay, the last one before it.
    pub fn previous(&self, kept: &[usize]) -> Option<usize> {
        kept[..kept.partition_point(|index| *index < self.position)]
            .last()
            .copied()
    }
}
