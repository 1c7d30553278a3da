//! Lists the charts that a build has Helm render, and describes each remote one as a release.
//!
//! A chart is an item of `helmCharts` or of the older `helmChartInflationGenerator`, or else the configuration of the
//! plugin behind those two.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::address;
use super::entries::HelmChart;
use super::kustomization::{Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use crate::files::View;
use crate::helm::{Release, RemoteRelease, Values};
use crate::model::{Document, Node};
use crate::remote::RemoteChart;
use crate::yaml::Id;

/// One chart of a build, where it is written.
#[derive(Clone)]
pub struct ChartEntry {
    document: Arc<Document>,
    node: Id,
    /// The folder of the kustomization that uses it.
    pub folder: PathBuf,
    /// The folder in which kustomize keeps charts.
    pub home: PathBuf,
}

impl Kustomization {
    /// A release for each remote chart that the user's own files name, whether or not it is at hand.
    pub fn remote_releases(&self, view: &View) -> Vec<Release> {
        let mut releases = Vec::new();

        for entry in in_build(self, view) {
            if entry.fields().needs_pull(&entry.home, view) {
                releases.push(entry.release());
            }
        }
        releases
    }
}

/// The charts of a kustomization, its local bases and its plugins.
pub fn in_build(kustomization: &Kustomization, view: &View) -> Vec<ChartEntry> {
    let mut entries = Vec::new();
    if kustomization.charts.is_empty() {
        return entries;
    }

    for path in kustomization.paths_of(Role::Kustomization) {
        let text = view.text(path).ok();
        let Some(file) = text.as_ref().and_then(KustomizationFile::parse) else {
            continue;
        };
        let folder = path.parent().unwrap_or(path);

        for chart in file.helm_charts() {
            entries.push(ChartEntry {
                document: Arc::clone(file.document()),
                node: chart.node.id(),
                folder: folder.to_owned(),
                home: folder.join(file.chart_home()),
            });
        }
        for plugin in file.plugins() {
            if plugin.text().contains('\n') {
                add_generators(Document::in_block(plugin), folder, &mut entries);
            }
        }
    }

    for (path, folder) in &kustomization.plugin_files {
        if let Ok(file) = view.text(path) {
            add_generators(
                Document::all_in(&file).unwrap_or_default(),
                folder,
                &mut entries,
            );
        }
    }
    entries
}

fn add_generators(plugins: Vec<Document>, folder: &Path, entries: &mut Vec<ChartEntry>) {
    for plugin in plugins {
        let Some(home) = HelmChart::home_of_generator(plugin.root()) else {
            continue;
        };

        entries.push(ChartEntry {
            home: folder.join(home),
            folder: folder.to_owned(),
            node: plugin.root().id(),
            document: Arc::new(plugin),
        });
    }
}

impl ChartEntry {
    pub fn fields(&self) -> HelmChart<'_> {
        HelmChart::new(Node::new(&self.document, self.node))
    }

    /// The value that names the chart's version, or else the chart.
    pub fn naming_node(&self) -> Node<'_> {
        let node = self.fields().node;
        let mut keys = ["version", "chartVersion", "name", "chartName"].into_iter();
        keys.find_map(|key| node.find(key)).unwrap_or(node)
    }

    /// Whether it is a plugin's configuration, and no item of a kustomization's list.
    pub fn is_plugin(&self) -> bool {
        self.fields().node.parent().is_none()
    }

    pub fn remote_chart(&self) -> RemoteChart {
        let fields = self.fields();
        RemoteChart {
            repository: fields.repository.trim_end_matches('/').to_owned(),
            name: fields.name.to_owned(),
            version: fields.version.to_owned(),
            ..RemoteChart::default()
        }
    }

    /// The locations in `valuesFile` and `additionalValuesFiles`.
    pub fn values_files(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields();
        let first = fields.values_file.str().into_iter();
        first.chain(fields.additional_values_files.strings())
    }

    /// The release that kustomize asks Helm for.
    pub fn release(&self) -> Release {
        let fields = self.fields();
        let given = |key: &'static str| fields.node.get(key).str().map(str::to_owned);

        let name = format!("chart {}", fields.name);
        let remote = RemoteRelease::new(
            self.remote_chart(),
            name,
            self.naming_node(),
            fields.node.place(),
        );

        let mut release = Release::of_remote(remote);
        release.name = given("releaseName");
        release.namespace = given("namespace");
        release.values = self.values();
        release.options.skips_crds = !fields.node.get("includeCRDs").is_true();
        release.options.skips_tests = fields.node.get("skipTests").is_true();

        let api_versions = fields.node.get("apiVersions").strings();
        release.options.api_versions = api_versions.map(str::to_owned).collect();

        // The release lacks a remote values file, which may hold what the schema requires.
        release.options.skips_schemas = self.values_files().any(address::is_http);
        release
    }

    /// The local values, with the one that wins last.
    fn values(&self) -> Vec<Values> {
        let fields = self.fields();
        let local_file = |location: &str| {
            if address::is_http(location) {
                return None;
            }
            Some(Values::File(self.folder.join(location)))
        };

        let mut values = Vec::new();
        values.extend(fields.values_file.str().and_then(local_file));

        if fields.values_inline.len() > 0 {
            let inline = Values::Inline(Arc::clone(&self.document), fields.values_inline.id());
            match fields.node.get("valuesMerge").text() {
                "replace" => values = vec![inline],
                "merge" => values.insert(0, inline),
                _ => values.push(inline),
            }
        }

        values.extend(
            fields
                .additional_values_files
                .strings()
                .filter_map(local_file),
        );
        values
    }
}
