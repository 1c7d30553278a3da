//! The files of the index or of a commit, submodules included. Only those that differ from the work tree are copied out
//! of git, and only when they are wanted.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::git::{Repository, TreeEntry};
use super::memory::Memory;
use crate::failure::{Failure, Result};
use crate::paths;
use crate::program::{self, Scratch};

/// A repository, with what git says of its work tree.
pub struct Checkout {
    pub repository: Repository,
    index: Vec<TreeEntry>,
    unstaged: HashSet<String>,
    untracked: OnceLock<Vec<String>>,
}

impl Checkout {
    pub fn read(repository: Repository) -> Result<Arc<Self>> {
        let (index, unstaged) = program::together(|| repository.index(), || repository.unstaged());
        let (mut index, unstaged) = (index?, unstaged?);
        let intended: HashSet<&String> = unstaged
            .iter()
            .filter(|(_, is_new)| *is_new)
            .map(|(path, _)| path)
            .collect();
        index.retain(|entry| !intended.contains(&entry.path));
        let unstaged = unstaged.into_iter().map(|(path, _)| path).collect();
        Ok(Arc::new(Self {
            repository,
            index,
            unstaged,
            untracked: OnceLock::new(),
        }))
    }

    /// The absolute paths of the files that are not as the index has them.
    pub fn unstaged_files(&self) -> impl Iterator<Item = PathBuf> {
        let untracked = self
            .untracked
            .get_or_init(|| self.repository.untracked().unwrap_or_default());
        self.unstaged
            .iter()
            .chain(untracked)
            .map(|path| self.repository.top.join(path))
    }

    fn has_on_disk(&self, entry: &TreeEntry) -> bool {
        let is_same =
            |own: &TreeEntry| own.is_watched && own.id == entry.id && own.mode == entry.mode;
        at(&self.index, &entry.path).is_some_and(is_same) && !self.unstaged.contains(&entry.path)
    }

    /// Whether the index has this very entry, and a sparse checkout leaves it out.
    fn leaves_out(&self, entry: &TreeEntry) -> bool {
        at(&self.index, &entry.path).is_some_and(|own| own.is_sparse && own.id == entry.id)
    }

    /// Whether a path on disk is kept out of git on purpose. One that is merely untracked may have been forgotten.
    fn ignores(&self, path: &str) -> bool {
        let is_known = at(&self.index, path).is_some() || !below(&self.index, path).is_empty();
        if is_known
            || self.unstaged.contains(path)
            || self.repository.top.join(path).symlink_metadata().is_err()
        {
            return false;
        }
        let untracked = self
            .untracked
            .get_or_init(|| self.repository.untracked().unwrap_or_default());
        !untracked
            .iter()
            .any(|other| other == path || other.ends_with('/') && path.starts_with(other))
    }
}

pub fn at<'a>(entries: &'a [TreeEntry], path: &str) -> Option<&'a TreeEntry> {
    entries
        .binary_search_by(|entry| entry.path.as_str().cmp(path))
        .ok()
        .map(|index| &entries[index])
}

pub fn below<'a>(entries: &'a [TreeEntry], folder: &str) -> &'a [TreeEntry] {
    let start = if folder.is_empty() {
        String::new()
    } else {
        [folder, "/"].concat()
    };
    let rest = &entries[entries.partition_point(|entry| entry.path < start)..];
    if rest
        .first()
        .is_none_or(|first| !first.path.starts_with(&start))
    {
        return &[];
    }
    &rest[..rest.partition_point(|entry| entry.path.starts_with(&start))]
}

pub struct Snapshot {
    checkout: Arc<Checkout>,
    /// In the order of their paths. `None` for the index.
    entries: Option<Vec<TreeEntry>>,
    submodules: Vec<Snapshot>,
    missing_submodules: Vec<PathBuf>,
    copies: Mutex<Copies>,
    pub memory: Memory,
}

#[derive(Default)]
struct Copies {
    folder: Option<Scratch>,
    paths: HashSet<String>,
    /// The files outside a sparse checkout that git could not give, as in a partial clone. They are as in the index.
    withheld: HashSet<String>,
    /// Why git could not give some other file that was to be read.
    failure: Option<Failure>,
}

/// What a snapshot has at a path.
#[derive(Clone, Copy)]
pub enum Held<'a> {
    File(&'a Snapshot, &'a TreeEntry),
    Folder,
    /// It is ignored, or outside the repository, so the work tree speaks for it.
    OnDisk,
    Nothing,
}

impl Snapshot {
    /// A snapshot of a commit's entries, or of the index when `entries` is `None`.
    pub fn read(checkout: Arc<Checkout>, entries: Option<Vec<TreeEntry>>) -> Result<Self> {
        let mut submodules = Vec::new();
        let mut missing_submodules = Vec::new();
        for link in entries
            .as_ref()
            .unwrap_or(&checkout.index)
            .iter()
            .filter(|entry| entry.is_submodule())
        {
            // One that was never fetched is an empty folder, as in the work tree.
            if let Some(repository) = checkout.repository.submodule(&link.path)?
                && let Some(tree) = repository.resolve(&link.id)
            {
                let entries = repository.tree(&tree)?;
                submodules.push(Self::read(Checkout::read(repository)?, Some(entries))?);
            } else {
                missing_submodules.push(checkout.repository.top.join(&link.path));
            }
        }
        Ok(Self {
            checkout,
            entries,
            submodules,
            missing_submodules,
            copies: Mutex::default(),
            memory: Memory::default(),
        })
    }

    pub fn top(&self) -> &Path {
        &self.checkout.repository.top
    }

    fn entries(&self) -> &[TreeEntry] {
        self.entries.as_ref().unwrap_or(&self.checkout.index)
    }

    /// The innermost repository that an absolute path is in, and the path from its top.
    fn owner<'p>(&self, path: &'p Path) -> Option<(&Self, Cow<'p, str>)> {
        let quick = || {
            path.to_str()?
                .strip_prefix(self.top().to_str()?)?
                .strip_prefix('/')
                .filter(|_| cfg!(unix))
        };
        let slow = || path.strip_prefix(self.top()).ok().map(paths::with_slashes);
        let from_top = quick()
            .map(Cow::Borrowed)
            .or_else(|| slow().map(Cow::Owned))?;
        let own = || Some((self, from_top));
        self.submodules
            .iter()
            .find_map(|submodule| submodule.owner(path))
            .or_else(own)
    }

    /// What git has at an absolute path that leads through no link.
    pub fn tracked(&self, path: &Path) -> Held<'_> {
        let Some((owner, path)) = self.owner(path) else {
            return Held::OnDisk;
        };
        match at(owner.entries(), &path) {
            Some(entry) if entry.is_submodule() => Held::Folder,
            Some(entry) => Held::File(owner, entry),
            None if path.is_empty() || !below(owner.entries(), &path).is_empty() => Held::Folder,
            None => Held::Nothing,
        }
    }

    /// Like `tracked`, but a path that git ignores is left to the work tree.
    pub fn held(&self, path: &Path) -> Held<'_> {
        match self.tracked(path) {
            Held::Nothing
                if self
                    .owner(path)
                    .is_some_and(|(owner, path)| owner.checkout.ignores(&path)) =>
            {
                Held::OnDisk
            }
            held => held,
        }
    }

    /// The files and links below an absolute path that pass a test.
    pub fn files_below(
        &self,
        folder: &Path,
        passes: &dyn Fn(&TreeEntry) -> bool,
    ) -> Vec<(PathBuf, &TreeEntry)> {
        let own = match folder.strip_prefix(self.top()) {
            Ok(from_top) => below(self.entries(), &paths::with_slashes(from_top)),
            Err(_) if self.top().starts_with(folder) => self.entries(),
            Err(_) => &[],
        };
        let own = own
            .iter()
            .filter(|entry| !entry.is_submodule() && passes(entry))
            .map(|entry| (self.top().join(&entry.path), entry));
        own.chain(
            self.submodules
                .iter()
                .flat_map(|submodule| submodule.files_below(folder, passes)),
        )
        .collect()
    }

    /// Its own files that the other lacks or has otherwise, and all those of its submodules.
    fn files_unlike(&self, other: &Self) -> Vec<(PathBuf, &TreeEntry)> {
        let mut theirs = other.entries().iter().peekable();
        let own = self.entries().iter().filter(|own| {
            while theirs.next_if(|it| it.path < own.path).is_some() {}
            !own.is_submodule()
                && theirs.peek().is_none_or(|it| {
                    (&it.path, &it.id, &it.mode) != (&own.path, &own.id, &own.mode)
                })
        });
        let inner = self
            .submodules
            .iter()
            .flat_map(|submodule| submodule.files_below(self.top(), &|_| true));
        own.map(|entry| (self.top().join(&entry.path), entry))
            .chain(inner)
            .collect()
    }

    /// The absolute paths of the files that one of the two lacks, or has otherwise.
    pub fn differences(&self, other: &Self) -> Vec<PathBuf> {
        let mut theirs: HashMap<PathBuf, &TreeEntry> =
            other.files_unlike(self).into_iter().collect();
        let mut ours = self.files_unlike(other);
        ours.retain(|(path, own)| {
            theirs
                .remove(path)
                .is_none_or(|it| it.id != own.id || it.mode != own.mode)
        });
        ours.into_iter()
            .map(|(path, _)| path)
            .chain(theirs.into_keys())
            .collect()
    }

    /// Whether the two have other files or submodule commits at or below an absolute path.
    pub fn differs_at(&self, other: &Self, path: &Path) -> bool {
        self.ids_at(path) != other.ids_at(path)
    }

    fn ids_at(&self, path: &Path) -> Vec<(&str, &str)> {
        // A submodule goes by the commit that the repository around it records.
        let owner = path
            .parent()
            .and_then(|parent| self.owner(parent))
            .map_or(self, |(owner, _)| owner);
        let from_top = paths::with_slashes(&paths::relative(owner.top(), path));
        let entries = at(owner.entries(), &from_top)
            .into_iter()
            .chain(below(owner.entries(), &from_top));
        entries
            .map(|entry| (entry.path.as_str(), entry.id.as_str()))
            .collect()
    }

    /// The absolute paths of the submodules whose recorded commit is not at hand.
    pub fn missing_submodules(&self) -> Vec<PathBuf> {
        let inner = self.submodules.iter().flat_map(Self::missing_submodules);
        self.missing_submodules
            .iter()
            .cloned()
            .chain(inner)
            .collect()
    }

    /// Why git could not give a file that was to be read, if that has happened.
    pub fn failure(&self) -> Option<Failure> {
        let own = self.copies().failure.clone();
        own.or_else(|| self.submodules.iter().find_map(Self::failure))
    }

    pub fn is_withheld(&self, entry: &TreeEntry) -> bool {
        self.copies().withheld.contains(&entry.path)
    }

    fn copies(&self) -> MutexGuard<'_, Copies> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Copies out several files at once, which is much faster than one by one.
    pub fn prepare(&self, paths: &[PathBuf]) -> Result<()> {
        let own = paths.iter().filter_map(|path| match self.tracked(path) {
            Held::File(owner, entry) if std::ptr::eq(owner, self) => Some(entry),
            _ => None,
        });
        self.copy_out(own.collect())?;
        self.submodules
            .iter()
            .try_for_each(|submodule| submodule.prepare(paths))
    }

    pub fn remove_copies(&self) {
        *self.copies() = Copies::default();
        self.submodules.iter().for_each(Self::remove_copies);
    }

    /// A place on disk that has this entry's bytes.
    pub fn location(&self, entry: &TreeEntry) -> Result<PathBuf> {
        if self.checkout.has_on_disk(entry) {
            return Ok(self.top().join(&entry.path));
        }

        let copied = self.copy_out(vec![entry]);
        let mut copies = self.copies();
        if let Err(failure) = copied {
            // Callers may take a file that they cannot read for one that is absent, so the run asks for this later.
            return Err(copies.failure.get_or_insert(failure).clone());
        }
        match &copies.folder {
            Some(folder) if copies.paths.contains(&entry.path) => {
                Ok(folder.path().join(&entry.path))
            }
            _ => Err(Failure::new(format!(
                "cannot read {}: it is outside the sparse checkout",
                entry.path
            ))),
        }
    }

    /// Copies out those of these files that the work tree lacks.
    fn copy_out(&self, mut entries: Vec<&TreeEntry>) -> Result<()> {
        entries.retain(|entry| !self.checkout.has_on_disk(entry));
        if entries.is_empty() {
            return Ok(());
        }

        let copies = &mut *self.copies();
        entries.retain(|entry| {
            !copies.paths.contains(&entry.path) && !copies.withheld.contains(&entry.path)
        });
        let (left_out, needed): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|it| self.checkout.leaves_out(it));
        if self.check_out(&left_out, copies).is_err() {
            copies
                .withheld
                .extend(left_out.iter().map(|entry| entry.path.clone()));
        }
        self.check_out(&needed, copies)
    }

    fn check_out(&self, entries: &[&TreeEntry], copies: &mut Copies) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        if let Some(failure) = &copies.failure {
            return Err(failure.clone());
        }

        let folder = copies.folder.take().map_or_else(Scratch::new, Ok)?;
        let folder = copies.folder.insert(folder);
        self.checkout.repository.check_out(entries, folder.path())?;
        copies
            .paths
            .extend(entries.iter().map(|entry| entry.path.clone()));
        Ok(())
    }
}
