//! The names of downloaded releases. Their files lie in the store, at paths that mean nothing to the user and differ
//! from one machine to the next, so reports call them `ALIAS:PATH`, as in `git+https://example.com/a.git@v1:crds/a.yaml`.
//!
//! Like the current folder, the table belongs to the process, since a file's name must lead back to the file everywhere.

use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::{display_name, from_here, tidy};

struct Alias {
    name: String,
    /// The absolute path of a folder or a file.
    place: PathBuf,
}

/// The newest comes first, and so names a place that two releases share.
static ALIASES: RwLock<Vec<Alias>> = RwLock::new(Vec::new());

fn aliases() -> RwLockReadGuard<'static, Vec<Alias>> {
    ALIASES.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn add(name: &str, place: &Path) {
    let mut aliases = ALIASES.write().unwrap_or_else(PoisonError::into_inner);
    aliases.retain(|alias| alias.name != name);

    let alias = Alias {
        name: name.to_owned(),
        place: place.to_owned(),
    };
    aliases.insert(0, alias);
}

/// What to call a path, if it is in a downloaded release.
pub fn name_of(path: &Path) -> Option<String> {
    let aliases = aliases();
    if aliases.is_empty() {
        return None;
    }

    let path = tidy(&super::HERE.join(path));
    for alias in aliases.iter() {
        if path == alias.place {
            return Some(alias.name.clone());
        }
        if let Ok(below) = path.strip_prefix(&alias.place) {
            return Some(format!("{}:{}", alias.name, display_name(below)));
        }
    }
    None
}

/// The path that a name stands for, if it starts with an alias.
pub fn path_of(name: &str) -> Option<PathBuf> {
    if !name.contains(':') {
        return None;
    }

    for alias in aliases().iter() {
        let Some(rest) = name.strip_prefix(&alias.name) else {
            continue;
        };
        if rest.is_empty() {
            return Some(alias.place.clone());
        }
        if let Some(below) = rest.strip_prefix(':') {
            return Some(alias.place.join(below));
        }
    }
    None
}

/// Puts the aliases in a message that may quote paths of the store, as a program's does.
pub fn put_in(message: &mut String) {
    for alias in aliases().iter() {
        // The relative spelling may end in the absolute one, or the other way round, so the longer goes first.
        let mut spellings = [&alias.place, &from_here(&alias.place)].map(|it| display_name(it));
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));

        for spelling in spellings {
            if message.contains(&spelling) {
                *message = message
                    .replace(&format!("{spelling}/"), &format!("{}:", alias.name))
                    .replace(&spelling, &alias.name);
            }
        }
    }
}
