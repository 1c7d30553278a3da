//! Finds the nodes of Helm's output that depend on a private file (one that is kept out of git), so
//! that they are never printed.
//!
//! A template may encode or hash a value, so searching for its text would not do. The release is
//! rendered a second time with made-up values (stand-ins) in place of the private values, and
//! whatever differs is marked.

use std::collections::BTreeSet;
use std::path::Path;

use super::actions::{actions, quoted_strings};
use super::chart::SCHEMA;
use super::files::{ChartFiles, is_template};
use super::inputs::Inputs;
use super::objects;
use crate::build::private_files::values_stand_in;
use crate::load::{self, Contents, StandIns};
use crate::paths;
use crate::redact::is_private;
use crate::text::File;

/// Marks the nodes of `contents` that depend on a private file. `contents` were rendered from these
/// inputs.
pub fn mark_private_values(mut inputs: Inputs<'_>, contents: &mut Contents) {
    if contents.families.is_empty() || !inputs.possible_templates().any(|file| is_private(file)) {
        return;
    }

    let stand_ins = replace_private_files(&mut inputs);
    drop_schemas(&mut inputs.files);

    let with_stand_ins = objects::render(&inputs).unwrap_or_default();
    load::private::mark(&mut contents.families, &with_stand_ins.families, &stand_ins);
}

/// Puts stand-ins in the private values files and in the chart's own private files.
pub fn replace_private_files(inputs: &mut Inputs<'_>) -> StandIns {
    // A string that a template compares with chooses a branch, and both renders must take the same
    // branch.
    let compared = compared_strings(&inputs.files);
    let keeps = |_name: &str, text: &str| compared.contains(text);

    let mut stand_ins = StandIns::default();
    for file in &mut inputs.values_files {
        if is_private(file) {
            let text = values_stand_in(file, &mut stand_ins, &keeps);
            *file = File::new(&file.name, text, Default::default());
        }
    }

    for (path, chart_file) in &mut inputs.files.by_path {
        let Some(file) = &chart_file.file else {
            continue;
        };
        if !is_private(file) {
            continue;
        }

        let text = if is_yaml_or_json(path) {
            values_stand_in(file, &mut stand_ins, &keeps)
        } else {
            stand_ins.text(&paths::display_name(path), &file.text)
        };
        chart_file.replace_text(text);
        inputs.files.differs_from_folder = true;
    }

    stand_ins
}

fn is_yaml_or_json(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension == "yaml" || extension == "yml" || extension == "json"
}

/// Drops every `values.schema.json`, since a schema would refuse the stand-ins.
pub fn drop_schemas(files: &mut ChartFiles) {
    let count_before = files.by_path.len();
    files.by_path.retain(|path, _| !path.ends_with(SCHEMA));

    if files.by_path.len() < count_before {
        files.differs_from_folder = true;
    }
}

/// The strings in the actions that compare values, such as `ha` in `{{ if eq .Values.mode "ha" }}`.
fn compared_strings(files: &ChartFiles) -> BTreeSet<String> {
    let mut strings = BTreeSet::new();

    for (path, file) in files.texts() {
        if !is_template(path) {
            continue;
        }

        for action in actions(&file.text) {
            let mut words = action.split([' ', '(']);
            if words.any(|word| matches!(word, "eq" | "ne" | "has")) {
                strings.extend(quoted_strings(action).map(str::to_owned));
            }
        }
    }

    strings
}
