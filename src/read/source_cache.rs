//! A bundle that is read again after each edit, from just the sources that the edit touches.

use std::path::PathBuf;

use super::{Loaded, Manifests, contents_of_each};
use crate::failure::Result;
use crate::files::View;
use crate::load::Contents;
use crate::project::{PathSet, Source};

pub struct SourceCache(Vec<Group>);

/// The sources of one view.
struct Group {
    view: View,
    sources: Vec<Source>,
    /// For each source, the absolute paths that it reads.
    reads: Vec<Vec<PathBuf>>,
    /// For each source. `None` until it is read.
    contents: Vec<Option<Contents>>,
}

impl SourceCache {
    pub fn new(manifests: &Manifests) -> Result<Self> {
        let group = |(view, sources): (View, Vec<Source>)| Group {
            reads: sources
                .iter()
                .map(|source| source.real_reads(&view))
                .collect(),
            contents: vec![None; sources.len()],
            view,
            sources,
        };
        Ok(Self(manifests.sources()?.into_iter().map(group).collect()))
    }

    pub fn forget(&mut self, edited: &PathSet) {
        for (contents, reads) in self
            .0
            .iter_mut()
            .flat_map(|group| group.contents.iter_mut().zip(&group.reads))
        {
            contents.take_if(|_| reads.iter().any(|path| edited.touch(path)));
        }
    }

    /// Whether loading would run kustomize or Helm.
    pub fn needs_build(&self) -> bool {
        let mut sources = self
            .0
            .iter()
            .flat_map(|group| group.sources.iter().zip(&group.contents));
        sources.any(|(source, contents)| contents.is_none() && source.is_build())
    }

    /// `manifests` are those that it was made from, with today's edits in their view.
    pub fn load(&mut self, manifests: &Manifests) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        for Group {
            view,
            sources,
            contents,
            ..
        } in &mut self.0
        {
            if view.is_work_tree() {
                *view = manifests.view.clone();
            }
            let (unread, gaps): (Vec<Source>, Vec<_>) = (sources.iter().zip(contents.iter_mut()))
                .filter(|(_, contents)| contents.is_none())
                .map(|(source, gap)| (source.clone(), gap))
                .unzip();
            let read = contents_of_each(&unread, view, &manifests.settings)?;
            gaps.into_iter()
                .zip(read)
                .for_each(|(gap, read)| *gap = Some(read));
            loaded.add_all(
                view,
                sources,
                contents.iter().flatten().cloned(),
                &manifests.settings,
            );
        }
        Ok(manifests.complete(loaded))
    }
}
