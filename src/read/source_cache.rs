//! Keeps the objects of each source (a file, chart or kustomization) of a bundle, so that the language server need not
//! read them all for each keystroke.
//!
//! The sources, and the paths that each reads, are found once. An edit makes the cache forget the sources that read the
//! edited file. The next load reads only those, and joins them with the rest into a new bundle, which is all the
//! objects that are applied together.

use std::path::PathBuf;

use super::all_sources;
use super::loaded::Loaded;
use super::manifests::Manifests;
use crate::failure::Result;
use crate::files::View;
use crate::load::Contents;
use crate::project::{PathSet, Source};
use crate::settings::Settings;

/// The sources of one bundle, with the contents of those that have been read and not edited since.
pub struct SourceCache {
    groups: Vec<Group>,
}

/// The sources that are read from one `View`: the work tree or a commit. The three lists have the same order.
struct Group {
    view: View,
    sources: Vec<Source>,
    /// For each source, the absolute paths that it reads.
    reads: Vec<Vec<PathBuf>>,
    /// For each source, what it holds. `None` until it is read, and again once it is edited.
    contents: Vec<Option<Contents>>,
}

impl SourceCache {
    /// Finds the sources, and reads none of them yet.
    pub fn new(manifests: &Manifests) -> Result<Self> {
        let mut groups = Vec::new();
        for (view, sources) in manifests.sources()? {
            groups.push(Group::new(view, sources));
        }
        Ok(Self { groups })
    }

    /// Drops the contents of each source that reads an edited path.
    pub fn forget(&mut self, edited: &PathSet) {
        for group in &mut self.groups {
            for (contents, reads) in group.contents.iter_mut().zip(&group.reads) {
                if contents.is_some() && reads.iter().any(|path| edited.touches(path)) {
                    *contents = None;
                }
            }
        }
    }

    /// Whether loading would run kustomize or Helm.
    pub fn needs_build(&self) -> bool {
        let mut unread = self.groups.iter().flat_map(Group::unread_sources);
        unread.any(Source::is_build)
    }

    /// Loads the bundle. `manifests` are those that the cache was made from, with the current edits in their view.
    pub fn load(&mut self, manifests: &Manifests) -> Result<Loaded> {
        let settings = &manifests.settings;
        let mut loaded = Loaded::default();

        for group in &mut self.groups {
            // Only the work tree is edited. The view of a commit stays as it is.
            if group.view.is_work_tree() {
                group.view = manifests.view.clone();
            }
            group.read_unread_sources(settings)?;

            let contents = group.contents.iter().flatten().cloned();
            loaded.add_all(&group.view, &group.sources, contents, settings);
        }

        manifests.finish_loading(&mut loaded);
        Ok(loaded)
    }
}

impl Group {
    fn new(view: View, sources: Vec<Source>) -> Self {
        let reads = sources
            .iter()
            .map(|source| source.real_reads(&view))
            .collect();
        let contents = vec![None; sources.len()];

        Self {
            view,
            sources,
            reads,
            contents,
        }
    }

    fn unread_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources
            .iter()
            .zip(&self.contents)
            .filter(|(_, contents)| contents.is_none())
            .map(|(source, _)| source)
    }

    fn read_unread_sources(&mut self, settings: &Settings) -> Result<()> {
        let unread: Vec<Source> = self.unread_sources().cloned().collect();
        let newly_read = all_sources::read(&unread, &self.view, settings)?;

        let empty_slots = self.contents.iter_mut().filter(|slot| slot.is_none());
        for (slot, contents) in empty_slots.zip(newly_read) {
            *slot = Some(contents);
        }
        Ok(())
    }
}
