//! Reads all that decides Helm's output for a release (a chart with its values, name and
//! namespace): the chart's files, the values, and the custom APIs that the cluster is taken to
//! serve. These inputs are read once, and serve every run of Helm on the release.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::chart::CHART;
use super::chart_tree::ChartTree;
use super::files::{ChartFiles, is_crd};
use super::loaded_chart::LoadedChart;
use super::release::{Release, Values};
use super::values::{Layer, Layers};
use super::{assignment, deciding_files};
use crate::failure::Result;
use crate::files::{Stamp, View};
use crate::load::{self, documents};
use crate::model::{Crd, Document, Node};
use crate::redact;
use crate::settings::Settings;
use crate::text::File;
use crate::yaml::Id;

/// A release, read into memory.
#[derive(Clone)]
pub struct Inputs<'a> {
    pub release: &'a Release,
    /// Where the files are read from: the work tree, git's index or a commit.
    pub view: &'a View,
    pub settings: &'a Settings,
    /// For a remote chart, which the user cannot edit, it is the file that asks for the release.
    pub chart_yaml: Arc<File>,
    pub chart: Arc<LoadedChart>,
    /// Those of the chart's files that can change the output. They may be changed for a render.
    pub files: ChartFiles,
    pub charts: Arc<ChartTree>,
    /// What Helm is given with `--values`, in order.
    pub values_files: Vec<Arc<File>>,
    /// What Helm is given with `--set` and its like, in order.
    pub assignments: Vec<Assignment<'a>>,
    /// The chart's defaults and those values files, parsed.
    pub layers: Arc<Layers>,
    /// What `.Capabilities.APIVersions` has besides the APIs of Kubernetes itself.
    pub custom_apis: BTreeSet<String>,
    /// Whether this is one of many renders that try a chart's options, for which Helm runs only once.
    pub is_trial: bool,
    /// Whether a render that was to settle a doubt failed for a cause that may pass.
    pub met_passing_fault: bool,
}

/// One value on Helm's command line.
#[derive(Clone, Debug)]
pub enum Assignment<'a> {
    /// `key=value`, where Helm infers the value's type.
    Typed(&'a str),
    /// `key=value`, where the value is a string.
    String(&'a str),
    /// A key, and the text of a file.
    Text(&'a str, Arc<String>),
}

impl<'a> Inputs<'a> {
    pub fn read(release: &'a Release, view: &'a View, settings: &'a Settings) -> Result<Self> {
        let chart_dir = &release.chart.folder;
        let chart_yaml = match &release.remote {
            Some(remote) => Arc::clone(&remote.written_at.file),
            None => view.text(&chart_dir.join(CHART))?,
        };

        let chart = LoadedChart::of(release, view, settings)?;
        let values = GivenValues::read(release, &chart, view, settings)?;

        let mut inputs = Self {
            release,
            view,
            settings,
            chart_yaml,
            files: values.deciding_files(&chart),
            charts: chart.tree_for(release),
            chart,
            values_files: values.files,
            assignments: values.assignments,
            layers: Arc::new(values.layers),
            custom_apis: settings.custom_apis.iter().cloned().collect(),
            is_trial: false,
            met_passing_fault: false,
        };
        inputs
            .custom_apis
            .extend(release.options.api_versions.iter().cloned());
        if inputs.may_mention(&["APIVersions"]) {
            inputs.add_apis_of_own_crds();
        }

        Ok(inputs)
    }

    /// Helm installs the files in `crds/` first, so every later render finds their APIs.
    fn add_apis_of_own_crds(&mut self) {
        for (path, file) in self.files.texts() {
            if !is_crd(path) {
                continue;
            }

            for object in documents::objects_in(file, self.settings) {
                if let Some(crd) = Crd::of(&object) {
                    self.custom_apis.extend(crd.served_apis());
                }
            }
        }
    }

    pub fn chart_dir(&self) -> &'a Path {
        &self.release.chart.folder
    }

    /// Whether the chart's folder has changed since it was read, so that Helm may have seen other bytes there.
    pub fn is_folder_edited(&self) -> bool {
        self.chart.stamp.is_some() && self.chart.stamp != Stamp::of(self.chart_dir())
    }

    /// Whether the chart only holds helpers for other charts, and cannot be installed.
    pub fn is_library(&self) -> bool {
        let chart_yaml = self.files.document(Path::new(CHART));
        chart_yaml.is_some_and(|document| document.root().get("type").is("library"))
    }

    /// Whether the chart is one that `helm create --starter` copies, putting a name in place of a mark.
    pub fn is_starter(&self) -> bool {
        self.chart_yaml.text.contains("<CHARTNAME>")
    }

    /// The files that may hold template code. Through `tpl`, that is any values file, and any file
    /// of the chart that a template can read, but its CRDs.
    pub fn possible_templates(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files
            .texts()
            .filter(|(path, _)| !is_crd(path))
            .map(|(_, file)| file)
            .chain(&self.values_files)
    }

    /// Whether template code may use one of these words.
    pub fn may_mention(&self, words: &[&str]) -> bool {
        self.possible_templates()
            .any(|file| words.iter().any(|word| file.text.contains(word)))
    }
}

/// The values of a release, while they are being read.
#[derive(Default)]
struct GivenValues<'a> {
    files: Vec<Arc<File>>,
    assignments: Vec<Assignment<'a>>,
    layers: Layers,
}

impl<'a> GivenValues<'a> {
    /// Reads the chart's defaults, then the user's `--values`, then the release's own values.
    fn read(
        release: &'a Release,
        chart: &LoadedChart,
        view: &View,
        settings: &Settings,
    ) -> Result<Self> {
        let mut given = Self::default();
        if let Some(defaults) = &chart.defaults {
            given.layers.push(Layer {
                is_packed: release.remote.is_some(),
                ..Layer::of_defaults(Arc::clone(defaults))
            });
        }

        for name in &settings.values {
            given.add_file(name, view)?;
        }

        for values in &release.values {
            match values {
                Values::File(path) => given.add_file(&path.to_string_lossy(), view)?,
                Values::Inline(document, root) => given.add_inline(document, *root),
                Values::Assignment(text, place) => {
                    given.assignments.push(Assignment::Typed(text));
                    if let Some(layer) = assignment::typed_layer(text, place) {
                        given.layers.push(layer);
                    }
                }
                Values::StringAssignment(text, place) => {
                    given.assignments.push(Assignment::String(text));
                    if let Some(layer) = assignment::string_layer(text, place) {
                        given.layers.push(layer);
                    }
                }
                Values::FileAssignment(key, path) => {
                    let text = Arc::clone(&view.text(path)?.text);
                    given.assignments.push(Assignment::Text(key, text));
                }
            }
        }

        Ok(given)
    }

    /// The files of the chart that can change its output for these values.
    fn deciding_files(&self, chart: &LoadedChart) -> ChartFiles {
        let mut texts: Vec<&str> = self.files.iter().map(|it| it.text.as_str()).collect();
        for assignment in &self.assignments {
            texts.push(match assignment {
                Assignment::Typed(text) | Assignment::String(text) => text,
                Assignment::Text(_, text) => text.as_str(),
            });
        }

        if texts
            .iter()
            .any(|text| deciding_files::may_read_files(text))
        {
            return deciding_files::of(&chart.files, &texts);
        }
        chart.deciding_files.clone()
    }

    fn add_file(&mut self, name: &str, view: &View) -> Result<()> {
        let mut file = view.input(name)?;
        if view.is_private_input(name) {
            file = redact::as_private(&file);
        }

        // Helm says what is wrong with a file that cannot be parsed.
        if let Ok(Some(document)) = load::parse_data(&file) {
            self.layers.push(Layer::of_file(document));
        }

        self.files.push(file);
        Ok(())
    }

    /// Helm takes values only from files, so a mapping inside a manifest is written out as JSON.
    fn add_inline(&mut self, document: &Arc<Document>, root: Id) {
        let manifest_name = &document.provenance.file().name;
        let name = format!("{manifest_name}.{}.json", self.files.len());
        let json = Node::new(document, root).to_plain_json().to_string();
        self.files.push(File::new(name, json, Default::default()));

        self.layers
            .push(Layer::of_mapping(Arc::clone(document), root));
    }
}
