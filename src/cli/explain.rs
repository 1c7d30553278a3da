//! The text of `kcheck explain`.

use serde_json::{Value, json};

use crate::failure::Result;
use crate::rules::{RULES, Rule};

pub fn text(id: Option<&str>, as_json: bool) -> Result<String> {
    let rules = match id {
        Some(id) => std::slice::from_ref(Rule::require(id)?),
        None => RULES,
    };
    if as_json {
        let entry = |rule: &Rule| json!({"id": rule.id, "summary": rule.summary(), "page": rule.page});
        return Ok(format!("{:#}\n", json!({"version": 1, "rules": rules.iter().map(entry).collect::<Value>()})));
    }
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    Ok(match id {
        Some(_) => rules[0].page.to_owned(),
        None => rules.iter().map(|rule| format!("{:width$}  {}\n", rule.id, rule.summary())).collect(),
    })
}
