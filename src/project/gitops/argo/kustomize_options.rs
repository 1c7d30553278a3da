//! Turns a source's `kustomize` options into the fields that Argo CD writes, with `kustomize edit`, into the folder's
//! kustomization file.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::build_variables::BuildVariables;
use super::checkout::Checkout;
use super::not_followed::{Followed, NotFollowed, known_text};
use super::{data_file, source_type};
use crate::kustomize::Kustomization;
use crate::model::{ImageRef, Node, Obstacle};
use crate::project::gitops::deployed::file_of;

const WHAT: &str = "a kustomize option";

type Fields = Map<String, Value>;

/// The folder's kustomization with the options of `variables.source`.
pub fn kustomization(
    variables: BuildVariables<'_>,
    folder: &Path,
    checkout: Checkout<'_>,
) -> Followed<Kustomization> {
    let view = checkout.view;
    let options = variables.source.get("kustomize");
    let Some(file) = source_type::kustomization_file(folder, view) else {
        let reason = format!("{} has no kustomization file", checkout.name_of(folder));
        let help = "add one, or remove the `kustomize` options";
        return Err(NotFollowed::refused(options.place(), reason, help));
    };
    if !options.is_fully_known() {
        return Err(NotFollowed::unknown(WHAT));
    }

    let mut rewritten = None;
    // If the file cannot be read, its build as it is written says why.
    if let Ok(documents) = data_file::read(&file, view)
        && let Some(written) = documents.iter().find(|document| document.root().is_map())
    {
        let edit = Edit {
            options,
            written: written.root(),
            variables,
        };
        let fields = edit.fields(folder, checkout)?;
        if !fields.is_empty() {
            let deployer = file_of(variables.application.0);
            rewritten = Kustomization::rewritten(view, folder, Vec::new(), fields, &deployer);
        }
    }

    rewritten
        .or_else(|| Kustomization::in_folder(view, folder))
        .ok_or_else(|| NotFollowed::new(Obstacle::Failed, "its kustomization cannot be read"))
}

/// One source's options, for one kustomization.
struct Edit<'a> {
    options: Node<'a>,
    /// The root of the kustomization file.
    written: Node<'a>,
    variables: BuildVariables<'a>,
}

impl Edit<'_> {
    fn fields(&self, folder: &Path, checkout: Checkout<'_>) -> Followed<Fields> {
        let mut fields = Fields::new();
        for key in ["namePrefix", "nameSuffix", "namespace"] {
            let text = known_text(self.options.get(key), WHAT)?;
            if !text.is_empty() {
                fields.insert(key.to_owned(), text.into());
            }
        }

        let patches = self.options.get("patches").items().map(Node::to_plain_json);
        let replicas = self.options.get("replicas").items().map(replicas_entry);
        for (key, items) in [
            ("patches", patches.collect()),
            ("replicas", replicas.collect()),
            ("images", self.images()?),
            ("components", self.components(folder, checkout)?),
        ] {
            if !items.is_empty() {
                fields.insert(key.to_owned(), items.into());
            }
        }

        self.add_labels(&mut fields)?;
        self.add_annotations(&mut fields)?;
        Ok(fields)
    }

    fn images(&self) -> Followed<Vec<Value>> {
        let mut entries = Vec::new();
        for image in self.options.get("images").items() {
            let image = self.variables.fill(image, WHAT)?;
            entries.push(image_entry(&image, self.written.get("images")));
        }
        Ok(entries)
    }

    fn components(&self, folder: &Path, checkout: Checkout<'_>) -> Followed<Vec<Value>> {
        let ignores_missing = self.options.get("ignoreMissingComponents").is_true();

        let mut components = Vec::new();
        for entry in self.options.get("components").items() {
            let component = known_text(entry, WHAT)?;
            let Some(path) = checkout.resolve(folder, component) else {
                let reason = format!("the component {component} is outside the repository");
                let help = "name a folder of this repository";
                return Err(NotFollowed::refused(entry.place(), reason, help));
            };

            let mut listed = self.written.get("components").strings();
            let is_listed = listed.any(|listed| listed == component);
            let is_ignored = ignores_missing && checkout.view.kind(&path).is_none();
            if !is_listed && !is_ignored {
                components.push(component.into());
            }
        }
        Ok(components)
    }

    fn add_labels(&self, fields: &mut Fields) -> Followed<()> {
        let labels = self.options.get("commonLabels");
        if labels.len() == 0 {
            return Ok(());
        }

        let mut pairs = Fields::new();
        for (name, value) in labels.entries() {
            pairs.insert(name.to_owned(), self.variables.fill(value, WHAT)?.into());
        }

        let in_templates = self.options.get("labelIncludeTemplates");
        if self.options.get("labelWithoutSelector").is_true() {
            let entry = json!({"pairs": pairs, "includeTemplates": in_templates.is_true()});
            fields.insert("labels".to_owned(), json!([entry]));
            return Ok(());
        }

        if in_templates.is_true() {
            let reason = "kustomize takes labelIncludeTemplates only with labelWithoutSelector";
            let help = "set `labelWithoutSelector: true` too, or remove this";
            return Err(NotFollowed::refused(in_templates.place(), reason, help));
        }
        self.add_pairs("commonLabels", pairs, "forceCommonLabels", fields)
    }

    fn add_annotations(&self, fields: &mut Fields) -> Followed<()> {
        let fills_variables = self.options.get("commonAnnotationsEnvsubst").is_true();

        let mut pairs = Fields::new();
        for (name, value) in self.options.get("commonAnnotations").entries() {
            let text = if fills_variables {
                self.variables.fill(value, WHAT)?
            } else {
                value.text().to_owned()
            };
            pairs.insert(name.to_owned(), text.into());
        }

        if pairs.is_empty() {
            return Ok(());
        }
        self.add_pairs("commonAnnotations", pairs, "forceCommonAnnotations", fields)
    }

    /// Adds to the mapping `key` of the kustomization. A name that is there already needs the option `force`.
    fn add_pairs(
        &self,
        key: &str,
        mut pairs: Fields,
        force: &str,
        fields: &mut Fields,
    ) -> Followed<()> {
        for (name, value) in self.written.get(key).entries() {
            if !pairs.contains_key(name) {
                pairs.insert(name.to_owned(), value.to_plain_json());
            } else if !self.options.get(force).is_true() {
                let place = self.options.get(key).get(name).place();
                let reason =
                    format!("the kustomization has {name} in its {key}, and {force} is off");
                let help = "turn that option on, or set this in one place only";
                return Err(NotFollowed::refused(place, reason, help));
            }
        }

        fields.insert(key.to_owned(), pairs.into());
        Ok(())
    }
}

/// Argo CD takes a count as a string too, which a kustomization does not.
fn replicas_entry(written: Node<'_>) -> Value {
    let mut entry = written.to_plain_json();
    if let Ok(count) = written.get("count").text().parse::<i64>() {
        entry["count"] = count.into();
    }
    entry
}

/// Turns an image override, such as `old=new:tag` or `name@digest`, into an entry of a kustomization's `images`. A part
/// that is `*` keeps what the entry of that name in `existing` has.
fn image_entry(written: &str, existing: Node<'_>) -> Value {
    let (old_name, new_image) = match written.split_once('=') {
        Some((old_name, new_image)) => (Some(old_name), new_image),
        None => (None, written),
    };
    let image = ImageRef::parse(new_image);
    let name = old_name.unwrap_or(image.name);
    let replaced = existing.items().find(|entry| entry.get("name").is(name));

    let mut entry = json!({"name": name});
    for (key, part) in [
        ("newName", old_name.and(Some(image.name))),
        ("newTag", image.tag),
        ("digest", image.digest),
    ] {
        let part = match part {
            Some("*") => replaced.and_then(|entry| entry.get(key).str()),
            _ => part,
        };
        if let Some(part) = part {
            entry[key] = part.into();
        }
    }
    entry
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Document;

    #[test]
    fn an_image_override_becomes_a_kustomize_entry() {
        let existing = Document::embedded("[{name: web, newName: shop, newTag: '1'}]").unwrap();
        let entry = |written| image_entry(written, existing[0].root());

        assert_eq!(
            entry("web=example.com:5000/web:2"),
            json!({"name": "web", "newName": "example.com:5000/web", "newTag": "2"})
        );
        assert_eq!(
            entry("web:2@sha256:abc"),
            json!({"name": "web", "newTag": "2", "digest": "sha256:abc"})
        );
        assert_eq!(
            entry("web=*:3"),
            json!({"name": "web", "newName": "shop", "newTag": "3"})
        );
    }
}
