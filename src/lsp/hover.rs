//! The engine's notes about a place, in Markdown.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use serde_json::Value;

use crate::engine::Note;
use crate::text::{printable, shorten};

const MOST_CHARACTERS: usize = 400;

pub fn of(notes: &[Note]) -> Option<Hover> {
    let value = notes.iter().map(paragraph).collect::<Vec<_>>().join("\n\n");
    let contents = HoverContents::Markup(MarkupContent {
        kind: MarkupKind::Markdown,
        value,
    });
    (!notes.is_empty()).then_some(Hover {
        contents,
        range: None,
    })
}

fn paragraph(note: &Note) -> String {
    match note {
        Note::Finding(rule) => rule.page.trim_end().to_owned(),
        Note::Upstream(Some((value, place))) => {
            format!(
                "Upstream has {} at {}.",
                of_value(value),
                code(&place.to_string())
            )
        }
        Note::Upstream(None) => "Upstream does not have this field.".to_owned(),
        Note::Value(value, Some(place)) => {
            format!("It is {} at {}.", of_value(value), code(&place.to_string()))
        }
        Note::Value(value, None) => format!("It gives {}.", of_value(value)),
    }
}

fn of_value(value: &Value) -> String {
    let is_plain = |text: &&str| !text.is_empty() && !text.contains('\n');
    code(
        &value
            .as_str()
            .filter(is_plain)
            .map_or_else(|| value.to_string(), str::to_owned),
    )
}

/// The user's text as a code span, which no backtick in it can end.
fn code(text: &str) -> String {
    let text = shorten(text, MOST_CHARACTERS);
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", printable(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_leave_its_code_span() {
        assert_eq!(of_value(&"a`` ![x](y)".into()), "``` a`` ![x](y) ```");
        assert_eq!(of_value(&"a\n\n# b".into()), r#"`"a\n\n# b"`"#);
    }
}
