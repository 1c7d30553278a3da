//! Finds the merged files that break a law, and leaves them out.
//!
//! The files depend on each other, as a template does on its helpers and values. So the search starts from all of them,
//! and leaves out one at a time. Each try costs a build.

use super::changes::{FileChange, FileEdit};
use super::faults::{Fault, Judge};
use super::lines;
use super::reason::Reason;
use crate::text::File;

/// Past this many builds, every file that is still in doubt is left out.
const MOST_TRIES: usize = 300;

/// Removes edits from `files` until the rest have no fault.
pub fn leave_out_faulty(files: &mut [FileChange], judge: &mut Judge<'_>) {
    let mut search = Search {
        planned: files.iter().map(|file| file.edit.clone()).collect(),
        files,
        judge,
        tries: 0,
    };
    search.leave_out();
    search.take_back();
    search.drop_unlisted_files();
}

struct Search<'s, 'j> {
    files: &'s mut [FileChange],
    /// The edit of each file before any was left out.
    planned: Vec<Option<FileEdit>>,
    judge: &'s mut Judge<'j>,
    tries: usize,
}

impl Search<'_, '_> {
    fn faults(&mut self) -> Vec<Fault> {
        if self.files.iter().all(|file| file.edit.is_none()) {
            return Vec::new();
        }

        self.tries += 1;
        self.judge.faults(self.files)
    }

    fn leave_out(&mut self) {
        let mut faults = self.faults();

        while let Some(fault) = faults.first() {
            let reason = fault.reason;
            if let Some(fewer) = self.leave_out_one(&faults) {
                faults = fewer;
                continue;
            }

            for file in self.files.iter_mut() {
                if file.edit.take().is_some() {
                    file.left_out = Some(reason);
                }
            }
            return;
        }
    }

    /// Leaves out a file without which there is less wrong, and returns the faults that remain.
    fn leave_out_one(&mut self, faults: &[Fault]) -> Option<Vec<Fault>> {
        let mut positions: Vec<usize> = (0..self.files.len()).collect();
        positions.retain(|&position| self.files[position].edit.is_some());
        positions.sort_by_key(|&position| !is_suspect(&self.files[position], faults));

        for position in positions {
            if self.tries >= MOST_TRIES {
                break;
            }

            let was_suspect = is_suspect(&self.files[position], faults);
            let edit = self.files[position].edit.take();
            let left = self.faults();
            if let Some(reason) = mended(faults, &left, was_suspect) {
                self.files[position].left_out = Some(reason);
                return Some(left);
            }
            self.files[position].edit = edit;
        }
        None
    }

    /// Tries each file that was left out again, since it may hold now that others are out. Then a second sync finds
    /// nothing more to write.
    fn take_back(&mut self) {
        let mut has_gained = true;

        while has_gained {
            has_gained = false;
            for position in 0..self.files.len() {
                let is_left_out =
                    self.files[position].edit.is_none() && self.planned[position].is_some();
                if is_left_out && self.tries < MOST_TRIES {
                    has_gained |= self.take_back_file(position);
                }
            }
        }

        for position in 0..self.files.len() {
            if self.files[position].left_out == Some(Reason::Decision) {
                self.take_back_hunks(position);
            }
        }
    }

    fn take_back_file(&mut self, position: usize) -> bool {
        self.files[position].edit = self.planned[position].clone();
        let faults = self.faults();

        let file = &mut self.files[position];
        if faults.is_empty() {
            file.left_out = None;
        } else {
            file.edit = None;
        }
        faults.is_empty()
    }

    /// A decision is about one change, so the other changes of its file are still wanted.
    fn take_back_hunks(&mut self, position: usize) {
        let file = &self.files[position];
        let (Some(ours), Some(FileEdit::Write(merged))) =
            (file.ours.clone(), self.planned[position].clone())
        else {
            return;
        };
        if file.is_plain_manifest {
            return;
        }

        let hunks = lines::hunks(&ours.text, &merged.text);
        let mut taken = Vec::new();
        for hunk in &hunks {
            taken.push(hunk);
            let text = lines::with_hunks(&ours.text, &merged.text, &taken);
            let partial = FileEdit::Write(File::new(&ours.name, text, ours.encoding));
            let earlier = self.files[position].edit.replace(partial);

            let reason = if self.tries < 2 * MOST_TRIES {
                self.faults().first().map(|fault| fault.reason)
            } else {
                Some(Reason::DoesNotBuild)
            };
            let Some(reason) = reason else {
                continue;
            };

            taken.pop();
            self.files[position].edit = earlier;
            if reason != Reason::Decision {
                self.files[position].left_out = Some(reason);
            }
        }
    }

    /// A new file is not wanted if the line that lists it in a kustomization was turned down.
    fn drop_unlisted_files(&mut self) {
        if !self.judge.layout.is_kustomization() {
            return;
        }

        let mut turned_down = String::new();
        for (file, planned) in self.files.iter().zip(&self.planned) {
            if let (Some(Reason::Decision), Some(FileEdit::Write(merged))) =
                (file.left_out, planned)
            {
                let written = lines::distinct(file.result().map_or("", |it| &it.text));
                turned_down.extend(lines::distinct(&merged.text).difference(&written).copied());
            }
        }

        for position in 0..self.files.len() {
            let file = &mut self.files[position];
            let name = file.key.rsplit('/').next().unwrap_or_default();
            if file.ours.is_some() || !turned_down.contains(name) {
                continue;
            }

            let edit = file.edit.take();
            if self.faults().is_empty() {
                self.files[position].left_out = Some(Reason::Decision);
            } else {
                self.files[position].edit = edit;
            }
        }
    }
}

fn is_suspect(file: &FileChange, faults: &[Fault]) -> bool {
    let mut suspects = faults.iter().flat_map(|fault| &fault.suspects);
    suspects.any(|suspect| file.names().any(|name| name == suspect))
}

/// The reason of a fault that leaving out a file has mended. `None` if that has not helped.
fn mended(before: &[Fault], after: &[Fault], was_suspect: bool) -> Option<Reason> {
    let failure_in = |faults: &[Fault]| {
        let failure = faults.iter().find(|it| it.reason == Reason::DoesNotBuild);
        failure.map(|failure| failure.suspects.clone())
    };

    match (failure_in(before), failure_in(after)) {
        (Some(_), None) => Some(Reason::DoesNotBuild),
        // A build stops at its first failure, so one in another file is progress.
        (Some(old), Some(new)) if was_suspect && old != new => Some(Reason::DoesNotBuild),
        (_, Some(_)) => None,
        (None, None) if after.len() >= before.len() => None,
        (None, None) => {
            let count =
                |faults: &[Fault], reason| faults.iter().filter(|it| it.reason == reason).count();
            let mut reasons = before.iter().map(|fault| fault.reason);
            reasons.find(|&reason| count(after, reason) < count(before, reason))
        }
    }
}
