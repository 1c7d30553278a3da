//! The values that the user gives for template variables.

use std::sync::Arc;

use serde_json::Value;

use super::parse_data;
use crate::failure::{Failure, Result};
use crate::template::Vars;
use crate::text::File;
use crate::yaml::{Kind, plain_kind};

pub fn add_file(vars: &mut Vars, file: &Arc<File>) -> Result<()> {
    match parse_data(file)?.map(|document| document.root().to_plain_json()) {
        Some(Value::Object(values)) => merge(vars, values),
        None | Some(Value::Null) => {}
        Some(_) => {
            return Err(Failure::new(format!(
                "{} is not a mapping of names to values",
                file.name
            )));
        }
    }
    Ok(())
}

/// `a.b=c` sets `b` within `a`. `true` and `3` are typed, so that conditions on them work.
pub fn add_assignment(vars: &mut Vars, assignment: &str) -> Result<()> {
    let Some((name, text)) = assignment
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
    else {
        return Err(Failure::new("--var needs a name and a value").help("write --var NAME=VALUE"));
    };
    let typed = matches!(plain_kind(text), Kind::Bool | Kind::Int)
        .then(|| serde_json::from_str(text).ok())
        .flatten();
    let nest = |value, key: &str| Value::Object(Vars::from_iter([(key.to_owned(), value)]));
    if let Value::Object(values) = name
        .trim_start_matches('.')
        .rsplit('.')
        .fold(typed.unwrap_or(text.into()), nest)
    {
        merge(vars, values);
    }
    Ok(())
}

/// Changes the values that came from a file as an edit of that file does.
pub fn follow_edit(vars: &mut Vars, old: &Arc<File>, new: &Arc<File>) -> Result<()> {
    fn follow(own: &mut Vars, old: &Vars, new: &Vars) {
        for (name, value) in own {
            match (value, old.get(name), new.get(name)) {
                (Value::Object(own), Some(Value::Object(old)), Some(Value::Object(new))) => {
                    follow(own, old, new)
                }
                (own, Some(old), Some(new)) if own == old => *own = new.clone(),
                _ => {}
            }
        }
    }
    let (mut before, mut after) = (Vars::new(), Vars::new());
    add_file(&mut before, old)?;
    add_file(&mut after, new)?;
    follow(vars, &before, &after);
    Ok(())
}

pub fn merge(vars: &mut Vars, values: Vars) {
    for (name, value) in values {
        match (vars.entry(name).or_insert(Value::Null), value) {
            (Value::Object(inner), Value::Object(values)) => merge(inner, values),
            (slot, value) => *slot = value,
        }
    }
}
