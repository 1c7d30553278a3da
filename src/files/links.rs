//! Follows symbolic links as a view has them, which in a commit may differ from those on disk.

use std::path::{Component, Path, PathBuf};

use super::snapshot::Held;
use super::view::View;
use crate::paths;

/// How many symbolic links a path may lead through, as on Linux.
const MOST_LINKS: usize = 40;

impl View {
    /// The one absolute spelling of a path, which need not exist.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.remember_fact("real path", path, || {
            match (self.memory(), path.parent(), path.file_name()) {
                (Some(memory), Some(folder), Some(name)) => {
                    let find = || self.real(folder);
                    let real_folder = memory.answer("real folder", folder.as_os_str(), find);
                    self.follow_from(real_folder, Path::new(name), &mut Vec::new())
                }
                _ => self.follow(path, &mut Vec::new()),
            }
        })
    }

    /// Resolves a path's links, and adds each link on the way, with its target, to `links`.
    pub(super) fn follow(&self, path: &Path, links: &mut Vec<(PathBuf, PathBuf)>) -> PathBuf {
        self.follow_from(paths::absolute("."), path, links)
    }

    fn follow_from(
        &self,
        mut real: PathBuf,
        path: &Path,
        links: &mut Vec<(PathBuf, PathBuf)>,
    ) -> PathBuf {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) | Component::RootDir => real.push(part),
                Component::Normal(name) => {
                    real.push(name);
                    if let Some(target) = self.link_at(&real).filter(|_| links.len() < MOST_LINKS) {
                        links.push((real.clone(), target.clone()));
                        real.pop();
                        real = self.follow_from(real, &target, links);
                    }
                }
            }
        }
        real
    }

    fn link_at(&self, path: &Path) -> Option<PathBuf> {
        match self.held_at(path) {
            Held::File(owner, entry) if entry.is_link() => {
                owner.location(entry).ok()?.read_link().ok()
            }
            Held::OnDisk => self.remember_fact("link", path, || path.read_link().ok()),
            _ => None,
        }
    }
}
