//! The objects as kcheck read them, for `kcheck show`.

use serde_json::{Value, json};

use super::json;
use crate::model::{Bundle, Coverage, Object, Skipped};
use crate::redact::without_passwords;
use crate::text::printable;

pub fn objects_as_json(bundles: &[&Bundle]) -> String {
    let entry = |object: &Object| {
        let place = object.place();
        let identity = json::object(&object.identity);
        json!({"object": identity, "file": place.file.name, "line": place.line(), "value": object.root().to_json()})
    };
    let skipped = skipped(bundles)
        .into_iter()
        .map(|skip| json!({"file": skip.file, "reason": skip.reason}));
    let objects: Value = bundles
        .iter()
        .flat_map(|bundle| bundle.objects())
        .map(entry)
        .collect();
    let all = json!({"version": 1, "objects": objects, "skipped": skipped.collect::<Value>()});
    without_passwords(&json::pretty(&all)).into_owned()
}

pub fn objects_as_yaml(bundles: &[&Bundle]) -> String {
    let mut text = String::new();
    for family in bundles.iter().flat_map(|bundle| bundle.families()) {
        for (index, form) in family.iter().enumerate() {
            let which = if family.len() > 1 {
                format!(", form {} of {}", index + 1, family.len())
            } else {
                String::new()
            };
            text += &format!("---\n# {}{which}\n", printable(&form.place().to_string()));
            text += &crate::text::to_yaml(&form.root().to_json());
        }
    }
    for skip in skipped(bundles) {
        text += &format!(
            "# Skipped {}: {}\n",
            printable(&skip.file),
            printable(&skip.reason)
        );
    }
    without_passwords(&text).into_owned()
}

/// The files that were not read, and the releases and builds that were not rendered.
fn skipped(bundles: &[&Bundle]) -> Vec<Skipped> {
    let mut coverage = Coverage::default();
    for record in bundles.iter().flat_map(|bundle| &bundle.unrendered) {
        coverage.add_unrendered(record);
    }

    let mut skipped: Vec<Skipped> = bundles
        .iter()
        .flat_map(|bundle| bundle.skipped.clone())
        .collect();
    skipped.extend(coverage.skipped());
    skipped
}
