//! Renders a release (a chart with its values, name and namespace) into objects and findings, and
//! decides what a failure of Helm's means.
//!
//! Most failures become a `build-failed` finding. These do not:
//!
//! - Values that break the chart's schema are reported at their lines, and the rest is checked.
//! - Under `--offline`, a chart that fails without its remote dependencies is skipped.
//! - A chart that needs values is skipped, if other releases render it with its values files.

use std::path::Path;
use std::sync::Arc;

use super::error::{Cause, HelmError};
use super::inputs::Inputs;
use super::release::Release;
use super::values_schema::{self, SCHEMA};
use super::{culprit, objects, stand_ins, unread_values};
use crate::build;
use crate::failure::Failure;
use crate::files::View;
use crate::finding::Finding;
use crate::load::Contents;
use crate::settings::Settings;
use crate::text::{File, Place, list};

/// The objects of a release. If it does not render, the result has no objects, and a finding that
/// says why.
pub fn render(release: &Release, view: &View, settings: &Settings) -> Contents {
    match try_render(release, view, settings) {
        Ok(contents) => contents,
        Err(failure) => {
            let find_culprit = |message: &str| culprit::find(release, view, message);
            build::failed(failure, &culprit::reported_at(release), view, find_culprit)
        }
    }
}

fn try_render(release: &Release, view: &View, settings: &Settings) -> Result<Contents, Failure> {
    let mut inputs = Inputs::read(release, view, settings)?;
    if inputs.is_library() {
        return Ok(Contents::skipped(
            &inputs.chart_yaml.name,
            "a library chart",
        ));
    }

    let unread_values = unread_values::find(&inputs.files, &inputs.layers);

    let mut absent_dependencies = Vec::new();
    if settings.offline {
        let dependencies = release.chart.dependencies(view);
        absent_dependencies = inputs.files.drop_absent_dependencies(&dependencies);
    }

    let mut contents = match render_despite_schema(&mut inputs) {
        Ok(contents) => contents,
        // The chart's own templates may need a helper from a dependency that is absent.
        Err(error) if error.is_refusal() && !absent_dependencies.is_empty() => Contents::default(),
        Err(error) if error.asks_for_values() && release.has_environments => {
            let reason = "it needs more values, so it is checked with its values files only";
            return Ok(Contents::skipped(&inputs.chart_yaml.name, reason));
        }
        Err(error) => return Err(error.failure),
    };

    if !absent_dependencies.is_empty() {
        report_absent(&absent_dependencies, &inputs.chart_yaml, &mut contents);
    }
    contents.findings.extend(unread_values);

    stand_ins::mark_private_values(inputs, &mut contents);
    Ok(contents)
}

/// Renders the release. If its values break the chart's schema, each breach is reported at its
/// line, and the release is rendered without the schema so that the rest is still checked.
fn render_despite_schema(inputs: &mut Inputs<'_>) -> Result<Contents, HelmError> {
    let error = match objects::render(inputs) {
        Ok(contents) => return Ok(contents),
        Err(error) => error,
    };

    // The values from `--set` are not in `inputs.layers`, so the values that Helm saw could not be
    // checked again.
    if error.cause != Cause::SchemaViolation || !inputs.assignments.is_empty() {
        return Err(error);
    }

    let breaches = take_schema_breaches(inputs);
    if breaches.is_empty() || only_lacks_values(inputs, &breaches) {
        return Err(error);
    }

    inputs.files.differs_from_folder = true;
    let mut contents = objects::render(inputs).unwrap_or_else(|_| Contents {
        files: 1,
        has_gaps: true,
        ..Contents::default()
    });
    contents.findings.extend(breaches);
    Ok(contents)
}

/// Takes the top chart's schema out of its files, and returns the findings for what breaks it.
fn take_schema_breaches(inputs: &mut Inputs<'_>) -> Vec<Finding> {
    let removed = inputs.files.by_path.remove(Path::new(SCHEMA));
    let Some(schema) = removed.and_then(|chart_file| chart_file.file) else {
        return Vec::new();
    };

    let fallback = Place::new(&inputs.chart_yaml, 0..0);
    values_schema::findings(&schema, &inputs.layers, &fallback)
}

/// Whether the chart was given no values, and no line of its defaults is at fault.
fn only_lacks_values(inputs: &Inputs<'_>, breaches: &[Finding]) -> bool {
    let has_no_line = |breach: &Finding| breach.place.file.name == inputs.chart_yaml.name;
    inputs.values_files.is_empty() && breaches.iter().all(has_no_line)
}

/// Says what was not checked for want of these dependencies: only the dependencies, or the whole
/// chart.
fn report_absent(dependencies: &[String], chart_yaml: &Arc<File>, contents: &mut Contents) {
    let mut what = format!("the dependency {}", list(dependencies, "and"));
    if contents.files == 0 {
        what = format!("the chart, for {what},");
    }

    build::skip(chart_yaml, &what, contents);
}
