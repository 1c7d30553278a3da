//! "Go to definition": from a chart's value to the lines that set it, and from an object's name to that object.

use std::path::Path;

use foldhash::HashSet;

use super::expressions::{value_keys_at, values_under};
use super::job::LiveJob;
use super::places::Cursor;
use super::session::Session;
use crate::model::Document;
use crate::rules::{Inputs, graph};
use crate::text::Place;

impl Session {
    /// Where the name at an offset of an open file is defined.
    pub fn definitions(&self, path: &Path, offset: usize) -> Vec<Place> {
        let Some(file) = self.setup.view.edited(path) else {
            return Vec::new();
        };
        let values_files = self.values_files(path);

        let mut places = Vec::new();
        if let Some(keys) = value_keys_at(&file, offset)
            && !values_files.is_empty()
        {
            places = places_of_value(&values_files, &keys);
        } else {
            for live in self.jobs_reading(path) {
                places.extend(self.objects_named_at(live, Cursor { path, offset }));
            }
        }

        let mut seen = HashSet::default();
        places.retain(|place| seen.insert((place.file.name.clone(), place.span)));
        places
    }

    /// The names of the objects of one job (one set of manifests) that a reference at the cursor leads to.
    fn objects_named_at(&self, live: &LiveJob, cursor: Cursor<'_>) -> Vec<Place> {
        let Some(sides) = live.current_sides() else {
            return Vec::new();
        };

        let bundle = &sides.ours.bundle;
        let crds = self.definitions.for_bundle(bundle);
        let inputs = Inputs::new(bundle, &crds, &live.job.ours.settings);

        let mut places = Vec::new();
        for object in self.objects_that_may_be_in(live, cursor.path) {
            for reference in graph::references(object) {
                if self.is_field_at(reference.name, cursor)
                    && let Some(target) = reference.target(&inputs)
                {
                    places.push(target.at("metadata.name").place());
                }
            }
        }
        places
    }
}

/// The keys that set a value. If no file sets it, they are those of the deepest existing mapping that it would go in.
fn places_of_value(values_files: &[Document], keys: &[&str]) -> Vec<Place> {
    for depth in (1..=keys.len()).rev() {
        let values = values_under(values_files, &keys[..depth]);

        if !values.is_empty() {
            return values
                .into_iter()
                .map(|value| value.key().unwrap_or(value).place())
                .collect();
        }
    }
    Vec::new()
}
