//! Tells an object that is gone from one that may be in a file which was not read.
//!
//! A file that is empty, damaged or missing may have held anything, so it is judged by its name: it counts unless the
//! earlier release had it in the same state. A file that `exclude` or git hides can still be opened, so it counts when
//! it has the object in question. Names are compared without their folders, since the two releases lie in different
//! places and a kept base has no more of them.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Loaded;
use crate::files::{self, Cause, Gap};
use crate::load::{self, documents};
use crate::model::{Identity, Object, Skipped, pattern};
use crate::project::{self, Build, Source, may_hold_manifests};
use crate::settings::Settings;

/// What is in a file or folder that `exclude` or git hides.
pub struct Hidden {
    name: String,
    file_names: Vec<String>,
    objects: Vec<Identity>,
    /// A build may give objects, and names, that none of its files has.
    has_build: bool,
}

impl Hidden {
    fn open(gap: &Gap) -> Self {
        let view = &gap.view;
        let mut files = match view.is_folder(&gap.path) {
            true => view.all_below(&gap.path).unwrap_or_default(),
            false => vec![gap.path.clone()],
        };
        files.retain(|path| may_hold_manifests(path));
        view.prepare(files.iter().map(PathBuf::as_path));

        let settings = Settings::default();
        let mut hidden = Self {
            name: gap.name.clone(),
            file_names: Vec::new(),
            objects: Vec::new(),
            has_build: false,
        };
        for path in &files {
            hidden
                .file_names
                .push(file_name(&view.name(path)).to_owned());
            hidden.has_build |= project::marks_build(path);
            if let Ok(file) = view.text(path)
                && file.text.contains("kind")
            {
                let objects = documents::objects_in(&file, &settings);
                hidden.objects.extend(
                    objects
                        .iter()
                        .map(|object| Identity::clone(&object.identity)),
                );
            }
        }
        hidden
    }

    fn has(&self, object: &Object) -> bool {
        self.objects
            .iter()
            .any(|own| own.kind == object.kind() && pattern::may_equal(&own.name, object.name()))
    }
}

/// Whether a file is the few lines that Git LFS leaves in place of one that it has not downloaded.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs.github.com/spec/")
}

fn file_name(name: &str) -> &str {
    name.rsplit(['/', ':']).next().unwrap_or(name)
}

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

    fn hidden(&self) -> &[Hidden] {
        self.hidden.get_or_init(|| {
            self.gaps
                .iter()
                .filter(|gap| gap.cause.is_hidden())
                .map(Hidden::open)
                .collect()
        })
    }

    fn names_with_objects(&self) -> HashSet<&str> {
        let files = self
            .bundle
            .objects()
            .iter()
            .map(|object| &object.document.provenance.file().name);
        files
            .chain(&self.former_files)
            .map(|name| file_name(name))
            .collect()
    }

    fn names_not_read(&self) -> HashSet<&str> {
        let skipped = self.bundle.skipped.iter().map(|skipped| &skipped.file);
        skipped
            .chain(&self.unreadable)
            .map(|name| file_name(name))
            .collect()
    }

    fn count_skipped(&self, name: &str) -> usize {
        let files = self.bundle.skipped.iter().map(|skipped| &skipped.file);
        files
            .filter(|file| file_name(file) == name)
            .collect::<HashSet<_>>()
            .len()
    }

    /// Whether a file of this name was left unread here too.
    pub fn has_skipped(&self, name: &str) -> bool {
        self.names_not_read().contains(file_name(name))
    }

    /// The names of the files, and of the folders, whose contents are unknown.
    fn unknown(&self) -> impl Iterator<Item = &String> {
        let missing = self
            .gaps
            .iter()
            .filter(|gap| !gap.cause.is_hidden())
            .map(|gap| &gap.name);
        let damaged = self
            .findings
            .iter()
            .filter(|finding| load::loses_objects(finding));
        self.unreadable
            .iter()
            .chain(missing)
            .chain(damaged.map(|finding| &finding.place.file.name))
    }

    /// A file or folder that may hold objects which an earlier release had, and which were not read in this one.
    pub fn unread_file(&self, earlier: &Self) -> Option<&str> {
        if let Some(damaged) = self
            .findings
            .iter()
            .find(|finding| load::loses_objects(finding))
        {
            return Some(&damaged.place.file.name);
        }

        let had_objects = earlier.names_with_objects();
        let has_objects = self.names_with_objects();
        let was_not_read = earlier.names_not_read();
        let has_lost_objects =
            |name: &str| had_objects.contains(name) && !has_objects.contains(name);
        let is_in_doubt = |name: &&String| {
            let name = file_name(name);
            // One file that was never read must not excuse another of the same name.
            let has_new_namesake = had_objects.contains(name)
                && self.count_skipped(name) > earlier.count_skipped(name);
            !was_not_read.contains(name) || has_lost_objects(name) || has_new_namesake
        };

        // A failed download may leave an error message, which reads as some other tool's data.
        let skipped = self.bundle.skipped.iter().map(|skipped| &skipped.file);
        let replaced = skipped.filter(|name| had_objects.contains(file_name(name)));
        if let Some(name) = replaced.chain(self.unknown()).find(is_in_doubt) {
            return Some(name);
        }

        let earlier_objects = earlier.bundle.objects().iter();
        let gone: Vec<&Object> = earlier_objects
            .filter(|old| self.bundle.find(old.identity.key()).is_none())
            .collect();
        if gone.is_empty() {
            return None;
        }
        let suspect = self.hidden().iter().find(|hidden| {
            let is_newly_hidden = !was_not_read.contains(file_name(&hidden.name));
            gone.iter().any(|object| hidden.has(object))
                || is_newly_hidden
                    && (hidden.has_build
                        || hidden.file_names.iter().any(|name| has_lost_objects(name)))
        });
        suspect.map(|hidden| hidden.name.as_str())
    }

    /// Whether an object that was not read may be there all the same. `is_it` recognizes that object.
    pub fn may_hide(&self, is_it: &dyn Fn(&Identity) -> bool) -> bool {
        self.unknown().next().is_some()
            || self
                .hidden()
                .iter()
                .any(|hidden| hidden.has_build || hidden.objects.iter().any(is_it))
    }

    /// For a side of a comparison, where an object that is not read passes for one that is gone. This lists what is
    /// empty or excluded as skipped, so that a kept base records it and the next sync knows that it is nothing new.
    pub fn list_unread(&mut self) {
        for (view, source) in &self.builds {
            let Source::Build(Build::Chart(release)) = source.bare() else {
                continue;
            };
            for folder in ["templates", "crds"] {
                let files = view
                    .all_below(&release.chart.folder.join(folder))
                    .unwrap_or_default();
                let is_empty = |path: &Path| {
                    view.bytes(path)
                        .is_ok_and(|bytes| bytes.trim_ascii().is_empty())
                };
                let empty = files
                    .iter()
                    .filter(|path| may_hold_manifests(path) && is_empty(path));
                self.unreadable.extend(empty.map(|path| view.name(path)));
            }
        }

        for name in &self.unreadable {
            if self
                .bundle
                .skipped
                .iter()
                .all(|skipped| skipped.file != *name)
            {
                self.bundle.skipped.push(Skipped {
                    file: name.clone(),
                    reason: "empty".to_owned(),
                });
            }
        }
        for gap in self.gaps.iter().filter(|gap| gap.cause == Cause::Excluded) {
            self.bundle.skipped.push(Skipped {
                file: gap.name.clone(),
                reason: gap.cause.reason().to_owned(),
            });
        }
    }

    /// The files and folders that were not read and may hold objects, each with why.
    pub fn left_unread(&self) -> Vec<Skipped> {
        let unreadable = self
            .bundle
            .skipped
            .iter()
            .filter(|skipped| self.unreadable.contains(&skipped.file));
        let gaps = self.gaps.iter().map(|gap| Skipped {
            file: gap.name.clone(),
            reason: gap.cause.reason().to_owned(),
        });
        unreadable.cloned().chain(gaps).collect()
    }

    /// Takes a file that gave objects in an earlier release, and gives none now, for one that could not be read.
    pub fn doubt_replaced_files(&mut self, earlier: &Self) {
        let had_objects = earlier.names_with_objects();
        let has_objects = self.names_with_objects();
        let skipped = self.bundle.skipped.iter().map(|skipped| &skipped.file);
        let replaced: Vec<String> = skipped
            .filter(|name| {
                had_objects.contains(file_name(name)) && !has_objects.contains(file_name(name))
            })
            .cloned()
            .collect();
        self.unreadable.extend(replaced);
    }
}
