//! What the merge does to one of our files.

use std::ops::Range;
use std::sync::Arc;

use super::Side;
use super::pairing::Pair;
use super::piece::{Dispute, Piece};
use super::renames::Renames;
use super::soundness::means_the_same;
use super::text_merge::{self, Form};
use crate::text::Encoding;

/// A file that upstream changed, added, removed or moved. A side that lacks it has no path.
#[derive(Clone, Debug)]
pub struct FileMerge {
    pub base_path: Option<String>,
    pub upstream_path: Option<String>,
    pub our_path: Option<String>,
    pub action: Action,
    /// In the order of the file. A settled conflict stays in the list, with its `winner`.
    pub conflicts: Vec<Conflict>,
    pieces: Vec<Piece>,
    form: Form,
    /// Our file as it was, or upstream's if it is new.
    original: Arc<String>,
    target: String,
    encoding: Encoding,
}

/// Paths are in our tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Ours has the change already, or all of the change is in conflict.
    Nothing,
    /// The file may be new.
    Write {
        path: String,
        text: String,
        encoding: Encoding,
    },
    Remove {
        path: String,
    },
    Move {
        from: String,
        to: String,
        text: String,
        encoding: Encoding,
    },
    /// Upstream changed a file that we dropped, and it stays dropped.
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictKind {
    /// Both sides changed the same lines.
    Lines,
    /// Upstream removed a file that we changed. The texts are the whole file.
    RemovedFile,
}

/// A place that both sides changed. The result keeps our text there, unless upstream is the `winner`.
///
/// The texts are whole lines, with line feeds and under our names. They may hold a Secret's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub kind: ConflictKind,
    pub base: String,
    pub upstream: String,
    pub ours: String,
    /// Our lines, counted from 1, without the end. It is empty where we have no text, and starts at the next line.
    pub lines_before: Range<usize>,
    /// Likewise in the merged file.
    pub lines_after: Range<usize>,
    /// Such as `spec.containers[name=web].image`.
    pub yaml_path: Option<String>,
    pub winner: Option<Side>,
}

impl Conflict {
    fn new(kind: ConflictKind, dispute: &Dispute) -> Self {
        let first = dispute.our_line + 1;
        let lines = first..first + dispute.texts.ours.lines().count();

        Self {
            kind,
            base: dispute.texts.base.clone(),
            upstream: dispute.texts.upstream.clone(),
            ours: dispute.texts.ours.clone(),
            lines_before: lines.clone(),
            lines_after: lines,
            yaml_path: dispute.yaml_path.clone(),
            winner: None,
        }
    }

    /// The text that the result has here.
    fn result(&self) -> &str {
        match self.winner {
            Some(Side::Upstream) => &self.upstream,
            Some(Side::Ours) | None => &self.ours,
        }
    }
}

impl FileMerge {
    /// Its action is worked out by the first call of [`Self::settle`].
    pub(super) fn new(pair: &Pair<'_>, renames: &Renames) -> Self {
        let sides = pair.sides;
        let paths = sides.map(|side| side.map(|source| source.path.to_owned()));
        let written = pair.texts().map(|text| text.replace("\r\n", "\n"));
        let renamed = renames.apply_to_sides(written.as_strs());
        let texts = renamed.as_strs();

        let mut pieces = Vec::new();
        let mut form = Form::default();
        let mut conflicts = Vec::new();
        let is_dropped = sides.base.is_some() && sides.ours.is_none();

        if sides.upstream.is_some() && !is_dropped {
            (pieces, form) = text_merge::merge(&pair.target, texts);
        } else if sides.ours.is_some() && !is_only_reformatted(texts.base, texts.ours) {
            let whole = Dispute {
                texts: texts.map(str::to_owned),
                our_line: 0,
                yaml_path: None,
            };
            conflicts.push(Conflict::new(ConflictKind::RemovedFile, &whole));
        }

        for piece in &pieces {
            if let Piece::Disputed(dispute) = piece {
                conflicts.push(Conflict::new(ConflictKind::Lines, dispute));
            }
        }

        let written_like = sides.ours.or(sides.upstream);
        Self {
            base_path: paths.base,
            upstream_path: paths.upstream,
            our_path: paths.ours,
            action: Action::Nothing,
            conflicts,
            pieces,
            form,
            original: written_like
                .map(|source| source.file.text.clone())
                .unwrap_or_default(),
            target: pair.target.clone(),
            encoding: written_like
                .map(|source| source.file.encoding)
                .unwrap_or_default(),
        }
    }

    /// Asks `choose` about each open conflict, and brings `action` and every `lines_after` up to date.
    pub fn settle(&mut self, mut choose: impl FnMut(&Conflict) -> Option<Side>) {
        for conflict in &mut self.conflicts {
            if conflict.winner.is_none() {
                conflict.winner = choose(conflict);
            }
        }

        let joined = self.assemble();
        let text = self.form.apply(joined, &self.original);
        self.action = self.action_for(text);
    }

    /// Joins the pieces, and notes where each conflict ends up.
    fn assemble(&mut self) -> String {
        let mut text = String::new();
        let mut line = 1;
        let mut conflicts = self.conflicts.iter_mut();

        for piece in &self.pieces {
            if let Piece::Agreed(agreed) = piece {
                text.push_str(agreed);
                line += agreed.lines().count();
            } else if let Some(conflict) = conflicts.next() {
                text.push_str(conflict.result());
                conflict.lines_after = line..line + conflict.result().lines().count();
                line = conflict.lines_after.end;
            }
        }

        text
    }

    fn action_for(&self, text: String) -> Action {
        let encoding = self.encoding;
        let target = self.target.clone();

        let Some(path) = self.our_path.clone() else {
            return match (&self.base_path, &self.upstream_path) {
                (_, None) => Action::Nothing,
                (Some(_), Some(_)) => Action::Dropped,
                (None, Some(_)) => Action::Write {
                    path: target,
                    text,
                    encoding,
                },
            };
        };

        if self.upstream_path.is_none() {
            let goes = self
                .conflicts
                .iter()
                .all(|conflict| conflict.winner == Some(Side::Upstream));
            return if goes {
                Action::Remove { path }
            } else {
                Action::Nothing
            };
        }

        if path != target {
            Action::Move {
                from: path,
                to: target,
                text,
                encoding,
            }
        } else if *self.original == text {
            Action::Nothing
        } else {
            Action::Write {
                path,
                text,
                encoding,
            }
        }
    }
}

fn is_only_reformatted(base: &str, ours: &str) -> bool {
    let base_lines = base.trim_end().lines().map(str::trim_end);
    let our_lines = ours.trim_end().lines().map(str::trim_end);
    base_lines.eq(our_lines) || means_the_same(base, ours)
}
