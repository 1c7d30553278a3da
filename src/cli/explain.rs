//! The text of `kcheck explain`. Its Markdown list is the manual's page of rules.

use serde_json::{Value, json};

use crate::failure::Result;
use crate::finding::Rule;
use crate::report::Format;

const PAGE_HEAD: &str = "\
# Rules

`kcheck explain RULE` prints a rule's page, and `kcheck explain --format markdown` this list. A finding that kcheck
cannot be sure of is milder than its rule's level. [The config file](configuration.md) sets another level, and a comment
suppresses one finding.

| rule | level | needs | what it finds |
|---|---|---|---|
";

pub fn text(id: Option<&str>, format: Format) -> Result<String> {
    let named = id.map(Rule::require).transpose()?;
    let rules = if named.is_some() {
        named.as_slice()
    } else {
        Rule::all()
    };
    Ok(match (named, format) {
        (_, Format::Json) => {
            format!(
                "{:#}\n",
                json!({"version": 1, "rules": rules.iter().copied().map(entry).collect::<Value>()})
            )
        }
        (Some(rule), _) => rule.page.to_owned(),
        (None, Format::Markdown) => {
            PAGE_HEAD.to_owned() + &rules.iter().copied().map(row).collect::<String>()
        }
        (None, _) => {
            let width = rules
                .iter()
                .map(|rule| rule.id.spelling().len())
                .max()
                .unwrap_or(0);
            rules
                .iter()
                .map(|rule| format!("{rule:width$}  {}\n", rule.summary()))
                .collect()
        }
    })
}

fn entry(rule: &Rule) -> Value {
    json!({"id": rule.id.spelling(), "level": rule.level.name(), "summary": rule.summary(), "page": rule.page})
}

fn row(rule: &Rule) -> String {
    format!(
        "| [{rule}](../rules/{rule}.md) | {} | {} | {} |\n",
        rule.level.name(),
        rule.needs.name(),
        rule.summary()
    )
}
