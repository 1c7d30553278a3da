//! The new text of each edited file: as a patch, or written.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use similar::{ChangeTag, TextDiff};

use super::Splice;
use crate::failure::Result;
use crate::files::View;
use crate::paths;
use crate::redact::Redacted;
use crate::text::{Encoding, File, atomic};

/// A patch holds a changed line twice, and nobody reviews one like this.
const LONGEST_LINE: usize = 8 << 20;

/// Edits to the user's files that are not yet written. A file that moves is removed, and is new under its other name.
#[derive(Clone, Default)]
pub struct Revision {
    /// The files to write, by absolute path. A sync of many pairs copies its revision for each, so copies share these.
    written: BTreeMap<Arc<Path>, Arc<Written>>,
    /// The files to delete as they were read, by absolute path.
    removed: BTreeMap<Arc<Path>, Arc<File>>,
}

struct Written {
    /// The file as it was read and as it is to be. One that is new was empty.
    files: (Arc<File>, Arc<File>),
    /// Its path in the work tree with links resolved, which takes a call to the system for each folder.
    real_path: OnceLock<Arc<Path>>,
}

impl Revision {
    /// This revision with more splices applied. Their ranges index the text as revised so far.
    pub fn with(&self, splices: &[Splice]) -> Self {
        let mut revised = self.clone();
        for splices in by_file(splices) {
            revised.replace(Some(&splices[0].file), Some(&spliced(&splices)));
        }
        revised
    }

    /// Puts `new` in the place of `old`, which is a file as revised so far. Without `old` it creates a file, without
    /// `new` it removes one, and if their names differ it moves one.
    pub fn replace(&mut self, old: Option<&Arc<File>>, new: Option<&Arc<File>>) {
        if let Some(old) = old {
            let path = key_of(&old.name);
            let earlier = self.written.remove(&path);

            let as_read = earlier.as_ref().map_or(old, |earlier| &earlier.files.0);
            let is_new = earlier.is_some() && as_read.text.is_empty();
            if !is_new {
                self.removed.insert(path, Arc::clone(as_read));
            }
        }

        let Some(new) = new else {
            return;
        };
        let path = key_of(&new.name);
        let as_read = match self.removed.remove(&path) {
            Some(as_read) if as_read.text == new.text => return,
            Some(as_read) => as_read,
            None => File::new(&new.name, String::new(), new.encoding),
        };

        let written = Written {
            files: (as_read, Arc::clone(new)),
            real_path: OnceLock::new(),
        };
        self.written.insert(path, Arc::new(written));
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty() && self.removed.is_empty()
    }

    /// A view of the files as they would be.
    pub fn laid_over(&self, view: &View) -> View {
        let texts = self.written.values().map(|written| {
            let new = &written.files.1;
            let resolve = || Arc::from(view.real(Path::new(&new.name)));

            let real_path = if view.is_work_tree() {
                Arc::clone(written.real_path.get_or_init(resolve))
            } else {
                resolve()
            };
            (real_path, Arc::clone(new))
        });
        let removed = self.removed.values().map(|file| file.name.as_str());

        view.with_edits_at(texts).without(removed)
    }

    /// Whether a file that is written or removed lies at, below or above an absolute path.
    pub fn touches(&self, path: &Path) -> bool {
        has_path_along(&self.written, path) || has_path_along(&self.removed, path)
    }

    /// Whether a file is created below an absolute path.
    pub fn adds_file_below(&self, folder: &Path) -> bool {
        let from_folder = self.written.range::<Path, _>((Included(folder), Unbounded));
        let mut below = from_folder.take_while(|(path, _)| path.starts_with(folder));
        below.any(|(_, written)| written.files.0.text.is_empty())
    }

    /// A file as it was read and as it is to be, if it is edited.
    pub fn of(&self, name: &str) -> Option<&(Arc<File>, Arc<File>)> {
        Some(&self.written.get(&key_of(name))?.files)
    }

    /// Each file that is written, as it was read and as it is to be, in the order of their names.
    pub fn pairs(&self) -> impl Iterator<Item = &(Arc<File>, Arc<File>)> {
        let mut pairs: Vec<_> = self.written.values().map(|it| &it.files).collect();
        pairs.sort_by_key(|(_, new)| &new.name);
        pairs.into_iter()
    }

    fn removed_files(&self) -> impl Iterator<Item = &Arc<File>> {
        let mut files: Vec<_> = self.removed.values().collect();
        files.sort_by_key(|file| &file.name);
        files.into_iter()
    }

    /// The names of the files that are written, and then of those that are removed.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let written = self.pairs().map(|(_, new)| new);
        written
            .chain(self.removed_files())
            .map(|file| file.name.as_str())
    }

    /// Changes all of the files or none. One that has changed since it was read is neither overwritten nor removed.
    pub fn write(&self, work_tree: &View) -> Result<()> {
        let mut files = Vec::new();
        for (_, new) in self.pairs() {
            files.push((PathBuf::from(&new.name), new.encoding.encode(&new.text)));
        }
        let removed: Vec<PathBuf> = self
            .removed_files()
            .map(|it| it.name.clone().into())
            .collect();

        atomic::change_all(&files, &removed, |path| {
            let key = key_of(path);
            let old = match self.written.get(&key) {
                Some(written) => &written.files.0,
                None => &self.removed[&key],
            };

            if old.text.is_empty() && !path.exists() {
                return Ok(true);
            }
            Ok(work_tree.text(path)?.text == old.text)
        })
    }

    /// A unified diff for `git apply`, and the files that it leaves out.
    pub fn patch(&self) -> (String, Vec<(String, &'static str)>) {
        let written = self
            .pairs()
            .map(|(old, new)| (&new.name, old, Some(&**new)));
        let removed = self.removed_files().map(|old| (&old.name, old, None));

        let mut patch = String::new();
        let mut left_out = Vec::new();
        for (name, old, new) in written.chain(removed) {
            match file_patch(name, old, new) {
                Ok(text) => patch += &text,
                Err(why) => left_out.push((name.clone(), why)),
            }
        }
        (patch, left_out)
    }
}

/// The same however a file's name is spelled.
fn key_of(name: impl AsRef<Path>) -> Arc<Path> {
    paths::absolute(name).into()
}

fn has_path_along<T>(files: &BTreeMap<Arc<Path>, T>, path: &Path) -> bool {
    paths::has_key_below(files, path) || path.ancestors().any(|above| files.contains_key(above))
}

/// The splices of each file, in the order of its text.
pub(super) fn by_file(splices: &[Splice]) -> impl Iterator<Item = Vec<&Splice>> {
    let mut by_file = BTreeMap::<&str, Vec<&Splice>>::new();
    splices
        .iter()
        .for_each(|splice| by_file.entry(&splice.file.name).or_default().push(splice));
    by_file.into_values().map(|mut splices| {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        splices
    })
}

/// A file with these splices, which are all its own.
pub(super) fn spliced(splices: &[&Splice]) -> Arc<File> {
    let file = &splices[0].file;
    let mut replacements: Vec<_> = splices
        .iter()
        .map(|splice| (splice.range.clone(), &splice.text[..]))
        .collect();
    // Lines that are added after a last line need its line break, which the file then still lacks at its end.
    let is_appended =
        |splice: &&Splice| splice.range.start == file.text.len() && splice.text.ends_with('\n');
    let is_unended = !file.text.is_empty() && !file.text.ends_with('\n');
    if let Some(first) = splices.iter().position(is_appended).filter(|_| is_unended) {
        replacements.insert(first, (file.text.len()..file.text.len(), "\n"));
    }
    File::new(&file.name, file.spliced(replacements), file.encoding)
}

/// `new` is `None` for a file that is removed.
fn file_patch(
    name: &str,
    old: &File,
    new: Option<&File>,
) -> std::result::Result<String, &'static str> {
    let is_removed = new.is_none();
    let empty = File::new(name, String::new(), old.encoding);
    let new = new.unwrap_or(&empty);
    if old.text == new.text {
        return Err("it is empty");
    }

    let mark = match old.encoding {
        Encoding::Utf8 => "",
        Encoding::Utf8WithBom => "\u{FEFF}",
        Encoding::Utf16Le | Encoding::Utf16Be => return Err("a patch cannot hold UTF-16"),
    };
    if [old, new]
        .iter()
        .any(|file| file.text.split('\n').any(|line| line.len() > LONGEST_LINE))
    {
        return Err("it has a line of over 8 MB");
    }
    let marked = |file: &File| match file.text.as_str() {
        "" => String::new(),
        text => format!("{mark}{text}"),
    };
    let (before, after) = (marked(old), marked(new));
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<&str>>();
    let (before, after) = (lines(&before), lines(&after));
    let diff = TextDiff::configure()
        .algorithm(similar::Algorithm::Patience)
        .newline_terminated(true)
        .diff_slices(&before, &after);
    let is_secret = |change: similar::Change<&str>| {
        let (file, index) = if change.tag() == ChangeTag::Insert {
            (new, change.new_index())
        } else {
            (old, change.old_index())
        };
        index.is_some_and(|index| Redacted::new(file).line(index + 1).is_none())
    };
    // Less context may keep a Secret nearby out of it.
    let is_clean = |radius: &usize| {
        !diff
            .grouped_ops(*radius)
            .iter()
            .flatten()
            .flat_map(|op| diff.iter_changes(op))
            .any(is_secret)
    };
    let radius = [3, 1]
        .into_iter()
        .find(is_clean)
        .ok_or("the patch would show a Secret's value")?;
    let path = paths::display_name(&paths::relative(
        &paths::absolute("."),
        &paths::absolute(name),
    ));
    let header = |side| match format!("{side}/{path}") {
        quoted if quoted.contains(|c: char| c.is_control() || c == '"' || c == '\\') => {
            serde_json::Value::from(quoted).to_string()
        }
        spaced if spaced.contains(' ') => spaced + "\t",
        plain => plain,
    };
    let from = if old.text.is_empty() {
        "/dev/null".to_owned()
    } else {
        header("a")
    };
    let to = if is_removed {
        "/dev/null".to_owned()
    } else {
        header("b")
    };
    Ok(diff
        .unified_diff()
        .context_radius(radius)
        .header(&from, &to)
        .to_string())
}
