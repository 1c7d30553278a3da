//! The functions that helmfile adds to Go's and Sprig's, and those of Sprig's whose result is known only where all the
//! data is at hand.
//!
//! `env`, `requiredEnv`, `exec`, `envExec`, `fetchSecretValue` and `expandSecretRefs` are left out on purpose. Like any
//! function that is not handled, they give a hole.

use minijinja::Value;
use minijinja::value::ValueKind;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::complete_data::{call_on_names, has_holes, is_hole};
use super::functions::{self, print};
use crate::template::context::{Context, Exhausted};
use crate::template::convert;
use crate::template::helmfile::Scope;

/// The functions that copy their arguments into their result, so that a hole in one stays a hole.
const KEEP_HOLES: [&str; 20] = [
    "toYaml",
    "toJson",
    "toRawJson",
    "toPrettyJson",
    "indent",
    "nindent",
    "trim",
    "get",
    "getOrNil",
    "sprigGet",
    "dig",
    "index",
    "hasKey",
    "keys",
    "dict",
    "list",
    "coalesce",
    "deepCopy",
    "tpl",
    "include",
];

/// The result, or `None` if it is unknown.
pub fn call(
    name: &str,
    arguments: &[Value],
    scope: &Scope<'_>,
    context: &mut Context,
) -> Result<Option<Value>, Exhausted> {
    let name = if name == "template" { "include" } else { name };
    for argument in arguments {
        context.spend_on(argument)?;
    }
    if !KEEP_HOLES.contains(&name) && arguments.iter().any(has_holes) {
        return Ok(None);
    }

    let result = match (name, arguments) {
        ("get" | "getOrNil" | "sprigGet" | "dig" | "index" | "hasKey", _) => {
            look_up(name, arguments).filter(|found| !is_hole(found))
        }
        ("coalesce", _) => {
            let first_set = arguments.iter().find(|argument| argument.is_true());
            Some(first_set.cloned().unwrap_or(().into()))
        }
        ("required", [_, value]) if value.is_none() || value.as_str() == Some("") => None,
        // Unlike Helm's, helmfile's `toYaml` keeps the last line break.
        ("toYaml", [value]) => convert::to_yaml(value).map(|text| (text + "\n").into()),
        _ => {
            let own = on_files(name, arguments, scope)
                .or_else(|| on_collections(name, arguments))
                .or_else(|| on_text(name, arguments))
                .or_else(|| call_on_names(name, arguments));
            match own {
                Some(value) => Some(value),
                None => functions::common(name, arguments, context)?,
            }
        }
    };

    if let Some(value) = &result {
        context.spend_on(value)?;
    }
    Ok(result)
}

fn look_up(name: &str, arguments: &[Value]) -> Option<Value> {
    let dotted = |path: &Value| -> Option<Vec<Value>> {
        let keys = path.as_str()?.split('.').filter(|key| !key.is_empty());
        Some(keys.map(Value::from).collect())
    };
    let nil = Value::from(());

    match (name, arguments) {
        ("get", [path, map]) => descend(map, &dotted(path)?)?,
        ("get", [path, default, map]) => descend(map, &dotted(path)?)?.or(Some(default.clone())),
        ("getOrNil", [path, map]) => descend(map, &dotted(path)?)?.or(Some(nil)),
        ("dig", [keys @ .., default, map]) => descend(map, keys)?.or(Some(default.clone())),
        ("index", [map, keys @ ..]) => descend(map, keys)?.or(Some(nil)),
        ("sprigGet", [map, keys @ ..]) => descend(map, keys)?.or(Some("".into())),
        ("hasKey", [map, keys @ ..]) => Some(descend(map, keys)?.is_some().into()),
        _ => None,
    }
}

/// What some keys lead to. The outer `None` is for an unknown answer, and the inner one for a key that is not there.
fn descend(start: &Value, keys: &[Value]) -> Option<Option<Value>> {
    let mut value = start.clone();
    for key in keys {
        if is_hole(key) || !matches!(value.kind(), ValueKind::Map | ValueKind::Seq) {
            return None;
        }

        value = value.get_item(key).ok()?;
        if value.is_undefined() {
            return Some(None);
        }
    }
    Some(Some(value))
}

fn on_files(name: &str, arguments: &[Value], scope: &Scope<'_>) -> Option<Value> {
    let first = arguments
        .first()
        .filter(|first| !is_hole(first))?
        .as_str()?;

    Some(match (name, &arguments[1..]) {
        ("readFile", []) => scope.files.read(first)?.into(),
        ("isFile", []) => scope.files.is_file(first)?.into(),
        ("isDir", []) => scope.files.is_folder(first)?.into(),
        ("readDir", []) => scope.files.list(first)?.into(),
        ("tpl", [dot]) => scope.render(first, dot)?.into(),
        ("include", [dot]) => scope.include(first, dot)?.into(),
        ("include", []) => scope.include(first, &().into())?.into(),
        _ => return None,
    })
}

fn on_collections(name: &str, arguments: &[Value]) -> Option<Value> {
    let arguments: Vec<Json> = arguments
        .iter()
        .map(convert::to_json)
        .collect::<Option<_>>()?;

    let result = match (name, &arguments[..]) {
        ("deepCopy", [value]) => value.clone(),
        ("kindIs", [Json::String(kind), value]) => (kind == kind_of(value)).into(),
        ("kindOf", [value]) => kind_of(value).into(),
        ("keys", [Json::Object(map)]) => map.keys().cloned().collect(),
        ("append", [Json::Array(items), item]) => items.iter().chain([item]).cloned().collect(),
        ("concat", lists) => {
            let lists: Vec<&Vec<Json>> = lists.iter().map(Json::as_array).collect::<Option<_>>()?;
            lists.into_iter().flatten().cloned().collect()
        }
        ("sortAlpha", [Json::Array(items)]) => {
            let mut texts: Vec<&str> = items.iter().map(Json::as_str).collect::<Option<_>>()?;
            texts.sort_unstable();
            texts.into()
        }
        ("pick" | "omit", [Json::Object(map), keys @ ..]) => {
            let mut kept = map.clone();
            kept.retain(|key, _| keys.iter().any(|named| named == key) == (name == "pick"));
            kept.into()
        }
        ("set", [Json::Object(map), Json::String(key), value]) => {
            let mut changed = map.clone();
            changed.insert(key.clone(), value.clone());
            changed.into()
        }
        ("merge" | "mergeOverwrite", [first, others @ ..]) => {
            let mut merged = first.clone();
            for other in others {
                merge(&mut merged, other, name == "mergeOverwrite");
            }
            merged
        }
        _ => return None,
    };
    Some(convert::from_json(&result))
}

/// The name of the kind in Go's reflection.
fn kind_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "invalid",
        Json::Bool(_) => "bool",
        Json::Number(number) if number.is_f64() => "float64",
        Json::Number(_) => "int",
        Json::String(_) => "string",
        Json::Array(_) => "slice",
        Json::Object(_) => "map",
    }
}

/// Sprig's `merge` fills only what is empty, and `mergeOverwrite` replaces everything.
fn merge(target: &mut Json, source: &Json, overwrites: bool) {
    if let (Json::Object(entries), Json::Object(others)) = (&mut *target, source) {
        for (key, other) in others {
            let entry = entries.entry(key).or_insert(Json::Null);
            merge(entry, other, overwrites);
        }
    } else if overwrites || !convert::from_json(target).is_true() {
        *target = source.clone();
    }
}

fn on_text(name: &str, arguments: &[Value]) -> Option<Value> {
    let texts: Vec<String> = arguments.iter().map(print).collect::<Option<_>>()?;

    Some(match (name, &texts[..]) {
        ("fromYaml" | "fromJson", [text]) => {
            let json: Json = serde_yaml::from_str(text).ok()?;
            convert::from_json(&json)
        }
        ("sha256sum", [text]) => {
            let digest = Sha256::digest(text);
            let digits: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            digits.into()
        }
        ("cat", words) => words.join(" ").into(),
        _ => return None,
    })
}
