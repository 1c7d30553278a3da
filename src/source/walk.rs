//! Finds what to read under a path that a user names.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::site::Site;
use super::{helm, kustomization, roots};
use crate::failure::{Failure, Result};
use crate::model::Skipped;
use crate::paths;
use crate::settings::Settings;
use crate::template;

pub enum Entry {
    File(PathBuf),
    Kustomization(PathBuf),
    Chart(PathBuf),
    Stdin,
    Skipped(Skipped),
}

impl Entry {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Kustomization(path) | Self::Chart(path) => Some(path),
            Self::Stdin | Self::Skipped(_) => None,
        }
    }
}

pub fn entries(site: &Site, settings: &Settings) -> Result<Vec<Entry>> {
    let path = site.path.as_path();
    if path.as_os_str() == "-" {
        return Ok(vec![Entry::Stdin]);
    }
    if !std::fs::metadata(path).map_err(|error| Failure::io("read", site.name(path), &error))?.is_dir() {
        let stands_for_folder = kustomization::is_one(path) || path.ends_with(helm::CHART);
        let folder = path.parent().filter(|_| stands_for_folder).map(paths::as_argument);
        // A file that the user names is read whatever it is called, and may be a pipe.
        return Ok(vec![folder.and_then(|folder| roots::build_of(&folder)).unwrap_or(Entry::File(path.to_owned()))]);
    }
    if let Some(build) = roots::build_of(path).filter(|_| !settings.skips_builds) {
        return Ok(vec![build]);
    }
    let mut entries = roots::gather(files(site, settings)?, site);
    entries.retain(|entry| !settings.skips_builds || matches!(entry, Entry::File(_)));
    Ok(entries)
}

/// Every file of a tree, in order.
pub fn files(site: &Site, settings: &Settings) -> Result<Vec<Entry>> {
    // A rule such as `rendered/*` in a parent would hide all of a folder that the user asked for.
    let entries = walk(site, settings, true)?;
    if entries.iter().any(|entry| matches!(entry, Entry::File(_))) { Ok(entries) } else { walk(site, settings, false) }
}

fn walk(site: &Site, settings: &Settings, obey_parents: bool) -> Result<Vec<Entry>> {
    let (excludes, root, local) =
        (settings.excludes.clone(), site.path.clone(), paths::absolute(site.local(&site.path)));
    let is_excluded = move |entry: &ignore::DirEntry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        excludes
            .as_ref()
            .zip(entry.path().strip_prefix(&root).ok())
            .is_some_and(|(excludes, below)| excludes.cover(&local.join(below), is_dir))
    };
    let walker = ignore::WalkBuilder::new(&site.path)
        .standard_filters(false)
        // What git holds is meant, even if it is ignored.
        .git_ignore(site.snapshot.is_none())
        .parents(obey_parents)
        .require_git(false)
        .follow_links(true)
        .filter_entry(move |entry| entry.file_name() != ".git" && !is_excluded(entry))
        .build();
    let (mut found, mut links, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for step in walker {
        match step {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                links.extend(entry.path_is_symlink().then_some(entry))
            }
            Ok(entry) => found.push(entry),
            Err(error) => entries.push(Entry::Skipped(unwalkable(&site.path, site, &error)?)),
        }
    }
    found.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    // A file reached both by a link and by its own name is read once, under its own name.
    if !links.is_empty() || found.iter().any(ignore::DirEntry::path_is_symlink) {
        found.sort_by_cached_key(|entry| {
            entry.path_is_symlink()
                || links.iter().any(|link| link.depth() > 0 && entry.path().starts_with(link.path()))
        });
        let mut seen = HashSet::default();
        found.retain(|entry| {
            seen.insert(entry.path().canonicalize().ok()) || !may_hold_manifests(&entry.file_name().to_string_lossy())
        });
    }
    entries.extend(found.into_iter().map(|entry| classify(entry, site)));
    Ok(entries)
}

fn classify(entry: ignore::DirEntry, site: &Site) -> Entry {
    let reason = if !entry.file_type().is_some_and(|kind| kind.is_file()) {
        "not a regular file"
    } else if !may_hold_manifests(&entry.file_name().to_string_lossy()) {
        "not named as YAML, JSON or a template"
    } else {
        return Entry::File(entry.into_path());
    };
    Entry::Skipped(Skipped { file: site.name(entry.path()), reason: reason.to_owned() })
}

pub fn may_hold_manifests(file_name: &str) -> bool {
    let lower = file_name.to_lowercase();
    let extensions: Vec<&str> = lower.split('.').skip(1).collect();
    let is_data = |extension: &&str| matches!(*extension, "yaml" | "yml" | "json");
    match extensions[..] {
        [.., before, "in" | "template" | "envsubst"] => is_data(&before),
        [.., last] => is_data(&last) || template::has_template_extension(file_name),
        [] => file_name == "Kustomization",
    }
}

/// A link that leads nowhere holds nothing. A folder that cannot be read may hold anything, and stops the run.
fn unwalkable(at: &Path, site: &Site, error: &ignore::Error) -> Result<Skipped> {
    let skipped = |path: &Path, reason: &str| Ok(Skipped { file: site.name(path), reason: reason.to_owned() });
    match error {
        ignore::Error::Loop { child, .. } => skipped(child, "a symbolic link that loops"),
        ignore::Error::WithDepth { err, .. } => unwalkable(at, site, err),
        ignore::Error::WithPath { path, err } => match err.io_error() {
            Some(_) if path.is_symlink() && !path.exists() => skipped(path, "a symbolic link that leads nowhere"),
            Some(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(Failure::new(format!("cannot read {}: permission denied", site.name(path))))
            }
            _ => unwalkable(path, site, err),
        },
        _ if error.io_error().is_none() => skipped(at, &error.to_string()),
        _ => Err(Failure::new(format!("cannot read {}: {error}", site.name(at)))),
    }
}
