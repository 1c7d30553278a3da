//! Finds the YAML syntax error that broke a run of Helm or kustomize (a build). Both name the file
//! in their error message, so each file that the message names is parsed again to get the exact
//! place.

use std::path::Path;

use crate::files::View;
use crate::model::Document;
use crate::text::Place;

/// The first syntax error in those of a build's YAML files whose name is in its `message`.
pub fn syntax_error<'p>(
    yaml_files: impl IntoIterator<Item = &'p Path>,
    view: &View,
    message: &str,
) -> Option<Place> {
    for path in yaml_files {
        let Some(name) = path.file_name() else {
            continue;
        };
        if !message.contains(&*name.to_string_lossy()) {
            continue;
        }

        if let Ok(file) = view.text(path)
            && let Err(error) = Document::all_in(&file)
        {
            return Some(error.0);
        }
    }

    None
}
