//! Decides whether ours, the user's chart, kustomization or folder of templates, is a copy of upstream's.
//!
//! Both must be of the same one of those sorts, and most of their files must be alike: two charts for one program
//! share names such as `deployment.yaml` without being copies.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use super::lines;
use super::trees::{Maker, Root};
use crate::edit::Revision;
use crate::engine::plan::Job;
use crate::helm;
use crate::kustomize::kustomization;
use crate::merge::SourceTree;

/// Two files are copies of each other if they share this part of their lines.
const LEAST_LIKENESS: f64 = 0.5;

/// Ours is a copy of a whole tree if it has this part of the tree's YAML files.
const LEAST_SHARE_OF_TREE: f64 = 0.9;

/// Our build, if it is of the same sort as the releases and is not built on one of them.
pub fn our_root(job: &Job, releases: &[&Root], revision: &Revision) -> Option<Root> {
    let [path] = &job.ours.paths[..] else {
        return None;
    };
    let mut ours = Root::find(&revision.laid_over(&job.ours.view), path)?;
    let sort = discriminant(&ours.maker);
    if releases.iter().any(|it| discriminant(&it.maker) != sort) {
        return None;
    }

    let our_files = real_paths(&ours);
    for release in releases.iter().filter(|it| it.view.is_work_tree()) {
        if !real_paths(release).is_disjoint(&our_files) {
            return None;
        }
    }

    ours.folder = folder_most_like(&ours, releases.last()?);
    Some(ours)
}

fn real_paths(root: &Root) -> BTreeSet<PathBuf> {
    let keys = root.keys();
    let paths = keys.iter().map(|key| root.path_of(key));
    paths.map(|path| root.view.real(&path)).collect()
}

/// Of our own folder and those of its bases, the one from which the release's keys lead to the most similar files.
fn folder_most_like(ours: &Root, release: &Root) -> PathBuf {
    let Maker::Kustomization(build) = &ours.maker else {
        return ours.folder.clone();
    };
    let release_tree = release.read(&release.keys());
    let our_tree = ours.read(&ours.keys());

    let mut best = (0.0, &ours.folder);
    for folder in [&ours.folder].into_iter().chain(&build.bases) {
        let mut score = 0.0;
        for (key, file) in &release_tree {
            if let Some(own) = our_tree.get(&ours.key_of(&folder.join(key))) {
                score += lines::likeness(file, own);
            }
        }

        // A kustomization may be short and much edited, and then the name of its folder says more.
        if folder.file_name() == release.folder.file_name() {
            score += LEAST_LIKENESS;
        }
        if score > best.0 {
            best = (score, folder);
        }
    }
    best.1.clone()
}

/// Whether most of the files that make objects are alike, on the side that has fewer.
pub fn is_copy(ours: &SourceTree, release: &SourceTree, our_root: &Root) -> bool {
    let makes_objects = |key: &&String| {
        if our_root.is_chart() {
            helm::is_template(Path::new(key)) || key.starts_with("crds/")
        } else {
            !kustomization::is_kustomization_file(Path::new(key))
        }
    };

    let mut alike = 0;
    for key in release.keys().filter(makes_objects) {
        let is_like = |own| lines::likeness(&release[key], own) >= LEAST_LIKENESS;
        if ours.get(key).is_some_and(|own| is_like(own)) {
            alike += 1;
        }
    }

    let count = |tree: &SourceTree| tree.keys().filter(makes_objects).count();
    alike > 0 && 2 * alike >= count(ours).min(count(release))
}

/// Where ours is a copy of a whole tree and not only of one build, the files that it has and those that upstream added.
pub fn keys_of_whole_fork(base: &Root, upstream: &Root, ours: &Root) -> BTreeSet<String> {
    let in_base = base.keys_in_tree();
    let mut keys = in_base.clone();
    keys.retain(|key| ours.view.is_file(&ours.path_of(key)));

    if in_base.is_empty() || (keys.len() as f64) < LEAST_SHARE_OF_TREE * in_base.len() as f64 {
        return BTreeSet::new();
    }

    for key in upstream.keys_in_tree() {
        if !base.view.is_file(&base.path_of(&key)) {
            keys.insert(key);
        }
    }
    keys
}
