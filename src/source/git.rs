//! Reads files as a commit or the index has them, into a temporary folder. The work tree and index are left alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::program::{self, Fault};
use super::site::Site;
use super::{helm, kustomization};
use crate::failure::{Failure, Result};
use crate::paths;
use crate::settings::Settings;

/// The revision and path of `git:REV:PATH`. With no revision it is the index.
pub fn split(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("git:")?.split_once(':')
}

/// A path of the work tree as it is at a revision. Other sources stay what they are.
pub fn at(revision: &str, path: &str) -> String {
    match split(path) {
        Some(("", path)) => format!("git:{revision}:{path}"),
        Some(_) => path.to_owned(),
        None => format!("git:{revision}:{path}"),
    }
}

pub struct Repository<'a> {
    pub top: PathBuf,
    /// The current folder, from the top.
    prefix: PathBuf,
    /// Stands in for the user's index.
    index: Option<PathBuf>,
    settings: &'a Settings,
}

impl<'a> Repository<'a> {
    pub fn open(settings: &'a Settings) -> Result<Self> {
        let mut repository = Self { top: ".".into(), prefix: PathBuf::new(), index: None, settings };
        let lines = repository.text(&["rev-parse", "--show-cdup", "--show-prefix"])?;
        let mut lines = lines.lines();
        repository.top = paths::absolute(lines.next().unwrap_or_default());
        repository.prefix = lines.next().unwrap_or_default().into();
        Ok(repository)
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> std::result::Result<Vec<u8>, Fault> {
        let mut command = Command::new("git");
        command.current_dir(&self.top).args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]);
        // Nothing may be fetched: neither large files, nor what a partial clone lacks.
        command.envs([("GIT_LITERAL_PATHSPECS", "1"), ("GIT_LFS_SKIP_SMUDGE", "1"), ("GIT_NO_LAZY_FETCH", "1")]);
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        program::run(command.args(arguments), input, self.settings.timeout)
    }

    fn bytes(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.run(arguments, input).map_err(|fault| fault.explain("git", "read the repository"))
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments, &[])?).into_owned())
    }

    /// The tree that a revision names, if it names one.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let tree =
            self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{tree}}")]);
        tree.ok().map(|tree| tree.trim().to_owned())
    }

    pub fn require(&self, revision: &str) -> Result<String> {
        self.resolve(revision).ok_or_else(|| {
            Failure::new(format!("git does not know the revision {revision}"))
                .help("check its name; in a shallow clone, fetch it first")
        })
    }

    /// The files that the next commit adds, changes or deletes, from the current folder.
    pub fn staged_files(&self, only_deleted: bool) -> Result<Vec<String>> {
        let filter = if only_deleted { "--diff-filter=D" } else { "--diff-filter=ADMT" };
        let names = self.text(&["diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z", filter])?;
        let here = self.top.join(&self.prefix);
        let names = names.split('\0').filter(|name| !name.is_empty());
        Ok(names.map(|name| paths::display_name(&paths::relative(&here, &self.top.join(name)))).collect())
    }

    /// A path as the index has it. What git does not track, such as a fetched upstream, is read where it lies.
    pub fn staged_or_local(&self, path: &str) -> Result<String> {
        let from_top = paths::relative(&self.top, &paths::absolute(path));
        Ok(if split(path).is_some() || self.list(&from_top)?.is_empty() { path.to_owned() } else { at("", path) })
    }

    /// The index's entries under a path from the top, each ended by a zero byte.
    fn list(&self, path: &Path) -> Result<Vec<u8>> {
        if path.starts_with("..") || path.is_absolute() {
            return Ok(Vec::new());
        }
        self.bytes(&["ls-files", "-z", "--", &paths::display_name(path)], &[])
    }
}

pub fn snapshot(revision: &str, path: &str, settings: &Settings) -> Result<Option<Site>> {
    let mut repository = Repository::open(settings)?;
    let folder = tempfile::tempdir().map_err(|error| Failure::io("create", "a temporary folder", &error))?;
    let tree = folder.path().join("tree");
    if !revision.is_empty() {
        let id = repository.require(revision)?;
        repository.index = Some(folder.path().join("index"));
        repository.bytes(&["read-tree", &id], &[])?;
    }
    let path = match Path::new(path) {
        path if path.is_absolute() => paths::relative(&paths::absolute("."), path),
        path => path.to_owned(),
    };
    // A path is taken from the current folder like any other, and failing that from the top, as git takes it.
    let mut base = repository.prefix.clone();
    let mut files = repository.list(&paths::tidy(&base.join(&path)))?;
    if files.is_empty() && !revision.is_empty() && !path.exists() {
        base.clear();
        files = repository.list(&paths::tidy(&path))?;
    }
    if files.is_empty() {
        return Ok(None);
    }
    let prefix = format!("--prefix={}/", tree.display());
    repository.bytes(&["checkout-index", &prefix, "-z", "--stdin"], &files)?;
    let names = String::from_utf8_lossy(&files);
    let names: Vec<&Path> = names.split('\0').map(Path::new).collect();
    // Builds and links may reach anywhere in the repository.
    if names
        .iter()
        .any(|name| kustomization::is_one(name) || name.ends_with(helm::CHART) || tree.join(name).is_symlink())
    {
        repository.bytes(&["checkout-index", &prefix, "--force", "--all"], &[])?;
    }
    let failed = |error| Failure::io("write", "a temporary folder", &error);
    for chart in names.iter().filter(|name| name.ends_with(helm::CHART)).filter_map(|name| name.parent()) {
        helm::borrow_dependencies(&repository.top.join(chart), &tree.join(chart)).map_err(failed)?;
    }
    let base = tree.join(base);
    std::fs::create_dir_all(&base).map_err(failed)?;
    let label = if revision.is_empty() { String::new() } else { format!("git:{revision}:") };
    Ok(Some(Site { path: base.join(path), snapshot: Some((folder, base, label)) }))
}
