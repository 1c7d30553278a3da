//! What the user has said about the inputs and the cluster.

pub mod typed;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ignore::gitignore::Gitignore;
use serde::Deserialize;

use crate::catalog::VersionSet;
use crate::model::{Identity, without_hash_suffix};
use crate::template::{Vars, hole};
use crate::text::glob_matches;

#[derive(Clone)]
pub struct Settings {
    pub versions: VersionSet,
    /// The inputs are part of a bundle, so absence proves nothing.
    pub partial: bool,
    /// Where objects that name no namespace go.
    pub namespace: Option<String>,
    pub vars: Vars,
    /// The files that `vars` came from, the last one winning.
    pub vars_files: Vec<String>,
    /// What those of the files give that git does not track.
    pub private_vars: Vars,
    /// Sources of CRDs that are used and not checked.
    pub crds: Vec<String>,
    /// Helm's values files.
    pub values: Vec<String>,
    pub release_name: Option<String>,
    pub kustomize_args: Vec<String>,
    /// Folders of packaged charts, in which a remote chart is looked for first.
    pub chart_folders: Vec<String>,
    /// For each run of another program.
    pub timeout: Duration,
    pub excludes: Option<Excludes>,
    /// The custom APIs that the cluster serves, as a chart asks for them: `group/version` and `group/version/Kind`.
    pub custom_apis: Vec<String>,
    pub mapping: Mapping,
    /// A build that needs the network is not tried.
    pub offline: bool,
    /// A build's output may come from an earlier run.
    pub uses_cache: bool,
    /// The files were found and not named, so some may be patches, and some folders alternatives to each other.
    pub is_found: bool,
    /// A chart that is offered to others is also rendered with its options set.
    pub searches_chart_options: bool,
    /// For a unit that nothing applies, what the repository's deployers would do to it if one did.
    pub finishing: Finishing,
}

/// What the deployers of a repository do to the objects that they apply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finishing {
    /// Some patch every object of a kind, so an object may leave fields to them.
    pub adds_fields: bool,
    pub fills_variables: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            versions: VersionSet::default(),
            partial: false,
            namespace: None,
            vars: Vars::new(),
            vars_files: Vec::new(),
            private_vars: Vars::new(),
            crds: Vec::new(),
            values: Vec::new(),
            release_name: None,
            kustomize_args: Vec::new(),
            chart_folders: Vec::new(),
            timeout: Duration::from_secs(60),
            excludes: None,
            custom_apis: Vec::new(),
            mapping: Mapping::default(),
            offline: false,
            uses_cache: false,
            is_found: false,
            searches_chart_options: true,
            finishing: Finishing::default(),
        }
    }
}

impl Settings {
    /// The settings that bear on the objects and the findings of a chart, as text for a key.
    pub fn description(&self) -> String {
        // Every field is named, so that a new one cannot be left out of the key unnoticed.
        let Self {
            versions,
            partial,
            namespace,
            vars,
            vars_files,
            private_vars,
            values,
            release_name,
            custom_apis,
            offline,
            is_found,
            finishing,
            crds: _,
            kustomize_args: _,
            chart_folders: _,
            timeout: _,
            excludes: _,
            mapping: _,
            uses_cache: _,
            searches_chart_options: _,
        } = self;

        let cluster = (versions, namespace, custom_apis, finishing);
        let inputs = (vars, vars_files, private_vars, values, release_name);
        format!("{cluster:?} {inputs:?} {partial} {offline} {is_found}")
    }
}

/// Patterns as in `.gitignore`, from the config file's folder.
#[derive(Clone)]
pub struct Excludes(pub Arc<Gitignore>);

impl Excludes {
    pub fn cover(&self, absolute: &Path, is_dir: bool) -> bool {
        let below = absolute.strip_prefix(self.0.path());
        below.is_ok_and(|below| {
            self.0
                .matched_path_or_any_parents(below, is_dir)
                .is_ignore()
        })
    }
}

/// The ways in which ours differs from upstream throughout, on purpose.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mapping {
    pub namespaces: BTreeMap<String, String>,
    pub name_prefix: String,
    pub registries: BTreeMap<String, String>,
    /// The objects that are one, upstream's first. The pair states them, beside its `map`.
    #[serde(skip)]
    pub matches: Vec<[ObjectName; 2]>,
    #[serde(skip)]
    pub tracked: Tracked,
}

impl Mapping {
    pub fn is_empty(&self) -> bool {
        self.namespaces.is_empty()
            && self.name_prefix.is_empty()
            && self.registries.is_empty()
            && self.matches.is_empty()
            && self.tracked.is_everything()
    }

    /// Our name for one of upstream's, if the matches that have it agree.
    pub fn matched_name(&self, theirs: &str) -> Option<&str> {
        let mut names = self
            .matches
            .iter()
            .filter(|[it, _]| it.name == theirs)
            .map(|[_, ours]| &ours.name[..]);
        names
            .next()
            .filter(|first| names.all(|other| other == *first))
    }
}

/// `Kind/name`, or `Kind namespace/name` as reports write it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectName {
    pub kind: String,
    namespace: Option<String>,
    pub name: String,
}

impl TryFrom<String> for ObjectName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (kind, rest) = text.split_once([' ', '/']).unwrap_or_default();
        let (namespace, name) = rest
            .split_once('/')
            .map_or((None, rest), |(namespace, name)| (Some(namespace), name));
        if !kind.starts_with(char::is_uppercase) || name.is_empty() || text.contains('*') {
            return Err(format!(
                "{text} must name one object, as Kind/name or Kind namespace/name"
            ));
        }
        Ok(Self {
            kind: kind.to_owned(),
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
        })
    }
}

impl std::fmt::Display for ObjectName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{}/{}", self.kind, self.name),
        }
    }
}

impl ObjectName {
    pub fn names(&self, object: &Identity) -> bool {
        let is_name = |name: &str| hole::display(name) == self.name;
        object.kind == self.kind
            && (is_name(&object.name) || is_name(without_hash_suffix(&object.name)))
            && self
                .namespace
                .as_ref()
                .is_none_or(|namespace| hole::display(&object.namespace) == **namespace)
    }
}

/// Globs for upstream's objects, as `--object` takes them. One that starts with `!` leaves objects out.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Tracked(#[serde(deserialize_with = "typed::list")] Vec<String>);

impl Tracked {
    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// The last glob that fits decides. If none does, the object is tracked unless the first glob is one that takes in.
    pub fn includes(&self, object: &Identity) -> bool {
        let verdict = |glob: &String| {
            let negated = glob.strip_prefix('!');
            answers_to(object, negated.unwrap_or(glob)).then_some(negated.is_none())
        };
        self.0
            .iter()
            .rev()
            .find_map(verdict)
            .unwrap_or_else(|| self.0.first().is_none_or(|it| it.starts_with('!')))
    }
}

/// Whether a glob fits an object's kind, its name, or both.
pub fn answers_to(object: &Identity, glob: &str) -> bool {
    let (kind, name) = (&object.kind, hole::display(&object.name));
    let names = [
        object.to_string(),
        format!("{kind} {name}"),
        format!("{kind}/{name}"),
        kind.clone(),
        name.into(),
    ];
    names.iter().any(|name| glob_matches(glob, name))
}
