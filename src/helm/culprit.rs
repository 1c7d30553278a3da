//! Finds the files to point at when Helm cannot render a chart: the file that stands for the
//! release, and the template or values file that Helm's message blames.

use std::path::{Path, PathBuf};

use super::chart::{CHART, DEFAULT_VALUES};
use super::release::{Release, Values};
use crate::build::culprit::syntax_error;
use crate::files::{self, View};
use crate::paths;
use crate::text::Place;

/// The file that stands for a release: the file with its last values, or else
/// `Chart.yaml`. The values file shows which of the chart's releases failed.
pub fn root_file(release: &Release) -> PathBuf {
    if let Some(remote) = &release.remote {
        return paths::from_here(&files::path_of(&remote.written_at.file.name));
    }

    match release.values.last() {
        Some(Values::File(path)) => return path.clone(),
        Some(Values::Inline(document, _)) => {
            let name = &document.provenance.file().name;
            if !name.is_empty() {
                return paths::from_here(&files::path_of(name));
            }
        }
        Some(Values::Assignment(_) | Values::StringAssignment(_) | Values::FileAssignment(..))
        | None => {}
    }

    release.chart.folder.join(CHART)
}

/// The place that broke a render: the faulty line if that is known, or else the start of the file.
pub fn find(release: &Release, view: &View, message: &str) -> Option<Place> {
    let chart_dir = &release.chart.folder;
    if let Some(place) = named_template(chart_dir, view, message) {
        return Some(place);
    }

    let defaults = chart_dir.join(DEFAULT_VALUES);
    let values_files = release.values_files().chain([defaults.as_path()]);
    syntax_error(values_files, view, message)
}

/// The template that a message names. Helm writes `CHART/templates/FILE`, and adds `:LINE` unless
/// the fault is in the text that the template rendered.
fn named_template(chart_dir: &Path, view: &View, message: &str) -> Option<Place> {
    let mut words = message.split([' ', '(', ')', '"']);
    let location = words.find(|word| word.contains("/templates/"))?;

    let mut parts = location.split(':');
    let (_chart_name, path_in_chart) = parts.next()?.split_once('/')?;
    let file = view.text(&chart_dir.join(path_in_chart)).ok()?;

    let range = match parts.next().map(str::parse) {
        Some(Ok(line)) => file.line_range(line),
        _ => 0..0,
    };
    Some(Place::new(&file, range))
}
