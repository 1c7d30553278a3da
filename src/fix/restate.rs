//! Keeps kustomize patches and selectors on an object that a fix moves to a newer API version.
//!
//! A patch's header repeats its object's `apiVersion`, and a target may repeat its `group` and `version`. If only the
//! object were changed, they would no longer match it. So each such field gets the new value in the same edit.

use crate::catalog::Api;
use crate::edit::{Editor, Splice, Variables};
use crate::model::{Object, Provenance};

/// The splices that bring patches and selectors in line with the moved objects.
///
/// Each move is the number of its edit, the built object, and the API that it moves to. Only the files for which
/// `owns_file` is true are edited.
pub fn restate<'a>(
    moves: impl Iterator<Item = (usize, &'a Object, &'static Api)>,
    owns_file: &dyn Fn(&str) -> bool,
) -> Vec<Splice> {
    let variables = Variables::default();
    let mut editor = Editor::new(&variables);

    for (edit_number, object, new_api) in moves {
        let Provenance::Built(tracer) = &object.document.provenance else {
            continue;
        };

        for field in tracer.api_version_mentions(object.root()) {
            let value = new_value(field.name(), new_api);
            if !owns_file(&field.place().file.name) || field.text() == value {
                continue;
            }

            // If the editor refuses, the patch stays as it is, which is noticed when the edits are read back.
            let _ = editor.numbered(edit_number, |editor| editor.set(field, &value.into()));
        }
    }
    editor.finish()
}

/// What a field named `group`, `version` or `apiVersion` says for this API.
fn new_value(field_name: &str, api: &Api) -> String {
    match field_name {
        "group" => api.group.to_owned(),
        "version" => api.version.to_owned(),
        _ => api.api_version(),
    }
}
