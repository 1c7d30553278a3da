//! Renders a release (a chart with its values, name and namespace) into objects and findings, and
//! decides what a failure of Helm's means.
//!
//! Most failures become a `build-failed` finding. These do not:
//!
//! - Values that break the chart's schema are reported at their lines, and the rest is checked.
//! - A remote chart that is not at hand is skipped, and under `--offline` so is a chart that fails
//!   without its remote dependencies.
//! - A chart that nothing deploys gets stand-ins for the values that it leaves to its user.
//! - A chart that needs more values than those is skipped, if other releases render it with its
//!   values files, or if a deployer gives it values that kcheck does not have.

use super::error::{Cause, HelmError};
use super::inputs::Inputs;
use super::release::{Release, RemoteRelease};
use super::values_schema::{self, VALUES_SCHEMA};
use super::{culprit, objects, stand_ins, unknown_values, unset_values, value_findings};
use crate::build::{BuildError, Subject};
use crate::files::View;
use crate::finding::{FailureCause, Finding};
use crate::load::Contents;
use crate::model::{Obstacle, Renderable, Unrendered};
use crate::paths;
use crate::remote;
use crate::settings::Settings;
use crate::text::list;

/// The objects of a release. If it does not render, the result has no objects, and a finding that
/// says why.
pub fn render(release: &Release, view: &View, settings: &Settings) -> Contents {
    let is_offered = false;
    let result = try_render(release, view, settings, is_offered);
    or_failure(result, release, view, settings)
}

/// Like `render`, for a chart that nothing deploys. It is offered to others, so it does not fail for
/// lack of a value that they are to give.
pub fn render_offered(release: &Release, view: &View, settings: &Settings) -> Contents {
    let is_offered = true;
    let result = try_render(release, view, settings, is_offered);
    or_failure(result, release, view, settings)
}

/// The objects of a release in which the values that are left to the user are unknown. `None` if
/// that fails, or if there is no such value and `needs_some`.
pub fn render_with_stand_ins(
    release: &Release,
    view: &View,
    settings: &Settings,
    needs_some: bool,
) -> Option<Contents> {
    let mut inputs = Inputs::read(release, view, settings).ok()?;
    if !unset_values::fill(&mut inputs) && needs_some {
        return None;
    }

    if may_lack_dependencies(release, settings) {
        let dependencies = release.chart.dependencies(view);
        inputs.files.drop_absent_dependencies(&dependencies);
    }
    stand_ins::drop_schemas(&mut inputs.files);

    objects::render(&inputs).ok()
}

fn or_failure(
    result: Result<Contents, BuildError>,
    release: &Release,
    view: &View,
    settings: &Settings,
) -> Contents {
    match result {
        Ok(contents) => contents,
        Err(mut error) => {
            if release.remote.is_some() && error.cause == FailureCause::Files {
                let advice = "mend the release's values, or take another version of the chart";
                error.failure = error.failure.help(advice);
            }

            let find_culprit = |message: &str| culprit::find(release, view, settings, message);
            subject(release, view).failed(error, find_culprit)
        }
    }
}

fn subject(release: &Release, view: &View) -> Subject {
    let folder = paths::display_name(&release.chart.folder);
    let name = match (&release.remote, &release.name) {
        (Some(remote), _) => remote.name.clone(),
        (None, Some(name)) => format!("release {name} of chart {folder}"),
        (None, None) => format!("chart {folder}"),
    };

    Subject {
        what: Renderable::Release,
        name,
        root_file: Subject::file_at(&culprit::root_file(release), view),
        namespace: release.namespace.clone(),
    }
}

fn try_render(
    release: &Release,
    view: &View,
    settings: &Settings,
    is_offered: bool,
) -> Result<Contents, BuildError> {
    if let Some(remote) = &release.remote
        && remote::package(&remote.chart, settings).is_none()
    {
        return Ok(not_at_hand(release, remote));
    }

    let mut inputs = Inputs::read(release, view, settings)?;
    if inputs.is_library() {
        return Ok(Contents::not_installed(
            &inputs.chart_yaml.name,
            "a library chart",
        ));
    }

    if inputs.is_starter() {
        let reason = "a starter for new charts";
        return Ok(Contents::not_installed(&inputs.chart_yaml.name, reason));
    }

    if let Some(value) = unknown_values::deciding(&inputs) {
        return Ok(unknown_values::unrendered(&inputs, value));
    }

    let as_written = inputs.clone();

    let mut absent_dependencies = Vec::new();
    if may_lack_dependencies(release, settings) {
        let dependencies = release.chart.dependencies(view);
        absent_dependencies = inputs.files.drop_absent_dependencies(&dependencies);
    }

    let mut rendered = render_despite_schema(&mut inputs, is_offered);
    if is_offered
        && let Err(error) = &rendered
        && error.is_refusal()
        && error.cause != Cause::SchemaViolation
        && let Some(contents) = render_filled(&mut inputs, error)
    {
        rendered = Ok(contents);
    }

    let mut contents = match rendered {
        Ok(contents) => contents,
        // The chart's own templates may need a helper from a dependency that is absent.
        Err(error) if error.is_refusal() && !absent_dependencies.is_empty() => Contents::default(),
        Err(error) if error.asks_for_values() && release.has_environments => {
            let reason = "it needs more values, so it is checked with its values files only";
            return Ok(Contents::not_installed(&inputs.chart_yaml.name, reason));
        }
        Err(error) if error.depends_on_values() && release.has_unseen_values => {
            let reason = "it needs the values that its deployer would give it, which are not known";
            let mut contents = Contents::default();
            subject(release, view).record_unrendered(Obstacle::UnknownInput, reason, &mut contents);
            return Ok(contents);
        }
        Err(error) => {
            return match unknown_values::first(&inputs) {
                Some(value) if error.is_refusal() => Ok(unknown_values::unrendered(&inputs, value)),
                _ => Err(error.into()),
            };
        }
    };

    if !absent_dependencies.is_empty() {
        report_absent(&absent_dependencies, &inputs, &mut contents);
    }
    let about_values = value_findings::find(&as_written, &mut inputs);
    add_value_findings(about_values, &mut contents.findings);

    stand_ins::mark_private_values(inputs, &mut contents);
    Ok(contents)
}

/// The contents of a release whose chart has not been fetched.
fn not_at_hand(release: &Release, remote: &RemoteRelease) -> Contents {
    let unrendered = Unrendered {
        what: Renderable::Release,
        name: remote.name.clone(),
        file: remote.written_at.file.name.clone(),
        namespace: release.namespace.clone(),
        obstacle: Obstacle::RemoteChart,
        reason: format!(
            "the chart {} is not at hand; `kcheck fetch` gets it",
            remote.chart.label()
        ),
    };

    Contents {
        unrendered: vec![unrendered],
        ..Contents::default()
    }
}

/// Whether the chart is rendered without the dependencies that are not at hand. Unless the run is offline it fails
/// instead, since a gate must not pass on half a chart.
fn may_lack_dependencies(release: &Release, settings: &Settings) -> bool {
    release.remote.is_none() && settings.offline
}

/// A key that the schema refuses is reported once, with the advice that it gets as an unread key.
fn add_value_findings(about_values: Vec<Finding>, findings: &mut Vec<Finding>) {
    for finding in about_values {
        let is_same = |it: &&mut Finding| {
            it.rule == VALUES_SCHEMA && it.place.order() == finding.place.order()
        };

        match findings.iter_mut().find(is_same) {
            Some(breach) => breach.help = finding.help,
            None => findings.push(finding),
        }
    }
}

/// Renders the release with a stand-in for each value that is left to the user, if there is any.
/// `error` is how it failed without them.
fn render_filled(inputs: &mut Inputs<'_>, error: &HelmError) -> Option<Contents> {
    let mut error = error.clone();
    let mut has_new_stand_ins = unset_values::fill(inputs);
    let mut failed_lines = Vec::new();

    loop {
        // Reading the templates does not show every value that a function needs, so Helm's failure names the others.
        if let Some(line) = line_lacking_string(&error, inputs)
            && !failed_lines.contains(&line)
        {
            has_new_stand_ins |= unset_values::fill_named_in(&line, inputs);
            failed_lines.push(line);
        }
        if !has_new_stand_ins {
            return None;
        }

        stand_ins::drop_schemas(&mut inputs.files);
        match objects::render(inputs) {
            Ok(contents) => return Some(contents),
            Err(next) => error = next,
        }
        has_new_stand_ins = false;
    }
}

/// The line of a template on which Helm failed, if that was for lack of a string.
fn line_lacking_string(error: &HelmError, inputs: &Inputs<'_>) -> Option<String> {
    if !error.lacks_string() {
        return None;
    }

    let message = &error.failure.message;
    let place = culprit::find(inputs.release, inputs.view, inputs.settings, message)?;
    Some(place.file.text[place.file.line_range(place.line())].to_owned())
}

/// Renders the release. If its values break the chart's schema, each breach is reported at its
/// line, and the release is rendered without the schema so that the rest is still checked.
fn render_despite_schema(inputs: &mut Inputs<'_>, is_offered: bool) -> Result<Contents, HelmError> {
    let error = match objects::render(inputs) {
        Ok(contents) => return Ok(contents),
        Err(error) => error,
    };

    if error.cause != Cause::SchemaViolation {
        return Err(error);
    }

    let mut breaches = values_schema::breaches(inputs, &error.failure.message);
    if breaches.is_empty() {
        return Err(error);
    }
    stand_ins::drop_schemas(&mut inputs.files);

    // The schema has judged the made-up text in each hole, and not the real value.
    breaches.retain(|breach| !breach.is_unknown);
    if inputs.release.has_partial_values {
        breaches.retain(|breach| !breach.is_unset);
    }
    if breaches.is_empty() {
        return objects::render(inputs);
    }

    // With its defaults alone, a chart lacks what its schema asks of its user.
    if is_offered && inputs.values_files.is_empty() {
        breaches.retain(|breach| !breach.is_unset);
    }
    let breaches: Vec<Finding> = breaches.into_iter().map(|it| it.finding).collect();
    if breaches.is_empty() {
        unset_values::fill(inputs);
        return objects::render(inputs).map_err(|_| error);
    }
    if only_lacks_values(inputs, &breaches) {
        return Err(error);
    }

    let mut contents = Contents::default();
    match objects::render(inputs) {
        Ok(rendered) => contents = rendered,
        Err(_) => {
            let subject = subject(inputs.release, inputs.view);
            let reason = "its values break its schema";
            subject.record_unrendered(Obstacle::Failed, reason, &mut contents);
        }
    }
    contents.findings.extend(breaches);
    Ok(contents)
}

/// Whether the chart was given no values, and no line of its defaults is at fault.
fn only_lacks_values(inputs: &Inputs<'_>, breaches: &[Finding]) -> bool {
    let has_no_line = |breach: &Finding| {
        breach.place.file.name == inputs.chart_yaml.name && breach.place.range().is_empty()
    };
    let is_bare = inputs.values_files.is_empty() && inputs.release.remote.is_none();
    is_bare && inputs.assignments.is_empty() && breaches.iter().all(has_no_line)
}

/// Says what was not checked for want of these dependencies: only the dependencies, or the whole
/// chart.
fn report_absent(dependencies: &[String], inputs: &Inputs<'_>, contents: &mut Contents) {
    let what = match dependencies {
        [only] => format!("the dependency {only}"),
        _ => format!("each of the dependencies {}", list(dependencies, "and")),
    };
    let subject = subject(inputs.release, inputs.view);
    subject.skip(&what, &inputs.chart_yaml, Obstacle::RemoteChart, contents);
}
