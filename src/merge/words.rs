//! Merges lines that both sides changed, one line at a time and then by the words of a line.

use super::lines::regions;
use super::matching::squeezed;
use super::piece::{Dispute, Piece, Three};
use super::scan::{entry_of, has_tags, indentation, item_of, without_comment};

/// Narrows each conflict whose sides have the same lines in different words.
pub fn refine(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut refined = Vec::new();

    for piece in pieces {
        if let Piece::Disputed(dispute) = &piece
            && let Some(narrower) = line_by_line(dispute)
        {
            refined.extend(narrower);
        } else {
            refined.push(piece);
        }
    }

    refined
}

fn line_by_line(dispute: &Dispute) -> Option<Vec<Piece>> {
    let lines = dispute
        .texts
        .as_strs()
        .map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let count = lines.base.len();
    if !lines.as_ref().all(|side| side.len() == count) {
        return None;
    }

    let mut pieces = Vec::new();
    for index in 0..count {
        let line = lines.as_ref().map(|side| side[index]);
        // Equal counts can be chance, so each line must still start as it did.
        if count > 1 && !line.all(|side| first_word(side) == first_word(line.base)) {
            return None;
        }

        pieces.push(match merge_line(line) {
            Some(merged) => Piece::Agreed(merged),
            None => Piece::Disputed(Dispute {
                texts: line.map(str::to_owned),
                our_line: dispute.our_line + index,
                yaml_path: dispute.yaml_path.clone(),
            }),
        });
    }
    Some(pieces)
}

fn first_word(line: &str) -> Option<&str> {
    line.split(|letter: char| letter.is_whitespace() || letter == '=')
        .find(|word| word.contains(char::is_alphanumeric))
}

fn merge_line(line: Three<&str>) -> Option<String> {
    if let Some(text) = line.undisputed() {
        return Some(text.to_owned());
    }

    let words = line.map(squeezed);
    let is_in_one_column = line.all(|side| indentation(side) == indentation(line.base));
    if is_in_one_column && let Some(text) = words.as_strs().undisputed() {
        return Some(
            if text == words.ours {
                line.ours
            } else {
                line.upstream
            }
            .to_owned(),
        );
    }

    let parts = line.map(Parts::of);
    let start = parts.map(|part| part.start).undisputed()?;
    let value = merge_value(start, parts.map(|part| part.value))?;
    let comment = parts.map(|part| part.comment).undisputed()?;
    Some([start, &value, comment].concat())
}

#[derive(Clone, Copy)]
struct Parts<'a> {
    /// The indentation, dash and key.
    start: &'a str,
    value: &'a str,
    /// With the line's end.
    comment: &'a str,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Self {
        let is_comment = line.trim_start().starts_with('#');
        let code = if is_comment {
            line
        } else {
            without_comment(line)
        }
        .trim_end();
        let item = item_of(code).unwrap_or(code.trim_start());
        let value = entry_of(item).map_or(item, |(_, value)| value);
        let start = code.strip_suffix(value).unwrap_or_default();

        Self {
            start,
            value: &code[start.len()..],
            comment: &line[code.len()..],
        }
    }
}

/// A plain value is one thing: half of our version number or schedule with half of upstream's is neither's.
fn merge_value(start: &str, values: Three<&str>) -> Option<String> {
    if let Some(value) = values.undisputed() {
        return Some(value.to_owned());
    }

    let is_command = start.contains("args") || start.contains("command");
    if !is_command && let Some(members) = values.map(flow_members).transpose() {
        return Some(merge_set(&members, values.ours));
    }

    let is_image = start.to_lowercase().contains("image") && !values.ours.contains('@');
    let is_compound =
        values.all(has_tags) || values.all(|value| value.starts_with(['#', '{', '[']));
    if is_image || is_compound {
        merge_words(values)
    } else {
        None
    }
}

/// The members of `[a, b]`, if they are simple.
fn flow_members(value: &str) -> Option<Vec<&str>> {
    let inside = value.strip_prefix('[')?.strip_suffix(']')?;
    let members: Vec<_> = inside
        .split(',')
        .map(str::trim)
        .filter(|member| !member.is_empty())
        .collect();
    let is_simple = |member: &&str| !member.contains(['[', '{', ' ']) && has_whole_brackets(member);
    members.iter().all(is_simple).then_some(members)
}

fn merge_set(members: &Three<Vec<&str>>, our_text: &str) -> String {
    let unquoted = super::identity::unquoted;
    let has =
        |side: &[&str], member: &str| side.iter().any(|other| unquoted(other) == unquoted(member));

    let mut merged = members.ours.clone();
    merged.retain(|member| has(&members.upstream, member) || !has(&members.base, member));
    for member in &members.upstream {
        if !has(&members.base, member) && !has(&merged, member) {
            merged.push(member);
        }
    }

    if merged == members.ours {
        return our_text.to_owned();
    }
    let padding = if our_text.starts_with("[ ") { " " } else { "" };
    format!("[{padding}{}{padding}]", merged.join(", "))
}

fn merge_words(values: Three<&str>) -> Option<String> {
    let words = values.map(split_words);
    let mut merged = String::new();

    for region in regions(words.as_ref().map(Vec::as_slice)) {
        let texts = words
            .as_ref()
            .zip(region)
            .map(|(side, range)| side[range].concat());
        merged.push_str(texts.as_strs().undisputed()?);
    }

    has_whole_brackets(&merged).then_some(merged)
}

/// Names, paths and numbers are one word each, and so is every other character.
fn split_words(text: &str) -> Vec<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "._-/$@+".contains(letter);
    let mut words = Vec::new();
    let mut rest = text;

    while let Some(first) = rest.chars().next() {
        let length = rest
            .find(|letter| !is_in_word(letter))
            .unwrap_or(rest.len());
        let (word, after) = rest.split_at(length.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }

    words
}

fn has_whole_brackets(text: &str) -> bool {
    let count = |letter: char| text.matches(letter).count();
    let pairs = [('(', ')'), ('[', ']'), ('{', '}')];
    count('"') % 2 == 0
        && pairs
            .iter()
            .all(|&(open, close)| count(open) == count(close))
}
