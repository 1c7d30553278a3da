//! The values on hidden lines, to cut from a message that may quote them.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashSet;

use super::HIDDEN;
use super::lines::{Line, split_tags, words};

/// A shorter text turns up inside other words by chance.
pub const DISTINCTIVE: usize = 6;

#[derive(Default)]
pub struct Values {
    whole: HashSet<String>,
    words: HashSet<String>,
}

impl Values {
    /// Of a template's tags only the literals are values.
    pub fn add_line(&mut self, text: &str, is_template: bool) {
        let line = Line::new(text, 0);
        if line.is_comment()
            || matches!(line.key, "op" | "path")
                && line.value.starts_with(['/', 'a', 'r'])
                && line.is_item
        {
            return;
        }
        let value = line.scalar();
        let (outside, tags) = if is_template {
            split_tags(value)
        } else {
            (vec![value], Vec::new())
        };
        for part in outside
            .into_iter()
            .chain(tags.into_iter().flat_map(literals))
        {
            let is_flow = part.starts_with(['{', '[']);
            for entry in part.split(|c| is_flow && "{}[],".contains(c)) {
                let entry = if is_flow {
                    Line::new(entry, 0).scalar()
                } else {
                    entry
                };
                let assigned = entry
                    .split_once('=')
                    .map(|(_, value)| value)
                    .filter(|value| line.key.is_empty() && !value.trim_matches('=').is_empty());
                self.add(assigned.unwrap_or(entry));
            }
        }
    }

    fn add(&mut self, value: &str) {
        let decoded = STANDARD
            .decode(value)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        for value in [value].into_iter().chain(decoded.as_deref()) {
            self.add_whole(value);
            self.words.extend(words(value).map(str::to_owned));
        }
    }

    /// A value that is to be cut only where all of it is quoted, since its words may be anyone's.
    pub fn add_whole(&mut self, value: &str) {
        let value = value.trim();
        if value.len() >= 3 && value.contains(char::is_alphanumeric) {
            let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
            self.whole
                .extend([value.to_owned(), escaped, STANDARD.encode(value)]);
        }
    }

    pub fn retain(&mut self, is_secret: impl Fn(&str) -> bool) {
        self.whole.retain(|value| is_secret(value));
        self.words.retain(|word| word.len() >= 4 && is_secret(word));
    }

    pub fn retain_words(&mut self, is_secret: impl Fn(&str) -> bool) {
        self.words.retain(|word| is_secret(word));
    }

    /// Cuts values and their words anywhere but in `own_phrases`, which are the words of whoever wrote the message.
    pub fn cut_from(
        &self,
        message: &str,
        own_phrases: &[&str],
        is_public: &dyn Fn(&str) -> bool,
    ) -> String {
        let mut is_cut = vec![false; message.len()];
        self.mark_whole(message, 0, &mut is_cut);
        self.mark_words(message, message, &mut is_cut);
        for phrase in own_phrases {
            for (at, _) in message.match_indices(phrase) {
                self.spare(message, at..at + phrase.len(), &mut is_cut);
            }
        }
        self.cut_whole_words(message, is_cut, is_public)
    }

    /// For a message of kcheck's, whose own words are harmless. Cuts the values of at least `shortest` bytes anywhere,
    /// and their words only in quotes and tags.
    pub fn cut_from_quotes(
        &self,
        message: &str,
        shortest: usize,
        is_public: &dyn Fn(&str) -> bool,
    ) -> String {
        let mut is_cut = vec![false; message.len()];
        self.mark_whole(message, shortest, &mut is_cut);
        let quoted = ['"', '`']
            .into_iter()
            .flat_map(|quote| message.split(quote).skip(1).step_by(2));
        quoted
            .chain(split_tags(message).1)
            .for_each(|part| self.mark_words(message, part, &mut is_cut));

        // Advice gives a command to run, in backquotes.
        for (at, _) in message.match_indices("`kcheck ") {
            let end = message[at + 1..]
                .find('`')
                .map_or(at, |length| at + 1 + length);
            self.spare(message, at..end, &mut is_cut);
        }
        self.cut_whole_words(message, is_cut, is_public)
    }

    /// Keeps a phrase, unless it is itself quoted from a value.
    fn spare(&self, message: &str, phrase: Range<usize>, is_cut: &mut [bool]) {
        if !self
            .whole
            .iter()
            .any(|value| value.contains(&message[phrase.clone()]))
        {
            is_cut[phrase].fill(false);
        }
    }

    /// Half a word is no use to a reader, and gives the other half away. So a word that is marked in part goes whole,
    /// or stays whole if it is known to be public and the mark came about by chance.
    fn cut_whole_words(
        &self,
        message: &str,
        mut is_cut: Vec<bool>,
        is_public: &dyn Fn(&str) -> bool,
    ) -> String {
        for word in message.split(|c| !is_in_word(c)) {
            let start = word.as_ptr().addr() - message.as_ptr().addr();
            // The letter of an escape such as `\n` is no part of the word after it.
            let escape = if message[..start].ends_with('\\') && word.starts_with(['n', 'r', 't']) {
                1
            } else {
                0
            };
            let range = start + escape..start + word.len();
            let marks = &mut is_cut[range.clone()];
            if !marks.contains(&true) {
                continue;
            }
            let word = &message[range];
            let is_longer = marks.contains(&false);
            marks.fill(!is_longer || self.whole.contains(word) || !is_public(word));
        }
        cut(message, &is_cut)
    }

    fn mark_whole(&self, message: &str, shortest: usize, is_cut: &mut [bool]) {
        for value in self.whole.iter().filter(|value| value.len() >= shortest) {
            for (at, _) in message.match_indices(value.as_str()) {
                let (before, after) = (&message[..at], &message[at + value.len()..]);
                let is_alone = !before.ends_with(char::is_alphanumeric)
                    && !after.starts_with(char::is_alphanumeric);
                if is_alone || value.len() >= DISTINCTIVE + 2 || before.ends_with("\\n") {
                    is_cut[at..at + value.len()].fill(true);
                }
            }
        }
    }

    /// `part` is a slice of `message`.
    fn mark_words(&self, message: &str, part: &str, is_cut: &mut [bool]) {
        for word in words(part) {
            let at = word.as_ptr() as usize - message.as_ptr() as usize;
            let unescaped = word
                .get(1..)
                .filter(|_| message[..at].ends_with('\\'))
                .unwrap_or(word);
            let is_shortened = message[at + word.len()..].starts_with("...")
                || message[at + word.len()..].starts_with('…');
            // A YAML reader quotes the first few characters of a value.
            let start = message[..at]
                .rfind(['`', '"', '\'', ' '])
                .map_or(0, |quote| quote + 1);
            let head = &message[start..at + word.len()];
            if is_shortened
                && self
                    .words
                    .iter()
                    .chain(&self.whole)
                    .any(|value| value.starts_with(head))
            {
                is_cut[start..at + word.len()].fill(true);
            } else if self.words.contains(word) || self.words.contains(unescaped) {
                is_cut[at..at + word.len()].fill(true);
            }
        }
    }
}

/// Names such as `shop-login` and `db_user` are one word to a reader.
pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_')
}

/// A range of a text, widened to whole words.
pub fn word_around(text: &str, range: &Range<usize>) -> Range<usize> {
    let start = text[..range.start].trim_end_matches(is_in_word).len();
    let end = text.len() - text[range.end..].trim_start_matches(is_in_word).len();
    start..end
}

/// Replaces `private` wherever it is not the middle of a word. A long one is not there by chance, so its word goes.
pub fn replace_words(text: &str, private: &str, shown: &str) -> String {
    let mut replaced = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices(private).filter(|_| !private.is_empty()) {
        let before = text[..at].trim_end_matches(char::is_alphanumeric);
        let after = text[at + private.len()..].trim_start_matches(char::is_alphanumeric);
        let is_alone = before.len() + private.len() + after.len() == text.len();
        if before.len() >= copied && (is_alone || private.len() >= DISTINCTIVE + 2) {
            replaced += &text[copied..before.len()];
            replaced += if is_alone { shown } else { HIDDEN };
            copied = text.len() - after.len();
        }
    }
    replaced + &text[copied..]
}

/// The strings and numbers in a tag, but for the messages that it fails with.
fn literals(code: &str) -> Vec<&str> {
    let (mut found, mut rest) = (Vec::new(), code);
    loop {
        let open = rest.find(['"', '\'', '`']).unwrap_or(rest.len());
        let before = &rest[..open];
        found.extend(
            words(before)
                .filter(|word| word.len() > 2 && word.starts_with(|c: char| c.is_ascii_digit())),
        );
        let Some(quote) = rest[open..].chars().next() else {
            return found;
        };
        let inside = &rest[open + 1..];
        let mut closings = inside.match_indices(quote).map(|(at, _)| at);
        let close = closings
            .find(|at| !inside[..*at].ends_with('\\'))
            .unwrap_or(inside.len());
        let function = words(before).filter(|word| *word != "printf").last();
        if !matches!(
            function,
            Some("required" | "fail" | "include" | "template" | "define")
        ) {
            found.push(&inside[..close]);
        }
        rest = inside.get(close + 1..).unwrap_or_default();
    }
}

fn cut(message: &str, is_cut: &[bool]) -> String {
    let mut shown = String::with_capacity(message.len());
    for (at, character) in message.char_indices() {
        match is_cut[at] {
            false => shown.push(character),
            true if at == 0 || !is_cut[at - 1] => shown += HIDDEN,
            true => {}
        }
    }
    shown
}
