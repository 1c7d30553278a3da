//! Decides which files of the three trees are one file.

use super::SourceTree;
use super::piece::Three;
use crate::text::File;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub file: &'a File,
}

/// A file that upstream changed, added, removed or moved.
pub struct Pair<'a> {
    pub sides: Three<Option<Source<'a>>>,
    /// Where the merged file belongs in our tree.
    pub target: String,
}

pub fn pair<'a>(
    base: &'a SourceTree,
    upstream: &'a SourceTree,
    ours: &'a SourceTree,
) -> Vec<Pair<'a>> {
    let added = upstream.keys().filter(|path| !base.contains_key(*path));
    let mut pairs = Vec::new();

    for path in base.keys().chain(added) {
        let sides = Three {
            base,
            upstream,
            ours,
        }
        .map(|tree| tree.get(path).map(|file| Source { path, file }));
        let texts = sides.map(|side| side.map(|source| &source.file.text));
        if texts.base != texts.upstream {
            pairs.push(Pair {
                sides,
                target: path.clone(),
            });
        }
    }

    pairs
}
