//! Finds the parts of an expression, without looking inside its brackets and strings.

/// Strings in interpolations in strings may nest this deep.
const DEEPEST_STRING: usize = 32;

/// The offset of the bracket that closes the code which starts at `from`.
pub fn closing_bracket(text: &str, from: usize) -> Option<usize> {
    closing_bracket_within(text.as_bytes(), from, 0)
}

fn closing_bracket_within(bytes: &[u8], mut at: usize, strings_around: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match bytes.get(at)? {
            b'"' => at = closing_quote(bytes, at + 1, strings_around)?,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => return Some(at),
            b')' | b']' | b'}' => depth -= 1,
            b'#' => at += memchr::memchr(b'\n', &bytes[at..])?,
            b'/' if bytes.get(at + 1) == Some(&b'*') => {
                at += memchr::memmem::find(&bytes[at..], b"*/")? + 1;
            }
            _ => {}
        }
        at += 1;
    }
}

/// A string is a template itself, and the expressions in it may have strings of their own.
fn closing_quote(bytes: &[u8], mut at: usize, strings_around: usize) -> Option<usize> {
    if strings_around >= DEEPEST_STRING {
        return None;
    }

    loop {
        match bytes.get(at..)? {
            [b'"', ..] => return Some(at),
            [b'\\', ..] => at += 1,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => at += 2,
            [b'$' | b'%', b'{', ..] => {
                at = closing_bracket_within(bytes, at + 2, strings_around + 1)?
            }
            _ => {}
        }
        at += 1;
    }
}

/// The pieces of some code between the separators that stand outside all brackets and strings, without their blanks.
pub fn split<'a>(code: &'a str, separator: &str) -> Vec<&'a str> {
    let bytes = code.as_bytes();
    let mut pieces = Vec::new();
    let mut piece_start = 0;
    let mut at = 0;

    while at < bytes.len() {
        if bytes[at..].starts_with(separator.as_bytes()) {
            pieces.push(code[piece_start..at].trim());
            at += separator.len();
            piece_start = at;
            continue;
        }

        let last = match bytes[at] {
            b'"' => closing_quote(bytes, at + 1, 0),
            b'(' | b'[' | b'{' => closing_bracket(code, at + 1),
            _ => Some(at),
        };
        at = last.unwrap_or(bytes.len()) + 1;
    }

    pieces.push(code[piece_start..].trim());
    pieces
}

/// What is inside the brackets, if the code is one pair of them and starts with `opener`.
pub fn enclosed(code: &str, opener: char) -> Option<&str> {
    let inside = code.strip_prefix(opener)?;
    let end = closing_bracket(inside, 0)?;
    (end + 1 == inside.len()).then(|| inside[..end].trim())
}

/// The test and the two results of `test ? a : b`.
pub fn conditional(code: &str) -> Option<[&str; 3]> {
    let [test, results] = split(code, "?")[..] else {
        return None;
    };
    let [if_true, if_false] = split(results, ":")[..] else {
        return None;
    };
    Some([test, if_true, if_false])
}

/// The leading name, which may have dashes in it, and what follows it.
pub fn split_name(code: &str) -> (&str, &str) {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    code.split_at(code.find(|c| !is_in_name(c)).unwrap_or(code.len()))
}
