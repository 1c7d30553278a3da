//! Holds the CRDs that a bundle (the objects that are applied together) does not have itself, and says which CRD wins
//! where several define one kind.
//!
//! The CRDs come from two places: the paths that the user names with `--crds` or in the config file, which may also
//! hold JSON Schemas, and the plain files elsewhere in the repository.

use std::sync::OnceLock;

use foldhash::HashSet;

use super::tree_search::TreeSearch;
use crate::cache::{self, Digest};
use crate::engine::plan::{CRD_KIND, CrdSources, has_word};
use crate::failure::Result;
use crate::files::View;
use crate::model::json_schema::JsonSchemas;
use crate::model::{Bundle, Crd, Crds, Object};
use crate::project::Source;
use crate::read::Loaded;

/// The definitions of custom resources that the whole run shares.
#[derive(Default)]
pub struct Definitions {
    /// What the paths that the user names hold.
    pub named: Bundle,
    /// The CRDs that a search of the repository found.
    pub in_tree: Bundle,
    json_schemas: JsonSchemas,
    digest: OnceLock<Digest>,
}

/// A file that holds a JSON Schema, and no CRD.
struct SchemaFile {
    name: String,
    bytes: Vec<u8>,
}

impl Definitions {
    /// Reads the CRDs and JSON Schemas that the user names.
    pub fn read_named(sources: &CrdSources) -> Result<Self> {
        let named = &sources.named;
        if named.paths.is_empty() {
            return Ok(Self::default());
        }

        let mut json_schemas = JsonSchemas::default();
        let mut loaded = Loaded::default();
        for (view, sources_of_path) in named.sources()? {
            view.prepare(sources_of_path.iter().filter_map(Source::path));

            let mut manifests = Vec::new();
            for source in sources_of_path {
                match as_json_schema(&source, &view) {
                    Some(schema) => json_schemas.add(schema.name, schema.bytes),
                    None => manifests.push(source),
                }
            }
            loaded.read(&view, manifests, &named.settings)?;
        }

        // A CRD that went unread would quietly leave its resources unchecked.
        loaded.require_all_read()?;
        if json_schemas.is_empty() {
            loaded.require_manifests(&named.paths)?;
        }

        Ok(Self {
            named: loaded.bundle,
            in_tree: Bundle::default(),
            json_schemas,
            digest: OnceLock::new(),
        })
    }

    /// Looks through the repository for the CRDs of these API groups.
    pub fn search_tree(&mut self, sources: &CrdSources, groups: &HashSet<&str>) -> Result<()> {
        self.search_again(&mut TreeSearch::default(), sources, groups)?;
        Ok(())
    }

    /// Like `search_tree`, but reads only what `search` has not seen. Returns whether the CRDs may differ from the last
    /// search.
    pub fn search_again(
        &mut self,
        search: &mut TreeSearch,
        sources: &CrdSources,
        groups: &HashSet<&str>,
    ) -> Result<bool> {
        let is_changed = search.update(sources, groups)?;
        if is_changed {
            self.in_tree = search.crds();
            self.digest.take();
        }
        Ok(is_changed)
    }

    /// The CRDs for a bundle's objects. Its own win over the named ones, and both over those found in the repository.
    pub fn for_bundle<'a>(&'a self, own: &'a Bundle) -> Crds<'a> {
        let mut crds = Crds::new(&[own, &self.named]);

        // A CRD that the user names, or that is in a bundle which Helm or kustomize built, is the one applied: the
        // repository's other copies of it are left out. Beside a CRD among plain files they stay, as alternatives.
        let settled = if own.objects().iter().any(Object::is_built) {
            Crds::new(&[own, &self.named])
        } else {
            Crds::new(&[&self.named])
        };
        crds.add_last_resorts(&self.in_tree, &settled);

        crds.json_schemas = Some(&self.json_schemas);
        crds
    }

    /// A digest of all that decides what `for_bundle` gives.
    pub fn digest_with(&self, own: &Bundle) -> Digest {
        let shared = self.digest.get_or_init(|| {
            let schemas = cache::digest(self.json_schemas.contents());
            cache::digest([crd_digest(&self.named), crd_digest(&self.in_tree), schemas])
        });

        let is_built = own.objects().iter().any(Object::is_built);
        cache::digest([&shared[..], &crd_digest(own), &[u8::from(is_built)]])
    }

    /// The APIs of the named CRDs, which a chart finds in `.Capabilities.APIVersions`.
    pub fn served_apis(&self) -> Vec<String> {
        let crds = self.named.objects().iter().filter_map(Crd::of);
        crds.flat_map(Crd::served_apis).collect()
    }
}

/// A digest of a bundle's CRDs in their order, with the names of their files.
fn crd_digest(bundle: &Bundle) -> Digest {
    let mut digests = Vec::new();

    for crd in bundle.objects().iter().filter_map(Crd::of) {
        let file = crd.object.document.provenance.file();
        let content = crd.object.root().to_plain_json().to_string();
        digests.push(cache::digest([&file.name, &content]));
    }
    cache::digest(digests)
}

/// Reads a source that is named like a JSON Schema, unless it turns out to be a CRD written as JSON.
fn as_json_schema(source: &Source, view: &View) -> Option<SchemaFile> {
    let Source::File(path) = source else {
        return None;
    };

    let name = view.name(path);
    if !JsonSchemas::is_named_as_one(&name) {
        return None;
    }

    let bytes = view.bytes(path).ok()?;
    if has_word(&bytes, "openAPIV3Schema") && has_word(&bytes, CRD_KIND) {
        return None;
    }
    Some(SchemaFile { name, bytes })
}
