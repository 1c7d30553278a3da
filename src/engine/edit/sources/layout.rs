//! Gathers the three trees of files where ours, the user's copy, has upstream's layout, and says where a merge may write.

use std::path::{Path, PathBuf};

use super::copies::{is_copy, keys_of_whole_fork, our_root};
use super::mapping;
use super::trees::{Maker, Root};
use crate::base::KeptBase;
use crate::edit::Revision;
use crate::engine::plan::Job;
use crate::engine::workspace::BaseOrigin;
use crate::failure::Result;
use crate::kustomize::Role;
use crate::merge::SourceTree;
use crate::text::atomic::repository_of;

/// The files of the three sides, under the same keys.
pub struct Layout {
    pub base: SourceTree,
    pub upstream: SourceTree,
    pub ours: SourceTree,
    /// Ours, with the folder that stands for upstream's own. That of an overlay is one of its bases.
    pub(super) our_root: Root,
    /// The keys of the files that are no text, such as packed subcharts, where ours lacks a change of upstream's.
    pub(super) unmerged_binaries: Vec<String>,
    /// The work tree's folders that hold upstream and the base.
    releases: Vec<PathBuf>,
}

impl Layout {
    /// `None` if the layouts differ, or if the base's files are not known.
    pub fn find(job: &Job, base_origin: &BaseOrigin, revision: &Revision) -> Result<Option<Self>> {
        let view = &job.ours.view;
        let Some(upstream) = job.upstream.as_ref().and_then(|it| Root::find(view, it)) else {
            return Ok(None);
        };
        let base = match base_origin {
            BaseOrigin::Named(path) | BaseOrigin::Committed(path) => Root::find(view, path),
            _ => None,
        };
        let releases: Vec<&Root> = [&upstream].into_iter().chain(&base).collect();
        let Some(our_root) = our_root(job, &releases, revision) else {
            return Ok(None);
        };

        let mut keys = our_root.keys();
        for release in &releases {
            keys.extend(release.keys());
            keys.extend(release.keys_beside(&our_root));
        }
        if let Some(base) = &base {
            keys.extend(keys_of_whole_fork(base, &upstream, &our_root));
        }
        keys.retain(|key| !releases.iter().any(|release| release.is_private(key)));

        let mut upstream_tree = upstream.read(&keys);
        let mut ours = our_root.read(&keys);
        let base_tree = match &base {
            Some(base) => Some(base.read(&keys)),
            None => kept_tree(job, base_origin, [&upstream_tree, &ours])?,
        };
        let Some(mut base_tree) = base_tree else {
            return Ok(None);
        };

        if base.is_none() {
            // A kept base has only the files that its build read, so the trees are cut to what it can answer for.
            let mut known = upstream.keys();
            known.extend(upstream.keys_beside(&our_root));
            known.extend(base_tree.keys().cloned());
            known.retain(|key| !upstream.is_private(key));
            upstream_tree = upstream.read(&known);

            keys.extend(known);
            ours = our_root.read(&keys);
        }
        ours.retain(|key, _| !our_root.is_private(key));

        for release in [&mut base_tree, &mut upstream_tree] {
            mapping::apply(&job.ours.settings.mapping, &ours, release);
        }

        if !is_copy(&ours, &base_tree, &our_root) && !is_copy(&ours, &upstream_tree, &our_root) {
            return Ok(None);
        }

        let mut unmerged_binaries = Vec::new();
        if let Some(base) = &base {
            keys.retain(|key| !base_tree.contains_key(key) && !upstream_tree.contains_key(key));
            unmerged_binaries.extend(
                keys.into_iter()
                    .filter(|key| lacks_change(key, base, &upstream, &our_root)),
            );
        }

        let on_disk = releases.iter().filter(|it| it.view.is_work_tree());
        Ok(Some(Self {
            base: base_tree,
            upstream: upstream_tree,
            ours,
            releases: on_disk.map(|it| it.view.real(&it.folder)).collect(),
            our_root,
            unmerged_binaries,
        }))
    }

    pub(super) fn is_kustomization(&self) -> bool {
        self.our_root.is_kustomization()
    }

    /// The name that our file with this key has, or would have.
    pub(super) fn name_of(&self, key: &str) -> String {
        self.our_root.view.name(&self.our_root.path_of(key))
    }

    pub(super) fn key_of(&self, our_name: &str) -> String {
        self.our_root.key_of(Path::new(our_name))
    }

    /// Whether a file of ours is a copy of one of upstream's, and so ours to edit wherever it lies.
    pub fn owns(&self, name: &str) -> bool {
        let key = self.key_of(name);
        let has_original = self.base.contains_key(&key) || self.upstream.contains_key(&key);

        has_original && self.may_write(&key)
    }

    /// Whether a merge may write at a key. Upstream chooses the keys, and a link may lead anywhere.
    pub(super) fn may_write(&self, key: &str) -> bool {
        let Root { view, folder, .. } = &self.our_root;
        let real_folder = view.real(folder);
        let path = view.real(&self.our_root.path_of(key));

        // What is there and was not read is private, or is no text.
        if !self.ours.contains_key(key) && view.kind(&path).is_some() {
            return false;
        }
        let holds_only_upstream =
            |it: &PathBuf| path.starts_with(it) && !real_folder.starts_with(it);
        if self.releases.iter().any(holds_only_upstream) {
            return false;
        }

        let top = view.real(&self.our_root.top());
        let repository = repository_of(&real_folder);
        let is_inside = match repository {
            _ if !self.is_kustomization() => path.starts_with(&real_folder),
            Some(_) => repository_of(&path) == repository,
            None => path.starts_with(&top) || path.starts_with(view.real(Path::new("."))),
        };

        let mut folders = key.rsplit('/').skip(1);
        is_inside && !folders.any(|folder| folder.starts_with('.') && folder != "..")
    }

    /// Whether our file holds objects just as our build gets them, so that a render shows all that it means.
    pub(super) fn is_plain_manifest(&self, key: &str) -> bool {
        match &self.our_root.maker {
            Maker::Chart => key.starts_with("crds/"),
            Maker::Templates(_) => false,
            Maker::Kustomization(build) => build
                .paths_of(Role::Resource)
                .any(|path| self.our_root.key_of(path) == key),
        }
    }
}

/// The files of a release that a kept base must hold. There are none unless ours has that release's layout.
pub fn tree_to_keep(job: &Job, release: &str, revision: &Revision) -> SourceTree {
    let Some(release) = Root::find(&job.ours.view, release) else {
        return SourceTree::new();
    };
    let Some(our_root) = our_root(job, &[&release], revision) else {
        return SourceTree::new();
    };

    let mut keys = release.keys();
    keys.extend(release.keys_beside(&our_root));
    keys.retain(|key| !release.is_private(key));

    let tree = release.read(&keys);
    keys.extend(our_root.keys());
    if is_copy(&our_root.read(&keys), &tree, &our_root) {
        tree
    } else {
        SourceTree::new()
    }
}

/// Whether upstream changed the bytes of a file that we have not dropped, and ours has other bytes.
fn lacks_change(key: &str, base: &Root, upstream: &Root, ours: &Root) -> bool {
    let [base, upstream, ours] =
        [base, upstream, ours].map(|it| it.view.bytes(&it.path_of(key)).ok());
    let is_dropped = base.is_some() && ours.is_none();

    base != upstream && ours != upstream && !is_dropped
}

fn kept_tree(
    job: &Job,
    origin: &BaseOrigin,
    sides: [&SourceTree; 2],
) -> Result<Option<SourceTree>> {
    let path = match (origin, &job.kept_base) {
        (BaseOrigin::Renamed(path), _) | (BaseOrigin::Kept, Some(path)) => path,
        _ => return Ok(None),
    };

    match KeptBase::read(&job.ours.view, path)? {
        Some(kept) => kept.sources(sides),
        None => Ok(None),
    }
}
