//! Splits an expression into tokens.

use super::value::Value;

#[derive(Clone)]
pub enum CelToken<'t> {
    Word(&'t str),
    Symbol(&'static str),
    /// An integer without its sign, so it may be one more than the largest `int`.
    Integer(u64),
    Literal(Value),
    End,
}

const SYMBOLS: [&str; 24] = [
    "&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":", ".", ",",
    "(", ")", "[", "]", "{", "}",
];

/// Each token with its text. The last is `End`.
pub fn tokens(mut text: &str) -> Result<Vec<(CelToken<'_>, &str)>, String> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if text.is_empty() {
            tokens.push((CelToken::End, "end"));
            return Ok(tokens);
        } else {
            let (token, length) = token(text)?;
            tokens.push((token, &text[..length]));
            text = &text[length..];
        }
    }
}

fn run(text: &str, start: usize, belongs: fn(&u8) -> bool) -> usize {
    start + text.bytes().skip(start).take_while(belongs).count()
}

fn token(text: &str) -> Result<(CelToken<'_>, usize), String> {
    if text
        .strip_prefix('.')
        .unwrap_or(text)
        .starts_with(|c: char| c.is_ascii_digit())
    {
        return number(text).ok_or_else(|| "a number is out of range".to_owned());
    }
    let (word, rest) = text.split_at(run(text, 0, |c| c.is_ascii_alphanumeric() || *c == b'_'));
    if rest.starts_with(['"', '\''])
        && ["", "r", "b", "br"]
            .iter()
            .any(|prefix| word.eq_ignore_ascii_case(prefix))
    {
        let (value, after) = quoted(rest, word.contains(['r', 'R']), word.contains(['b', 'B']))
            .ok_or("a string is not closed, or has an escape that CEL lacks")?;
        return Ok((CelToken::Literal(value), text.len() - after.len()));
    }
    let token = match word {
        "" => {
            let symbol = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol));
            let unexpected = || format!("unexpected {}", text.chars().next().unwrap_or_default());
            return symbol
                .map(|symbol| (CelToken::Symbol(symbol), symbol.len()))
                .ok_or_else(unexpected);
        }
        "true" | "false" => CelToken::Literal(Value::Bool(word == "true")),
        "null" => CelToken::Literal(Value::Null),
        "in" => CelToken::Symbol("in"),
        _ => CelToken::Word(word),
    };
    Ok((token, word.len()))
}

fn number(text: &str) -> Option<(CelToken<'_>, usize)> {
    let (whole, end) = if text.starts_with("0x") {
        let end = run(text, 2, u8::is_ascii_hexdigit);
        (u64::from_str_radix(&text[2..end], 16).ok()?, end)
    } else {
        let digits = run(text, 0, u8::is_ascii_digit);
        let digits_after = |end: usize, skip: usize| match run(text, end + skip, u8::is_ascii_digit)
        {
            further if further > end + skip => further,
            _ => end,
        };
        let mut end = if text[digits..].starts_with('.') {
            digits_after(digits, 1)
        } else {
            digits
        };
        if let Some(exponent) = text[end..].strip_prefix(['e', 'E']) {
            end = digits_after(end, 1 + usize::from(exponent.starts_with(['+', '-'])));
        }
        if end > digits {
            return Some((
                CelToken::Literal(Value::Double(text[..end].parse().ok()?)),
                end,
            ));
        }
        (text[..end].parse().ok()?, end)
    };
    let is_unsigned = text[end..].starts_with(['u', 'U']);
    Some(if is_unsigned {
        (CelToken::Literal(Value::Uint(whole)), end + 1)
    } else {
        (CelToken::Integer(whole), end)
    })
}

/// The literal that starts at a quote, and the text after it.
fn quoted(text: &str, is_raw: bool, is_bytes: bool) -> Option<(Value, &str)> {
    let (quote, mut rest) =
        text.split_at(if text.starts_with("'''") || text.starts_with("\"\"\"") {
            3
        } else {
            1
        });
    let mut bytes = Vec::new();
    while !rest.starts_with(quote) {
        let mut character = rest
            .chars()
            .next()
            .filter(|c| quote.len() == 3 || !matches!(c, '\n' | '\r'))?;
        rest = &rest[character.len_utf8()..];
        if character == '\\' && !is_raw {
            let length;
            (character, length) = escape(rest)?;
            rest = &rest[length..];
            if is_bytes {
                bytes.push(u8::try_from(character).ok()?);
                continue;
            }
        }
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    let value = if is_bytes {
        Value::Bytes(bytes.into())
    } else {
        Value::text(&String::from_utf8_lossy(&bytes))
    };
    Some((value, &rest[quote.len()..]))
}

fn escape(text: &str) -> Option<(char, usize)> {
    let code = |start, end, radix| {
        Some((
            char::from_u32(u32::from_str_radix(text.get(start..end)?, radix).ok()?)?,
            end,
        ))
    };
    match text.chars().next()? {
        'x' | 'X' => code(1, 3, 16),
        'u' => code(1, 5, 16),
        'U' => code(1, 9, 16),
        '0'..='3' => code(0, 3, 8),
        letter => Some((
            b"\x07\x08\x0c\n\r\t\x0b\\'\"`?"["abfnrtv\\'\"`?".find(letter)?].into(),
            1,
        )),
    }
}
