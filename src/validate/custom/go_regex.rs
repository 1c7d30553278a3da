//! Go's regular expressions, spelt for the regex crate. The two differ both ways: Go takes a lone `{`, `\Q` and
//! `[\w-.]`, Rust takes `a**` and `\u0041`, and Go's `\d`, `\s`, `\w` and `\b` are ASCII.

use std::fmt::Write;

type Translation<T> = Result<T, &'static str>;

const MOST_REPEATS: u32 = 1000;
const POSIX_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

/// A Go regular expression in Rust's syntax, or why Go refuses it.
pub fn translate(pattern: &str) -> Translation<String> {
    let mut reader = Reader {
        rest: pattern,
        out: String::new(),
    };
    // Go limits the product of nested counts. These hold it for the last item, its group, and the groups around.
    let (mut item, mut group, mut outer) = (None::<u32>, 1, Vec::new());
    let mut was_repeat = false;
    while !reader.rest.is_empty() {
        let repeat = reader.repeat()?;
        if let Some(count) = repeat {
            let product = item
                .ok_or("a repetition has nothing to repeat")?
                .saturating_mul(count);
            if was_repeat {
                return Err("a repetition follows another");
            } else if product > MOST_REPEATS {
                return Err("it repeats more than 1000 times");
            }
            item = Some(product);
        } else {
            group = group.max(item.unwrap_or(1));
            item = match reader.next()? {
                '(' if reader.opens_group()? => {
                    outer.push(std::mem::replace(&mut group, 1));
                    None
                }
                '(' => item,
                ')' => {
                    reader.out.push(')');
                    Some(std::mem::replace(
                        &mut group,
                        outer.pop().ok_or("a ')' closes nothing")?,
                    ))
                }
                '|' => {
                    reader.out.push('|');
                    None
                }
                other => reader.atom(other).map(|()| Some(1))?,
            };
        }
        was_repeat = repeat.is_some();
    }
    if outer.is_empty() {
        Ok(reader.out)
    } else {
        Err("a '(' is never closed")
    }
}

struct Reader<'a> {
    rest: &'a str,
    out: String,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Translation<char> {
        let next = self
            .rest
            .chars()
            .next()
            .ok_or("it ends inside a class or an escape")?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn run(&mut self, most: usize, belongs: fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.rest) = self
            .rest
            .split_at(self.rest.bytes().take(most).take_while(belongs).count());
        run
    }

    fn literal(&mut self, code: u32) {
        let _ = write!(self.out, "\\x{{{code:x}}}");
    }

    /// Reads a repetition, if one is next, and gives its largest count.
    fn repeat(&mut self) -> Translation<Option<u32>> {
        let start = self.rest;
        let mut count = 1;
        if !(self.eat("*") || self.eat("+") || self.eat("?")) {
            let Some((least, most)) = self.counts() else {
                self.rest = start;
                return Ok(None);
            };
            if least > most {
                return Err("a repetition's counts are in the wrong order");
            }
            count = most;
        }
        self.eat("?");
        self.out.push_str(&start[..start.len() - self.rest.len()]);
        Ok(Some(count))
    }

    fn counts(&mut self) -> Option<(u32, u32)> {
        let least = self.eat("{").then(|| self.count())??;
        let most = if self.eat(",") && !self.rest.starts_with('}') {
            self.count()?
        } else {
            least
        };
        self.eat("}").then_some((least, most))
    }

    fn count(&mut self) -> Option<u32> {
        let digits = self.run(usize::MAX, u8::is_ascii_digit);
        (digits == "0" || !digits.is_empty() && !digits.starts_with('0'))
            .then(|| digits.parse().unwrap_or(u32::MAX))
    }

    /// Reads what follows a `(`, which may only set flags.
    fn opens_group(&mut self) -> Translation<bool> {
        let mut flags = "";
        if ["?=", "?!", "?<=", "?<!"]
            .iter()
            .any(|start| self.rest.starts_with(start))
        {
            return Err("Go has no look-ahead or look-behind");
        } else if self.eat("?P<") || self.eat("?<") {
            if self
                .run(usize::MAX, |c| c.is_ascii_alphanumeric() || *c == b'_')
                .is_empty()
                || !self.eat(">")
            {
                return Err("a group's name is malformed");
            }
        } else if self.eat("?") {
            flags = self.run(usize::MAX, |c| b"imsU-".contains(c));
            if flags.ends_with('-')
                || flags.matches('-').count() > 1
                || !self.rest.starts_with([':', ')'])
            {
                return Err("Go has no such flag or kind of group");
            } else if self.next()? == ')' {
                let _ = write!(self.out, "(?{flags})");
                return Ok(false);
            }
        }
        let _ = write!(self.out, "(?{flags}:");
        Ok(true)
    }

    fn atom(&mut self, first: char) -> Translation<()> {
        match first {
            '^' | '$' | '.' => self.out.push(first),
            '[' => self.class()?,
            '\\' if self.eat("Q") => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|c| self.literal(c.into()));
            }
            '\\' if self.rest.starts_with(['A', 'z', 'b', 'B']) => {
                let anchor = self.next()?;
                let _ = write!(self.out, "(?-u:\\{anchor})");
            }
            '\\' if self.named_class()? => {}
            _ => self.code(first).map(|code| self.literal(code))?,
        }
        Ok(())
    }

    fn class(&mut self) -> Translation<()> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            let posix = self
                .rest
                .strip_prefix("[:")
                .and_then(|rest| rest.split_once(":]"));
            if let Some((name, rest)) = posix {
                if !POSIX_CLASSES
                    .split(' ')
                    .any(|known| known == name.trim_start_matches('^'))
                {
                    return Err("Go has no such named class");
                }
                self.rest = rest;
                let _ = write!(self.out, "[:{name}:]");
            } else {
                self.class_member()?;
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Translation<()> {
        let first = self.next()?;
        if first == '\\' && self.named_class()? {
            return Ok(());
        }
        let low = self.code(first)?;
        self.literal(low);
        if !self.rest.starts_with("-]") && self.eat("-") {
            let high = self.next().and_then(|first| self.code(first))?;
            if high < low {
                return Err("a range of characters runs backwards");
            }
            self.out.push('-');
            self.literal(high);
        }
        Ok(())
    }

    /// Reads a class such as `\d` or `\pL`, if one follows the backslash.
    fn named_class(&mut self) -> Translation<bool> {
        if !self
            .rest
            .starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P'])
        {
            return Ok(false);
        }
        let letter = self.next()?;
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\f\r ".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name = if self.eat("{") {
                    is_negated ^= self.eat("^");
                    let name;
                    (name, self.rest) = self
                        .rest
                        .split_once('}')
                        .ok_or("a '\\p{' is never closed")?;
                    name
                } else {
                    self.run(1, u8::is_ascii)
                };
                let class = format!("\\p{{{name}}}");
                // Rust knows more names than Go does, except for the surrogates.
                if name != "Cs" && regex_automata::util::syntax::parse(&class).is_err() {
                    return Err("Go has no such Unicode class");
                }
                class
            }
        };
        let _ = write!(self.out, "[{}{members}]", if is_negated { "^" } else { "" });
        Ok(true)
    }

    /// The character that starts with `first`, which may be an escape.
    fn code(&mut self, first: char) -> Translation<u32> {
        if first != '\\' {
            return Ok(first.into());
        }
        let code = match self.next()? {
            digit @ '0'..='7' => {
                let more = self.run(2, |c| (b'0'..=b'7').contains(c));
                if digit != '0' && more.is_empty() {
                    return Err("Go has no back-references");
                }
                u32::from_str_radix(&format!("{digit}{more}"), 8).ok()
            }
            'x' => {
                let is_braced = self.eat("{");
                let digits = self.run(
                    if is_braced { usize::MAX } else { 2 },
                    u8::is_ascii_hexdigit,
                );
                let is_whole = if is_braced {
                    self.eat("}")
                } else {
                    digits.len() == 2
                };
                u32::from_str_radix(digits, 16)
                    .ok()
                    .filter(|code| is_whole && *code <= char::MAX.into())
            }
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => Some(other.into()),
            letter => "atnvfr"
                .chars()
                .zip([7, 9, 10, 11, 12, 13])
                .find(|(name, _)| *name == letter)
                .map(|pair| pair.1),
        };
        code.ok_or("Go has no such escape")
    }
}
