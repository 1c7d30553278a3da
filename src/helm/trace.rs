//! Answers where a node of Helm's output came from, for reports and for edits.
//!
//! Helm says which file of the chart produced each document, and there is one [`Tracer`] for each
//! such file. The tracer parses the file with a marker for an unknown value in place of each
//! expression, and follows the node's path into the parsed objects. That yields a place to report.
//! An edit needs more, so for a template [`TemplateSource`] also follows includes and values.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::chart_sources::ChartSources;
use super::files::{is_crd, is_template};
use super::inputs::Inputs;
use super::template_source::TemplateSource;
use super::value_source::source_value;
use super::values::Layers;
use crate::build::source_objects::{self, NameMatch};
use crate::build::trace::{self, Traced};
use crate::load::documents;
use crate::model::{BuildTracer, ChartTemplate, Node, Object};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::text::{File, Place};

/// Traces the documents that Helm rendered from one file of a chart.
pub struct Tracer {
    /// The chart's folder, as reports name it.
    chart_name: String,
    chart_yaml: Arc<File>,
    /// The template or the file of CRDs. `None` if it is unknown, or inside a package.
    file: Option<Arc<File>>,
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
        let file = match inputs.files.named_in_source_comment(source) {
            Some(chart_file) if !chart_file.is_packed => chart_file.file.clone(),
            _ => None,
        };

        let mut template = None;
        if let Some(file) = &file
            && is_template(Path::new(source))
        {
            let is_of_subchart = source.contains("/charts/");
            template = Some(TemplateSource::new(chart, Arc::clone(file), is_of_subchart));
        }

        Self {
            chart_name: inputs.view.name(inputs.chart_dir()),
            chart_yaml: Arc::clone(&inputs.chart_yaml),
            file,
            objects: OnceLock::new(),
            layers: Arc::clone(&chart.layers),
            template,
            is_in_crds_folder: is_crd(Path::new(source)),
        }
    }

    /// The node of the file itself that produced a built node, or the nearest to it.
    fn trace(&self, built: Node<'_>) -> Option<Traced<'_>> {
        let file = self.file.as_ref()?;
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
        trace::place(self.trace(node), self.file())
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
        let traced = self.trace(node);
        if traced.is_some_and(Traced::is_literal) || !node.is_written() {
            return None;
        }

        let template_node = traced.map(|traced| traced.node);
        source_value(&self.layers, node, template_node)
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
}
