//! The parameters that a generator gives for one Application, and how they fill a template.

use serde_json::Value;

use crate::load::vars;
use crate::model::Obstacle;
use crate::project::gitops::argo::not_followed::{Followed, NotFollowed};
use crate::template::{self, Vars, hole};

/// With `goTemplate` these are nested as they are written. Without it they are flat, as in `path.basename`. A key that
/// ends in a hole says that there may be more keys which start as it does.
pub type Parameters = Vars;

/// The template language of a set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// `{{ name }}` is replaced, and nothing more can be said.
    Plain,
    Go,
}

impl Language {
    /// Nested parameters in the form that this language has them.
    pub fn shape(self, nested: Parameters) -> Parameters {
        match self {
            Self::Plain => flatten(&nested),
            Self::Go => nested,
        }
    }

    pub fn fill_text(self, text: &str, parameters: &Parameters) -> Followed<String> {
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }

        match self {
            Self::Plain => Ok(replace_placeholders(text, parameters)),
            Self::Go => template::execute_go(text, parameters).map_err(|error| {
                let reason = format!("its template cannot be run: {}", error.message);
                NotFollowed::new(Obstacle::Failed, reason)
            }),
        }
    }

    /// A value with each of its strings and keys filled, each by itself.
    pub fn fill(self, value: &Value, parameters: &Parameters) -> Followed<Value> {
        match value {
            Value::String(text) => self.fill_text(text, parameters).map(Value::from),
            Value::Array(items) => items
                .iter()
                .map(|item| self.fill(item, parameters))
                .collect(),
            Value::Object(entries) => {
                let mut filled = Vars::new();
                for (key, value) in entries {
                    filled.insert(
                        self.fill_text(key, parameters)?,
                        self.fill(value, parameters)?,
                    );
                }
                Ok(filled.into())
            }
            _ => Ok(value.clone()),
        }
    }

    /// Adds a generator's `values` to parameters that it produced. They may use those, and `outer`, which are the
    /// parameters of the first generator of a matrix.
    pub fn add_values(
        self,
        generator: &Value,
        parameters: &mut Parameters,
        outer: &Parameters,
    ) -> Followed<()> {
        let values = &generator["values"];
        if !values.is_object() {
            return Ok(());
        }

        let mut visible = parameters.clone();
        vars::merge(&mut visible, outer.clone());

        let filled = self.fill(values, &visible)?;
        parameters.extend(self.shape(Vars::from_iter([("values".to_owned(), filled)])));
        Ok(())
    }
}

/// Parameters with a string for each scalar, under its dotted path: `{a: [{b: 1}]}` gives `a.0.b`.
pub fn flatten(nested: &Parameters) -> Parameters {
    let mut flat = Parameters::new();
    for (key, value) in nested {
        add_flat(key.clone(), value, &mut flat);
    }
    flat
}

fn add_flat(name: String, value: &Value, flat: &mut Parameters) {
    match value {
        Value::Object(entries) => {
            for (key, value) in entries {
                add_flat(format!("{name}.{key}"), value, flat);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_flat(format!("{name}.{index}"), item, flat);
            }
        }
        Value::String(_) => {
            flat.insert(name, value.clone());
        }
        _ => {
            flat.insert(name, value.to_string().into());
        }
    }
}

/// A placeholder that names no parameter stays as it is, since it may be meant for a chart.
fn replace_placeholders(text: &str, parameters: &Parameters) -> String {
    let mut filled = String::new();
    let mut rest = text;

    while let Some((before, after)) = rest.split_once("{{")
        && let Some((tag, after)) = after.split_once("}}")
    {
        filled += before;
        rest = after;

        let name = tag.trim();
        match parameters.get(name) {
            Some(Value::String(value)) => filled += value,
            None if may_have(parameters, name) => filled += &hole::marker(name),
            _ => filled.extend(["{{", tag, "}}"]),
        }
    }
    filled + rest
}

fn may_have(parameters: &Parameters, name: &str) -> bool {
    let mut open_keys = parameters
        .keys()
        .filter_map(|key| key.split_once(hole::OPEN));
    open_keys.any(|(start, _)| name.starts_with(start))
}
