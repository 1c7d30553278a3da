//! Text as an outline of lines. Unlike a parser, it has an answer for any text.

use std::ops::Range;

pub struct Line<'a> {
    pub text: &'a str,
    pub start: usize,
    /// Where its key or value begins, after any `- `.
    pub column: usize,
    pub is_item: bool,
    /// Empty when the line starts with none.
    pub key: &'a str,
    pub value: &'a str,
    parent: Option<usize>,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        let mut rest = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        let mut is_item = false;
        while let Some(after) = rest
            .strip_prefix('-')
            .filter(|after| after.is_empty() || after.starts_with(' '))
        {
            (rest, is_item) = (after.trim_start(), true);
        }
        let is_key = |key: &str| {
            key.chars()
                .all(|c| c.is_alphanumeric() || "-_./<$".contains(c))
        };
        let entry = rest
            .split_once(':')
            .map(|(key, value)| (key.trim_end().trim_matches(['"', '\'']), value));
        let (key, value) = entry.filter(|(key, _)| is_key(key)).unwrap_or(("", rest));
        let column = text
            .trim_start_matches('\u{FEFF}')
            .len()
            .saturating_sub(rest.len());
        Self {
            text,
            start,
            column,
            is_item,
            key,
            value: value.trim(),
            parent: None,
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Its value without an anchor, quotes, a comma or a comment.
    pub fn scalar(&self) -> &'a str {
        let value = without_comment(self.value);
        let value = if value.starts_with(['&', '!']) {
            value.split_once(' ').map_or(value, |(_, rest)| rest)
        } else {
            value
        };
        value.trim_end_matches(',').trim_matches(['"', '\''])
    }

    pub fn is_comment(&self) -> bool {
        self.key.is_empty() && !self.is_item && self.value.starts_with('#')
    }

    /// Whether it is a template's tag, which may stand at any indentation.
    pub fn is_tag(&self) -> bool {
        let is_enclosed = |open, close| self.value.starts_with(open) && self.value.ends_with(close);
        self.key.is_empty()
            && !self.is_item
            && (is_enclosed("{{", "}}")
                || is_enclosed("{%", "%}")
                || is_enclosed("{#", "#}")
                || is_enclosed("%{", "}"))
    }

    pub fn has_content(&self) -> bool {
        !self.text.trim().is_empty() && !self.is_comment() && !self.is_tag()
    }

    /// Whether it has no value of its own, and at most opens or closes a collection.
    pub fn is_bare(&self) -> bool {
        self.value.chars().all(|c| "{}[], ".contains(c))
    }
}

pub fn without_comment(value: &str) -> &str {
    let closing = value
        .chars()
        .next()
        .filter(|c| "\"'".contains(*c))
        .and_then(|quote| value.rfind(quote))
        .unwrap_or(0);
    let mut signs = memchr::memchr_iter(b'#', &value.as_bytes()[closing..]).map(|at| closing + at);
    signs
        .find(|at| value[closing..*at].ends_with(' '))
        .map_or(value, |at| value[..at].trim_end())
}

pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// The text outside a template's tags, and the code inside them.
pub fn split_tags(mut text: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut outside, mut inside) = (Vec::new(), Vec::new());
    while let Some((open, close)) = [("{{", "}}"), ("{%", "%}")]
        .into_iter()
        .filter_map(|(open, close)| Some((text.find(open)?, close)))
        .min()
        && let Some((code, rest)) = text[open + 2..].split_once(close)
    {
        outside.push(&text[..open]);
        inside.push(code);
        text = rest;
    }
    outside.push(text);
    (outside, inside)
}

/// The lines of one document, each under the nearest one above it that is indented less.
pub struct Outline<'a> {
    pub lines: Vec<Line<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        let (mut lines, mut open) = (Vec::<Line<'a>>::new(), Vec::<usize>::new());
        let mut start = range.start;
        for raw in text[range].split_inclusive(['\n', '\r']) {
            if raw != "\n" || !text[..start].ends_with('\r') {
                let mut line = Line::new(raw.trim_end_matches(['\n', '\r']), start);
                if line.has_content() {
                    open.truncate(open.partition_point(|&above| lines[above].column < line.column));
                }
                line.parent = open.last().copied();
                open.extend(line.has_content().then_some(lines.len()));
                lines.push(line);
            }
            start += raw.len();
        }
        Self { lines }
    }

    /// The lines that this one is under, the nearest first.
    pub fn above(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.lines[index].parent, |&line| self.lines[line].parent)
    }

    /// A line with all that is under it.
    pub fn block(&self, index: usize) -> Range<usize> {
        let column = self.lines[index].column;
        index..self.first_after(index, |line| line.column <= column)
    }

    /// All of the mapping that this line is an entry of.
    pub fn mapping(&self, index: usize) -> Range<usize> {
        let column = self.lines[index].column;
        let is_outside = |line: &Line<'_>| line.has_content() && line.column < column;
        let starts_item = |line: &Line<'_>| line.is_item && line.column == column;
        let start = self.lines[..=index]
            .iter()
            .rposition(|line| is_outside(line) || starts_item(line));
        let start = start.map_or(0, |start| {
            start + usize::from(is_outside(&self.lines[start]))
        });
        start..self.first_after(index, |line| is_outside(line) || starts_item(line))
    }

    pub fn siblings(&self, index: usize) -> impl Iterator<Item = &Line<'a>> + Clone {
        self.lines[self.mapping(index)]
            .iter()
            .filter(move |line| line.column == self.lines[index].column)
    }

    /// The next line with content that passes a test, or else the end.
    pub fn first_after(&self, index: usize, test: impl Fn(&Line<'a>) -> bool) -> usize {
        let found = self.lines[index + 1..]
            .iter()
            .position(|line| line.has_content() && test(line));
        found.map_or(self.lines.len(), |after| index + 1 + after)
    }
}
