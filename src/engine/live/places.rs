//! Finds the objects and nodes that come from a position in an open file.

use std::path::Path;

use super::job::LiveJob;
use super::session::Session;
use crate::files;
use crate::model::{Node, Object};
use crate::text::Place;

/// A position in an open file.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The file's real path.
    pub path: &'a Path,
    /// In bytes.
    pub offset: usize,
}

impl Session {
    /// Whether a place is in the file with this real path, and not in its text at some commit.
    pub(super) fn is_in(&self, place: &Place, path: &Path) -> bool {
        let name = &place.file.name;
        files::split_revision(name).is_none() && self.setup.view.real(Path::new(name)) == path
    }

    /// Whether the cursor is in a place or at its end.
    pub(super) fn is_at(&self, place: &Place, cursor: Cursor<'_>) -> bool {
        let range = place.range();
        (range.start..=range.end).contains(&cursor.offset) && self.is_in(place, cursor.path)
    }

    /// Whether the cursor is on a value or on its key.
    pub(super) fn is_field_at(&self, node: Node<'_>, cursor: Cursor<'_>) -> bool {
        self.is_at(&node.place(), cursor)
            || node
                .key()
                .is_some_and(|key| self.is_at(&key.place(), cursor))
    }

    /// The objects of a job (one set of manifests) that may have text in this file.
    pub(super) fn objects_that_may_be_in<'a>(
        &self,
        live: &'a LiveJob,
        path: &Path,
    ) -> Vec<&'a Object> {
        let Some(sides) = live.current_sides() else {
            return Vec::new();
        };

        let mut objects = Vec::new();
        for object in sides.ours.bundle.objects() {
            let provenance = &object.document.provenance;
            // Any file of a kustomization may patch an object, whereas a chart's object comes from one template.
            let may_be_patched = object.is_built() && provenance.chart().is_none();

            if may_be_patched || self.is_in(&Place::new(provenance.file(), 0..0), path) {
                objects.push(object);
            }
        }
        objects
    }

    /// For each object of a job, the first scalar that comes from the text at the cursor.
    pub(super) fn scalars_at<'a>(
        &self,
        live: &'a LiveJob,
        cursor: Cursor<'_>,
    ) -> impl Iterator<Item = (&'a Object, Node<'a>)> {
        let scalar_in = move |object: &'a Object| {
            let mut scalars = object
                .root()
                .descendants()
                .filter(|node| !node.is_key() && node.len() == 0);
            let scalar = scalars.find(|node| self.is_field_at(*node, cursor))?;
            Some((object, scalar))
        };
        self.objects_that_may_be_in(live, cursor.path)
            .into_iter()
            .filter_map(scalar_in)
    }
}
