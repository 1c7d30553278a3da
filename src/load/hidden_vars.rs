//! The variables whose values are hidden wherever a template or a `${NAME}` puts them.
//!
//! Those are the variables of a file that git does not track, and those that fill a Secret's value.

use foldhash::HashSet;
use serde_json::Value;

use super::StandIns;
use crate::model::{Object, Provenance};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::template::Vars;
use crate::text::File;

/// The settings for a second reading, with a stand-in for each hidden variable. `None` if no variable is hidden.
pub fn with_stand_ins<'a>(
    settings: &Settings,
    objects: impl Iterator<Item = &'a Object>,
) -> Option<(Settings, StandIns)> {
    if settings.vars.is_empty() {
        return None;
    }

    let uses = Uses::in_objects(objects);
    let mut twin = settings.clone();
    let mut stand_ins = StandIns::default();
    replace_private(&mut twin.vars, &settings.private_vars, "", &mut stand_ins);
    replace_secret(&mut twin.vars, &settings.vars, &uses, "", &mut stand_ins);
    (!stand_ins.is_empty()).then_some((twin, stand_ins))
}

fn joined(prefix: &str, key: &str) -> String {
    if prefix.is_empty() {
        key.to_owned()
    } else {
        format!("{prefix}.{key}")
    }
}

/// Replaces the variables that have their value from a private file. A later file or flag may have set another.
fn replace_private(vars: &mut Vars, private: &Vars, prefix: &str, stand_ins: &mut StandIns) {
    for (key, private_value) in private {
        let name = joined(prefix, key);
        match (vars.get_mut(key), private_value) {
            (Some(Value::Object(inner)), Value::Object(private)) => {
                replace_private(inner, private, &name, stand_ins)
            }
            (Some(value), _) if value == private_value => {
                stand_ins.replace(&name, value, &|_, _| false)
            }
            _ => {}
        }
    }
}

/// Replaces the variables that a Secret uses, unless they differ from `real` and so have been replaced already.
fn replace_secret(
    vars: &mut Vars,
    real: &Vars,
    uses: &Uses<'_>,
    prefix: &str,
    stand_ins: &mut StandIns,
) {
    for (key, value) in vars {
        let Some(real_value) = real
            .get(key)
            .filter(|_| uses.in_secrets.contains(key.as_str()))
        else {
            continue;
        };
        let name = joined(prefix, key);
        match (value, real_value) {
            (Value::Object(inner), Value::Object(real))
                if real.keys().any(|key| uses.in_secrets.contains(&key[..])) =>
            {
                replace_secret(inner, real, uses, &name, stand_ins);
            }
            (value, _) if value == real_value && !uses.in_names.contains(key.as_str()) => {
                stand_ins.replace(&name, value, &|_, _| false);
            }
            _ => {}
        }
    }
}

/// The words of the expressions in some objects.
#[derive(Default)]
struct Uses<'a> {
    in_secrets: HashSet<&'a str>,
    /// What names an object is in the open, even if a Secret's value has it too, as an address has a namespace.
    in_names: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    fn in_objects(objects: impl Iterator<Item = &'a Object>) -> Self {
        let mut uses = Self::default();
        let mut templates = HashSet::<*const File>::default();
        for object in objects {
            for field in ["metadata.name", "metadata.namespace"] {
                uses.in_names
                    .extend(expression_words(written(object, field)));
            }

            if let Provenance::Expanded(template) = &object.document.provenance {
                if templates.insert(&raw const *template.file) {
                    uses.in_secrets.extend(
                        Redacted::new(&template.file)
                            .hidden_lines()
                            .flat_map(expression_words),
                    );
                }
            } else if object.is("", "Secret") {
                for field in ["data", "stringData"] {
                    uses.in_secrets
                        .extend(expression_words(written(object, field)));
                }
            }
        }
        uses
    }
}

/// A field's text before variables were filled in. Of a template it is the whole line, which has the tags' braces.
fn written<'a>(object: &'a Object, field: &'a str) -> &'a str {
    let node = object.at(field);
    if !node.exists() {
        return "";
    }
    if let Provenance::Expanded(template) = &object.document.provenance {
        return &template.file.text[template.file.line_range(node.place().line())];
    }
    object
        .document
        .text
        .get(node.span().start as usize..node.span().end as usize)
        .unwrap_or_default()
}

/// The words inside each `{{ }}`, `{% %}` and `${ }`.
fn expression_words(text: &str) -> impl Iterator<Item = &str> {
    let starts = ["{{", "{%", "${"]
        .into_iter()
        .flat_map(|opening| text.split(opening).skip(1));
    let expressions = starts.filter_map(|rest| rest.split('}').next());
    expressions.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'))
}
