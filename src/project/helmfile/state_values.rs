//! The values that a helmfile's templates see as `.Values`, and the files of values that such templates are.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::obstruction::{Obstruction, Result};
use super::reader::Reader;
use super::value::{Data, Lists, Parser, Value};
use crate::template::hole;
use crate::text::{Place, Precision};

/// The environment of a run that names none.
pub const DEFAULT_ENVIRONMENT: &str = "default";

/// One of helmfile's environments, as far as it is loaded.
#[derive(Clone)]
pub struct Environment {
    pub name: String,
    pub kube_context: String,
    /// From the `values` at the top of a helmfile.
    defaults: Value,
    /// From `environments`.
    values: Value,
    /// From the entry by which another helmfile includes this one. They win over the others.
    overrides: Value,
    /// Set if some values could not be read, so that no value is known.
    pub obstruction: Option<Obstruction>,
}

impl Environment {
    pub fn named(name: &str, place: &Place) -> Self {
        Self {
            name: name.to_owned(),
            kube_context: String::new(),
            defaults: Value::empty_map(place),
            values: Value::empty_map(place),
            overrides: Value::empty_map(place),
            obstruction: None,
        }
    }

    /// The environment that a nested helmfile starts with, when it is included by this entry of `helmfiles`.
    pub fn for_nested(&self, entry: &Value, folder: &Path, reader: &Reader<'_>) -> Self {
        let mut nested = Self::named(&self.name, &entry.place);
        nested.overrides = nested.load_entries(entry, "values", folder, reader);

        // The entry's values are often those of this environment.
        let own = nested.obstruction.take();
        nested.obstruction = own.map(|own| own.or_cause(self.obstruction.as_ref()));
        nested
    }

    /// Adds what one part of a helmfile in `folder` says.
    pub fn load(&mut self, part: &Value, folder: &Path, reader: &Reader<'_>) {
        let defaults = self.load_entries(part, "values", folder, reader);

        if let Some(spec) = part.get("environments").and_then(|all| all.get(&self.name)) {
            let values = self.load_entries(spec, "values", folder, reader);
            let secrets = self.load_entries(spec, "secrets", folder, reader);
            self.values.merge(values, Lists::Replace);
            self.values.merge(secrets, Lists::Replace);

            if self.kube_context.is_empty() {
                self.kube_context = spec.text_at("kubeContext").to_owned();
            }
        }
        self.defaults.merge(defaults, Lists::Replace);
    }

    /// Merges the files and maps under a key. If one cannot be read, the whole environment becomes unknown.
    fn load_entries(
        &mut self,
        spec: &Value,
        key: &str,
        folder: &Path,
        reader: &Reader<'_>,
    ) -> Value {
        let mut merged = Value::empty_map(&spec.place);
        if spec.is_unknown() {
            self.obstruction = Some(Obstruction::unknown("the environment"));
        }

        for entry in spec.items_at(key) {
            let handler = spec.text_at("missingFileHandler");
            let layers = match self.layers_of(entry, handler, folder, reader) {
                Ok(layers) => layers,
                Err(obstruction) => {
                    self.obstruction.get_or_insert(obstruction);
                    continue;
                }
            };

            for mut layer in layers {
                if key == "secrets" {
                    hide_all(&mut layer);
                }
                if spec.text_at("mergeStrategy") == "fallback" {
                    std::mem::swap(&mut merged, &mut layer);
                }
                merged.merge(layer, Lists::Replace);
            }
        }
        merged
    }

    fn layers_of(
        &self,
        entry: &Value,
        handler: &str,
        folder: &Path,
        reader: &Reader<'_>,
    ) -> Result<Vec<Value>> {
        if entry.has_unknown_shape() || entry.is_null() {
            return Err(Obstruction::unknown("the environment"));
        }
        if entry.is_map() {
            return Ok(vec![entry.clone()]);
        }

        let mut layers = Vec::new();
        for path in reader.existing(folder, entry.text(), handler)? {
            let data = self.template_data();
            layers.push(self.read_values(&path, &data, Parser::Helmfile, reader)?);
        }
        Ok(layers)
    }

    /// The map in a file of values, which is rendered with `data` if it is a template.
    pub fn read_values(
        &self,
        path: &Path,
        data: &Json,
        parser: Parser,
        reader: &Reader<'_>,
    ) -> Result<Value> {
        let file = reader.file(path)?;
        let whole = 0..file.text.len();
        let unknown = || Obstruction::unknown(&format!("which values {} has", file.name));

        let documents = match path.extension().and_then(|extension| extension.to_str()) {
            Some("hcl") => return Err(unknown()),
            Some("gotmpl") => {
                let folder = path.parent().unwrap_or(path);
                let mut outcomes = reader.render(&file, whole, folder, data, parser)?;
                let last = outcomes.pop().unwrap_or_default();
                if outcomes
                    .iter()
                    .any(|other| as_json(other) != as_json(&last))
                {
                    return Err(unknown());
                }
                last
            }
            _ => reader.parse(&file, whole, parser)?,
        };

        let mut values = Value::empty_map(&Place::new(&file, 0..0));
        for document in documents {
            if !document.is_map() || document.has_unknown_shape() {
                return Err(unknown());
            }
            values.merge(document, Lists::Replace);
        }

        self.trace(&mut values);
        if reader.is_private(path) {
            hide_all(&mut values);
        }
        Ok(values)
    }

    pub fn merged_values(&self) -> Value {
        let mut merged = self.defaults.clone();
        merged.merge(self.values.clone(), Lists::Replace);
        merged.merge(self.overrides.clone(), Lists::Replace);
        merged
    }

    /// The `.` of a helmfile's template.
    pub fn template_data(&self) -> Json {
        let mut own_values = self.values.clone();
        own_values.merge(self.overrides.clone(), Lists::Replace);

        let if_known = |values: Value| match self.obstruction {
            Some(_) => hole::marker("").into(),
            None => values.to_json(),
        };
        let values = if_known(self.merged_values());

        json!({
            "Environment": {
                "Name": self.name,
                "KubeContext": self.kube_context,
                "Values": if_known(own_values),
            },
            "Namespace": "",
            "StateValues": values,
            "Values": values,
        })
    }

    /// Notes for each scalar that an expression copied from the environment the line where the environment sets it.
    pub fn trace(&self, rendered: &mut Value) {
        let values = self.merged_values();

        rendered.for_each_scalar(&mut |scalar| {
            if scalar.place.precision != Precision::Expanded || scalar.is_unknown() {
                return;
            }
            if let Some(origin) = origin_of(scalar, &values) {
                scalar.origin = Some(origin.written_at().clone());
            }
        });
    }
}

fn as_json(documents: &[Value]) -> Vec<Json> {
    documents.iter().map(Value::to_json).collect()
}

/// Keeps the keys of a file whose values are encrypted or private, and nothing else.
pub fn hide_all(values: &mut Value) {
    values.remove("sops");
    values.for_each_scalar(&mut |scalar| {
        if !matches!(scalar.data, Data::Scalar(Json::Bool(_) | Json::Null, _)) {
            *scalar = Value::unknown(&scalar.place);
        }
    });
}

/// The one scalar with the same text, among the values that the scalar's expression names.
fn origin_of<'v>(scalar: &Value, values: &'v Value) -> Option<&'v Value> {
    let code = scalar.place.file.text.get(scalar.place.range())?;

    for word in code.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)) {
        let path = word.split_once("Values.").map_or(word, |(_, path)| path);
        let Some(named) = path.split('.').try_fold(values, Value::get) else {
            continue;
        };

        let mut equal = Vec::new();
        collect_equal(named, scalar.text(), &mut equal);
        if let [only] = equal[..] {
            return Some(only);
        }
    }
    None
}

fn collect_equal<'v>(value: &'v Value, text: &str, equal: &mut Vec<&'v Value>) {
    if !text.is_empty() && value.text() == text {
        equal.push(value);
    }
    for child in value.children() {
        collect_equal(child, text, equal);
    }
}
