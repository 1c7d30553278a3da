//! Reads a path as the work tree, the index or a commit has it. Paths are spelled as in the work tree throughout.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::git::{Repository, TreeEntry};
use super::memory::Memory;
use super::snapshot::{Checkout, Held, Snapshot};
use super::tracking::Tracking;
use super::{disk, name};
use crate::failure::{Failure, Result};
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

/// What all the views of one run share.
pub(super) struct Run {
    timeout: Mutex<Duration>,
    repository: OnceLock<Result<Repository>>,
    checkout: OnceLock<Result<Arc<Checkout>>>,
    snapshots: Mutex<HashMap<String, Arc<Taken>>>,
    tracking: Tracking,
    inputs: Mutex<Vec<PathBuf>>,
    outputs: Mutex<HashMap<OutputKey, Arc<Printed>>>,
    /// What is known of the work tree, once the run is settled.
    pub memory: OnceLock<Memory>,
}

type Taken = OnceLock<Result<Arc<Snapshot>>>;
/// The digest of a program's inputs, and the type of the error that its run may end in.
type OutputKey = ([u8; 32], TypeId);
type Output = std::result::Result<Arc<String>, Box<dyn Any + Send + Sync>>;
type Printed = OnceLock<Output>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
}

/// How many symbolic links a path may lead through, as on Linux.
const MOST_LINKS: usize = 40;

impl View {
    /// `timeout` is for each run of git.
    pub fn work_tree(timeout: Duration) -> Self {
        let run = Run {
            timeout: Mutex::new(timeout),
            repository: OnceLock::new(),
            checkout: OnceLock::new(),
            snapshots: Mutex::default(),
            tracking: Tracking::default(),
            inputs: Mutex::default(),
            outputs: Mutex::default(),
            memory: OnceLock::new(),
        };
        Self {
            run: Arc::new(run),
            snapshot: None,
            label: String::new(),
            top: None,
            edits: Arc::default(),
            removed: Arc::default(),
        }
    }

    /// The work tree, for which git is asked anew. What programs printed is kept while something still points into it.
    pub fn renewed(&self) -> Self {
        self.forget_unused();
        let renewed = Self::work_tree(self.timeout());
        let mut outputs = self.outputs().clone();
        outputs.retain(|_, slot| slot.get().is_some());
        *renewed.outputs() = outputs;
        renewed
    }

    /// Keeps a program that runs for hours from growing with every edit.
    pub fn forget_unused(&self) {
        self.run
            .inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
        let is_used = |printed: &Output| {
            printed
                .as_ref()
                .is_ok_and(|text| Arc::strong_count(text) > 1)
        };
        self.outputs()
            .retain(|_, slot| slot.get().is_none_or(is_used));
    }

    fn outputs(&self) -> MutexGuard<'_, HashMap<OutputKey, Arc<Printed>>> {
        self.run
            .outputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// For when the config file has been read. git keeps the one that it was first run with.
    pub fn set_timeout(&self, timeout: Duration) {
        *self
            .run
            .timeout
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = timeout;
    }

    pub(super) fn timeout(&self) -> Duration {
        *self
            .run
            .timeout
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn tracking(&self) -> &Tracking {
        &self.run.tracking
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

    fn checkout(&self) -> Result<Arc<Checkout>> {
        self.run
            .checkout
            .get_or_init(|| Checkout::read(self.repository()?.clone()))
            .clone()
    }

    pub fn repository(&self) -> Result<&Repository> {
        let open = || Repository::open(self.timeout());
        self.run
            .repository
            .get_or_init(open)
            .as_ref()
            .map_err(Failure::clone)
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

    fn snapshots(&self) -> MutexGuard<'_, HashMap<String, Arc<Taken>>> {
        self.run
            .snapshots
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Deletes what was copied out of git, for a program that ends without freeing its views.
    pub fn remove_copies(&self) {
        self.snapshots()
            .values()
            .filter_map(|slot| slot.get()?.as_ref().ok())
            .for_each(|it| it.remove_copies());
    }

    /// Fails if git could not give a file that any view of this run tried to read, as in a partial clone.
    pub fn require_all_given(&self) -> Result<()> {
        let snapshots = self.snapshots();
        let mut revisions: Vec<&String> = snapshots.keys().collect();
        revisions.sort();
        for revision in revisions {
            let Some(Ok(snapshot)) = snapshots[revision].get() else {
                continue;
            };
            if let Some(failure) = snapshot.failure() {
                let side = if revision.is_empty() {
                    "the index"
                } else {
                    revision
                };
                return Err(Failure::new(format!("cannot read the files of {side}: {}", failure.message))
                    .help("kcheck fetches no commits: in a partial clone, fetch them first, or clone without --filter"));
            }
        }
        Ok(())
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

    /// The view and path for what the user named, which may be `git:REV:PATH`. What git does not track, such as a
    /// fetched upstream, is read where it lies.
    pub fn locate(&self, named: &str) -> Result<(Self, PathBuf)> {
        match self.find(named)? {
            Some(found) => Ok(found),
            None if name::split_revision(named).is_none() => Ok((self.on_disk(), named.into())),
            None => Err(Failure::new(format!(
                "cannot read {named}: git has no such path there"
            ))),
        }
    }

    /// The view and path that a name such as `git:REV:PATH` stands for. `None` where git has no such path.
    pub fn find(&self, named: &str) -> Result<Option<(Self, PathBuf)>> {
        // A downloaded release is the same at every commit.
        let absolute = paths::absolute(named);
        if paths::aliases::name_of(&absolute).is_some() {
            let view = Self {
                edits: Arc::clone(&self.edits),
                ..self.on_disk()
            };
            return Ok(Some((view, absolute)));
        }

        let (view, path) = match name::split_revision(named) {
            Some(("", path)) if !self.label.is_empty() => (self.clone(), Path::new(path)),
            Some((revision, path)) => (self.at(revision)?, Path::new(path)),
            None => (self.clone(), Path::new(named)),
        };
        let Some(snapshot) = &view.snapshot else {
            return Ok(Some((view, path.to_owned())));
        };
        // A path is taken from the current folder like any other, and failing that from the top, as git takes it.
        let from_top = (name::split_revision(named).is_some() && !path.exists())
            .then(|| snapshot.top().join(path));
        let is_tracked = |path: &PathBuf| {
            matches!(
                snapshot.tracked(&view.real(path)),
                Held::File(..) | Held::Folder
            )
        };
        let ways = [
            (Some(path.to_owned()), None),
            (from_top, Some(snapshot.top().to_owned())),
        ];
        let found = ways
            .into_iter()
            .find_map(|(path, top)| Some((path.filter(is_tracked)?, top)));
        let shortest = |path: PathBuf| {
            if path.is_absolute() {
                paths::from_here(&path)
            } else {
                path
            }
        };
        Ok(found.map(|(path, top)| {
            (
                Self {
                    top,
                    ..view.clone()
                },
                shortest(path),
            )
        }))
    }

    /// Whether git has a path here. The work tree has any.
    pub fn tracks(&self, named: &str) -> bool {
        self.find(named).is_ok_and(|found| found.is_some())
    }

    pub fn name(&self, path: &Path) -> String {
        if let Some(name) = paths::aliases::name_of(path) {
            return name;
        }

        let from_top = self
            .top
            .as_ref()
            .map(|top| paths::relative(top, &paths::absolute(path)));
        let shortest = from_top.or_else(|| path.starts_with("..").then(|| paths::from_here(path)));
        let mut name = paths::display_name(shortest.as_deref().unwrap_or(path));
        name.insert_str(0, &self.label);
        name
    }

    /// The one absolute spelling of a path, which need not exist.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.remember_fact("real path", path, || {
            match (self.memory(), path.parent(), path.file_name()) {
                (Some(memory), Some(folder), Some(name)) => {
                    let find = || self.real(folder);
                    let real_folder = memory.answer("real folder", folder.as_os_str(), find);
                    self.follow_from(real_folder, Path::new(name), &mut Vec::new())
                }
                _ => self.follow(path, &mut Vec::new()),
            }
        })
    }

    /// Resolves a path's links, and adds each link on the way, with its target, to `links`.
    pub(super) fn follow(&self, path: &Path, links: &mut Vec<(PathBuf, PathBuf)>) -> PathBuf {
        self.follow_from(paths::absolute("."), path, links)
    }

    fn follow_from(
        &self,
        mut real: PathBuf,
        path: &Path,
        links: &mut Vec<(PathBuf, PathBuf)>,
    ) -> PathBuf {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) | Component::RootDir => real.push(part),
                Component::Normal(name) => {
                    real.push(name);
                    if let Some(target) = self.link_at(&real).filter(|_| links.len() < MOST_LINKS) {
                        links.push((real.clone(), target.clone()));
                        real.pop();
                        real = self.follow_from(real, &target, links);
                    }
                }
            }
        }
        real
    }

    fn link_at(&self, path: &Path) -> Option<PathBuf> {
        match self.held_at(path) {
            Held::File(owner, entry) if entry.is_link() => {
                owner.location(entry).ok()?.read_link().ok()
            }
            Held::OnDisk => self.remember_fact("link", path, || path.read_link().ok()),
            _ => None,
        }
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

    /// What a program prints for inputs with this digest. It runs once, whichever commits and units have them.
    pub fn once(
        &self,
        digest: [u8; 32],
        run: impl FnOnce() -> Result<String>,
    ) -> Result<Arc<String>> {
        self.once_with_error(digest, run)
    }

    /// Like [`Self::once`], for a program whose errors have a type of their own.
    pub fn once_with_error<E: Clone + Send + Sync + 'static>(
        &self,
        digest: [u8; 32],
        run: impl FnOnce() -> std::result::Result<String, E>,
    ) -> std::result::Result<Arc<String>, E> {
        let key = (digest, TypeId::of::<E>());
        let slot = Arc::clone(self.outputs().entry(key).or_default());
        let output = slot.get_or_init(|| match run() {
            Ok(text) => Ok(Arc::new(text)),
            Err(error) => Err(Box::new(error)),
        });

        match output {
            Ok(text) => Ok(Arc::clone(text)),
            Err(error) => {
                let error: &E = error.downcast_ref().expect("its type is part of the key");
                Err(error.clone())
            }
        }
    }

    /// Records that the run depends on a file.
    pub fn note_input(&self, path: &Path) {
        self.run
            .inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(path.to_owned());
    }

    /// Whether writing to a path would replace a file that the run depends on.
    pub fn is_input(&self, path: &Path) -> bool {
        let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) else {
            return false;
        };
        let inputs = self
            .run
            .inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        inputs
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == target))
    }

    /// The real paths of the files that differ between two views of git.
    pub fn differences(&self, other: &Self) -> Vec<PathBuf> {
        match (&self.snapshot, &other.snapshot) {
            (Some(own), Some(other)) => own.differences(other),
            _ => Vec::new(),
        }
    }

    /// The real paths of the files that may differ between the work tree and a view of a commit.
    pub fn uncommitted(&self, commit: &Self) -> Result<Vec<PathBuf>> {
        Ok(self
            .at("")?
            .differences(commit)
            .into_iter()
            .chain(self.checkout()?.unstaged_files())
            .collect())
    }

    /// The real path of every file that a view of git has.
    pub fn tracked_files(&self) -> Vec<PathBuf> {
        self.tracked_where(&|_| true)
    }

    pub fn tracked_links(&self) -> Vec<PathBuf> {
        self.tracked_where(&TreeEntry::is_link)
    }

    /// The real paths of the files in git that have one of these names, in any folder.
    pub fn tracked_named(&self, names: &[&str]) -> Vec<PathBuf> {
        self.tracked_where(&|entry| names.contains(&entry.name()))
    }

    /// Whether git has a file whose path from the repository's top passes a test.
    pub fn tracks_any(&self, passes: &dyn Fn(&Path) -> bool) -> bool {
        let found = self.tracked_where(&|entry| passes(Path::new(&*entry.path)));
        !found.is_empty()
    }

    fn tracked_where(&self, passes: &dyn Fn(&TreeEntry) -> bool) -> Vec<PathBuf> {
        self.snapshot
            .iter()
            .flat_map(|snapshot| snapshot.files_below(snapshot.top(), passes))
            .map(|(path, _)| path)
            .collect()
    }
}
