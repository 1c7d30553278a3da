//! Reads a path as the work tree, the index or a commit has it. Paths are spelled as in the work tree throughout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;

use super::disk;
use super::run::Run;
use super::snapshot::{Held, Snapshot};
use crate::failure::Result;
use crate::paths;
use crate::text::File;

#[derive(Clone)]
pub struct View {
    pub(super) run: Arc<Run>,
    /// `None` for the work tree.
    pub(super) snapshot: Option<Arc<Snapshot>>,
    /// What the names of its files start with.
    pub(super) label: String,
    /// Set when the user named a path from the top of the repository, so that its files are named from there too.
    pub(super) top: Option<PathBuf>,
    /// By real path, the files to read in place of those underneath.
    pub(super) edits: Arc<BTreeMap<Arc<Path>, Arc<File>>>,
    /// The real paths of the files that count as deleted.
    pub(super) removed: Arc<HashSet<PathBuf>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
}

impl View {
    /// `timeout` is for each run of git.
    pub fn work_tree(timeout: Duration) -> Self {
        Self {
            run: Arc::new(Run::new(timeout)),
            snapshot: None,
            label: String::new(),
            top: None,
            edits: Arc::default(),
            removed: Arc::default(),
        }
    }

    /// The work tree, with no edits.
    pub fn on_disk(&self) -> Self {
        Self {
            run: Arc::clone(&self.run),
            snapshot: None,
            label: String::new(),
            top: None,
            edits: Arc::default(),
            removed: Arc::default(),
        }
    }

    /// The revision that `at` was given. `None` for a view whose files go by their plain names.
    pub fn revision(&self) -> Option<&str> {
        self.label.strip_prefix("git:")?.strip_suffix(':')
    }

    /// The files of a commit. With no revision, those of the index, which go by their plain names.
    pub fn at(&self, revision: &str) -> Result<Self> {
        let slot = Arc::clone(self.snapshots().entry(revision.to_owned()).or_default());
        let snapshot = slot.get_or_init(|| {
            let entries = (!revision.is_empty())
                .then(|| self.repository()?.tree(revision))
                .transpose()?;
            Snapshot::read(self.checkout()?, entries).map(Arc::new)
        });
        let label = if revision.is_empty() {
            String::new()
        } else {
            format!("git:{revision}:")
        };
        Ok(Self {
            snapshot: Some(snapshot.clone()?),
            label,
            ..self.on_disk()
        })
    }

    /// Whether a file could not be read because it is outside a sparse checkout, and git has not fetched it.
    pub fn is_withheld(&self, path: &Path) -> bool {
        matches!(self.held(path).0, Held::File(owner, entry) if owner.is_withheld(entry))
    }

    pub fn with_plain_names(self) -> Self {
        Self {
            label: String::new(),
            ..self
        }
    }

    /// This view with these files laid over the files of the same names.
    pub fn with_edits(&self, files: impl IntoIterator<Item = Arc<File>>) -> Self {
        let files = files.into_iter();
        self.with_edits_at(files.map(|file| (self.real(Path::new(&file.name)).into(), file)))
    }

    /// Like [`Self::with_edits`], for files whose real paths are known.
    pub fn with_edits_at(&self, files: impl Iterator<Item = (Arc<Path>, Arc<File>)>) -> Self {
        let mut edits = BTreeMap::clone(&self.edits);
        edits.append(&mut files.collect());
        Self {
            edits: Arc::new(edits),
            ..self.clone()
        }
    }

    /// This view as it would be if the files of these names were deleted.
    pub fn without<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Self {
        let mut removed = HashSet::clone(&self.removed);
        removed.extend(names.into_iter().map(|name| self.real(Path::new(name))));

        Self {
            removed: Arc::new(removed),
            ..self.clone()
        }
    }

    pub(super) fn is_removed(&self, path: &Path) -> bool {
        !self.removed.is_empty() && self.removed.contains(&self.real(path))
    }

    /// Whether a file that is laid over the view lies below a path, which makes that a folder.
    fn has_edit_below(&self, path: &Path) -> bool {
        if self.edits.is_empty() {
            return false;
        }

        paths::has_key_below(&self.edits, &self.real(path))
    }

    pub fn is_work_tree(&self) -> bool {
        self.snapshot.is_none()
    }

    pub(super) fn held_at(&self, real: &Path) -> Held<'_> {
        self.snapshot
            .as_ref()
            .map_or(Held::OnDisk, |snapshot| snapshot.held(real))
    }

    pub(super) fn held(&self, path: &Path) -> (Held<'_>, PathBuf) {
        let real = if self.snapshot.is_some() {
            self.real(path)
        } else {
            path.to_owned()
        };
        (self.held_at(&real), real)
    }

    /// Whether git knows nothing of a file, so that every commit gets the work tree's.
    pub fn borrows(&self, path: &Path) -> bool {
        self.snapshot.is_some() && matches!(self.held(path).0, Held::OnDisk)
    }

    /// What a path leads to, if anything.
    pub fn kind(&self, path: &Path) -> Option<FileKind> {
        if !self.edits.is_empty() && self.edits.contains_key(&*self.real(path)) {
            return Some(FileKind::File);
        }
        if self.is_removed(path) {
            return None;
        }

        let kind = self.unedited_kind(path);
        kind.or_else(|| self.has_edit_below(path).then_some(FileKind::Folder))
    }

    pub(super) fn unedited_kind(&self, path: &Path) -> Option<FileKind> {
        self.remember_fact("kind", path, || self.find_kind(path))
    }

    fn find_kind(&self, path: &Path) -> Option<FileKind> {
        match self.held(path) {
            (Held::File(_, entry), _) => (!entry.is_link()).then_some(FileKind::File),
            (Held::Folder, _) => Some(FileKind::Folder),
            (Held::OnDisk, real) => real.metadata().ok().map(|it| {
                if it.is_dir() {
                    FileKind::Folder
                } else {
                    FileKind::File
                }
            }),
            (Held::Nothing, _) => None,
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::File)
    }

    /// Like [`Self::is_file`], for a name that gives a folder its meaning. Where the file system ignores case, a
    /// manifest in `chart.yaml` would otherwise pass for a `Chart.yaml`.
    pub fn is_file_as_spelled(&self, path: &Path) -> bool {
        if !self.is_file(path) {
            return false;
        }

        let is_on_disk = self.edited(path).is_none() && matches!(self.held(path).0, Held::OnDisk);
        !is_on_disk || self.remember_fact("spelling", path, || disk::is_spelled_so(path))
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::Folder)
    }
}
