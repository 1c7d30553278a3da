//! Deals with a `values.schema.json` that refers to another file or to an address, which Helm would load.
//!
//! Helm's output is not cached then, since that file may change unnoticed. A packed chart's references are cut instead,
//! and in an offline run so are those of any schema that names an address.

use serde_json::Value;

use super::chart::SCHEMA;
use super::files::ChartFiles;
use crate::model::json_schema;
use crate::text::File;

/// The keywords that may refuse more once a part of the schema allows more.
const UNSAFE_TO_LOOSEN: [&str; 4] = ["oneOf", "not", "if", "unevaluatedProperties"];

/// Whether a schema has a `$ref` to another file or to an address. The text
/// is scanned and not parsed, so this also answers for a schema that kcheck cannot compile.
pub fn refers_outside(schema: &File) -> bool {
    reference_targets(schema).any(|target| !target.starts_with('#'))
}

fn refers_to_address(schema: &File) -> bool {
    reference_targets(schema).any(|target| target.starts_with("http"))
}

fn reference_targets(schema: &File) -> impl Iterator<Item = &str> {
    let after_each_key = schema.text.split("\"$ref\"").skip(1);
    after_each_key.filter_map(|rest| rest.split('"').nth(1))
}

/// Lets anything pass where a schema refers to what Helm must not load.
pub fn cut_outside_references(files: &mut ChartFiles, is_offline: bool) {
    for (path, chart_file) in &mut files.by_path {
        if path.ends_with(SCHEMA)
            && let Some(file) = &chart_file.file
            && has_forbidden_reference(file, chart_file.is_packed, is_offline)
            && json_schema::compile(&chart_file.bytes).is_err()
            && let Ok(mut schema) = serde_json::from_slice(&chart_file.bytes)
        {
            cut_references(&mut schema);
            let text = schema.to_string();
            chart_file.replace_text(text);
            files.differs_from_folder = true;
        }
    }
}

/// A packed chart may have Helm load nothing from outside, and no chart may have it download in an offline run.
fn has_forbidden_reference(schema: &File, is_packed: bool, is_offline: bool) -> bool {
    if is_packed {
        return refers_outside(schema);
    }
    is_offline && refers_to_address(schema)
}

fn cut_references(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(cut_references),
        Value::Object(keywords) => {
            keywords.retain(|keyword, value| match value.as_str() {
                Some(target) => keyword != "$ref" || target.starts_with('#'),
                None => !UNSAFE_TO_LOOSEN.contains(&keyword.as_str()),
            });
            keywords.values_mut().for_each(cut_references);
        }
        _ => {}
    }
}
