//! Distinguishes an object that is gone from one that may be in a file which was not read.
//!
//! When an old release of some manifests has an object that the new one lacks, kcheck would report it as removed, or
//! remove it. That is right only if the new release was read whole. Two kinds of file cast doubt on that:
//!
//! - A file that is empty, damaged or missing may have held anything, so it is judged by its name. It counts unless the
//!   old release had it in the same state.
//! - A file that `exclude` or git hides can still be opened, so it counts when it has the object in question.
//!
//! Files are compared by their base names, without their folders, since the two releases lie in different places and a
//! kept base (kcheck's copy of upstream from the last sync) records no folders.
//!
//! The methods extend `Loaded`, the result of reading one release. A *gap* is a path in it that is hidden or not at
//! hand.

use std::path::Path;

use foldhash::HashSet;

use super::hidden_files::HiddenFiles;
use super::loaded::Loaded;
use crate::files::{self, Cause, Gap, View};
use crate::load;
use crate::model::{Identity, Object, Skipped};
use crate::project::{Build, Source, may_hold_manifests};

impl Loaded {
    /// The files and folders that were left out and that, by their names, may hold manifests.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The gap in which the file of an earlier commit's object still lies. A file that git has come to ignore is not
    /// among them: it has left the repository, and with it the cluster.
    pub fn gap_with(&self, old: &Object) -> Option<&Gap> {
        let file = &old.document.provenance.file().name;
        self.gaps.iter().find(|gap| match gap.cause {
            Cause::Excluded => gap.holds(file) && gap.view.is_file(&files::path_of(file)),
            Cause::Submodule | Cause::Sparse | Cause::LfsPointer => gap.holds(file),
            Cause::Ignored | Cause::DeadLink => false,
        })
    }

    /// Whether a file with the same base name as `name` was left unread here too.
    pub fn has_skipped(&self, name: &str) -> bool {
        self.base_names_not_read().contains(base_name(name))
    }

    /// A file or folder of this release that was not read, and that may hold objects which the old release had.
    pub fn unread_file(&self, old: &Self) -> Option<&str> {
        if let Some(damaged) = self.damaged_files().next() {
            return Some(damaged);
        }

        let releases = Releases::new(old, self);
        releases
            .doubtful_unread_file()
            .or_else(|| releases.doubtful_hidden_path())
    }

    /// Whether an object that was not read may be there all the same. `is_wanted` recognizes that object.
    pub fn may_hide(&self, is_wanted: &dyn Fn(&Identity) -> bool) -> bool {
        if self.unknown_paths().next().is_some() {
            return true;
        }
        self.hidden_files()
            .iter()
            .any(|hidden| hidden.has_build || hidden.objects.iter().any(is_wanted))
    }

    /// The unread file that likely holds this bundle's copy of another bundle's object. That is a hidden file with such
    /// an object, or an empty file with the name of the object's own.
    pub fn unread_file_with(&self, object: &Object, view: &View) -> Option<&str> {
        if let Some(hidden) = self
            .hidden_files()
            .iter()
            .find(|hidden| hidden.may_have(object))
        {
            return Some(&hidden.name);
        }

        let own_name = base_name(&object.document.provenance.file().name);
        let mut unreadable = self.unreadable.iter().map(String::as_str);
        unreadable.find(|name| base_name(name) == own_name && is_empty_file(view, Path::new(name)))
    }

    /// Lists what is empty or excluded as skipped, so that a kept base records it and the next sync knows that it is
    /// nothing new. This is for a side of a comparison, where an object that is not read would be mistaken for a
    /// deleted one.
    pub fn list_unread(&mut self) {
        for (view, source) in &self.builds {
            if let Source::Build(Build::Chart(release)) = source.unplaced() {
                let empty_files = empty_chart_files(view, &release.chart.folder);
                self.unreadable.extend(empty_files);
            }
        }

        for name in &self.unreadable {
            let is_listed = self.skipped_files().any(|skipped| skipped == name);
            if !is_listed {
                self.bundle.skipped.push(Skipped {
                    file: name.clone(),
                    reason: "empty".to_owned(),
                });
            }
        }

        for gap in &self.gaps {
            if gap.cause == Cause::Excluded {
                self.bundle.skipped.push(as_skipped(gap));
            }
        }
    }

    /// The files and folders that were not read and may hold objects, each with the reason.
    pub fn left_unread(&self) -> Vec<Skipped> {
        let mut unread = Vec::new();
        for skipped in &self.bundle.skipped {
            if self.unreadable.contains(&skipped.file) {
                unread.push(skipped.clone());
            }
        }

        unread.extend(self.gaps.iter().map(as_skipped));
        unread
    }

    /// Marks as unreadable each file that had objects in the old release and is skipped now.
    pub fn doubt_replaced_files(&mut self, old: &Self) {
        let had_objects = old.base_names_with_objects();
        let has_objects = self.base_names_with_objects();

        let mut replaced = Vec::new();
        for file in self.skipped_files() {
            let name = base_name(file);
            if had_objects.contains(name) && !has_objects.contains(name) {
                replaced.push(file.to_owned());
            }
        }
        self.unreadable.extend(replaced);
    }

    /// What is in the gaps that `exclude` or git hides. They are opened on the first call.
    fn hidden_files(&self) -> &[HiddenFiles] {
        self.hidden.get_or_init(|| {
            let hidden_gaps = self.gaps.iter().filter(|gap| gap.cause.is_hidden());
            hidden_gaps.map(HiddenFiles::open).collect()
        })
    }

    fn skipped_files(&self) -> impl Iterator<Item = &str> {
        self.bundle
            .skipped
            .iter()
            .map(|skipped| skipped.file.as_str())
    }

    /// The files with a fault that cost some of their objects, such as a syntax error.
    fn damaged_files(&self) -> impl Iterator<Item = &str> {
        self.findings
            .iter()
            .filter(|finding| load::loses_objects(finding))
            .map(|finding| finding.place.file.name.as_str())
    }

    /// The files and folders whose contents cannot be known: those that are unreadable, missing or damaged.
    fn unknown_paths(&self) -> impl Iterator<Item = &str> {
        let unreadable = self.unreadable.iter().map(String::as_str);
        let missing = self
            .gaps
            .iter()
            .filter(|gap| !gap.cause.is_hidden())
            .map(|gap| gap.name.as_str());

        unreadable.chain(missing).chain(self.damaged_files())
    }

    fn base_names_with_objects(&self) -> HashSet<&str> {
        let mut names = HashSet::default();
        for object in self.bundle.objects() {
            names.insert(base_name(&object.document.provenance.file().name));
        }
        for file in &self.former_files {
            names.insert(base_name(file));
        }
        names
    }

    fn base_names_not_read(&self) -> HashSet<&str> {
        let unreadable = self.unreadable.iter().map(String::as_str);
        self.skipped_files()
            .chain(unreadable)
            .map(base_name)
            .collect()
    }

    /// How many different files with this base name were skipped.
    fn count_skipped(&self, name: &str) -> usize {
        let namesakes: HashSet<&str> = self
            .skipped_files()
            .filter(|file| base_name(file) == name)
            .collect();
        namesakes.len()
    }
}

/// Two releases of the same manifests, with the base names of the files that each did and did not read.
struct Releases<'old, 'new> {
    old: &'old Loaded,
    new: &'new Loaded,
    old_with_objects: HashSet<&'old str>,
    old_not_read: HashSet<&'old str>,
    new_with_objects: HashSet<&'new str>,
}

impl<'old, 'new> Releases<'old, 'new> {
    fn new(old: &'old Loaded, new: &'new Loaded) -> Self {
        Self {
            old,
            new,
            old_with_objects: old.base_names_with_objects(),
            old_not_read: old.base_names_not_read(),
            new_with_objects: new.base_names_with_objects(),
        }
    }

    /// The first file of the new release that yielded no objects, unless it was just as unread in the old release.
    fn doubtful_unread_file(&self) -> Option<&'new str> {
        // A failed download may leave an error message, which is skipped as some other tool's data.
        let replaced = self
            .new
            .skipped_files()
            .filter(|file| self.old_with_objects.contains(base_name(file)));

        let mut candidates = replaced.chain(self.new.unknown_paths());
        candidates.find(|file| !self.was_unread_before(base_name(file)))
    }

    /// Whether the old release had a file of this base name in the same unread state, so that nothing is lost with it.
    fn was_unread_before(&self, name: &str) -> bool {
        if !self.old_not_read.contains(name) || self.has_lost_objects(name) {
            return false;
        }

        // One file that was never read must not excuse another of the same name.
        let has_new_namesake = self.old_with_objects.contains(name)
            && self.new.count_skipped(name) > self.old.count_skipped(name);
        !has_new_namesake
    }

    /// Whether a file of this base name had objects in the old release, and no such file has any in the new release.
    fn has_lost_objects(&self, name: &str) -> bool {
        self.old_with_objects.contains(name) && !self.new_with_objects.contains(name)
    }

    /// The first hidden file or folder of the new release that may hold an object which seems to be gone.
    fn doubtful_hidden_path(&self) -> Option<&'new str> {
        let old_objects = self.old.bundle.objects().iter();
        let gone: Vec<&Object> = old_objects
            .filter(|object| self.new.bundle.find(object.identity.key()).is_none())
            .collect();
        if gone.is_empty() {
            return None;
        }

        let mut all_hidden = self.new.hidden_files().iter();
        let doubtful = all_hidden.find(|hidden| self.may_hold_any(hidden, &gone))?;
        Some(&doubtful.name)
    }

    fn may_hold_any(&self, hidden: &HiddenFiles, gone: &[&Object]) -> bool {
        if gone.iter().any(|object| hidden.may_have(object)) {
            return true;
        }

        // What was hidden from the old release too cannot be where its objects came from.
        if self.old_not_read.contains(base_name(&hidden.name)) {
            return false;
        }

        let mut files = hidden.files.iter();
        hidden.has_build || files.any(|file| self.has_lost_objects(base_name(file)))
    }
}

/// A file's name without its folders or its commit: `v1.2:deploy/web.yaml` gives `web.yaml`.
fn base_name(name: &str) -> &str {
    name.rsplit(['/', ':']).next().unwrap_or(name)
}

fn as_skipped(gap: &Gap) -> Skipped {
    Skipped {
        file: gap.name.clone(),
        reason: gap.cause.reason().to_owned(),
    }
}

/// The names of a chart's templates and CRD files that are empty. Helm passes over those without a word.
fn empty_chart_files(view: &View, chart_folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for folder in ["templates", "crds"] {
        let files = view.all_below(&chart_folder.join(folder));
        for path in files.unwrap_or_default() {
            if may_hold_manifests(&path) && is_empty_file(view, &path) {
                names.push(view.name(&path));
            }
        }
    }
    names
}

fn is_empty_file(view: &View, path: &Path) -> bool {
    let bytes = view.bytes(path);
    bytes.is_ok_and(|bytes| bytes.trim_ascii().is_empty())
}
