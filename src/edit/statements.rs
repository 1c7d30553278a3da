//! The block statements of a template, which an edit must neither cut in two nor land inside.

use super::Written;

/// How many more blocks this text opens than it closes, and whether it never leaves the branch that it starts in.
pub fn balance(text: &str) -> (i32, bool) {
    let (mut depth, mut stays_inside) = (0, true);
    for tag in text.split('{').filter_map(|rest| rest.strip_prefix('%').or(rest.strip_prefix(['-', ' ']))) {
        let word = tag
            .trim_start_matches(['-', '+', ' '])
            .split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .unwrap_or_default();
        let is_tag = tag.contains("%}") || tag.contains("}}");
        match word {
            _ if !is_tag => {}
            "if" | "for" | "range" | "with" | "raw" | "macro" | "define" | "block" | "filter" | "call" => depth += 1,
            "else" | "elif" => stays_inside &= depth > 0,
            "end" | "endif" | "endfor" | "endwith" | "endraw" | "endmacro" | "endblock" | "endfilter" | "endcall" => {
                depth -= 1
            }
            _ => {}
        }
        stays_inside &= depth >= 0;
    }
    (depth, stays_inside)
}

pub fn is_self_contained(source: Written<'_>, range: std::ops::Range<usize>) -> bool {
    source.dialect().is_none() || balance(&source.text()[range]) == (0, true)
}

pub fn is_statement(line: &str) -> bool {
    let line = line.trim();
    line.starts_with("{%") || line.starts_with("{{") && balance(line) != (0, true)
}

/// Whether Jinja copies the text at this offset as it is.
pub fn is_raw(text: &str, offset: usize) -> bool {
    let mut words = text[..offset].rsplit("{%").map(|tag| tag.trim_start_matches(['-', '+', ' ']));
    text[..offset].contains("{%")
        && words
            .find(|tag| tag.starts_with("raw") || tag.starts_with("endraw"))
            .is_some_and(|tag| tag.starts_with("raw"))
}
