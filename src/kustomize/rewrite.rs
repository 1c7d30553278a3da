//! Adds fields to a kustomization file before it is built, as Flux and Argo CD do.
//!
//! Their objects can carry patches, images, a namespace and more, which they write into a copy of the folder's
//! kustomization file. kcheck makes the same copy in memory, and lays it over the real file for the build.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::kustomization::{self, Kustomization, NAMES, Role};
use super::kustomization_file::KustomizationFile;
use crate::files::View;
use crate::paths;
use crate::text::File;

impl Kustomization {
    /// A folder's kustomization with `fields` added, as the Flux or Argo CD object in the file `deployer` does. A
    /// folder that has no kustomization file gets a new file that lists `resources`. `None` if its file cannot be read.
    pub fn rewritten(
        view: &View,
        folder: &Path,
        resources: Vec<String>,
        fields: Map<String, Value>,
        deployer: &Path,
    ) -> Option<Self> {
        let existing_path = kustomization::file_in(view, folder);
        let mut root = match &existing_path {
            Some(path) => read_as_json(view, path)?,
            None => json!({"resources": resources}),
        };

        for (key, value) in fields {
            add_field(root.as_object_mut()?, key, value);
        }

        let path = existing_path.unwrap_or_else(|| folder.join(NAMES[0]));
        let name = paths::display_name(&path);
        let file = File::new(name, root.to_string(), Default::default());

        let edited_view = view.with_edits([Arc::clone(&file)]);
        let mut kustomization = Self::in_folder(&edited_view, folder)?;

        // The added fields are written in the deployer's file, so findings about them must be traced there.
        let deployer_file = (deployer.to_owned(), Role::Kustomization);
        kustomization.files.insert(0, deployer_file);
        kustomization.rewritten = Some(file);
        Some(kustomization)
    }
}

fn read_as_json(view: &View, path: &Path) -> Option<Value> {
    let text = view.text(path).ok()?;
    let file = KustomizationFile::parse(&text)?;
    Some(file.root().to_plain_json())
}

/// Appends a list to the list that is there, where an entry of `images` or `replicas` replaces the one of its name.
/// Any other value takes the place of the old value.
fn add_field(root: &mut Map<String, Value>, key: String, value: Value) {
    let is_by_name = key == "images" || key == "replicas";
    let field = root.entry(key).or_insert(Value::Null);

    match (field, value) {
        (Value::Array(items), Value::Array(more)) => {
            if is_by_name {
                items.retain(|item| more.iter().all(|new| new["name"] != item["name"]));
            }
            items.extend(more);
        }
        (field, value) => *field = value,
    }
}
