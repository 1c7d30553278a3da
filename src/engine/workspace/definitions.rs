//! The CRDs that a bundle does not have itself: those that the user names, and those elsewhere in the repository.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use memchr::memmem;
use rayon::prelude::*;

use crate::engine::plan::{CrdSources, KIND, Seen, look_for_crds};
use crate::failure::Result;
use crate::files::View;
use crate::model::json_schema::JsonSchemas;
use crate::model::{Bundle, Crd, Crds};
use crate::paths;
use crate::project::{self, Source, may_hold_manifests};
use crate::read::Loaded;

#[derive(Default)]
pub struct Definitions {
    pub named: Bundle,
    pub in_tree: Bundle,
    json_schemas: JsonSchemas,
}

/// What a search of the tree has seen, so that the next one reads less.
#[derive(Default)]
pub struct TreeSearch {
    files: Option<Vec<(PathBuf, Seen)>>,
    groups: HashSet<String>,
    has_lost_any: bool,
}

impl TreeSearch {
    /// `path` is spelled as the tree's listing has it, or from the current folder.
    pub fn forget(&mut self, path: &Path) {
        let (name, place) = (path.file_name(), paths::absolute(path));
        let files = self.files.iter_mut().flatten();
        for (_, seen) in
            files.filter(|(own, _)| own.file_name() == name && paths::absolute(own) == place)
        {
            self.has_lost_any |= !std::mem::replace(seen, Seen::Not).crds().is_empty();
        }
    }
}

impl Definitions {
    pub fn read_named(sources: &CrdSources) -> Result<Self> {
        let named = &sources.named;
        if named.paths.is_empty() {
            return Ok(Self::default());
        }
        let mut json_schemas = JsonSchemas::default();
        let mut loaded = Loaded::default();
        for (view, mut sources) in named.sources()? {
            view.prepare(sources.iter().filter_map(Source::path));
            sources.retain(|source| {
                as_json_schema(source, &view)
                    .map(|(name, bytes)| json_schemas.add(name, bytes))
                    .is_none()
            });
            loaded.read(&view, sources, &named.settings)?;
        }
        // A CRD that went unread would quietly leave its resources unchecked.
        loaded.require_all_read()?;
        if json_schemas.is_empty() {
            loaded.require_manifests(&named.paths)?;
        }
        Ok(Self {
            named: loaded.bundle,
            json_schemas,
            ..Self::default()
        })
    }

    /// Looks through the tree for the CRDs of these groups. Nothing is built for that.
    pub fn search_tree(&mut self, sources: &CrdSources, groups: &HashSet<&str>) -> Result<()> {
        self.search_again(&mut TreeSearch::default(), sources, groups)
            .map(drop)
    }

    /// The same, reading only what `search` has not seen. It says whether it found other CRDs than before.
    pub fn search_again(
        &mut self,
        search: &mut TreeSearch,
        sources: &CrdSources,
        groups: &HashSet<&str>,
    ) -> Result<bool> {
        let Some(top) = sources.tree.as_ref().filter(|_| !groups.is_empty()) else {
            return Ok(false);
        };
        let (view, settings) = (&sources.named.view, &sources.named.settings);
        if search.files.is_none() {
            let mut files =
                project::own_files(view, Path::new(top), settings.excludes.as_ref(), &|name| {
                    may_hold_manifests(name.as_ref())
                })?
                .files;
            files.retain(|path| may_hold_manifests(path));
            view.prepare(files.iter().map(|path| path.as_path()));
            search.files = Some(files.into_iter().map(|path| (path, Seen::Not)).collect());
        }
        let has_new_group = groups.iter().any(|group| !search.groups.contains(*group));
        search.groups = groups.iter().map(|group| group.to_string()).collect();
        let files = search.files.get_or_insert_default();
        let is_due = |seen: &Seen| {
            matches!(seen, Seen::Not) || has_new_group && matches!(seen, Seen::Unwanted)
        };
        let look = |(path, seen): &mut (PathBuf, Seen)| {
            let is_wanted = |bytes: &[u8]| {
                groups
                    .iter()
                    .any(|group| memmem::find(bytes, group.as_bytes()).is_some())
            };
            *seen = look_for_crds(view, path, settings, is_wanted);
            usize::from(!seen.crds().is_empty())
        };
        let due: Vec<_> = files.iter_mut().filter(|(_, seen)| is_due(seen)).collect();
        let is_changed = (due.into_par_iter().map(look).sum::<usize>() > 0)
            | std::mem::take(&mut search.has_lost_any);
        if is_changed {
            self.in_tree = Bundle::default();
            files
                .iter()
                .flat_map(|(_, seen)| seen.crds())
                .for_each(|crd| self.in_tree.push([crd.clone()]));
        }
        Ok(is_changed)
    }

    /// The CRDs for a bundle's objects. Its own come first.
    pub fn for_bundle<'a>(&'a self, own: &'a Bundle) -> Crds<'a> {
        let mut crds = Crds::new(&[own, &self.named]);
        let is_built = own
            .objects()
            .iter()
            .any(|object| object.document.provenance.build().is_some());
        crds.add_last_resorts(
            &self.in_tree,
            &Crds::new(&[own, &self.named][usize::from(!is_built)..]),
        );
        crds.json_schemas = Some(&self.json_schemas);
        crds
    }

    /// What a chart finds that the cluster serves.
    pub fn served_apis(&self) -> Vec<String> {
        self.named
            .objects()
            .iter()
            .filter_map(Crd::of)
            .flat_map(Crd::served_apis)
            .collect()
    }
}

fn as_json_schema(source: &Source, view: &View) -> Option<(String, Vec<u8>)> {
    let Source::File(path) = source else {
        return None;
    };
    let name = Some(view.name(path)).filter(|name| JsonSchemas::is_named_as_one(name))?;
    let is_crd = |bytes: &[u8]| {
        ["openAPIV3Schema", KIND]
            .iter()
            .all(|word| memmem::find(bytes, word.as_bytes()).is_some())
    };
    Some((name, view.bytes(path).ok().filter(|bytes| !is_crd(bytes))?))
}
