//! Searches a repository's plain files for the CRDs of some API groups. No chart or kustomization is built for that.
//!
//! The language server searches after each edit. So a search remembers what each file held, and the next one reads only
//! the files that were edited, and those that may define a group which was not wanted before.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use crate::engine::plan::{CrdScan, CrdSources, has_word, scan_for_crds};
use crate::failure::Result;
use crate::model::{Bundle, Object};
use crate::paths;
use crate::project::{self, may_hold_manifests};
use crate::read::Manifests;

/// What a search of the tree has seen, so that the next one reads less.
#[derive(Default)]
pub struct TreeSearch {
    /// The files that are named like manifests. `None` until the tree has been listed.
    files: Option<Vec<TreeFile>>,
    /// The API groups that the last search looked for.
    groups: HashSet<String>,
    /// Whether a file with CRDs was forgotten since the last search.
    has_lost_crds: bool,
}

struct TreeFile {
    path: PathBuf,
    /// `None` if the file has not been read since it last changed.
    scan: Option<CrdScan>,
}

impl TreeSearch {
    /// Makes the next search read a file again.
    ///
    /// `path` is spelled as the listing of the tree has it, or from the current folder.
    pub fn forget(&mut self, path: &Path) {
        let name = path.file_name();
        let absolute = paths::absolute(path);

        for file in self.files.iter_mut().flatten() {
            // The names are compared first, since that is cheaper.
            if file.path.file_name() == name && paths::absolute(&file.path) == absolute {
                if !file.crds().is_empty() {
                    self.has_lost_crds = true;
                }
                file.scan = None;
            }
        }
    }

    /// Reads the files that may have unseen CRDs of these groups, and returns whether the CRDs may differ from before.
    pub(super) fn update(&mut self, sources: &CrdSources, groups: &HashSet<&str>) -> Result<bool> {
        let Some(top) = &sources.tree else {
            return Ok(false);
        };
        if groups.is_empty() {
            return Ok(false);
        }

        if self.files.is_none() {
            self.files = Some(list_files(top, &sources.named)?);
        }

        let has_new_group = groups.iter().any(|group| !self.groups.contains(*group));
        self.groups = groups.iter().map(|group| group.to_string()).collect();

        let mut to_read = Vec::new();
        for file in self.files.iter_mut().flatten() {
            if file.needs_reading(has_new_group) {
                to_read.push(file);
            }
        }

        let found: usize = to_read
            .into_par_iter()
            .map(|file| file.read(&sources.named, groups))
            .sum();

        let has_lost_crds = std::mem::take(&mut self.has_lost_crds);
        Ok(found > 0 || has_lost_crds)
    }

    /// All the CRDs that have been found.
    pub(super) fn crds(&self) -> Bundle {
        let mut bundle = Bundle::default();
        for file in self.files.iter().flatten() {
            for crd in file.crds() {
                bundle.push([crd.clone()]);
            }
        }
        bundle
    }
}

impl TreeFile {
    fn crds(&self) -> &[Object] {
        match &self.scan {
            Some(scan) => scan.crds(),
            None => &[],
        }
    }

    fn needs_reading(&self, has_new_group: bool) -> bool {
        match self.scan {
            None => true,
            Some(CrdScan::OtherGroups) => has_new_group,
            Some(CrdScan::Crds(_)) => false,
        }
    }

    /// Reads the file with the view and settings of `named`, and returns the number of CRDs that were found.
    fn read(&mut self, named: &Manifests, groups: &HashSet<&str>) -> usize {
        let mentions_group = |bytes: &[u8]| groups.iter().any(|group| has_word(bytes, group));
        let scan = scan_for_crds(&named.view, &self.path, &named.settings, mentions_group);

        self.scan = Some(scan);
        self.crds().len()
    }
}

/// Lists the files below `top` that are named like manifests, with the view and excludes of `named`.
fn list_files(top: &str, named: &Manifests) -> Result<Vec<TreeFile>> {
    let view = &named.view;
    let excludes = named.settings.excludes.as_ref();
    let is_wanted = |name: &str| may_hold_manifests(name.as_ref());

    let mut paths = project::own_files(view, Path::new(top), excludes, &is_wanted)?.files;
    paths.retain(|path| may_hold_manifests(path));
    view.prepare(paths.iter().map(PathBuf::as_path));

    let files = paths.into_iter().map(|path| TreeFile { path, scan: None });
    Ok(files.collect())
}
