//! What the user has said about the inputs and the cluster.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ignore::gitignore::Gitignore;
use serde::Deserialize;

use crate::catalog::VersionSet;
use crate::template::Vars;

#[derive(Clone)]
pub struct Settings {
    pub versions: VersionSet,
    /// The inputs are part of a bundle, so absence proves nothing.
    pub partial: bool,
    /// Where objects that name no namespace go.
    pub namespace: Option<String>,
    pub vars: Vars,
    /// The files that those came from, the last one winning.
    pub vars_files: Vec<String>,
    /// Sources of CRDs that are used and not checked.
    pub crds: Vec<String>,
    /// Helm's values files.
    pub values: Vec<String>,
    pub release_name: Option<String>,
    pub kustomize_args: Vec<String>,
    /// For each run of another program.
    pub timeout: Duration,
    pub excludes: Option<Excludes>,
    /// The custom APIs that the cluster serves, as a chart asks for them: `group/version` and `group/version/Kind`.
    pub custom_apis: Vec<String>,
    pub mapping: Mapping,
    /// A build that needs the network is not tried.
    pub offline: bool,
    /// The files were found and not named, so some may be patches, and some folders alternatives to each other.
    pub is_found: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            versions: VersionSet::default(),
            partial: false,
            namespace: None,
            vars: Vars::new(),
            vars_files: Vec::new(),
            crds: Vec::new(),
            values: Vec::new(),
            release_name: None,
            kustomize_args: Vec::new(),
            timeout: Duration::from_secs(60),
            excludes: None,
            custom_apis: Vec::new(),
            mapping: Mapping::default(),
            offline: false,
            is_found: false,
        }
    }
}

/// Patterns as in `.gitignore`, from the config file's folder.
#[derive(Clone)]
pub struct Excludes(pub Arc<Gitignore>);

impl Excludes {
    pub fn cover(&self, absolute: &Path, is_dir: bool) -> bool {
        let below = absolute.strip_prefix(self.0.path());
        below.is_ok_and(|below| self.0.matched_path_or_any_parents(below, is_dir).is_ignore())
    }
}

/// The ways in which ours differs from upstream throughout, on purpose.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mapping {
    pub namespaces: BTreeMap<String, String>,
    pub name_prefix: String,
    pub registries: BTreeMap<String, String>,
}
