//! Finds what to read under the paths that a user names.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use crate::failure::{Failure, Result};
use crate::model::Skipped;
use crate::template;

pub enum Entry {
    File { path: PathBuf, name: String },
    Stdin,
    Skipped(Skipped),
}

pub fn entries(paths: &[String]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in paths {
        if path == "-" {
            entries.push(Entry::Stdin);
        } else if std::fs::metadata(path).map_err(|error| Failure::io("read", path, &error))?.is_dir() {
            entries.extend(folder(Path::new(path))?);
        } else {
            // A file that the user names is read whatever it is called, and may be a pipe.
            entries.push(Entry::File { path: path.into(), name: display_name(Path::new(path)) });
        }
    }
    if paths.len() > 1 {
        let mut seen = HashSet::default();
        entries.retain(|entry| match entry {
            Entry::File { path, .. } => seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Entry::Stdin => seen.insert("-".into()),
            Entry::Skipped(_) => true,
        });
    }
    Ok(entries)
}

fn folder(root: &Path) -> Result<Vec<Entry>> {
    // A rule such as `rendered/*` in a parent would hide all of a folder that the user asked for.
    let entries = walk(root, true)?;
    if entries.iter().any(|entry| matches!(entry, Entry::File { .. })) { Ok(entries) } else { walk(root, false) }
}

fn walk(root: &Path, obey_parents: bool) -> Result<Vec<Entry>> {
    let walker = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .git_ignore(true)
        .parents(obey_parents)
        .require_git(false)
        .follow_links(true)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let (mut found, mut links) = (Vec::new(), Vec::new());
    for step in walker {
        match step {
            Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => links.push(entry),
            Ok(entry) => found.push(Ok(entry)),
            Err(error) => found.push(Err(unwalkable(root, &error)?)),
        }
    }
    let mut entries = Vec::with_capacity(found.len());
    let mut seen = HashSet::default();
    // Links come last, so that a file reached both ways is read once, under its own name.
    let has_links = !links.is_empty();
    for step in found.into_iter().chain(links.into_iter().map(Ok)) {
        match step {
            Err(skipped) => entries.push(Entry::Skipped(skipped)),
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
            Ok(entry) if has_links && !seen.insert(entry.path().canonicalize().ok()) => {}
            Ok(entry) => entries.push(classify(entry)),
        }
    }
    entries.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(entries)
}

impl Entry {
    fn name(&self) -> &str {
        match self {
            Self::File { name, .. } | Self::Skipped(Skipped { file: name, .. }) => name,
            Self::Stdin => "-",
        }
    }
}

fn classify(entry: ignore::DirEntry) -> Entry {
    let name = display_name(entry.path());
    let reason = if !entry.file_type().is_some_and(|kind| kind.is_file()) {
        "not a regular file"
    } else if !may_hold_manifests(&entry.file_name().to_string_lossy()) {
        "not named as YAML, JSON or a template"
    } else {
        return Entry::File { path: entry.into_path(), name };
    };
    Entry::Skipped(Skipped { file: name, reason: reason.to_owned() })
}

pub fn may_hold_manifests(file_name: &str) -> bool {
    let lower = file_name.to_lowercase();
    let extensions: Vec<&str> = lower.split('.').skip(1).collect();
    let is_data = |extension: &&str| matches!(*extension, "yaml" | "yml" | "json");
    match extensions[..] {
        [.., before, "in" | "template" | "envsubst"] => is_data(&before),
        [.., last] => is_data(&last) || template::has_template_extension(file_name),
        [] => false,
    }
}

/// A link that leads nowhere holds nothing. A folder that cannot be read may hold anything, and stops the run.
fn unwalkable(root: &Path, error: &ignore::Error) -> Result<Skipped> {
    let skipped = |path: &Path, reason: &str| Ok(Skipped { file: display_name(path), reason: reason.to_owned() });
    match error {
        ignore::Error::Loop { child, .. } => skipped(child, "a symbolic link that loops"),
        ignore::Error::WithDepth { err, .. } => unwalkable(root, err),
        ignore::Error::WithPath { path, err } => match err.io_error() {
            Some(_) if path.is_symlink() && !path.exists() => skipped(path, "a symbolic link that leads nowhere"),
            Some(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(Failure::new(format!("cannot read {}: permission denied", display_name(path))))
            }
            _ => unwalkable(path, err),
        },
        _ if error.io_error().is_none() => skipped(root, &error.to_string()),
        _ => Err(Failure::new(format!("cannot read {}: {error}", display_name(root)))),
    }
}

/// A path as reports give it: with no `./`, and with forward slashes on every system.
pub fn display_name(path: &Path) -> String {
    let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    let name = tidy.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if name.is_empty() { ".".to_owned() } else { name }
}
