//! minijinja, with Ansible's common filters and Python's common methods.

use std::sync::LazyLock;

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value};

use crate::template::convert;

/// minijinja does not say how much fuel an expression used. Trying each of these in turn gives an estimate.
pub const FUEL: [usize; 4] = [300, 5_000, 50_000, 500_000];

pub static ENVIRONMENTS: LazyLock<[Environment<'static>; FUEL.len()]> = LazyLock::new(|| FUEL.map(environment));

fn environment(fuel: usize) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_debug(false);
    environment.set_fuel(Some(fuel as u64));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_unknown_method_callback(method);
    environment.add_filter("b64encode", |text: &str| convert::encode_base64(text));
    environment.add_filter("b64decode", |text: &str| convert::decode_base64(text).ok_or_else(failed));
    environment.add_filter("to_json", |value: &Value| Ok(convert::to_json(value).ok_or_else(failed)?.to_string()));
    environment.add_filter("to_nice_json", |value: &Value, _: Kwargs| {
        Ok(format!("{:#}", convert::to_json(value).ok_or_else(failed)?))
    });
    for name in ["to_yaml", "to_nice_yaml"] {
        environment.add_filter(name, |value: &Value, _: Kwargs| Ok(convert::to_yaml(value).ok_or_else(failed)? + "\n"));
    }
    environment.add_filter("from_json", |text: &str| {
        serde_json::from_str(text).map(|json| convert::from_json(&json)).map_err(|_| failed())
    });
    environment.add_filter("bool", |value: &Value| {
        matches!(value.to_string().to_ascii_lowercase().as_str(), "true" | "yes" | "on" | "1")
    });
    environment.add_filter("ternary", |test: &Value, yes: Value, no: Value| if test.is_true() { yes } else { no });
    environment.add_filter("mandatory", |value: Value| value);
    environment.add_filter("quote", |value: &Value| shell_quote(value.to_string()));
    environment
}

fn failed() -> Error {
    ErrorKind::InvalidOperation.into()
}

fn shell_quote(text: String) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "@%+=:,./-_".contains(c)) {
        return text;
    }
    format!("'{}'", text.replace('\'', r#"'"'"'"#))
}

fn method(state: &mut State, value: &Value, name: &str, arguments: &[Value]) -> Result<Value, Error> {
    let is_map = value.kind() == ValueKind::Map;
    let texts = value.as_str().zip(arguments.first().and_then(Value::as_str));
    let filter = match (name, texts) {
        ("startswith", Some((text, prefix))) => return Ok(text.starts_with(prefix).into()),
        ("endswith", Some((text, suffix))) => return Ok(text.ends_with(suffix).into()),
        ("values", _) if is_map => {
            return Ok(value.try_iter()?.map(|key| value.get_item(&key)).collect::<Result<Vec<_>, _>>()?.into());
        }
        ("keys", _) if is_map => "list",
        ("strip", _) => "trim",
        ("items" | "lower" | "upper" | "split" | "replace", _) => name,
        _ => return Err(ErrorKind::UnknownMethod.into()),
    };
    state.apply_filter(filter, &[std::slice::from_ref(value), arguments].concat())
}
