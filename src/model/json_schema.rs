//! JSON Schemas, for custom resources that have no CRD and for a chart's values. No reference is ever fetched.

use std::sync::OnceLock;

use foldhash::HashMap;
use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

use super::{Node, Object};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BreachKind {
    UnknownField,
    MissingField,
    WrongType,
    InvalidValue,
}

pub struct Breach {
    pub kind: BreachKind,
    /// The keys and positions that lead to it.
    pub steps: Vec<String>,
    /// It does not quote the value.
    pub message: String,
}

pub fn compile(schema: &[u8]) -> Result<Validator, String> {
    let schema: Value = serde_json::from_slice(schema).map_err(|error| error.to_string())?;
    // Schemas made from CRDs name no draft, and use draft 4's `exclusiveMinimum: true`.
    let oldest = |error| jsonschema::draft4::new(&schema).map_err(|_| error);
    let compiled = jsonschema::validator_for(&schema).map_err(|error| error.to_string());
    compiled.or_else(oldest)
}

pub fn breaches(validator: &Validator, value: &Value) -> Vec<Breach> {
    let mut found = Vec::new();
    for error in validator.iter_errors(value) {
        let steps: Vec<String> = error
            .instance_path()
            .iter()
            .map(|step| step.to_string())
            .collect();
        let breach = |kind, key: Option<&str>, message| Breach {
            kind,
            steps: steps
                .iter()
                .cloned()
                .chain(key.map(str::to_owned))
                .collect(),
            message,
        };
        let message = error.masked_with("it").to_string();
        match error.kind() {
            ValidationErrorKind::AdditionalProperties { unexpected }
            | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
                found.extend(unexpected.iter().map(|key| {
                    breach(
                        BreachKind::UnknownField,
                        Some(key),
                        format!("the schema has no field {key}"),
                    )
                }));
            }
            ValidationErrorKind::Required { property } => {
                found.push(breach(BreachKind::MissingField, property.as_str(), message))
            }
            ValidationErrorKind::Type { .. } => {
                found.push(breach(BreachKind::WrongType, None, message))
            }
            _ => found.push(breach(BreachKind::InvalidValue, None, message)),
        }
    }
    found
}

impl Breach {
    /// The node that is furthest along the way to it, and how many steps short that is.
    pub fn nearest_in<'a>(&self, mut node: Node<'a>) -> (Node<'a>, usize) {
        for (taken, step) in self.steps.iter().enumerate() {
            match node
                .find(step)
                .or_else(|| node.items().nth(step.parse().ok()?))
            {
                Some(next) => node = next,
                None => return (node, self.steps.len() - taken),
            }
        }
        (node, 0)
    }
}

/// A schema that is compiled when an object first needs it.
pub struct SchemaFile {
    pub name: String,
    bytes: Vec<u8>,
    validator: OnceLock<Result<Validator, String>>,
}

impl SchemaFile {
    pub fn validator(&self) -> &Result<Validator, String> {
        self.validator.get_or_init(|| compile(&self.bytes))
    }
}

/// JSON Schemas by file name in lower case, both alone and after the name of the file's folder.
#[derive(Default)]
pub struct JsonSchemas(HashMap<String, SchemaFile>);

impl JsonSchemas {
    /// Whether a file is named as the schema of one kind at one version.
    pub fn is_named_as_one(name: &str) -> bool {
        let last = name
            .strip_suffix(".json")
            .and_then(|stem| stem.rsplit_once(['_', '-']))
            .map_or("", |(_, last)| last);
        last.strip_prefix('v')
            .is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn add(&mut self, name: String, bytes: Vec<u8>) {
        let mut parts = name.rsplit('/').map(str::to_lowercase);
        let (file, folder) = (
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
        let is_group = folder.contains('.')
            && folder.ends_with(char::is_alphabetic)
            && !folder.starts_with('.')
            && !folder.contains("standalone");
        let key = if is_group && file.contains('_') {
            format!("{folder}/{file}")
        } else {
            file
        };
        self.0.insert(
            key,
            SchemaFile {
                name,
                bytes,
                validator: OnceLock::new(),
            },
        );
    }

    /// The name and the bytes of each schema, in the order of the names.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        let mut files: Vec<&SchemaFile> = self.0.values().collect();
        files.sort_by_key(|file| &file.name);
        files
            .into_iter()
            .flat_map(|file| [file.name.as_bytes(), &file.bytes])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, object: &Object) -> Option<&SchemaFile> {
        if self.is_empty() {
            return None;
        }

        let (group, kind, version) = (
            object.group(),
            object.kind().to_lowercase(),
            object.identity.version(),
        );
        let short = group.split('.').next().unwrap_or(group);
        let stems = [
            format!("{group}/{kind}_{version}"),
            format!("{kind}-{group}-{version}"),
            format!("{kind}-{short}-{version}"),
            format!("{kind}_{version}"),
        ];
        stems
            .iter()
            .find_map(|stem| self.0.get(&format!("{stem}.json")))
    }
}
