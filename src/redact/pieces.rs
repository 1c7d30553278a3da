//! Cuts the literal values out of a template's lines, and leaves its shape.

use std::ops::Range;

use super::lines::{Line, split_tags, without_comment};

/// Where the values are, in order, on the lines that `is_hidden` picks by their bytes.
pub fn value_pieces(text: &str, is_hidden: impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
    let (mut pieces, mut start, mut block) = (Vec::new(), 0, None);
    for raw in text.split_inclusive('\n') {
        let line = Line::new(raw.trim_end(), start);
        start += raw.len();
        let indent = line.text.len() - line.text.trim_start().len();
        if line.has_content() {
            block = block.filter(|column| indent > *column);
        }
        let is_in_block = block.is_some();
        let value = without_properties(without_comment(line.value));
        let opens_block = is_block_header(value);
        if is_hidden(&line.range()) {
            pieces.extend(if is_in_block {
                around_tags(line.text, false)
            } else {
                of_line(&line, opens_block)
            });
        }
        // Any scalar may go on over the lines below, and a key there is part of it.
        let is_scalar = !value.is_empty()
            && !value.starts_with(['{', '[', '#'])
            && (line.is_item || !line.key.is_empty());
        if !is_in_block && (opens_block || is_scalar) {
            block = Some(if line.key.is_empty() {
                indent
            } else {
                line.column
            });
        }
    }
    let offset = |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    let found = pieces.into_iter().filter(|piece| !piece.is_empty());
    let mut ranges: Vec<_> = found
        .map(|piece| offset(piece)..offset(piece) + piece.len())
        .collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}

fn of_line<'a>(line: &Line<'a>, opens_block: bool) -> Vec<&'a str> {
    if line.is_comment() {
        return around_tags(&line.value[1..], false);
    }
    // Without a space after it, what looks like a key is the start of a value.
    let before = &line.text[..line.text.len() - line.value.len()];
    let is_run_on = !line.key.is_empty() && !line.value.is_empty() && before.ends_with(':');
    let all = if is_run_on {
        line.text.trim_start_matches([' ', '-'])
    } else {
        line.value
    };
    let has_tags = !split_tags(all).1.is_empty();
    let (value, comment) = all.split_at(if has_tags {
        all.len()
    } else {
        without_comment(all).len()
    });
    let value = without_properties(value);
    let is_flow =
        value.starts_with(['{', '[']) && !value.starts_with("{{") && !value.starts_with("{%");
    let is_alias = value.strip_prefix('*').is_some_and(is_name);
    let mut pieces = if opens_block || is_alias {
        Vec::new()
    } else {
        around_tags(value, is_flow)
    };
    pieces.push(comment.trim_start_matches([' ', '#']));
    pieces
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "-_".contains(c))
}

fn is_block_header(value: &str) -> bool {
    value.starts_with(['|', '>'])
        && value.len() <= 3
        && value[1..].chars().all(|c| "+-123456789".contains(c))
}

/// A value without the anchor in front of it.
fn without_properties(value: &str) -> &str {
    let (first, rest) = value.split_at(value.find(' ').unwrap_or(value.len()));
    if first.strip_prefix('&').is_some_and(is_name) {
        rest.trim_start()
    } else {
        value
    }
}

/// The text outside the tags, and the strings and numbers inside them.
fn around_tags(text: &str, is_flow: bool) -> Vec<&str> {
    let (outside, tags) = split_tags(text);
    let entries = outside
        .into_iter()
        .flat_map(|part| part.split(move |c| is_flow && "{}[],".contains(c)));
    let parts = entries.flat_map(|entry| entry.splitn(if is_flow { 2 } else { 1 }, ": "));
    let bare = parts.map(|part| {
        part.trim()
            .trim_end_matches(|c| is_flow && c == ':')
            .trim_matches(['"', '\''])
    });
    bare.chain(tags.into_iter().flat_map(literals)).collect()
}

fn literals(mut code: &str) -> Vec<&str> {
    let mut found = Vec::new();
    loop {
        let (before, rest) = code.split_at(code.find(['"', '\'', '`']).unwrap_or(code.len()));
        let words = before.split(|c: char| !c.is_alphanumeric() && c != '_');
        found.extend(
            words.filter(|word| word.len() > 2 && word.starts_with(|c: char| c.is_ascii_digit())),
        );
        let Some(quote) = rest.chars().next() else {
            return found;
        };
        let inside = &rest[1..];
        let mut closings = inside.match_indices(quote).map(|(at, _)| at);
        let close = closings
            .find(|at| !inside[..*at].ends_with('\\'))
            .unwrap_or(inside.len());
        found.push(&inside[..close]);
        code = inside.get(close + 1..).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_go_and_keys_tags_and_quotes_stay() {
        let text = "a: \"one\" # two\nb: {{ x | default('three') }}-four\nc: &d |\n  five: six\ne: {f: seven}\ng:eight\nh: 'nine\n  ten: eleven'\n";
        let pieces: Vec<&str> = value_pieces(text, |_| true)
            .into_iter()
            .map(|range| &text[range])
            .collect();
        assert_eq!(
            pieces,
            [
                "one",
                "two",
                "three",
                "-four",
                "five: six",
                "f",
                "seven",
                "g:eight",
                "nine",
                "ten: eleven"
            ]
        );
    }
}
