//! Spelling and comparing paths, without touching the disk.

pub mod aliases;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// Without `.`, and with `..` only at the start.
pub fn tidy(path: &Path) -> PathBuf {
    // Going through a path's components takes several times as long, and a run tidies a great many paths.
    if cfg!(unix)
        && let Some(text) = path.to_str()
    {
        return tidy_text(text).into();
    }
    tidy_components(path)
}

fn tidy_text(path: &str) -> String {
    let mut tidy = String::with_capacity(path.len());
    if path.starts_with('/') {
        tidy.push('/');
    }
    let root_length = tidy.len();

    // How many names are at the end, each of which a `..` may take away.
    let mut names = 0;
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && names > 0 {
            let last_slash = tidy.rfind('/').unwrap_or(0);
            tidy.truncate(last_slash.max(root_length));
            names -= 1;
            continue;
        }

        if tidy.len() > root_length {
            tidy.push('/');
        }
        tidy.push_str(part);
        names += usize::from(part != "..");
    }
    tidy
}

fn tidy_components(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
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
    let name = match path.to_str() {
        Some(text) if cfg!(unix) => tidy_text(text),
        _ => with_slashes(&tidy(path)),
    };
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn both_ways_to_tidy_a_path_agree() {
        let mut random = fastrand::Rng::with_seed(1);

        for _ in 0..2000 {
            let choose = |_| ["", ".", "..", "a", "b.c", "é"][random.usize(..6)];
            let parts: Vec<&str> = (0..6).map(choose).collect();
            let path = parts.join("/");

            let expected = tidy_components(Path::new(&path));
            assert_eq!(tidy_text(&path), expected.to_str().unwrap(), "{path}");
        }
    }
}
