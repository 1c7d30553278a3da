//! Whether a merged text has a fault that neither side has. A wrong merge is worse than a conflict.

use foldhash::{HashMap, HashSet};

use super::Side;
use super::identity::{objects, unquoted};
use super::piece::{Piece, Three, is_clean, join};
use super::scan::{
    Line, Role, entry_of, has_tags, is_block_scalar, is_collection, item_of, scan, without_comment,
};
use crate::yaml::{self, ProblemKind};

/// It must hold whichever side wins the conflicts.
pub fn is_sound(pieces: &[Piece], texts: Three<&str>) -> bool {
    let is_sound_for = |winner| is_sound_text(&join(pieces, winner), texts);
    is_sound_for(Side::Ours) && (is_clean(pieces) || is_sound_for(Side::Upstream))
}

fn is_sound_text(merged: &str, texts: Three<&str>) -> bool {
    if merged == texts.ours || merged == texts.upstream {
        return true;
    }
    if !parses(merged) && parses(texts.ours) && parses(texts.upstream) {
        return false;
    }

    let found = faults(merged);
    if found.is_empty() {
        return true;
    }

    // A template rightly has one key in two branches. So only what the two sides do not account for is a fault.
    let known = texts.map(faults);
    found.iter().all(|(fault, &count)| {
        let counts = known
            .as_ref()
            .map(|side| side.get(fault).copied().unwrap_or(0));
        let together = (counts.ours + counts.upstream).saturating_sub(counts.base);
        count <= together.max(counts.ours).max(counts.upstream)
    })
}

fn parses(text: &str) -> bool {
    yaml::split(text).into_iter().all(|chunk| {
        let problems = yaml::parse(text, chunk).problems;
        problems
            .iter()
            .all(|problem| matches!(problem.kind, ProblemKind::DuplicateKey { .. }))
    })
}

/// Whether two texts are the same YAML in another layout. One with comments, anchors or tags has more to it.
pub fn means_the_same(first: &str, second: &str) -> bool {
    let read = |text: &str| {
        if text.contains(['#', '&']) || has_tags(text) || text.contains("---") {
            return None;
        }
        let mut parsed = yaml::parse(text, 0..text.len());
        parsed.trees.pop().filter(|_| parsed.problems.is_empty())
    };

    match (read(first), read(second)) {
        (Some(one), Some(other)) => one.is_identical(0, first, (&other, 0, second)),
        _ => false,
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Fault<'a> {
    /// A key, a member of a list, or the first line of a named item or of a `define`.
    Repeated(&'a str),
    RepeatedObject(String),
    UnclosedBlock,
    /// An `end` or `else` outside any block.
    StrayTag,
    /// A line below a key that has its value, or in a column of no parent's.
    Misplaced,
}

/// The entries or items that stand in one column below one parent.
#[derive(Default)]
struct Level<'a> {
    column: usize,
    keys: HashSet<&'a str>,
    items: HashSet<&'a str>,
    /// The last key has its value on its own line.
    is_complete: bool,
}

#[derive(Default)]
struct Faults<'a> {
    counts: HashMap<Fault<'a>, usize>,
    levels: Vec<Level<'a>>,
    /// The column of the key whose block scalar is being passed over.
    scalar_column: Option<usize>,
}

fn faults(text: &str) -> HashMap<Fault<'_>, usize> {
    let mut faults = Faults::default();
    let mut defined = HashSet::default();
    let mut depth = 0;

    for line in scan(text) {
        depth += line.opens;
        if depth < 0 || (depth == 0 && line.is_else) {
            faults.note(Fault::StrayTag);
            depth = 0;
        }

        let defines = line.opens > 0 && line.text.contains("define ");
        if defines
            && let Some(name) = line.text.split('"').nth(1)
            && !defined.insert(name)
        {
            faults.note(Fault::Repeated(name));
        }

        if defines || line.role == Role::Separator {
            faults.levels.clear();
            faults.scalar_column = None;
        } else if line.role == Role::Content {
            faults.read(&line);
        }
    }

    for _ in 0..depth {
        faults.note(Fault::UnclosedBlock);
    }

    let mut seen = HashSet::default();
    for object in objects(text) {
        if !seen.insert(object.clone()) {
            faults.note(Fault::RepeatedObject(object));
        }
    }
    faults.counts
}

impl<'a> Faults<'a> {
    fn note(&mut self, fault: Fault<'a>) {
        *self.counts.entry(fault).or_default() += 1;
    }

    fn read(&mut self, line: &Line<'a>) {
        if self
            .scalar_column
            .is_some_and(|column| line.column > column)
        {
            return;
        }
        self.scalar_column = None;

        let mut column = line.column;
        let mut text = line.text;
        if let Some(item) = item_of(text) {
            self.read_item(item, column);
            column = text.trim_end().len() - item.len();
            text = item;
        }

        let Some((key, value)) = entry_of(text) else {
            // Each object of a JSON array has keys of its own.
            self.levels.retain(|level| level.column <= line.column);
            return;
        };
        let level = self.level_at(column);
        level.is_complete = matches!(value, "{}" | "[]") || !is_collection(value);
        level.items.clear();
        if !level.keys.insert(key) {
            self.note(Fault::Repeated(key));
        }
        if is_block_scalar(value) {
            self.scalar_column = Some(column);
        }
    }

    fn read_item(&mut self, item: &'a str, column: usize) {
        let name = match entry_of(item) {
            Some(("name" | "path", _)) => item,
            Some(_) => "",
            None if is_block_scalar(item) => {
                self.scalar_column = Some(column);
                ""
            }
            None if item.trim_start_matches(['"', '\'']).starts_with("--") => {
                unquoted(item).split('=').next().unwrap_or_default()
            }
            None => unquoted(without_comment(item)),
        };

        let level = self.level_at(column);
        let is_below_value = std::mem::take(&mut level.is_complete);
        if !name.is_empty() && !level.items.insert(name) {
            self.note(Fault::Repeated(name));
        }
        if is_below_value {
            self.note(Fault::Misplaced);
        }
    }

    fn level_at(&mut self, column: usize) -> &mut Level<'a> {
        let depth = self.levels.len();
        self.levels.retain(|level| level.column <= column);

        let parent = self.levels.last();
        if parent.is_none_or(|level| level.column < column) {
            if self.levels.len() < depth || parent.is_some_and(|level| level.is_complete) {
                self.note(Fault::Misplaced);
            }
            self.levels.push(Level {
                column,
                ..Level::default()
            });
        }

        let last = self.levels.len() - 1;
        &mut self.levels[last]
    }
}
