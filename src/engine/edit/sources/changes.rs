//! What a merge of sources does to each file that upstream changed.

use std::sync::Arc;

use super::layout::Layout;
use super::lines;
use super::reason::Reason;
use crate::edit::Revision;
use crate::merge::{self, Action, FileMerge};
use crate::model::Identity;
use crate::redact::{HIDDEN, Redacted};
use crate::text::{File, Place};

pub struct FileChange {
    pub merge: FileMerge,
    /// Our file's key, or the one that it is to get.
    pub key: String,
    pub base: Option<Arc<File>>,
    pub upstream: Option<Arc<File>>,
    pub ours: Option<Arc<File>>,
    /// Whether a render shows all that the file means. The merge by meaning then answers for what is left in it.
    pub is_plain_manifest: bool,
    /// `None` if our file stays as it is.
    pub edit: Option<FileEdit>,
    /// Why the merged text, or a part of it, is not written.
    pub left_out: Option<Reason>,
    /// Whether the user has turned down all of upstream's changes to the file.
    pub is_turned_down: bool,
    /// The positions of the conflicts that a conflict in a rendered object stands for.
    pub rendered_conflicts: Vec<usize>,
}

#[derive(Clone)]
pub enum FileEdit {
    /// The file may be new, or have another name than ours had.
    Write(Arc<File>),
    Remove,
}

pub fn of_layout(layout: &Layout) -> Vec<FileChange> {
    let mut files = Vec::new();

    for merge in merge::merge_trees(&layout.base, &layout.upstream, &layout.ours, None) {
        let file_in =
            |tree: &merge::SourceTree, key: &Option<String>| tree.get(key.as_ref()?).cloned();
        let keys = [&merge.our_path, &merge.upstream_path, &merge.base_path];
        let key = keys
            .into_iter()
            .flatten()
            .next()
            .cloned()
            .unwrap_or_default();

        files.push(FileChange {
            base: file_in(&layout.base, &merge.base_path),
            upstream: file_in(&layout.upstream, &merge.upstream_path),
            ours: file_in(&layout.ours, &merge.our_path),
            is_plain_manifest: layout.is_plain_manifest(&key),
            edit: None,
            left_out: None,
            is_turned_down: false,
            rendered_conflicts: Vec::new(),
            key,
            merge,
        });
    }
    files
}

/// A revision with the edits of these files added.
pub fn applied(files: &[FileChange], revision: &Revision) -> Revision {
    let mut revision = revision.clone();

    for file in files {
        match &file.edit {
            Some(FileEdit::Write(new)) => revision.replace(file.ours.as_ref(), Some(new)),
            Some(FileEdit::Remove) => revision.replace(file.ours.as_ref(), None),
            None => {}
        }
    }
    revision
}

impl FileChange {
    /// Works out the edit, once the conflicts are settled.
    pub fn plan_edit(&mut self, layout: &Layout) {
        if self.is_merged_already() {
            self.merge.action = Action::Nothing;
        }

        let (target, edit) = match &self.merge.action {
            Action::Nothing | Action::Dropped => return,
            Action::Remove { path } => (path, FileEdit::Remove),
            Action::Write {
                path,
                text,
                encoding,
            }
            | Action::Move {
                to: path,
                text,
                encoding,
                ..
            } => {
                let file = File::new(layout.name_of(path), text.clone(), *encoding);
                (path, FileEdit::Write(file))
            }
        };

        if layout.may_write(target) && (self.ours.is_none() || layout.may_write(&self.key)) {
            self.edit = Some(edit);
        } else {
            self.left_out = Some(Reason::NotOurs);
        }
    }

    /// Whether ours is what a merge would make of ours without upstream's changes.
    ///
    /// Beside lines of ours that resemble them, lines that an earlier sync added may pass for our own, and would be
    /// added again.
    fn is_merged_already(&self) -> bool {
        let (Some(base), Some(upstream), Some(ours)) = (&self.base, &self.upstream, &self.ours)
        else {
            return false;
        };
        if !matches!(self.merge.action, Action::Write { .. }) || ours.text == base.text {
            return false;
        }

        let undone = self.merged_cleanly([upstream, base, ours]);
        let redone = undone.and_then(|undone| self.merged_cleanly([base, upstream, &undone]));
        redone.is_some_and(|redone| redone.text == ours.text)
    }

    /// The merge of a base, an upstream and ours, if it changes ours and has no conflict.
    fn merged_cleanly(&self, files: [&Arc<File>; 3]) -> Option<Arc<File>> {
        let tree_of = |file| merge::SourceTree::from([(self.key.clone(), Arc::clone(file))]);
        let [base, upstream, ours] = files.map(tree_of);
        let merged = merge::merge_trees(&base, &upstream, &ours, None).pop()?;

        match merged.action {
            Action::Write { text, encoding, .. } if merged.conflicts.is_empty() => {
                Some(File::new(&self.key, text, encoding))
            }
            _ => None,
        }
    }

    /// Our file as the merge leaves it.
    pub fn result(&self) -> Option<&Arc<File>> {
        match &self.edit {
            Some(FileEdit::Write(file)) => Some(file),
            Some(FileEdit::Remove) => None,
            None => self.ours.as_ref(),
        }
    }

    /// The lines that upstream changed in the file, each after a `-` or a `+`, with no Secret's value.
    pub fn upstream_patch(&self) -> String {
        let mut text = String::new();

        for hunk in lines::hunks(text_of(&self.base), text_of(&self.upstream)) {
            for (sign, side, indexes) in
                [('-', &self.base, hunk.old), ('+', &self.upstream, hunk.new)]
            {
                let Some(side) = side else {
                    continue;
                };
                for index in indexes {
                    let line = Redacted::new(side).line(index + 1).unwrap_or(HIDDEN);
                    text += &format!("{sign}{line}\n");
                }
            }
        }
        text
    }

    /// The names that our file has before and after the merge.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let files = self.ours.iter().chain(self.result());
        files.map(|file| file.name.as_str())
    }

    /// What stands for the file where an object would: in findings, the account, the ledger and `--object`.
    pub fn identity(&self) -> Arc<Identity> {
        let key = self.merge.upstream_path.as_ref().unwrap_or(&self.key);
        Arc::new(Identity::of_file(key.trim_start_matches("../")))
    }
}

/// Whether the line at a place in our files is the user's own, and no copy of one of upstream's.
pub fn is_own_line(place: &Place, layout: &Layout, files: &[FileChange]) -> bool {
    let key = layout.key_of(&place.file.name);
    let changed = files
        .iter()
        .find(|file| file.names().any(|name| layout.key_of(name) == key));

    let originals = match changed {
        Some(file) => [file.base.as_ref(), file.upstream.as_ref()],
        None => [layout.base.get(&key), layout.upstream.get(&key)],
    };
    let line = lines::line_at(place);
    !originals
        .into_iter()
        .flatten()
        .any(|original| lines::has_line(&original.text, line))
}

/// The text of a file, which is empty on a side that lacks it.
pub fn text_of(file: &Option<Arc<File>>) -> &str {
    file.as_ref().map_or("", |file| &file.text)
}
