//! Gathers the findings about a release's values, and keeps them for the next run.
//!
//! They depend only on the chart and the values, so an entry of the cache is keyed by those.

use std::sync::Arc;

use super::inputs::Inputs;
use super::kept_work::{self, digest_of_file};
use super::release::Values;
use super::{output, unoffered_values, unread_values};
use crate::cache::{self, Digest};
use crate::finding::{Finding, FindingRecord};
use crate::model::Provenance;
use crate::text::File;

/// The keys that no template reads, and the slips in those that one does.
///
/// `written` is the release as the user has it, and `rendered` is as Helm took it, perhaps without a dependency.
pub fn find(written: &Inputs<'_>, rendered: &mut Inputs<'_>) -> Vec<Finding> {
    let given_files = files_with_values(written);
    let digest = || digest_of(written, rendered, given_files.as_ref()?);
    let slot = kept_work::slot(written, digest);

    // A finding may point at any of these.
    let mut files = Vec::new();
    for (_, file) in written.files.texts() {
        files.push(Arc::clone(file));
    }
    files.extend(given_files.unwrap_or_default());

    if let Some(records) = slot.as_ref().and_then(|slot| slot.read_data())
        && let Some(findings) = FindingRecord::restore_all(records, &files)
    {
        return findings;
    }

    let reads_folder = !rendered.files.differs_from_folder;
    let mut findings = unread_values::find(written).confirmed(rendered);
    findings.extend(unoffered_values::find(written));

    if let Some(slot) = slot
        && !rendered.met_passing_fault
        && !(reads_folder && written.is_folder_edited())
        && let Some(records) = FindingRecord::of_all(&findings, &files)
    {
        slot.write_data(&records);
    }
    findings
}

/// The files in which the release's own values are written. `None` if some values come out of a build, whose sources
/// are not known here.
fn files_with_values(inputs: &Inputs<'_>) -> Option<Vec<Arc<File>>> {
    let mut files = inputs.values_files.clone();

    for values in &inputs.release.values {
        match values {
            Values::File(_) | Values::FileAssignment(..) => {}
            Values::Assignment(_, place) | Values::StringAssignment(_, place) => {
                files.push(Arc::clone(&place.file));
            }
            Values::Inline(document, _) => match &document.provenance {
                Provenance::Plain(file) => files.push(Arc::clone(file)),
                Provenance::Expanded(_) | Provenance::Built(_) => return None,
            },
        }
    }
    Some(files)
}

fn digest_of(
    written: &Inputs<'_>,
    rendered: &Inputs<'_>,
    given_files: &[Arc<File>],
) -> Option<Digest> {
    let newest = written.settings.versions.last()?;

    let mut starts = Vec::new();
    for layer in written.layers.iter() {
        let place = layer.root().place();
        starts.push((place.file.name.clone(), place.range()));
    }

    let release = written.release.description();
    let settings = written.settings.description();

    let mut parts = vec![
        cache::digest([format!("values {starts:?}"), release, settings]),
        *written.chart.digest(),
        output::repeatable_digest(written, newest)?,
        output::repeatable_digest(rendered, newest)?,
    ];
    parts.extend(given_files.iter().map(|file| digest_of_file(file)));
    Some(cache::digest(parts))
}
