//! Lines up the keys of two mappings.

use foldhash::HashMap;

use super::loops::is_repeated;
use crate::model::{Node, pattern};
use crate::template::hole;

/// Every key of either mapping with both values, in upstream's order and then ours. A key with a hole takes the
/// first unmatched key that it fits.
pub fn join<'a>(theirs: Node<'a>, ours: Node<'a>) -> Vec<(&'a str, Node<'a>, Node<'a>)> {
    let mut unmatched: Vec<Option<(&str, Node<'_>)>> = ours.entries().map(Some).collect();
    let positions: HashMap<&str, usize> = match unmatched.len() {
        0..=16 => HashMap::default(),
        _ => ours
            .entries()
            .enumerate()
            .map(|(position, (key, _))| (key, position))
            .collect(),
    };
    let mut joined = Vec::with_capacity(theirs.len());
    for (key, value) in theirs.entries() {
        let position = if positions.is_empty() {
            unmatched
                .iter()
                .position(|entry| entry.is_some_and(|(other, _)| other == key))
        } else {
            positions.get(key).copied()
        };
        let own = position.and_then(|position| unmatched[position].take());
        joined.push((
            key,
            value,
            own.map_or_else(|| ours.lacking(key), |(_, own)| own),
        ));
    }
    for (key, value) in unmatched.into_iter().flatten() {
        let fits = |entry: &&mut (&str, Node<'_>, Node<'_>)| {
            !entry.2.is_written() && pattern::may_equal(entry.0, key)
        };
        let may_fit = theirs.is_open() || ours.is_open() && hole::has_holes(key);
        match may_fit.then(|| joined.iter_mut().find(fits)).flatten() {
            Some(entry) => entry.2 = value,
            // A loop over an unknown mapping may run no times.
            None if hole::has_holes(key) && is_repeated(value) => {}
            None => joined.push((key, theirs.lacking(key), value)),
        }
    }
    joined.retain(|(key, value, own)| {
        own.is_written() || !(hole::has_holes(key) && is_repeated(*value))
    });
    joined
}
