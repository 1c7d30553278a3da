//! Renders a release (a chart with its values) for each Kubernetes version that can make a
//! difference, and parses the outputs into objects.
//!
//! Each output is split into documents, and each document gets a `Tracer`, which leads back to the
//! file that Helm says the document came from. A document that is the same for several versions is
//! parsed once, and its object records those versions.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::capabilities;
use super::chart_sources::ChartSources;
use super::error::HelmError;
use super::inputs::Inputs;
use super::output;
use super::trace::Tracer;
use crate::catalog::{KubeVersion, VersionSet};
use crate::failure::Failure;
use crate::load::Contents;
use crate::load::documents::{self, Chunk};
use crate::model::Provenance;
use crate::text::File;
use crate::yaml;

/// The most versions that are rendered. Each takes one bit of a document's `variants`, which is a
/// `u32`.
const MAX_VERSIONS: usize = 32;

/// The objects that a release renders to.
pub fn render(inputs: &Inputs<'_>) -> Result<Contents, HelmError> {
    let depends_on_version = inputs.may_mention(&["Capabilities", "kubeVersion"]);
    let version_count = if depends_on_version && !inputs.is_trial {
        MAX_VERSIONS
    } else {
        1
    };
    let newest_first = inputs.settings.versions.iter().rev();
    let versions: Vec<KubeVersion> = newest_first.take(version_count).collect();

    let to_render = capabilities::versions_to_render(inputs, &versions);

    // All results are collected, so that the error which is reported does not depend on the
    // threads.
    let outputs: Vec<Result<Arc<String>, HelmError>> = to_render
        .par_iter()
        .map(|version| output::rendered_text(inputs, *version))
        .collect();

    let mut tracers = Tracers::new(inputs);
    let mut chunks = Vec::new();
    for (index, output) in outputs.into_iter().enumerate() {
        let version_bit = 1 << index;
        add_documents(&output?, version_bit, &mut tracers, &mut chunks);
    }

    let chunks = documents::merge_equal(chunks);
    let mut contents = documents::from_chunks(&inputs.chart_yaml, &chunks, inputs.settings)
        .map_err(Failure::from)?;
    if depends_on_version {
        for object in contents.families.iter_mut().flatten() {
            object.rendered_for = Some(versions_in(object.variants, &versions));
        }
    }

    contents.read_from(&tracers.files());
    let values_files = inputs
        .layers
        .iter()
        .map(|layer| layer.document.provenance.file());
    contents.note_comments(values_files);
    Ok(contents)
}

/// Adds a chunk for each document of one output. `variant` is the bit of that output's version.
fn add_documents(
    output: &Arc<String>,
    variant: u32,
    tracers: &mut Tracers<'_>,
    chunks: &mut Vec<Chunk>,
) {
    let mut source = "";

    for range in yaml::split(output) {
        // Of a file of CRDs, only the first document says where it is from.
        if let Some(named) = source_comment(&output[range.clone()]) {
            source = named;
        }

        chunks.push(Chunk {
            text: Arc::clone(output),
            range,
            provenance: tracers.provenance_of(source),
            variants: variant,
        });
    }
}

/// The file that Helm names at the top of a document: `# Source: web/templates/service.yaml`.
fn source_comment(document: &str) -> Option<&str> {
    let mut first_lines = document.lines().take(3);
    first_lines.find_map(|line| line.strip_prefix("# Source: "))
}

/// The versions whose bits are set in `variants`.
fn versions_in(variants: u32, versions: &[KubeVersion]) -> VersionSet {
    versions
        .iter()
        .enumerate()
        .filter(|(index, _)| variants & (1 << index) != 0)
        .map(|(_, version)| *version)
        .collect()
}

/// One tracer for each file that produced a document, shared by all the documents of that file.
struct Tracers<'a> {
    inputs: &'a Inputs<'a>,
    chart: Arc<ChartSources>,
    /// By the text of the `# Source:` comment.
    by_source: BTreeMap<String, Provenance>,
}

impl<'a> Tracers<'a> {
    fn new(inputs: &'a Inputs<'a>) -> Self {
        Self {
            inputs,
            chart: Arc::new(ChartSources::new(&inputs.files, &inputs.layers)),
            by_source: BTreeMap::new(),
        }
    }

    fn provenance_of(&mut self, source: &str) -> Provenance {
        if let Some(provenance) = self.by_source.get(source) {
            return provenance.clone();
        }

        let tracer = Tracer::new(source, self.inputs, &self.chart);
        let provenance = Provenance::Built(Arc::new(tracer));
        self.by_source.insert(source.to_owned(), provenance.clone());
        provenance
    }

    /// The file that each tracer points at.
    fn files(&self) -> Vec<Arc<File>> {
        self.by_source
            .values()
            .map(|provenance| Arc::clone(provenance.file()))
            .collect()
    }
}
