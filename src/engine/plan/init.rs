//! Writes a config file from what the current folder holds.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use crate::catalog::KubeVersion;
use crate::diff;
use crate::failure::{Failure, Result};
use crate::model::{Bundle, Crds};
use crate::paths;
use crate::policy::CONFIG_NAME;
use crate::project::{self, Source};
use crate::read::Manifests;
use crate::text::atomic;

/// Gives the text that it wrote.
pub fn init(whole: &Manifests) -> Result<String> {
    let settings = &whole.settings;
    if Path::new(CONFIG_NAME).symlink_metadata().is_ok() {
        return Err(Failure::new(format!("{CONFIG_NAME} already exists"))
            .help("edit it, or remove it first"));
    }
    let (upstreams, mut ours): (Vec<String>, Vec<String>) = bundles(whole)?
        .into_iter()
        .partition(|path| upstream_depth(Path::new(path)).is_some());
    if upstreams.is_empty() && ours.is_empty() {
        return Err(Failure::new("no Kubernetes manifest in this folder")
            .help("run it at the top of the repository"));
    }
    let mut pairs = String::new();
    let mut names = BTreeSet::new();
    for upstream in &upstreams {
        let Some(copy) = closest_copy(upstream, &ours, whole) else {
            continue;
        };
        let copy = ours.remove(copy);
        let short = copy
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let name = if names.insert(short.clone()) {
            short
        } else {
            format!("{short}-{}", pairs.matches("[pairs.").count() + 1)
        };
        pairs += &format!(
            "\n[pairs.{name}]\nupstream = {}\nours = {}\n",
            Value::from(&upstream[..]),
            Value::from(copy)
        );
    }
    if pairs.is_empty() {
        pairs += "\n# To follow an upstream, name it and your copy:\n# [pairs.app]\n# upstream = \"upstream\"\n# ours = \"deploy\"\n";
    }
    let version = if settings.versions == KubeVersion::NEWEST.into() {
        "# "
    } else {
        ""
    };
    let text = format!(
        "version = 1\n\n# The clusters that you run: a version, or a range such as \"1.30..1.34\".\n{version}kube-version = \"{}\"\n\n\
         # Check every chart, kustomization, cluster and manifest in the repository, except those excluded as in .gitignore.\n\
         discover = true\nexclude = []\n{pairs}",
        settings.versions
    );
    atomic::write(Path::new(CONFIG_NAME), text.clone().into_bytes())?;
    Ok(text)
}

/// How many parts of a path lead to a folder or file that is named as someone else's.
fn upstream_depth(path: &Path) -> Option<usize> {
    let is_upstream = |part: Component<'_>| {
        let name = part.as_os_str().to_string_lossy().to_lowercase();
        name.contains("upstream")
            || matches!(
                &name[..],
                "vendor" | "vendored" | "third_party" | "third-party"
            )
    };
    path.components()
        .position(is_upstream)
        .map(|position| position + 1)
}

/// Each build, and each top folder of plain manifests. Beside an upstream, folders at its depth stay apart.
fn bundles(whole: &Manifests) -> Result<BTreeSet<String>> {
    let listing = project::own_files(
        &whole.view,
        Path::new("."),
        whole.settings.excludes.as_ref(),
        &|_| true,
    )?;
    let sources = project::among(&whole.view, Path::new("."), listing);
    let (builds, files): (Vec<&Source>, Vec<&Source>) = sources
        .iter()
        .partition(|it| matches!(it, Source::Build(_)));
    let [builds, mut files] = [builds, files].map(|it| {
        it.into_iter()
            .filter_map(Source::path)
            .map(paths::tidy)
            .collect::<Vec<_>>()
    });
    // One that cannot be read may hold anything.
    let holds_manifests = |file: &PathBuf| {
        whole
            .beside(&paths::display_name(file))
            .load()
            .map_or(true, |it| it.bundle.files > 0)
    };
    files = files.into_par_iter().filter(holds_manifests).collect();
    let start = |path: &Path, depth| path.components().take(depth).collect::<PathBuf>();
    let homes: BTreeSet<PathBuf> = files
        .iter()
        .chain(&builds)
        .filter_map(|path| Some(start(path, upstream_depth(path)? - 1)))
        .collect();
    let is_loose = homes.is_empty() && files.iter().any(|file| file.components().count() == 1);
    let folder_of = |file: &PathBuf| {
        let beside_upstream = homes
            .iter()
            .map(|home| {
                file.components()
                    .zip(home.components())
                    .take_while(|(a, b)| a == b)
                    .count()
            })
            .max();
        if is_loose {
            PathBuf::new()
        } else {
            start(file, beside_upstream.unwrap_or(0) + 1)
        }
    };
    let folders: BTreeSet<PathBuf> = files.iter().map(folder_of).collect();
    let apart = builds
        .iter()
        .filter(|build| !folders.iter().any(|folder| build.starts_with(folder)));
    Ok(folders
        .iter()
        .chain(apart)
        .map(|path| paths::display_name(path))
        .collect())
}

/// The position of the bundle that has most of upstream's objects, if that is at least half of either.
fn closest_copy(upstream: &str, candidates: &[String], whole: &Manifests) -> Option<usize> {
    let load = |path: &str| whole.beside(path).load().ok().map(|loaded| loaded.bundle);
    let (theirs, crds) = (load(upstream)?, Crds::default());
    let shared = |ours: Bundle| {
        let comparison = diff::compare(
            &theirs,
            &ours,
            &diff::Context::new(&theirs, &ours, &crds, &whole.settings),
        );
        Some(comparison.pairs.len()).filter(|&shared| {
            shared > 0 && shared >= comparison.added.len().min(comparison.removed.len())
        })
    };
    let scores = candidates
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, path)| Some((index, shared(load(path)?)?)));
    scores
        .max_by_key(|(_, shared)| *shared)
        .map(|(index, _)| index)
}
