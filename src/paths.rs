//! Spelling and comparing paths, without touching the disk.

pub mod aliases;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// Without `.`, and with `..` only at the start.
pub fn tidy(path: &Path) -> PathBuf {
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut parts = bytes
        .strip_prefix(b"/")
        .unwrap_or(bytes)
        .split(|byte| *byte == b'/');
    if cfg!(unix) && parts.all(|part| !matches!(part, b"" | b"." | b"..")) {
        return path.to_owned();
    }
    let mut tidy = PathBuf::with_capacity(bytes.len());
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && tidy.file_name().is_some() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}

/// A path as reports give it, with forward slashes on every system.
pub fn display_name(path: &Path) -> String {
    let name = with_slashes(&tidy(path));
    if name.is_empty() {
        ".".to_owned()
    } else {
        name
    }
}

pub fn with_slashes(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(unix) {
        text.into_owned()
    } else {
        text.replace(std::path::MAIN_SEPARATOR, "/")
    }
}

static HERE: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// One spelling for each place, without following links.
pub fn absolute(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    match path.to_str().and_then(aliases::path_of) {
        Some(in_store) => tidy(&in_store),
        None => tidy(&HERE.join(path)),
    }
}

/// The way from one absolute path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    from.components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(to.components().skip(shared))
        .collect()
}

/// The shortest way to a path from the current folder.
pub fn from_here(path: &Path) -> PathBuf {
    Some(relative(&HERE, &absolute(path)))
        .filter(|way| way.components().next().is_some())
        .unwrap_or(".".into())
}

/// As an argument that no program takes for an option.
pub fn as_argument(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// Whether a key is this path or lies below it.
pub fn has_key_below<T>(map: &BTreeMap<Arc<Path>, T>, path: &Path) -> bool {
    // Paths sort part by part, so what lies below a path follows it at once.
    let mut rest = map.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
    rest.next().is_some_and(|(key, _)| key.starts_with(path))
}
