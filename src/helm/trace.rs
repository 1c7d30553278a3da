//! Answers where a node of Helm's output came from, for reports and for edits.
//!
//! Helm says which file of the chart produced each document, and there is one [`Tracer`] for each
//! such file. The tracer parses the file with a marker for an unknown value in place of each
//! expression, and follows the node's path into the parsed objects. That yields a place to report.
//! An edit needs more, so for a template [`TemplateSource`] also follows includes and values.
//!
//! A file inside a package is someone else's, and no place ever points into it. Its nodes are at the user's value
//! behind them, or else at the line that names the chart.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::chart_sources::ChartSources;
use super::chart_tree::{ChartTree, Member};
use super::files::{is_crd, is_template};
use super::inputs::Inputs;
use super::template_source::TemplateSource;
use super::user_value;
use super::value_source::{printed_as, source_value, values_named_at};
use super::values::Layers;
use crate::build::source_objects::{self, NameMatch};
use crate::build::trace::{self, Traced};
use crate::load::documents;
use crate::model::{BuildTracer, ChartTemplate, Node, Object};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::text::{File, Place, Precision};

/// Traces the documents that Helm rendered from one file of a chart.
pub struct Tracer {
    /// The chart's folder, as reports name it.
    chart_name: String,
    chart_yaml: Arc<File>,
    /// The file as Helm's `# Source:` comment names it: `web/templates/service.yaml`.
    helm_path: String,
    charts: Arc<ChartTree>,
    /// The template or the file of CRDs. `None` if it is unknown, or inside a package.
    file: Option<Arc<File>>,
    /// The template, if it is inside a package and names values. It is read only for those names.
    packed_template: Option<Arc<File>>,
    /// The objects of that file. They are parsed when a place is first wanted, which a clean run
    /// never does.
    objects: OnceLock<Vec<Object>>,
    /// The chart's default values, and the values that override them.
    layers: Arc<Layers>,
    /// Set if that file is a template.
    template: Option<TemplateSource>,
    is_in_crds_folder: bool,
}

impl Tracer {
    /// `source` is the file as Helm's `# Source:` comment names it: `web/templates/service.yaml`.
    pub fn new(source: &str, inputs: &Inputs<'_>, chart: &Arc<ChartSources>) -> Self {
        let mut file = None;
        let mut packed_template = None;
        match inputs.files.named_in_source_comment(source) {
            Some(chart_file) if chart_file.is_packed => packed_template = chart_file.file.clone(),
            Some(chart_file) => file = chart_file.file.clone(),
            None => {}
        }
        packed_template.take_if(|file| !file.text.contains(".Values"));

        let mut template = None;
        if let Some(file) = &file
            && is_template(Path::new(source))
        {
            let is_of_subchart = source.contains("/charts/");
            template = Some(TemplateSource::new(chart, Arc::clone(file), is_of_subchart));
        }

        let (_top_chart, path_in_chart) = source.trim().split_once('/').unwrap_or_default();

        Self {
            chart_name: inputs.view.name(inputs.chart_dir()),
            chart_yaml: Arc::clone(&inputs.chart_yaml),
            helm_path: source.trim().to_owned(),
            charts: Arc::clone(&inputs.charts),
            file,
            packed_template,
            objects: OnceLock::new(),
            layers: Arc::clone(&chart.layers),
            template,
            is_in_crds_folder: is_crd(Path::new(path_in_chart)),
        }
    }

    /// The node of the file itself that produced a built node, or the nearest to it.
    fn trace(&self, built: Node<'_>) -> Option<Traced<'_>> {
        self.trace_in(self.file.as_ref()?, built)
    }

    fn trace_in(&self, file: &Arc<File>, built: Node<'_>) -> Option<Traced<'_>> {
        let parse = || documents::objects_in(file, &Settings::default());
        let objects = self.objects.get_or_init(parse);

        let path = trace::path_in_object(built);
        let roots = source_objects::matching(objects, path[0], NameMatch::Preferred);
        let by_position = true;
        let reaches = roots
            .iter()
            .map(|root| trace::follow(*root, &path, by_position));

        let best = trace::best_reach(reaches)?;
        Some(best.traced(built))
    }

    /// The chart or subchart that has the file.
    fn owner(&self) -> &Member {
        self.charts.owner_of(&self.helm_path)
    }

    /// The values that a packed template names at a node. `None` if it spells the node out.
    fn named_in_package(&self, built: Node<'_>) -> Option<Vec<Node<'_>>> {
        let template = self.packed_template.as_ref();
        match template.and_then(|file| self.trace_in(file, built)) {
            Some(traced) if traced.is_literal() && built.len() == 0 => None,
            Some(traced) if traced.is_exact => {
                Some(values_named_at(&self.layers, self.owner(), traced.node))
            }
            _ => Some(Vec::new()),
        }
    }
}

impl BuildTracer for Tracer {
    fn build_name(&self) -> &str {
        &self.chart_name
    }

    /// The file to point at when no line is known: the template, or else `Chart.yaml`.
    fn file(&self) -> &Arc<File> {
        self.file.as_ref().unwrap_or(&self.chart_yaml)
    }

    /// Where to report a built node.
    fn place(&self, node: Node<'_>) -> Place {
        let Some(named_at) = &self.owner().named_at else {
            return trace::place(self.trace(node), self.file());
        };

        // A report shows the line, so it must not be one that holds a Secret's value.
        if !node.is_secret()
            && let Some(value) = self.value_behind(node)
        {
            return value.place();
        }

        Place {
            precision: Precision::Nearest,
            ..named_at.clone()
        }
    }

    /// The node of a template or of the values that wrote this built node.
    fn source(&self, node: Node<'_>) -> Option<Node<'_>> {
        if let Some(template) = &self.template
            && let Some(source) = template.source(node)
        {
            return Some(source);
        }

        match self.trace(node) {
            Some(traced) if traced.is_literal() => Some(traced.node),
            _ => None,
        }
    }

    /// The node of the values that an expression put here. `None` if the template spells the node
    /// out, or if the output has no such node.
    fn value_behind(&self, node: Node<'_>) -> Option<Node<'_>> {
        if self.is_in_crds_folder {
            return None;
        }
        if self.owner().is_packed {
            return user_value::find(&self.layers, node, || self.named_in_package(node));
        }

        let traced = self.trace(node);
        if traced.is_some_and(Traced::is_literal) || !node.is_written() {
            return None;
        }

        let template_node = traced.map(|traced| traced.node);
        let value = source_value(&self.layers, self.owner(), node, template_node);

        // A template that only includes a library's has no node of its own.
        if value.is_none() && template_node.is_none() {
            return user_value::find(&self.layers, node, || Some(Vec::new()));
        }
        value
    }

    fn value_printed_as(&self, entry: Node<'_>) -> Option<Node<'_>> {
        printed_as(&self.layers, entry)
    }

    /// The values that may be part of this scalar, the likeliest first.
    fn source_values(&self, node: Node<'_>) -> Vec<Node<'_>> {
        match &self.template {
            Some(template) => template.source_values(node),
            None => Vec::new(),
        }
    }

    /// A chart has no patches.
    fn is_from_patch(&self, _node: Node<'_>) -> bool {
        false
    }

    /// Only patches and selectors restate an object's type, and a chart has neither.
    fn api_version_mentions(&self, _root: Node<'_>) -> Vec<Node<'_>> {
        Vec::new()
    }

    /// Whether a Secret in the file takes this value from a YAML anchor or a variable.
    fn gives_to_secret(&self, value: &str) -> bool {
        match &self.file {
            Some(file) => Redacted::new(file).gives_to_secret(value),
            None => false,
        }
    }

    fn is_in_crds_folder(&self) -> bool {
        self.is_in_crds_folder
    }

    /// What the template can say about its nodes. `None` if the file is no template.
    fn chart(&self) -> Option<&dyn ChartTemplate> {
        let template = self.template.as_ref()?;
        Some(template)
    }

    /// It names no version, so that a finding stays the same across a bump.
    fn foreign_source(&self, _node: Node<'_>) -> Option<String> {
        let owner = self.owner();
        if !owner.is_packed {
            return None;
        }

        // The path starts with the top chart's name, and each subchart adds `charts/NAME`.
        let in_chart = self.helm_path.split('/').skip(1 + 2 * owner.keys.len());
        let path: Vec<&str> = in_chart.collect();
        Some(format!("{} of the chart {}", path.join("/"), owner.name))
    }
}
