//! What comparing two objects needs to know about their bundles (the sets of objects that they belong to) and the
//! user's settings.
//!
//! It is worked out once for an old and a new bundle, and shared by all their pairs of objects.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::lineage::Lineage;
use super::mapping::Mapper;
use crate::model::{Bundle, Crds, Identity, Object, without_hash_suffix};
use crate::settings::Settings;

/// What Helm calls a release that is given no name.
pub const UNNAMED: &str = "release-name";

/// Other names for objects. Two objects of one kind pair if they have the same.
pub type Aliases = HashMap<Arc<Identity>, String>;

/// The facts that hold for a whole comparison.
#[derive(Clone)]
pub struct Context<'a> {
    pub(in crate::diff) crds: &'a Crds<'a>,
    /// The namespace of an object that names no namespace.
    pub(in crate::diff) default_namespace: &'a str,
    /// The names, on either side, that carry kustomize's hash suffix.
    pub(in crate::diff) generated_names: HashSet<&'a str>,
    /// Some object on the new side comes from a template.
    pub(in crate::diff) new_has_templates: bool,
    /// The user's mapping from old names to new ones, if there is one.
    pub mapper: Option<Mapper<'a>>,
    /// What a common base, the release of upstream that both sides descend from, says about which objects and items
    /// correspond. It is set when there is such a base.
    pub(in crate::diff) lineage: Option<Lineage>,
    /// One side descends from the other, or both from a base, so a new name or kind need not be
    /// another object.
    pub(in crate::diff) has_base: bool,
    /// The name of the Helm release, which charts put in front of their objects' names.
    pub(in crate::diff) release_name: &'a str,
    pub(in crate::diff) aliases: Option<&'a Aliases>,
}

impl<'a> Context<'a> {
    /// The context for comparing two bundles that have no base.
    pub fn new(
        old: &'a Bundle,
        new: &'a Bundle,
        crds: &'a Crds<'a>,
        settings: &'a Settings,
    ) -> Self {
        let mut generated_names = HashSet::default();
        for object in old.objects().iter().chain(new.objects()) {
            if is_generated_kind(object) && without_hash_suffix(object.name()) != object.name() {
                generated_names.insert(object.name());
            }
        }

        let new_has_templates = new
            .objects()
            .iter()
            .any(|object| object.document.provenance.template().is_some());

        Self {
            crds,
            default_namespace: settings.namespace.as_deref().unwrap_or("default"),
            generated_names,
            new_has_templates,
            mapper: Mapper::new(&settings.mapping, old),
            lineage: None,
            has_base: false,
            aliases: None,
            release_name: settings.release_name.as_deref().unwrap_or(UNNAMED),
        }
    }

    /// This context for our own files at two commits, where a file that has lost its last
    /// expression is still the same template.
    pub fn of_one_project(self) -> Self {
        Self {
            new_has_templates: true,
            ..self
        }
    }

    /// This context for two environments, which give one object different names.
    pub fn with_aliases(self, aliases: &'a Aliases) -> Self {
        Self {
            aliases: Some(aliases),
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

/// Whether kustomize has a generator for this kind, which adds a hash suffix to the name.
pub fn is_generated_kind(object: &Object) -> bool {
    object.is("", "ConfigMap") || object.is("", "Secret")
}
