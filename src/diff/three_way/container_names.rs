//! Translates a field's path for ours, the user's copy of upstream, where a container has another name than it has
//! upstream.
//!
//! A difference's path names a container as upstream does. To find the field in our object, that
//! one step is replaced.

use super::unmerged::UnmergedField;
use crate::diff::fields::containers::is_container_list;
use crate::model::{Path, Step};

impl UnmergedField<'_> {
    /// `path`, which leads to this field, with the container's name replaced by its name in ours.
    pub fn in_our_names(&self, path: &Path) -> Path {
        let mut our_path = path.clone();
        let Some(position) = container_position(path) else {
            return our_path;
        };

        let (_, our_form) = self.pair.forms_of(Some(&self.upstream_to_ours));
        let written_path = our_form.path_of(self.our_node());
        if let Some(our_container) = written_path.0.into_iter().nth(position) {
            our_path.0[position] = our_container;
        }
        our_path
    }
}

/// The position of the step that picks a container from its list.
fn container_position(path: &Path) -> Option<usize> {
    let is_list = |step: &Step| matches!(step, Step::Key(key) if is_container_list(key));
    let position = path.0.iter().position(is_list)? + 1;

    if position < path.0.len() {
        Some(position)
    } else {
        None
    }
}
