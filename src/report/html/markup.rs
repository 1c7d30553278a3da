//! The one way that users' text gets into the page.

use std::fmt::Display;

use crate::template::hole;
use crate::text::{Place, printable};

/// Safe between tags and in a quoted attribute. Control and direction characters are spelt out.
pub fn text(text: impl Display) -> String {
    let text = text.to_string();
    let mut escaped = String::with_capacity(text.len());
    for character in printable(&hole::display(&text)).chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&#39;",
            other => escaped.push(other),
        }
    }
    escaped
}

/// Like [`text`], but line breaks stay.
/// A raw line break would let a value start a line of a workflow's log.
pub fn lines(value: &str) -> String {
    value
        .split('\n')
        .map(text)
        .collect::<Vec<_>>()
        .join("&#10;")
}

pub fn place(place: &Place) -> String {
    format!("<span class=place>{}</span>", text(place))
}

pub fn badge(class: &str, label: impl Display) -> String {
    format!("<span class='badge {class}'>{}</span>", text(label))
}
