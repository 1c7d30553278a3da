//! Gets the text that Helm renders for a release (a chart with its values), while running Helm as
//! seldom as possible.
//!
//! The text is looked up by a digest of all the inputs: first among this run's outputs, then in the
//! cache on disk. Only then is Helm run. A chart that may use randomness or the clock is rendered
//! twice, and what differs becomes a hole, the marker for an unknown value.

use std::sync::Arc;

use super::chart::SCHEMA;
use super::command::TemplateCommand;
use super::error::HelmError;
use super::inputs::Inputs;
use super::schema_references;
use super::unknown_values::{self, STAND_INS};
use super::volatile;
use crate::build::cache_slot;
use crate::cache::{self, Digest};
use crate::catalog::KubeVersion;
use crate::files::Stamp;
use crate::program::{self, Fault};
use crate::template::hole;

/// What a trial gives Helm for an unknown value. It becomes a hole again in the output.
const UNKNOWN: &str = "kcheckunknown";

/// What starts an entry of the cache that holds Helm's refusal of a trial. No output of Helm's starts so.
const REFUSED: &str = "refused:";

/// The rendered text, with a hole for whatever would be different next time.
pub fn rendered_text(inputs: &Inputs<'_>, version: KubeVersion) -> Result<Arc<String>, HelmError> {
    let digest = digest_of(inputs, version);

    // This run also remembers failures. Their messages name the chart's folder, so the folder is
    // part of the key.
    let folder = inputs.chart_dir().as_os_str().as_encoded_bytes();
    let key = cache::digest([&digest, folder]);

    inputs
        .view
        .once_with_error(key, || cached_or_rendered(inputs, version, &digest))
}

/// A digest of everything that decides the output for this version.
fn digest_of(inputs: &Inputs<'_>, version: KubeVersion) -> Digest {
    // In a copy, packages are unpacked, and the chart's .helmignore then covers their files.
    let chart_files = &inputs.files.by_path;
    let reads_packages = inputs.view.is_as_on_disk()
        && !inputs.files.differs_from_folder
        && chart_files.values().any(|file| file.is_packed);

    let options = format!(
        "{version} {:?} {:?} {:?} {:?} {:?} {} {} {reads_packages}",
        inputs.custom_apis,
        inputs.release.namespace,
        inputs.release.name,
        inputs.release.options,
        inputs.assignments,
        inputs.values_files.len(),
        inputs.is_trial,
    );

    let mut parts: Vec<&[u8]> = Vec::new();
    for (path, file) in chart_files {
        parts.push(path.as_os_str().as_encoded_bytes());
        parts.push(&file.bytes);
    }
    for file in &inputs.values_files {
        parts.push(file.text.as_bytes());
    }
    parts.push(options.as_bytes());

    cache::digest(parts)
}

fn cached_or_rendered(
    inputs: &Inputs<'_>,
    version: KubeVersion,
    digest: &Digest,
) -> Result<String, HelmError> {
    if !is_cacheable(inputs) {
        return render_and_mask(inputs, version);
    }
    let Some(slot) = cache_slot(
        &[("helm", &["version"])],
        digest,
        inputs.view,
        inputs.settings,
    ) else {
        return render_and_mask(inputs, version);
    };

    if let Some(text) = slot.read() {
        return match text.strip_prefix(REFUSED) {
            Some(message) => Err(HelmError::new(
                Fault::Failed(message.to_owned()),
                "render it",
            )),
            None => Ok(text),
        };
    }
    let result = render_and_mask(inputs, version);

    // If the folder was edited meanwhile, Helm may have read other bytes than the digest has.
    let is_unchanged = inputs.stamp.is_none() || inputs.stamp == Stamp::of(inputs.chart_dir());
    if is_unchanged {
        match &result {
            Ok(text) => slot.write(text),
            // Helm refuses many trials of a sound chart, so a warm run would repeat them all.
            Err(error) if inputs.is_trial && error.is_of_template() => {
                slot.write(&format!("{REFUSED}{}", error.failure.message));
            }
            Err(_) => {}
        }
    }

    result
}

/// Whether the digest decides the output. It does not if a file could not be read, a template reads
/// the clock, or a schema of values refers to another file.
fn is_cacheable(inputs: &Inputs<'_>) -> bool {
    // Without a stamp, an edit to the folder during the render would go unnoticed.
    if inputs.stamp.is_none() && inputs.view.is_as_on_disk() && inputs.release.remote.is_none() {
        return false;
    }
    if inputs.files.has_unreadable_files {
        return false;
    }
    if inputs
        .possible_templates()
        .any(|file| volatile::reads_clock(&file.text))
    {
        return false;
    }

    !inputs
        .files
        .texts()
        .any(|(path, file)| path.ends_with(SCHEMA) && schema_references::refers_outside(file))
}

/// Runs Helm. If the output may vary, runs it twice and replaces what varies with holes.
fn render_and_mask(inputs: &Inputs<'_>, version: KubeVersion) -> Result<String, HelmError> {
    let command = TemplateCommand::new(inputs, version)?;
    if inputs.is_trial {
        let text = command.run(UNKNOWN)?;
        return Ok(text.replace(UNKNOWN, &hole::marker("")));
    }
    if !inputs.may_mention(volatile::FUNCTIONS) && !unknown_values::are_among(inputs) {
        return command.run(STAND_INS[0]);
    }

    // Other builds may be waiting for this result. In the thread pool, this thread could pick up
    // one of those builds while it waits, so the two runs stay outside the pool.
    let (second, first) =
        program::together(|| command.run(STAND_INS[1]), || command.run(STAND_INS[0]));
    let first = first?;
    let second = second?;

    let templates = inputs.possible_templates().map(|file| file.text.as_str());
    Ok(volatile::mask(
        &first,
        &second,
        &volatile::clock_keys(templates),
    ))
}
