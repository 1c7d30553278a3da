//! Deals with a `values.schema.json` that refers to another file or to an address, which Helm would load.
//!
//! Helm's output is not cached then, since that file may change unnoticed. A packed chart's references are cut instead.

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
    for after_key in schema.text.split("\"$ref\"").skip(1) {
        if let Some(target) = after_key.split('"').nth(1)
            && !target.starts_with('#')
        {
            return true;
        }
    }

    false
}

/// Lets anything pass where the schema of a packed chart refers to an address, so that Helm downloads nothing.
pub fn cut_outside_references(files: &mut ChartFiles) {
    for (path, chart_file) in &mut files.by_path {
        if chart_file.is_packed
            && path.ends_with(SCHEMA)
            && let Some(file) = &chart_file.file
            && refers_outside(file)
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
