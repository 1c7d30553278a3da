//! The new text of each edited file: as a patch, or written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use similar::{ChangeTag, TextDiff};

use super::editor::Splice;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::paths;
use crate::redact::Redacted;
use crate::text::{Encoding, File, atomic};

/// By name, each file as it was read and as it is to be.
#[derive(Clone, Default)]
pub struct Revision(BTreeMap<String, (Arc<File>, Arc<File>)>);

impl Revision {
    /// With these splices too, which index the text as revised so far.
    pub fn with(&self, splices: Vec<(Arc<File>, Splice)>) -> Self {
        let mut by_file = BTreeMap::<String, (Arc<File>, Vec<Splice>)>::new();
        for (file, splice) in splices {
            by_file.entry(file.name.clone()).or_insert_with(|| (file, Vec::new())).1.push(splice);
        }
        let mut revised = self.clone();
        for (name, (file, mut splices)) in by_file {
            // Lines that are added after a last line need its line break, which the file then still lacks at its end.
            let is_appended = |(range, text): &Splice| range.start == file.text.len() && text.ends_with('\n');
            if let Some(first) = splices.iter().position(is_appended).filter(|_| !file.text.ends_with('\n')) {
                splices.insert(first, (file.text.len()..file.text.len(), "\n".to_owned()));
            }
            let new = File::new(&name, file.spliced(splices), file.encoding);
            let old = revised.0.remove(&name).map_or(file, |(old, _)| old);
            revised.0.insert(name, (old, new));
        }
        revised.0.retain(|_, (old, new)| old.text != new.text);
        revised
    }

    pub fn extend(&mut self, other: Self) -> Result<()> {
        for (name, (old, new)) in other.0 {
            if self.0.insert(name.clone(), (old, Arc::clone(&new))).is_some_and(|(_, earlier)| earlier.text != new.text)
            {
                return Err(
                    Failure::new(format!("two bundles would edit {name} differently")).help("take them one at a time")
                );
            }
        }
        Ok(())
    }

    /// For reading the files as they would be.
    pub fn texts(&self) -> impl Iterator<Item = Arc<File>> {
        self.0.values().map(|(_, new)| Arc::clone(new))
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Writes all of the files or none. One that has changed since it was read is not overwritten.
    pub fn write(&self, work_tree: &View) -> Result<()> {
        let mut files = Vec::new();
        for (name, (old, new)) in &self.0 {
            let path = PathBuf::from(name);
            if work_tree.text(&path)?.text != old.text {
                return Err(Failure::new(format!("{name} changed while kcheck was running")).help("run it again"));
            }
            files.push((path, new.encoding.encode(&new.text)));
        }
        atomic::write_all(&files)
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

fn file_patch(name: &str, old: &File, new: &File) -> std::result::Result<String, &'static str> {
    let mark = match old.encoding {
        Encoding::Utf8 => "",
        Encoding::Utf8WithBom => "\u{FEFF}",
        Encoding::Utf16Le | Encoding::Utf16Be => return Err("a patch cannot hold UTF-16"),
    };
    let (before, after) = (format!("{mark}{}", old.text), format!("{mark}{}", new.text));
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<&str>>();
    let (before, after) = (lines(&before), lines(&after));
    let diff = TextDiff::configure()
        .algorithm(similar::Algorithm::Patience)
        .newline_terminated(true)
        .diff_slices(&before, &after);
    let is_secret = |change: similar::Change<&str>| {
        let (file, index) =
            if change.tag() == ChangeTag::Insert { (new, change.new_index()) } else { (old, change.old_index()) };
        index.is_some_and(|index| Redacted::new(file).line(index + 1).is_none())
    };
    // Less context may keep a Secret nearby out of it.
    let is_clean = |radius: &usize| {
        !diff.grouped_ops(*radius).iter().flatten().flat_map(|op| diff.iter_changes(op)).any(is_secret)
    };
    let radius = [3, 1].into_iter().find(is_clean).ok_or("the patch would show a Secret's value")?;
    let path = paths::display_name(&paths::relative(&paths::absolute("."), &paths::absolute(name)));
    let header = |side| match format!("{side}/{path}") {
        quoted if quoted.contains(|c: char| c.is_control() || c == '"' || c == '\\') => {
            serde_json::Value::from(quoted).to_string()
        }
        spaced if spaced.contains(' ') => spaced + "\t",
        plain => plain,
    };
    Ok(diff.unified_diff().context_radius(radius).header(&header("a"), &header("b")).to_string())
}
