//! One parsed `kustomization.yaml`, with a method for each field that kcheck reads.
//!
//! The methods return typed entries that point into the parsed document, so calling one copies and parses nothing. A
//! field that is missing, or has the wrong type, reads as empty.

use std::sync::Arc;

use super::entries::{
    Generator, GeneratorKind, HelmChart, ImageEntry, PatchEntry, PatchList, Replacement,
    ReplicasEntry,
};
use crate::load;
use crate::model::{Document, Node};
use crate::text::File;

pub struct KustomizationFile {
    document: Arc<Document>,
}

impl KustomizationFile {
    /// Parses a file as kustomize would take it. `None` unless it is exactly one well-formed document.
    pub fn parse(file: &Arc<File>) -> Option<Self> {
        let document = load::parse_data(file).ok()??;
        Some(Self {
            document: Arc::new(document),
        })
    }

    /// Parses each document of a file, or returns no documents if the file is not well formed. There can be several in
    /// the file of a Flux or Argo CD object, which counts as a kustomization of the build that it changes.
    pub fn parse_all(file: &Arc<File>) -> Vec<Self> {
        let documents = Document::all_in(file).unwrap_or_default();
        documents
            .into_iter()
            .map(|document| Self {
                document: Arc::new(document),
            })
            .collect()
    }

    /// The whole document, for a search through fields of any name.
    pub fn root(&self) -> Node<'_> {
        self.document.root()
    }

    pub fn document(&self) -> &Arc<Document> {
        &self.document
    }

    /// The path of the file.
    pub fn file_name(&self) -> &str {
        &self.document.provenance.file().name
    }

    pub fn is_component(&self) -> bool {
        self.root().get("kind").is("Component")
    }

    /// Whether this is an object with a `spec`, such as Flux's and Argo CD's, and not a file that kustomize reads.
    pub fn is_custom_resource(&self) -> bool {
        self.root().get("spec").exists()
    }

    /// Whether a key begins with a capital. kustomize takes `Resources` for `resources`, and the methods here do not.
    pub fn has_capitalized_key(&self) -> bool {
        let mut entries = self.root().entries();
        entries.any(|(key, _)| key.starts_with(char::is_uppercase))
    }

    /// Whether it moves its resources to a namespace.
    pub fn sets_namespace(&self) -> bool {
        self.root().get("namespace").exists()
    }

    pub fn name_prefix(&self) -> &str {
        self.root().get("namePrefix").text()
    }

    pub fn name_suffix(&self) -> &str {
        self.root().get("nameSuffix").text()
    }

    /// The files, folders and addresses in `resources`.
    pub fn resources(&self) -> impl Iterator<Item = &str> {
        self.root().get("resources").strings()
    }

    /// The folders and addresses in `components`.
    pub fn components(&self) -> impl Iterator<Item = &str> {
        self.root().get("components").strings()
    }

    /// The entries of all three lists of patches.
    pub fn patches(&self) -> impl Iterator<Item = PatchEntry<'_>> {
        self.patches_in(PatchList::Patches)
            .chain(self.patches_in(PatchList::Json6902))
            .chain(self.patches_in(PatchList::StrategicMerge))
    }

    pub fn patches_in(&self, list: PatchList) -> impl Iterator<Item = PatchEntry<'_>> {
        self.items(list.key()).map(PatchEntry::new)
    }

    pub fn images(&self) -> impl Iterator<Item = ImageEntry<'_>> {
        self.items("images").map(ImageEntry::new)
    }

    pub fn replicas(&self) -> impl Iterator<Item = ReplicasEntry<'_>> {
        self.items("replicas").map(ReplicasEntry::new)
    }

    pub fn replacements(&self) -> impl Iterator<Item = Replacement<'_>> {
        self.items("replacements").map(Replacement::new)
    }

    /// The generators of ConfigMaps, and then those of Secrets.
    pub fn generators(&self) -> impl Iterator<Item = Generator<'_>> {
        self.generators_of(GeneratorKind::ConfigMap)
            .chain(self.generators_of(GeneratorKind::Secret))
    }

    pub fn generators_of(&self, kind: GeneratorKind) -> impl Iterator<Item = Generator<'_>> {
        self.items(kind.key()).map(Generator::new)
    }

    /// The configurations of plugins. Each is a path or, if it has several lines, the YAML itself.
    pub fn plugins(&self) -> impl Iterator<Item = Node<'_>> {
        self.items("generators")
            .chain(self.items("transformers"))
            .chain(self.items("validators"))
            .filter(|item| item.str().is_some())
    }

    /// Whether either list of charts has anything in it.
    pub fn lists_charts(&self) -> bool {
        let root = self.root();
        root.get("helmCharts").len() > 0 || root.get("helmChartInflationGenerator").len() > 0
    }

    /// The charts in `helmCharts`, and those in its older form, `helmChartInflationGenerator`.
    pub fn helm_charts(&self) -> impl Iterator<Item = HelmChart<'_>> {
        self.items("helmCharts")
            .chain(self.items("helmChartInflationGenerator"))
            .map(HelmChart::new)
    }

    /// The folder that holds the charts, relative to the kustomization's own.
    pub fn chart_home(&self) -> &str {
        let given = self.chart_home_node();
        given.map_or(HelmChart::DEFAULT_HOME, Node::text)
    }

    /// The `chartHome` that counts. With no `helmGlobals`, it is the last one in the older list of charts.
    pub fn chart_home_node(&self) -> Option<Node<'_>> {
        let given = match self.root().find("helmGlobals") {
            Some(globals) => globals.find("chartHome"),
            None => {
                let charts = self.items("helmChartInflationGenerator");
                charts.filter_map(|chart| chart.find("chartHome")).last()
            }
        };
        given.filter(|home| !home.text().is_empty())
    }

    /// The path of a custom OpenAPI schema.
    pub fn openapi_path(&self) -> Node<'_> {
        self.root().at("openapi.path")
    }

    /// For a Flux Kustomization: the name and value of each variable that Flux substitutes after the build.
    pub fn flux_variables(&self) -> impl Iterator<Item = (&str, Node<'_>)> {
        self.root().at("spec.postBuild.substitute").entries()
    }

    /// The untyped items of the list under a key.
    pub(super) fn items(&self, key: &'static str) -> impl Iterator<Item = Node<'_>> {
        self.root().get(key).items()
    }
}
