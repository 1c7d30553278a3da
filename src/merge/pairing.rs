//! Decides which files of the three trees are one file, and where a new one belongs in ours.

use std::collections::{BTreeMap, BTreeSet};

use super::SourceTree;
use super::moves::find_moves;
use super::piece::Three;
use crate::text::File;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub file: &'a File,
}

/// A file of the base or of upstream.
pub struct Pair<'a> {
    pub sides: Three<Option<Source<'a>>>,
    /// Where the merged file belongs in our tree.
    pub target: String,
}

impl<'a> Pair<'a> {
    /// A side that lacks the file has an empty text.
    pub fn texts(&self) -> Three<&'a str> {
        self.sides
            .map(|side| side.map_or("", |source| source.file.text.as_str()))
    }

    pub fn has_upstream_changed(&self) -> bool {
        let state = self
            .sides
            .map(|side| side.map(|source| (source.path, &source.file.text)));
        state.base != state.upstream
    }
}

pub fn pair<'a>(trees: Three<&'a SourceTree>) -> Vec<Pair<'a>> {
    let Three {
        base,
        upstream,
        ours,
    } = trees;
    let in_upstream = follow(sources(base), sources(upstream));
    let in_ours = follow_into_ours(trees, &in_upstream);
    let folders = our_folders(&in_ours);

    let mut pairs = Vec::new();
    for source in sources(base) {
        let upstream = in_upstream.get(source.path).copied();
        let ours = in_ours.get(source.path).copied();
        let target = ours.unwrap_or(source).path.to_owned();
        pairs.push(Pair {
            sides: Three {
                base: Some(source),
                upstream,
                ours,
            },
            target,
        });
    }

    // Every path that the merged tree may have, so that no two files get the same one.
    let mut taken: BTreeSet<String> = ours.keys().cloned().collect();
    let added = without(sources(upstream), in_upstream.values());
    let mut our_own = without(sources(ours), in_ours.values());

    for source in added {
        let mut target = place(source.path, &folders);
        let same_path = our_own
            .iter()
            .position(|own| own.path == target || own.path == source.path);
        let ours = same_path.map(|index| our_own.remove(index));
        match ours {
            Some(ours) => target = ours.path.to_owned(),
            None => target = free_path(target, &mut taken),
        }
        pairs.push(Pair {
            sides: Three {
                base: None,
                upstream: Some(source),
                ours,
            },
            target,
        });
    }

    for pair in &mut pairs {
        if let Some(path) = path_after_move(pair, &folders)
            && taken.insert(path.clone())
        {
            pair.target = path;
        }
    }

    pairs
}

fn sources(tree: &SourceTree) -> Vec<Source<'_>> {
    tree.iter()
        .map(|(path, file)| Source { path, file })
        .collect()
}

fn without<'a: 'b, 'b>(
    mut all: Vec<Source<'a>>,
    unwanted: impl Iterator<Item = &'b Source<'a>>,
) -> Vec<Source<'a>> {
    let paths: BTreeSet<_> = unwanted.map(|source| source.path).collect();
    all.retain(|source| !paths.contains(source.path));
    all
}

/// What each old file is now, by its old path.
fn follow<'a>(old: Vec<Source<'a>>, new: Vec<Source<'a>>) -> BTreeMap<&'a str, Source<'a>> {
    let mut unclaimed: BTreeMap<_, _> = new
        .into_iter()
        .map(|source| (source.path, source))
        .collect();
    let mut found = BTreeMap::new();

    for source in &old {
        if let Some(same) = unclaimed.remove(source.path) {
            found.insert(source.path, same);
        }
    }

    let gone: Vec<_> = old
        .iter()
        .copied()
        .filter(|source| !found.contains_key(source.path))
        .collect();
    let arrived: Vec<_> = unclaimed.into_values().collect();
    found.extend(find_moves(&old, &gone, &arrived));
    found
}

/// A file of ours at a path that is new in upstream is upstream's file there, whatever else it resembles.
fn follow_into_ours<'a>(
    trees: Three<&'a SourceTree>,
    in_upstream: &BTreeMap<&'a str, Source<'a>>,
) -> BTreeMap<&'a str, Source<'a>> {
    let mut found = BTreeMap::new();
    let mut old = Vec::new();

    for source in sources(trees.base) {
        let moved_too = in_upstream
            .get(source.path)
            .and_then(|moved| trees.ours.get_key_value(moved.path));
        match moved_too {
            Some((path, file)) if !trees.ours.contains_key(source.path) => {
                found.insert(source.path, Source { path, file });
            }
            _ => old.push(source),
        }
    }

    let mut new = sources(trees.ours);
    new.retain(|source| {
        trees.base.contains_key(source.path) || !trees.upstream.contains_key(source.path)
    });
    found.extend(follow(old, new));
    found
}

/// The folder with its `/`, and the file's name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// For each folder of the base, the folder in which we keep most of its files.
fn our_folders<'a>(in_ours: &BTreeMap<&'a str, Source<'a>>) -> BTreeMap<&'a str, &'a str> {
    let mut votes: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    for (path, ours) in in_ours {
        let homes = votes.entry(split_path(path).0).or_default();
        *homes.entry(split_path(ours.path).0).or_default() += 1;
    }

    let mut folders = BTreeMap::new();
    for (folder, homes) in votes {
        if let Some((home, _)) = homes
            .into_iter()
            .max_by_key(|&(home, count)| (count, home == folder))
        {
            folders.insert(folder, home);
        }
    }
    folders
}

/// Where a path of upstream's is in our tree, by the nearest folder above it that we have.
fn place(path: &str, folders: &BTreeMap<&str, &str>) -> String {
    let mut folder = split_path(path).0;

    loop {
        if let Some(ours) = folders.get(folder) {
            return format!("{ours}{}", &path[folder.len()..]);
        }
        let Some(inner) = folder.strip_suffix('/') else {
            return path.to_owned();
        };
        folder = split_path(inner).0;
    }
}

fn free_path(wanted: String, taken: &mut BTreeSet<String>) -> String {
    let mut path = wanted;
    while !taken.insert(path.clone()) {
        let (folder, name) = split_path(&path);
        path = format!("{folder}upstream-{name}");
    }
    path
}

/// Where upstream's move takes our file. One that we gave a name or place of its own stays there.
fn path_after_move(pair: &Pair<'_>, folders: &BTreeMap<&str, &str>) -> Option<String> {
    let paths = pair.sides.transpose()?.map(|source| source.path);
    let follows = paths.base != paths.upstream && paths.ours == place(paths.base, folders);
    follows.then(|| place(paths.upstream, folders))
}
