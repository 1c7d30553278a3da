//! Moves the patches and selectors that name an object's version along with the object.

use crate::catalog::Api;
use crate::edit::{Editor, Splice, Variables};
use crate::model::{Object, Provenance};

/// Each move has the number of its edit. What cannot be edited is left for reading back to find.
pub fn restate<'a>(
    moves: impl Iterator<Item = (usize, &'a Object, &'static Api)>,
    owns_file: &dyn Fn(&str) -> bool,
) -> Vec<Splice> {
    let variables = Variables::default();
    let mut editor = Editor::new(&variables);
    for (number, object, target) in moves {
        let Provenance::Built(builder) = &object.document.provenance else {
            continue;
        };
        for node in builder.restatements(object.root()) {
            let value = match node.name() {
                "group" => target.group.to_owned(),
                "version" => target.version.to_owned(),
                _ => target.api_version(),
            };
            if owns_file(&node.place().file.name) && node.text() != value {
                let _ = editor.numbered(number, |editor| editor.set(node, &value.into()));
            }
        }
    }
    editor.finish()
}
