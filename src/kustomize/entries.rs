//! The items of a kustomization file's lists, each as a struct with the fields that kustomize documents.
//!
//! A field is a `Node` and not a string, because findings and edits need its place in the file. Nothing here is
//! validated: kustomize itself says what is wrong with a kustomization.

use std::path::{Path, PathBuf};

use crate::files::View;
use crate::model::Node;

/// The three lists in which a kustomization can have patches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatchList {
    Patches,
    Json6902,
    StrategicMerge,
}

impl PatchList {
    pub fn key(self) -> &'static str {
        match self {
            Self::Patches => "patches",
            Self::Json6902 => "patchesJson6902",
            Self::StrategicMerge => "patchesStrategicMerge",
        }
    }
}

/// An item of a list of patches. In `patchesStrategicMerge` it is a plain string, and has none of the fields.
#[derive(Clone, Copy)]
pub struct PatchEntry<'a> {
    /// The whole item.
    pub node: Node<'a>,
    /// The file that holds the patch.
    pub path: Option<Node<'a>>,
    /// The patch itself, as a string.
    pub patch: Option<Node<'a>>,
    /// Which objects the patch is for. Without a target, it is for the object that it names.
    pub target: Option<Node<'a>>,
}

/// Where the text of a patch is.
pub enum PatchText<'a> {
    /// In this string of the kustomization file.
    Inline(Node<'a>),
    /// In this file, relative to the kustomization's folder.
    File(&'a str),
}

impl<'a> PatchEntry<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self {
            node,
            path: node.find("path"),
            patch: node.find("patch"),
            target: node.find("target"),
        }
    }

    /// Where the patch is written. A plain string is the patch itself if it has several lines, and a path otherwise.
    pub fn text(self) -> PatchText<'a> {
        let string = self.patch.or(self.path).unwrap_or(self.node);

        if string.name() == "patch" || string.text().contains('\n') {
            PatchText::Inline(string)
        } else {
            PatchText::File(string.text())
        }
    }
}

/// An item of `images`, which changes each image that has this name.
#[derive(Clone, Copy)]
pub struct ImageEntry<'a> {
    /// The whole item.
    pub node: Node<'a>,
    pub name: Node<'a>,
    pub new_name: Option<Node<'a>>,
    pub new_tag: Option<Node<'a>>,
    pub digest: Option<Node<'a>>,
}

impl<'a> ImageEntry<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self {
            node,
            name: node.get("name"),
            new_name: node.find("newName"),
            new_tag: node.find("newTag"),
            digest: node.find("digest"),
        }
    }
}

/// An item of `replicas`, which scales the workload that has this name.
#[derive(Clone, Copy)]
pub struct ReplicasEntry<'a> {
    pub name: Node<'a>,
    pub count: Option<Node<'a>>,
}

impl<'a> ReplicasEntry<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self {
            name: node.get("name"),
            count: node.find("count"),
        }
    }
}

/// An item of `replacements`, which copies a field of one object into others.
#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    source: Option<Node<'a>>,
    targets: Node<'a>,
}

impl<'a> Replacement<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self {
            source: node.find("source"),
            targets: node.get("targets"),
        }
    }

    /// The `select` of each target, and then the `source`. Each selects objects as a patch's `target` does.
    pub fn selectors(self) -> impl Iterator<Item = Node<'a>> {
        let targets = self.targets.items();
        let selectors = targets.filter_map(|target| target.find("select"));
        selectors.chain(self.source)
    }
}

/// The kinds of object that kustomize can generate from files and literals.
#[derive(Clone, Copy)]
pub enum GeneratorKind {
    ConfigMap,
    Secret,
}

impl GeneratorKind {
    /// The generator that makes objects of this `kind`, if there is one.
    pub fn of_object(kind: &str) -> Option<Self> {
        match kind {
            "ConfigMap" => Some(Self::ConfigMap),
            "Secret" => Some(Self::Secret),
            _ => None,
        }
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::ConfigMap => "configMapGenerator",
            Self::Secret => "secretGenerator",
        }
    }
}

/// An item of `configMapGenerator` or `secretGenerator`.
#[derive(Clone, Copy)]
pub struct Generator<'a> {
    pub name: Node<'a>,
    /// A list of files, each of which holds one value.
    pub files: Node<'a>,
    /// A list of files with `KEY=value` lines.
    pub envs: Node<'a>,
    /// The older way to name a single such file.
    pub env: Node<'a>,
}

impl<'a> Generator<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self {
            name: node.get("name"),
            files: node.get("files"),
            envs: node.get("envs"),
            env: node.get("env"),
        }
    }

    /// The paths of its files with `KEY=value` lines.
    pub fn env_files(self) -> impl Iterator<Item = &'a str> {
        self.envs.strings().chain(self.env.str())
    }
}

/// The path in an item of a generator's `files`, which is either `path` or `key=path`.
pub fn path_without_key(item: &str) -> &str {
    item.rsplit('=').next().unwrap_or(item)
}

/// A chart that kustomize has Helm render. A string field is empty if the field is not given.
#[derive(Clone, Copy)]
pub struct HelmChart<'a> {
    /// The whole item.
    pub node: Node<'a>,
    pub name: &'a str,
    pub repository: &'a str,
    pub version: &'a str,
    pub values_file: Node<'a>,
    pub values_inline: Node<'a>,
    pub additional_values_files: Node<'a>,
}

impl<'a> HelmChart<'a> {
    /// The folder in which kustomize looks for charts, unless `chartHome` names another.
    pub const DEFAULT_HOME: &'static str = "charts";

    /// Reads an item of `helmCharts`, or one of `helmChartInflationGenerator`, which has older names for the fields.
    pub fn new(node: Node<'a>) -> Self {
        Self {
            node,
            name: under_either(node, "name", "chartName").text(),
            repository: under_either(node, "repo", "chartRepoUrl").text(),
            version: under_either(node, "version", "chartVersion").text(),
            values_file: under_either(node, "valuesFile", "values"),
            values_inline: under_either(node, "valuesInline", "valuesLocal"),
            additional_values_files: node.get("additionalValuesFiles"),
        }
    }

    /// The folder of charts of a plugin's configuration. `None` unless that plugin renders a chart.
    pub fn home_of_generator(plugin: Node<'_>) -> Option<&str> {
        if !plugin.get("kind").is("HelmChartInflationGenerator") {
            return None;
        }
        Some(plugin.get("chartHome").str().unwrap_or(Self::DEFAULT_HOME))
    }

    /// Where kustomize looks for the chart, given the folder of all charts.
    pub fn folder_in(self, home: &Path) -> PathBuf {
        if self.repository.is_empty() || self.version.is_empty() {
            return home.join(self.name);
        }

        let versioned = format!("{}-{}", self.name, self.version);
        home.join(versioned).join(self.name)
    }

    /// Whether kustomize would download the chart.
    pub fn needs_pull(self, home: &Path, view: &View) -> bool {
        !self.repository.is_empty() && !view.is_folder(&self.folder_in(home))
    }
}

fn under_either<'a>(map: Node<'a>, key: &'a str, older_key: &'a str) -> Node<'a> {
    map.find(key).unwrap_or_else(|| map.get(older_key))
}
