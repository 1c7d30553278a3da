//! What comparing two objects needs to know about their bundles.

use foldhash::HashSet;

use super::lineage::Lineage;
use super::mapping::Mapper;
use crate::model::{Bundle, Crds, Object, without_hash_suffix};
use crate::settings::Settings;

/// What Helm calls a release that is given no name.
pub const UNNAMED: &str = "release-name";

/// What comparing two objects needs to know about their bundles.
#[derive(Clone)]
pub struct Context<'a> {
    pub(in crate::diff) crds: &'a Crds<'a>,
    pub(in crate::diff) default_namespace: &'a str,
    /// The names that carry kustomize's hash suffix.
    pub(in crate::diff) generated_names: HashSet<&'a str>,
    pub(in crate::diff) ours_has_templates: bool,
    pub mapper: Option<Mapper<'a>>,
    /// Set when there is a base.
    pub(in crate::diff) lineage: Option<Lineage>,
    /// One side descends from the other, or both from a base, so a new name or kind need not be another object.
    pub(in crate::diff) has_base: bool,
    pub(in crate::diff) release_name: &'a str,
}

impl<'a> Context<'a> {
    pub fn new(
        upstream: &'a Bundle,
        ours: &'a Bundle,
        crds: &'a Crds<'a>,
        settings: &'a Settings,
    ) -> Self {
        let objects = upstream.objects().iter().chain(ours.objects());
        let names = objects
            .filter(|object| is_generated_kind(object))
            .map(Object::name);
        Self {
            crds,
            default_namespace: settings.namespace.as_deref().unwrap_or("default"),
            generated_names: names
                .filter(|name| without_hash_suffix(name) != *name)
                .collect(),
            ours_has_templates: ours
                .objects()
                .iter()
                .any(|object| object.document.provenance.template().is_some()),
            mapper: Mapper::new(&settings.mapping, upstream),
            lineage: None,
            has_base: false,
            release_name: settings.release_name.as_deref().unwrap_or(UNNAMED),
        }
    }

    /// For our own files at two commits, where a file that has lost its last expression is still the same template.
    pub fn of_one_project(self) -> Self {
        Self {
            ours_has_templates: true,
            ..self
        }
    }

    /// This context without the mapping and the base, for comparing two versions of one side.
    pub fn unmapped(&self) -> Self {
        Self {
            mapper: None,
            lineage: None,
            has_base: false,
            generated_names: self.generated_names.clone(),
            ..*self
        }
    }
}

pub fn is_generated_kind(object: &Object) -> bool {
    object.is("", "ConfigMap") || object.is("", "Secret")
}
