//! The new text of each edited file: as a patch, or written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use similar::{ChangeTag, TextDiff};

use super::Splice;
use crate::failure::Result;
use crate::files::View;
use crate::paths;
use crate::redact::Redacted;
use crate::text::{Encoding, File, atomic};

/// A patch holds a changed line twice, and nobody reviews one like this.
const LONGEST_LINE: usize = 8 << 20;

/// By name, each file as it was read and as it is to be. One that is new was empty.
#[derive(Clone, Default)]
pub struct Revision(BTreeMap<String, (Arc<File>, Arc<File>)>);

impl Revision {
    /// This revision with more splices applied. Their ranges index the text as revised so far.
    pub fn with(&self, splices: &[Splice]) -> Self {
        let mut revised = self.clone();
        for splices in by_file(splices) {
            let (file, new) = (&splices[0].file, spliced(&splices));
            let old = revised
                .0
                .remove(&file.name)
                .map_or_else(|| Arc::clone(file), |(old, _)| old);
            revised.0.insert(file.name.clone(), (old, new));
        }
        revised.0.retain(|_, (old, new)| old.text != new.text);
        revised
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For reading the files as they would be.
    pub fn texts(&self) -> impl Iterator<Item = Arc<File>> {
        self.0.values().map(|(_, new)| Arc::clone(new))
    }

    /// A file as it was read and as it is to be, if it is edited.
    pub fn of(&self, name: &str) -> Option<&(Arc<File>, Arc<File>)> {
        self.0
            .iter()
            .find(|(own, _)| paths::absolute(own) == paths::absolute(name))
            .map(|(_, files)| files)
    }

    /// Each file as it was read and as it is to be.
    pub fn pairs(&self) -> impl Iterator<Item = &(Arc<File>, Arc<File>)> {
        self.0.values()
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Writes all of the files or none. One that has changed since it was read is not overwritten.
    pub fn write(&self, work_tree: &View) -> Result<()> {
        let files = self
            .0
            .iter()
            .map(|(name, (_, new))| (PathBuf::from(name), new.encoding.encode(&new.text)));
        atomic::replace_all(&files.collect::<Vec<_>>(), |path| {
            let (old, _) = &self.0[&*path.to_string_lossy()];
            Ok(if old.text.is_empty() {
                !path.exists()
            } else {
                work_tree.text(path)?.text == old.text
            })
        })
    }

    /// A unified diff for `git apply`, and the files that it leaves out.
    pub fn patch(&self) -> (String, Vec<(String, &'static str)>) {
        let (mut patch, mut left_out) = (String::new(), Vec::new());
        for (name, (old, new)) in &self.0 {
            match file_patch(name, old, new) {
                Ok(text) => patch += &text,
                Err(why) => left_out.push((name.clone(), why)),
            }
        }
        (patch, left_out)
    }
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

fn file_patch(name: &str, old: &File, new: &File) -> std::result::Result<String, &'static str> {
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
    let (before, after) = (format!("{mark}{}", old.text), format!("{mark}{}", new.text));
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
    Ok(diff
        .unified_diff()
        .context_radius(radius)
        .header(&from, &header("b"))
        .to_string())
}
