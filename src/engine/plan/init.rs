//! Writes a first `kcheck.toml` from what the current folder holds.
//!
//! 1. The manifests are grouped into bundles, which are sets that are applied together: each chart or kustomization,
//!    and each top folder of plain files.
//! 2. A bundle whose path has a name such as `upstream` or `vendor` is taken for an upstream: someone else's manifests.
//! 3. Each upstream makes a pair with the other bundle that shares most objects with it. That bundle is *ours*, the
//!    user's copy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use crate::catalog::KubeVersion;
use crate::diff;
use crate::failure::{Failure, Result};
use crate::model::{Bundle, Crds};
use crate::paths;
use crate::policy::CONFIG_NAME;
use crate::project::{self, Source, layout};
use crate::read::Manifests;
use crate::settings::Settings;
use crate::text::atomic;

/// What the file says in place of pairs, when none was found.
const EXAMPLE_PAIR: &str = r#"
# To follow an upstream, name it and your copy:
# [pairs.app]
# upstream = "upstream"
# ours = "deploy"
"#;

/// The paths of an upstream and of our copy of it.
struct Pair {
    upstream: String,
    ours: String,
}

/// Writes the config file for `tree`, which is the current folder, and returns its text.
pub fn init(tree: &Manifests) -> Result<String> {
    let config_path = Path::new(CONFIG_NAME);
    if config_path.symlink_metadata().is_ok() {
        let failure = Failure::new(format!("{CONFIG_NAME} already exists"));
        return Err(failure.help("edit it, or remove it first"));
    }

    let bundles = bundle_paths(tree)?;
    if bundles.is_empty() {
        let failure = Failure::new("no Kubernetes manifest in this folder");
        return Err(failure.help("run it at the top of the repository"));
    }

    let pairs = find_pairs(bundles, tree);
    let text = config_text(&pairs, &tree.settings);
    atomic::write(config_path, text.clone().into_bytes())?;
    Ok(text)
}

fn config_text(pairs: &[Pair], settings: &Settings) -> String {
    let versions = settings.versions;
    let is_default = versions == KubeVersion::NEWEST.into();
    let comment_mark = if is_default { "# " } else { "" };
    let pairs = pairs_text(pairs);

    format!(
        r#"version = 1

# The clusters that you run: a version, or a range such as "1.30..1.34".
{comment_mark}kube-version = "{versions}"

# Check every chart, kustomization, cluster and manifest in the repository, except those excluded as in .gitignore.
discover = true
exclude = []
{pairs}"#
    )
}

/// A TOML table for each pair. It is named after the last part of our path, with a number if that name is taken.
fn pairs_text(pairs: &[Pair]) -> String {
    if pairs.is_empty() {
        return EXAMPLE_PAIR.to_owned();
    }

    let mut text = String::new();
    let mut taken_names = BTreeSet::new();
    for (index, pair) in pairs.iter().enumerate() {
        let last_part = pair.ours.rsplit('/').next().unwrap_or_default();
        let mut name = last_part.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        if !taken_names.insert(name.clone()) {
            name = format!("{name}-{}", index + 1);
        }

        // The paths are quoted as JSON strings, which TOML reads alike.
        let upstream = Value::from(pair.upstream.as_str());
        let ours = Value::from(pair.ours.as_str());
        text += &format!("\n[pairs.{name}]\nupstream = {upstream}\nours = {ours}\n");
    }
    text
}

/// The path of each build, and of each top folder of plain manifests.
fn bundle_paths(tree: &Manifests) -> Result<BTreeSet<String>> {
    let here = Path::new(".");
    let excludes = tree.settings.excludes.as_ref();
    let listing = project::own_files(&tree.view, here, excludes, &|_| true)?;

    let mut builds = Vec::new();
    let mut files = Vec::new();
    for source in project::sources_in_listing(&tree.view, here, listing) {
        let Some(path) = source.path() else {
            continue;
        };
        match source {
            Source::Build(_) => builds.push(paths::tidy(path)),
            _ => files.push(paths::tidy(path)),
        }
    }

    let files: Vec<PathBuf> = files
        .into_par_iter()
        .filter(|file| holds_manifests(file, tree))
        .collect();
    let folders = group_into_folders(&files, &builds);

    let mut bundles = BTreeSet::new();
    for folder in &folders {
        bundles.insert(paths::display_name(folder));
    }
    for build in &builds {
        if !folders.iter().any(|folder| build.starts_with(folder)) {
            bundles.insert(paths::display_name(build));
        }
    }
    Ok(bundles)
}

fn holds_manifests(file: &Path, tree: &Manifests) -> bool {
    match tree.at_path(&paths::display_name(file)).load() {
        Ok(loaded) => loaded.bundle.files > 0,
        // A file that cannot be read may hold anything.
        Err(_) => true,
    }
}

/// The top folders of these plain files. Beside an upstream, the folders at its depth stay apart: with `k8s/upstream`
/// there, `k8s/prod/app.yaml` gives `k8s/prod` and not `k8s`.
fn group_into_folders(files: &[PathBuf], builds: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut upstream_parents = BTreeSet::new();
    for path in files.iter().chain(builds) {
        if let Some(position) = upstream_position(path) {
            upstream_parents.insert(first_parts(path, position));
        }
    }

    // With a manifest in the current folder itself and no upstream, that folder is the one bundle.
    let has_top_level_file = files.iter().any(|file| file.components().count() == 1);
    if upstream_parents.is_empty() && has_top_level_file {
        return BTreeSet::from([PathBuf::new()]);
    }

    let mut folders = BTreeSet::new();
    for file in files {
        let mut depth = 0;
        for parent in &upstream_parents {
            depth = depth.max(common_parts(file, parent));
        }
        folders.insert(first_parts(file, depth + 1));
    }
    folders
}

fn first_parts(path: &Path, count: usize) -> PathBuf {
    path.components().take(count).collect()
}

/// How many parts two paths share at their start.
fn common_parts(first: &Path, second: &Path) -> usize {
    let parts = first.components().zip(second.components());
    parts.take_while(|(left, right)| left == right).count()
}

/// The position of the first part of a path that is named as someone else's: 1 for `k8s/vendor/app.yaml`.
fn upstream_position(path: &Path) -> Option<usize> {
    path.iter().position(layout::is_named_as_upstream)
}

/// Pairs each upstream among the bundles with its copy. No bundle is the copy of two upstreams.
fn find_pairs(bundles: BTreeSet<String>, tree: &Manifests) -> Vec<Pair> {
    let mut upstreams = Vec::new();
    let mut candidates = Vec::new();
    for path in bundles {
        match upstream_position(Path::new(&path)) {
            Some(_) => upstreams.push(path),
            None => candidates.push(path),
        }
    }

    let mut pairs = Vec::new();
    for upstream in upstreams {
        if let Some(index) = closest_copy(&upstream, &candidates, tree) {
            let ours = candidates.remove(index);
            pairs.push(Pair { upstream, ours });
        }
    }
    pairs
}

/// The position of the candidate that has most of upstream's objects. In a tie, the first wins.
fn closest_copy(upstream: &str, candidates: &[String], tree: &Manifests) -> Option<usize> {
    let upstream = tree.at_path(upstream).load().ok()?;

    let mut closest = None;
    let mut most_shared = 0;
    for (index, path) in candidates.iter().enumerate() {
        if let Ok(ours) = tree.at_path(path).load()
            && let Some(shared) = shared_objects(&upstream.bundle, &ours.bundle, &tree.settings)
            && shared > most_shared
        {
            closest = Some(index);
            most_shared = shared;
        }
    }
    closest
}

/// How many objects two bundles share, if that is at least half of either.
fn shared_objects(upstream: &Bundle, ours: &Bundle, settings: &Settings) -> Option<usize> {
    let no_crds = Crds::default();
    let context = diff::Context::new(upstream, ours, &no_crds, settings);
    let comparison = diff::compare(upstream, ours, &context);

    let shared = comparison.pairs.len();
    if shared < comparison.added.len() && shared < comparison.removed.len() {
        return None;
    }
    Some(shared)
}
