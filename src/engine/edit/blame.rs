//! Finds the edits that most likely caused something that came out wrong.

use foldhash::HashMap;

use crate::edit::{Refusal, VerifyError};
use crate::model::{Identity, Path};

/// The path and number of each edit of a pass (a set of edits that are checked together), by the object that it was
/// planned for.
#[derive(Default)]
pub struct PlannedEdits<'a> {
    by_object: HashMap<&'a Identity, Vec<(Path, usize)>>,
}

impl<'a> PlannedEdits<'a> {
    pub fn add(&mut self, object: &'a Identity, path: Path, number: usize) {
        self.by_object
            .entry(object)
            .or_default()
            .push((path, number));
    }

    /// Blames those edits of an object whose paths share the most leading keys with the `damaged` path. If the object
    /// had no edits, no edit is named, and the whole pass is halved until the fault is found.
    pub fn blame(&self, object: &Identity, damaged: &Path, why: Refusal) -> VerifyError {
        let mut nearest = Vec::new();
        let mut most_shared = 0;

        for (path, number) in self.by_object.get(object).into_iter().flatten() {
            let shared = shared_keys(path, damaged);

            if shared > most_shared {
                most_shared = shared;
                nearest.clear();
            }
            if shared == most_shared {
                nearest.push(*number);
            }
        }
        VerifyError {
            edits: nearest,
            why: Some(why),
        }
    }
}

fn shared_keys(one: &Path, other: &Path) -> usize {
    one.keys()
        .zip(other.keys())
        .take_while(|(a, b)| a == b)
        .count()
}
