//! Lists the files of a tree without the folders that hold other people's code or a program's test data.
//!
//! `layout` says which folders those are. Nothing is dropped silently: each ignored folder is listed once as passed
//! over, with a reason such as "test data, 12 files".

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::layout::{self, IgnoredFolder};
use crate::failure::Result;
use crate::files::{Listing, View, Wanted};
use crate::settings::Excludes;
use crate::text::count;

/// The files below `top`, without its dependencies and test data. `top` itself is never ignored.
pub fn own_files(
    view: &View,
    top: &Path,
    excludes: Option<&Excludes>,
    wanted: Wanted<'_>,
) -> Result<Listing> {
    let mut listing = view.list_named(top, excludes, wanted)?;
    let ignored = remove_ignored_files(view, top, &mut listing.files);

    // An ignored folder is listed once, so the entries for paths inside it are dropped.
    listing
        .passed_over
        .retain(|(path, _)| !ignored.keys().any(|folder| path.starts_with(folder)));
    listing.gaps.retain(|gap| !is_ignored(view, top, &gap.path));

    for (folder, removed) in ignored {
        listing.passed_over.push((folder, removed.reason()));
    }
    Ok(listing)
}

/// The files of one ignored folder.
struct RemovedFiles {
    kind: IgnoredFolder,
    count: usize,
}

impl RemovedFiles {
    fn reason(&self) -> String {
        let contents = match self.kind {
            IgnoredFolder::Dependencies => "dependencies",
            IgnoredFolder::TestData => "test data",
        };
        format!("{contents}, {}", count(self.count, "file"))
    }
}

/// Takes the files in ignored folders out of `files`, and counts each for the outermost such folder above it.
fn remove_ignored_files(
    view: &View,
    top: &Path,
    files: &mut Vec<PathBuf>,
) -> BTreeMap<PathBuf, RemovedFiles> {
    let mut verdicts = Verdicts::default();
    let mut removed = BTreeMap::new();

    files.retain(|file| {
        let Some((folder, kind)) = verdicts.outermost_ignored_folder(view, top, file) else {
            return true;
        };
        let of_folder = removed
            .entry(folder.to_owned())
            .or_insert(RemovedFiles { kind, count: 0 });
        of_folder.count += 1;
        false
    });
    removed
}

/// What `layout` has said about each folder so far. An answer may need a look at the files, so each is remembered.
#[derive(Default)]
struct Verdicts(HashMap<PathBuf, Option<IgnoredFolder>>);

impl Verdicts {
    fn outermost_ignored_folder<'a>(
        &mut self,
        view: &View,
        top: &Path,
        file: &'a Path,
    ) -> Option<(&'a Path, IgnoredFolder)> {
        let mut outermost = None;

        for folder in file.ancestors().skip(1) {
            if folder == top {
                break;
            }
            if layout::ignored_folder_by_name(folder).is_none() {
                continue;
            }

            let verdict = self
                .0
                .entry(folder.to_owned())
                .or_insert_with(|| layout::ignored_folder(view, folder));
            if let Some(kind) = *verdict {
                outermost = Some((folder, kind));
            }
        }
        outermost
    }
}

/// Whether a path below `top` is an ignored folder, or lies in one.
fn is_ignored(view: &View, top: &Path, path: &Path) -> bool {
    path.ancestors()
        .take_while(|folder| *folder != top)
        .any(|folder| layout::ignored_folder(view, folder).is_some())
}
