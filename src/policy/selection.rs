//! The differences that `--object` and `--path` name.

use super::glob_matches;
use crate::model::{Identity, Path};
use crate::template::hole;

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
        let names = || {
            let (kind, name) = (&object.kind, hole::display(&object.name));
            [object.to_string(), format!("{kind} {name}"), format!("{kind}/{name}"), kind.clone(), name.into_owned()]
        };
        let is_below = |glob: &String| {
            ["", ".*", "[*"].iter().any(|rest| glob_matches(&format!("{glob}{rest}"), &path.to_string()))
        };
        (self.objects.is_empty() || self.objects.iter().any(|glob| names().iter().any(|name| glob_matches(glob, name))))
            && (self.paths.is_empty() || self.paths.iter().any(is_below))
    }
}
