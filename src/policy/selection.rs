//! The differences that `--object` and `--path` name.

use crate::model::{Identity, Path};
use crate::settings::answers_to;
use crate::text::glob_matches;

/// With no glob of a sort, everything passes it.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub objects: &'a [String],
    pub paths: &'a [String],
}

impl Selection<'_> {
    pub fn is_narrowed(&self) -> bool {
        !self.objects.is_empty() || !self.paths.is_empty()
    }

    pub fn includes(&self, object: &Identity, path: &Path) -> bool {
        let is_below = |glob: &String| {
            ["", ".*", "[*"]
                .iter()
                .any(|rest| glob_matches(&format!("{glob}{rest}"), &path.to_string()))
        };
        (self.objects.is_empty() || self.objects.iter().any(|glob| answers_to(object, glob)))
            && (self.paths.is_empty() || self.paths.iter().any(is_below))
    }
}
