//! minijinja, with Ansible's common filters and Python's common methods.

use std::sync::LazyLock;

use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value};

use super::filters;

/// minijinja does not say how much fuel an expression used. Trying each of these in turn gives an estimate.
pub const FUEL: [usize; 4] = [300, 5_000, 50_000, 500_000];

pub static ENVIRONMENTS: LazyLock<[Environment<'static>; FUEL.len()]> =
    LazyLock::new(|| FUEL.map(environment));

fn environment(fuel: usize) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_debug(false);
    environment.set_fuel(Some(fuel as u64));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_unknown_method_callback(method);
    filters::add_to(&mut environment);
    environment
}

fn method(
    state: &mut State,
    value: &Value,
    name: &str,
    arguments: &[Value],
) -> Result<Value, Error> {
    let is_map = value.kind() == ValueKind::Map;
    let texts = value
        .as_str()
        .zip(arguments.first().and_then(Value::as_str));
    let filter = match (name, texts) {
        ("startswith", Some((text, prefix))) => return Ok(text.starts_with(prefix).into()),
        ("endswith", Some((text, suffix))) => return Ok(text.ends_with(suffix).into()),
        ("values", _) if is_map => {
            return Ok(value
                .try_iter()?
                .map(|key| value.get_item(&key))
                .collect::<Result<Vec<_>, _>>()?
                .into());
        }
        ("get", _) if is_map => {
            let found = value.get_item(arguments.first().ok_or_else(filters::failed)?)?;
            // A field that was not given may yet be set elsewhere.
            return if found.is_undefined() {
                Err(filters::failed())
            } else {
                Ok(found)
            };
        }
        ("join", _) if arguments.len() == 1 => {
            return state.apply_filter("join", &[arguments[0].clone(), value.clone()]);
        }
        ("keys", _) if is_map => "list",
        ("strip", _) => "trim",
        ("items" | "lower" | "upper" | "title" | "capitalize" | "split" | "replace", _) => name,
        _ => return Err(ErrorKind::UnknownMethod.into()),
    };
    state.apply_filter(filter, &[std::slice::from_ref(value), arguments].concat())
}
