//! Gets the text that Helm renders for a release (a chart with its values), while running Helm as
//! seldom as possible.
//!
//! The text is looked up by a digest of all the inputs: first among this run's outputs, then in the
//! cache on disk, which also has failures. Only then is Helm run.
//! A chart that may use randomness or the clock is rendered
//! twice, and what differs becomes a hole, the marker for an unknown value.

use std::sync::Arc;

use super::chart::SCHEMA;
use super::command::{self, TemplateCommand};
use super::error::HelmError;
use super::inputs::Inputs;
use super::schema_references;
use super::unknown_values::{self, STAND_INS};
use super::volatile;
use crate::build::{FailureSlot, HELM, cache_slot, is_lasting, shared_fingerprint};
use crate::cache::{self, Digest, Slot};
use crate::catalog::KubeVersion;
use crate::program::{self, Fault};
use crate::template::hole;

/// What a trial gives Helm for an unknown value. It becomes a hole again in the output.
const UNKNOWN: &str = "kcheckunknown";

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
        parts.push(file.bytes.digest());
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
    let explain = |fault| command::explain(fault, inputs, version);

    let Some(slot) = slot_of(inputs, digest) else {
        let command = TemplateCommand::new(inputs, version)?;
        return render_and_mask(inputs, &command).map_err(|failed| explain(failed.fault));
    };
    if let Some(text) = slot.read() {
        return Ok(text);
    }

    let failure_slot = FailureSlot::beside(&slot, &wording_of_failure(inputs));
    if let Some(fault) = failure_slot.read() {
        return Err(kept(explain(fault)));
    }

    let command = TemplateCommand::new(inputs, version)?;
    let rendered = render_and_mask(inputs, &command);

    let is_unchanged = command.reads_copy() || !inputs.is_folder_edited();

    match rendered {
        Ok(text) => {
            if is_unchanged {
                slot.write(&text);
            }
            Ok(text)
        }
        Err(failed) if is_unchanged && failed.is_consistent && is_lasting(&failed.fault) => {
            failure_slot.write(&failed.fault);
            Err(kept(explain(failed.fault)))
        }
        Err(failed) => Err(explain(failed.fault)),
    }
}

fn kept(error: HelmError) -> HelmError {
    HelmError {
        is_kept: true,
        ..error
    }
}

/// A digest of all that decides Helm's output and the wording of its failures, Helm itself included. `None` if the cache
/// would not keep the output.
pub fn repeatable_digest(inputs: &Inputs<'_>, version: KubeVersion) -> Option<Digest> {
    if !inputs.settings.uses_cache || !is_cacheable(inputs) {
        return None;
    }

    let helm = shared_fingerprint(&HELM, inputs.view, inputs.settings)?;
    Some(cache::digest([
        &digest_of(inputs, version)[..],
        helm.as_bytes(),
        wording_of_failure(inputs).as_bytes(),
    ]))
}

fn slot_of(inputs: &Inputs<'_>, digest: &Digest) -> Option<Slot> {
    if !is_cacheable(inputs) {
        return None;
    }

    cache_slot(&HELM, digest, inputs.view, inputs.settings)
}

/// What Helm's message may depend on, although its output does not.
fn wording_of_failure(inputs: &Inputs<'_>) -> String {
    let values_files: Vec<_> = inputs.values_files.iter().map(|it| &it.name).collect();
    let is_on_disk = inputs.view.is_as_on_disk();
    format!("{:?} {values_files:?} {is_on_disk}", inputs.chart_dir())
}

/// Whether the digest decides the output. It does not if a file could not be read, a template reads
/// the clock, or a schema of values refers to another file.
fn is_cacheable(inputs: &Inputs<'_>) -> bool {
    // Without a stamp, an edit to the folder during the render would go unnoticed.
    let is_on_disk = inputs.view.is_as_on_disk() && inputs.release.remote.is_none();
    if is_on_disk && inputs.chart.stamp.is_none() {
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

/// A render that gave no output.
struct FailedRender {
    fault: Fault,
    /// Whether every run failed in this way. A random value may make one run fail and not the next.
    is_consistent: bool,
}

/// Runs Helm. If the output may vary, runs it twice and replaces what varies with holes.
fn render_and_mask(
    inputs: &Inputs<'_>,
    command: &TemplateCommand<'_>,
) -> Result<String, FailedRender> {
    let run_once = |stand_in| {
        command.run(stand_in).map_err(|fault| FailedRender {
            fault,
            is_consistent: true,
        })
    };
    if inputs.is_trial {
        return Ok(run_once(UNKNOWN)?.replace(UNKNOWN, &hole::marker("")));
    }

    let may_vary = inputs
        .possible_templates()
        .any(|file| volatile::may_vary(&file.text));
    if !may_vary && !unknown_values::are_among(inputs) {
        return run_once(STAND_INS[0]);
    }

    // Other builds may be waiting for this result. In the thread pool, this thread could pick up
    // one of those builds while it waits, so the two runs stay outside the pool.
    let (second, first) =
        program::together(|| command.run(STAND_INS[1]), || command.run(STAND_INS[0]));
    let is_consistent = match (&first, &second) {
        (Err(Fault::Failed(first)), Err(Fault::Failed(second))) => first == second,
        _ => false,
    };
    let failed = |fault| FailedRender {
        fault,
        is_consistent,
    };
    let first = first.map_err(failed)?;
    let second = second.map_err(failed)?;

    let templates = inputs.possible_templates().map(|file| file.text.as_str());
    Ok(volatile::mask(
        &first,
        &second,
        &volatile::clock_keys(templates),
    ))
}
