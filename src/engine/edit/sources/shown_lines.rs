//! Tells the changes to upstream's source files that a render shows from those that none does.

use std::sync::Arc;

use foldhash::HashMap;

use super::changes::{FileChange, text_of};
use super::lines;
use crate::diff::Comparison;
use crate::text::File;

/// By the name of a file of upstream's or the base's, the lines at which a rendered change is written.
pub struct ShownLines(HashMap<String, Vec<usize>>);

impl ShownLines {
    pub fn of(base_to_upstream: &Comparison<'_>) -> Self {
        let mut places = Vec::new();
        for difference in base_to_upstream
            .pairs
            .iter()
            .flat_map(|pair| &pair.differences)
        {
            for node in [difference.old, difference.new] {
                places.extend([node.place(), lines::place_of_value(node)]);
            }
        }
        for family in base_to_upstream
            .added
            .iter()
            .chain(&base_to_upstream.removed)
        {
            places.push(family[0].at("kind").place());
        }

        let mut by_file: HashMap<String, Vec<usize>> = HashMap::default();
        for place in places {
            by_file
                .entry(place.file.name.clone())
                .or_default()
                .push(place.line());
        }
        Self(by_file)
    }

    /// Whether upstream changed lines of a file at which no rendered change is written.
    pub fn lacks_a_change_in(&self, file: &FileChange) -> bool {
        let lines_in = |side: &Option<Arc<File>>| {
            let lines = side.as_ref().and_then(|side| self.0.get(&side.name));
            lines.map_or(&[][..], Vec::as_slice)
        };
        let in_base = lines_in(&file.base);
        let in_upstream = lines_in(&file.upstream);

        if in_base.is_empty() && in_upstream.is_empty() {
            return true;
        }
        if file.is_plain_manifest {
            return false;
        }

        let hunks = lines::hunks(text_of(&file.base), text_of(&file.upstream));
        hunks.iter().any(|hunk| {
            let is_shown_in_base = in_base.iter().any(|line| hunk.old.contains(&(line - 1)));
            !is_shown_in_base
                && !in_upstream
                    .iter()
                    .any(|line| hunk.new.contains(&(line - 1)))
        })
    }
}
