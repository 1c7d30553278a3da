//! Spells a path with the name that its container has in ours.

use super::changes::UnmergedField;
use crate::diff::fields::containers::is_container_list;
use crate::model::{Path, Step};

impl UnmergedField<'_> {
    /// A path to this difference, through the name that its container has in ours.
    pub fn in_our_names(&self, path: &Path) -> Path {
        let is_list = |step: &Step| matches!(step, Step::Key(key) if is_container_list(key));
        let mut own = path.clone();
        if let Some(item) = path
            .0
            .iter()
            .position(is_list)
            .map(|list| list + 1)
            .filter(|item| *item < path.0.len())
        {
            let written = self
                .pair
                .forms_of(Some(&self.difference))
                .1
                .path_of(self.difference.new);
            written
                .0
                .into_iter()
                .nth(item)
                .into_iter()
                .for_each(|step| own.0[item] = step);
        }
        own
    }
}
