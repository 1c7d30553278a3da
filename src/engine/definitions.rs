//! The CRDs that a bundle does not have itself: those that the user names, and those elsewhere in the repository.

use std::path::Path;

use foldhash::HashSet;
use memchr::memmem;
use rayon::prelude::*;

use super::plan::CrdSources;
use crate::failure::Result;
use crate::files::View;
use crate::load;
use crate::model::json_schema::JsonSchemas;
use crate::model::{Bundle, Crd, Crds, Object};
use crate::project::{self, Changes, Source, may_hold_manifests};
use crate::read::Loaded;
use crate::settings::Settings;

const KIND: &str = "CustomResourceDefinition";

#[derive(Default)]
pub struct Definitions {
    pub named: Bundle,
    pub in_tree: Bundle,
    json_schemas: JsonSchemas,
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
                as_json_schema(source, &view).map(|(name, bytes)| json_schemas.add(name, bytes)).is_none()
            });
            loaded.read(&view, sources, &named.settings)?;
        }
        // A CRD that went unread would quietly leave its resources unchecked.
        loaded.require_all_read()?;
        if json_schemas.is_empty() {
            loaded.require_manifests(&named.paths)?;
        }
        Ok(Self { named: loaded.bundle, json_schemas, ..Self::default() })
    }

    /// Looks through the tree for the CRDs of these groups. Nothing is built for that.
    pub fn search_tree(&mut self, sources: &CrdSources, groups: &HashSet<&str>) -> Result<()> {
        let Some(top) = sources.tree.as_ref().filter(|_| !groups.is_empty()) else { return Ok(()) };
        let (view, settings) = (&sources.named.view, &sources.named.settings);
        let mut files = project::own_files(view, Path::new(top), settings.excludes.as_ref())?.files;
        files.retain(|path| may_hold_manifests(path));
        view.prepare(files.iter().map(|path| path.as_path()));
        let is_wanted = |bytes: &[u8]| groups.iter().any(|group| memmem::find(bytes, group.as_bytes()).is_some());
        let found: Vec<Vec<Object>> = files.par_iter().map(|path| crds_in(view, path, settings, is_wanted)).collect();
        found.into_iter().flatten().for_each(|crd| self.in_tree.push([crd]));
        Ok(())
    }

    /// The CRDs for a bundle's objects. Its own come first.
    pub fn for_bundle<'a>(&'a self, own: &'a Bundle) -> Crds<'a> {
        let mut crds = Crds::new(&[own, &self.named]);
        let is_built = own.objects().iter().any(|object| object.document.provenance.build().is_some());
        crds.add_last_resorts(&self.in_tree, &Crds::new(&[own, &self.named][usize::from(!is_built)..]));
        crds.json_schemas = Some(&self.json_schemas);
        crds
    }

    /// What a chart finds that the cluster serves.
    pub fn served_apis(&self) -> Vec<String> {
        self.named.objects().iter().filter_map(Crd::of).flat_map(Crd::served_apis).collect()
    }
}

fn as_json_schema(source: &Source, view: &View) -> Option<(String, Vec<u8>)> {
    let Source::File(path) = source else { return None };
    let name = Some(view.name(path)).filter(|name| JsonSchemas::is_named_as_one(name))?;
    let is_crd =
        |bytes: &[u8]| ["openAPIV3Schema", KIND].iter().all(|word| memmem::find(bytes, word.as_bytes()).is_some());
    Some((name, view.bytes(path).ok().filter(|bytes| !is_crd(bytes))?))
}

/// The whole CRDs of a file. A patch to one has no schema, and says nothing of its resources.
fn crds_in(view: &View, path: &Path, settings: &Settings, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<Object> {
    let bytes =
        view.bytes(path).ok().filter(|bytes| memmem::find(bytes, KIND.as_bytes()).is_some() && is_wanted(bytes));
    let contents = bytes.and_then(|bytes| load::manifests(bytes, &view.name(path), settings).ok());
    let is_whole = |crd: Crd<'_>| {
        crd.object.at("spec.names.kind").is_known() && crd.versions().iter().any(|it| it.schema.is_map())
    };
    let objects =
        contents.into_iter().flat_map(|contents| contents.families).filter_map(|family| family.into_iter().next());
    objects.filter(|object| Crd::of(object).is_some_and(is_whole)).collect()
}

/// The groups of the CRDs in these files.
pub fn groups_defined_in(view: &View, changes: &Changes) -> Vec<String> {
    let files: Vec<&Path> = changes.paths().filter(|path| may_hold_manifests(path)).collect();
    view.prepare(files.iter().copied());
    let crds = files.par_iter().flat_map_iter(|path| crds_in(view, path, &Settings::default(), |_| true));
    crds.map(|crd| crd.at("spec.group").text().to_owned()).collect()
}
