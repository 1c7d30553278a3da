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
        let is_object_named =
            self.objects.is_empty() || self.objects.iter().any(|glob| answers_to(object, glob));
        let is_path_named =
            self.paths.is_empty() || self.paths.iter().any(|glob| is_at_or_below(path, glob));

        is_object_named && is_path_named
    }
}

/// Whole steps are compared, so `data.log` does not name the key `log.level` beside it.
fn is_at_or_below(path: &Path, glob: &str) -> bool {
    for length in 0..=path.0.len() {
        let above = Path(path.0[..length].to_vec());
        if glob_matches(glob, &above.to_string()) {
            return true;
        }
    }
    false
}
