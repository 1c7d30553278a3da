//! Finds the file of a kustomization that a failed build's message blames.

use super::kustomization::{Kustomization, Role};
use crate::build::culprit::syntax_error;
use crate::files::View;
use crate::text::Place;

/// The syntax error in a resource, a patch or a kustomization file that the message names.
pub fn find(kustomization: &Kustomization, view: &View, message: &str) -> Option<Place> {
    let mut yaml_files = Vec::new();
    for (path, role) in &kustomization.files {
        if *role != Role::Other {
            yaml_files.push(path.as_path());
        }
    }

    syntax_error(yaml_files, view, message)
}
