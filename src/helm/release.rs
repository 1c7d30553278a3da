//! A release, which is what Helm renders: a chart, with values, a name and a namespace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chart::Chart;
use super::subcharts;
use crate::files::{View, path_of};
use crate::model::{Document, Node};
use crate::paths;
use crate::remote::RemoteChart;
use crate::text::Place;
use crate::yaml::Id;

/// The name of a release that nobody has named, as in `helm template`.
pub const STAND_IN_NAME: &str = "release-name";

/// Helm refuses a release whose name is longer.
pub const LONGEST_RELEASE_NAME: usize = 53;

/// One installation of a chart.
#[derive(Clone)]
pub struct Release {
    /// For a remote chart, its folder is only a name.
    pub chart: Chart,
    /// Set if the chart is a package from a chart repository or a registry.
    pub remote: Option<Arc<RemoteRelease>>,
    /// The values to lay over the chart's defaults and the user's `--values`. The last one wins.
    pub values: Vec<Values>,
    /// `.Release.Name`. `None` means [`STAND_IN_NAME`].
    pub name: Option<String>,
    /// `.Release.Namespace`. `None` means `default`.
    pub namespace: Option<String>,
    pub options: RenderOptions,
    /// Whether other releases render the chart with a values file for each environment. If so, it
    /// is no error when this release, which has only the defaults, fails for lack of values.
    pub has_environments: bool,
    /// Whether a deployer that could not be followed gives the chart values. If so, it is no error
    /// when the templates fail without them.
    pub has_unseen_values: bool,
    /// Whether its deployer adds values that the repository lacks, as from a Secret. If so, a value
    /// that the schema asks for may be among them.
    pub has_partial_values: bool,
    /// Where the values start that others get as well, so that this chart need not read all of
    /// them. The start of a file stands for the whole file.
    pub shared_values: Vec<(String, usize)>,
}

/// A remote chart, with what asks for it.
pub struct RemoteRelease {
    pub chart: RemoteChart,
    /// What the user calls the release, as in `HelmRelease shop/web`.
    pub name: String,
    /// The line that names the chart's version, or else the chart.
    pub named_at: Place,
    /// Where the release is written, which may be another file.
    pub written_at: Place,
}

impl RemoteRelease {
    pub fn new(chart: RemoteChart, name: String, version: Node<'_>, written_at: Place) -> Self {
        Self {
            chart,
            name,
            named_at: version.place(),
            written_at,
        }
    }
}

/// How a deployer has Helm depart from a plain install.
#[derive(Clone, Debug, Default)]
pub struct RenderOptions {
    /// Whether the files in `crds/` are left out.
    pub skips_crds: bool,
    /// Whether the hooks for `helm test` are left out.
    pub skips_tests: bool,
    /// Whether the values are not held to any `values.schema.json`.
    pub skips_schemas: bool,
    /// More APIs for `.Capabilities.APIVersions`.
    pub api_versions: Vec<String>,
}

/// One source of a release's values.
#[derive(Clone)]
pub enum Values {
    File(PathBuf),
    /// A mapping inside a HelmRelease or an Application.
    Inline(Arc<Document>, Id),
    /// `key=value`, as `--set` takes it, and where the user wrote it.
    Assignment(String, Place),
    /// `key=value`, as `--set-string` takes it.
    StringAssignment(String, Place),
    /// A key, and the file whose text is its value, as for `--set-file`.
    FileAssignment(String, PathBuf),
}

impl Release {
    /// A release of the chart in this folder, with its default values.
    pub fn of_chart_at(folder: &Path) -> Self {
        Self {
            chart: Chart::at(folder),
            remote: None,
            values: Vec::new(),
            name: None,
            namespace: None,
            options: RenderOptions::default(),
            has_environments: false,
            has_unseen_values: false,
            has_partial_values: false,
            shared_values: Vec::new(),
        }
    }

    /// A release of a remote chart, with its default values.
    pub fn of_remote(remote: RemoteRelease) -> Self {
        // No folder of the user's has such a name. It holds no version, so that a release stays the same across a bump.
        let name = format!("{} of {}", remote.chart.name, remote.name);
        let folder = name.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), " ");

        Self {
            remote: Some(Arc::new(remote)),
            ..Self::of_chart_at(Path::new(&folder))
        }
    }

    /// The chart, or the dependencies of a local one, that must come over the network.
    pub fn remote_charts(&self, view: &View) -> Vec<RemoteChart> {
        match &self.remote {
            Some(remote) => vec![remote.chart.clone()],
            None => subcharts::remote_charts(&self.chart, view),
        }
    }

    /// For a chart that only wraps remote charts in values, the name of its folder, which is what a deployer of many such
    /// folders calls the release. `None` if a template of its own may use the name.
    pub fn name_of_wrapper(&self, view: &View) -> Option<String> {
        if self.remote.is_some() || self.remote_charts(view).is_empty() {
            return None;
        }

        let templates = view.all_below(&self.chart.folder.join("templates")).ok()?;
        for path in templates {
            let template = view.text(&path).ok()?;
            let text = template.text.replace(".Release.Namespace", "");
            if text.contains(".Release.Name") || text.contains("include ") {
                return None;
            }
        }

        let folder = paths::absolute(&self.chart.folder);
        let name = folder.file_name()?.to_str()?;
        let is_valid = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        (name.len() <= LONGEST_RELEASE_NAME && name.chars().all(is_valid)).then(|| name.to_owned())
    }

    /// All that is said of the release but the text of its values, for a key of the cache.
    pub(super) fn description(&self) -> String {
        // Every field is named, so that a new one cannot be left out of the key unnoticed.
        let Self {
            chart,
            remote,
            values,
            name,
            namespace,
            options,
            has_environments,
            has_unseen_values,
            has_partial_values,
            shared_values,
        } = self;

        let chart = (&chart.folder, remote.is_some(), has_environments);
        let files: Vec<Option<&Path>> = values.iter().map(Values::file).collect();
        let values = (files, has_unseen_values, has_partial_values, shared_values);
        format!("{chart:?} {values:?} {name:?} {namespace:?} {options:?}")
    }

    /// The paths of the release's values files, in their order.
    pub fn values_files(&self) -> impl Iterator<Item = &Path> {
        self.values.iter().filter_map(Values::file)
    }

    /// The folders of its chart and of the chart's local dependencies, and its values files.
    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        let mut reads = match &self.remote {
            Some(remote) => vec![path_of(&remote.named_at.file.name)],
            None => self.chart.reads(view),
        };
        reads.extend(self.values_files().map(Path::to_owned));
        for values in &self.values {
            if let Values::FileAssignment(_, path) = values {
                reads.push(path.clone());
            }
        }
        reads
    }
}

impl Values {
    fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Inline(..)
            | Self::Assignment(..)
            | Self::StringAssignment(..)
            | Self::FileAssignment(..) => None,
        }
    }
}
