//! The folders of a repository that hold other people's code or a program's test data, and nothing that it deploys.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::files::View;

/// What package managers leave in or beside the `vendor` folder that they fill.
const MARKERS: [&str; 6] = [
    "vendor/modules.txt",
    "Gopkg.lock",
    "glide.lock",
    "jsonnetfile.json",
    "composer.json",
    "vendor/bundle",
];

/// Whether a file may decide if a folder is set aside.
pub fn is_marker(path: &Path) -> bool {
    path.ancestors()
        .any(|path| MARKERS.iter().any(|marker| path.ends_with(marker)))
}

/// Takes the files in such folders out of the list, and gives each folder with what it holds and how many files.
pub fn set_aside(view: &View, top: &Path, files: &mut Vec<PathBuf>) -> Vec<(PathBuf, String)> {
    let mut verdicts = HashMap::<PathBuf, Option<&str>>::default();
    let mut counts = std::collections::BTreeMap::<PathBuf, (&str, usize)>::new();
    files.retain(|file| {
        let folders = file.ancestors().skip(1).take_while(|folder| *folder != top);
        let named = folders.filter(|folder| {
            folder
                .file_name()
                .and_then(|name| sort_of(name.to_str()?))
                .is_some()
        });
        let mut judged = named.filter_map(|folder| {
            Some((
                folder,
                (*verdicts
                    .entry(folder.to_owned())
                    .or_insert_with(|| judge(view, folder)))?,
            ))
        });
        let Some((folder, sort)) = judged.by_ref().last() else {
            return true;
        };
        counts.entry(folder.to_owned()).or_insert((sort, 0)).1 += 1;
        false
    });
    let described = |(folder, (sort, files))| {
        (
            folder,
            format!("{sort}, {}", crate::text::count(files, "file")),
        )
    };
    counts.into_iter().map(described).collect()
}

/// Whether a path is such a folder, or lies in one.
pub fn is_set_aside(view: &View, top: &Path, path: &Path) -> bool {
    path.ancestors()
        .take_while(|folder| *folder != top)
        .any(|folder| judge(view, folder).is_some())
}

fn sort_of(name: &str) -> Option<&'static str> {
    match name {
        "vendor" | "node_modules" | "site-packages" | "bower_components" | ".terraform"
        | ".terragrunt-cache" => Some("dependencies"),
        "testdata" | "test-data" | "test_data" | "test-fixtures" | "testfixtures"
        | "__fixtures__" | "__snapshot__" | "__snapshots__" => Some("test data"),
        _ => None,
    }
}

/// A `vendor` folder that no package manager fills holds manifests that somebody copied, and those are deployed.
fn judge(view: &View, folder: &Path) -> Option<&'static str> {
    let name = folder.file_name()?.to_str()?;
    let is_managed = || {
        MARKERS
            .iter()
            .any(|marker| view.kind(&folder.with_file_name(marker)).is_some())
    };
    sort_of(name).filter(|_| name != "vendor" || is_managed())
}
