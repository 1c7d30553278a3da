//! Tells whether an edit of one release's values file can reach the other releases of its chart.
//!
//! Such a file often lies in the chart's folder, all of which Helm loads for every release.

use std::path::PathBuf;

use super::deciding_files::may_read_files;
use super::loaded_chart::LoadedChart;
use super::release::{Release, Values};
use crate::files::View;
use crate::model::Node;
use crate::settings::Settings;

/// The real paths of the files that decide the output of every release of this one's chart. `None` if that is not known.
pub fn shared_files(release: &Release, view: &View, settings: &Settings) -> Option<Vec<PathBuf>> {
    let chart = LoadedChart::of(release, view, settings).ok()?;

    let real_path = |path| view.real(&release.chart.folder.join(path));
    Some(chart.deciding_files.by_path.keys().map(real_path).collect())
}

/// Whether a release's values may hold template code that reads more of the chart's files.
pub fn values_may_read_files(release: &Release, view: &View, settings: &Settings) -> bool {
    let is_plain = |values: &Values| match values {
        Values::File(path) => view.text(path).is_ok_and(|it| !may_read_files(&it.text)),
        Values::Inline(document, root) => {
            !may_read_files(&Node::new(document, *root).to_plain_json().to_string())
        }
        Values::Assignment(text, _) | Values::StringAssignment(text, _) => !may_read_files(text),
        // The file may be the edited one.
        Values::FileAssignment(..) => false,
    };

    !settings.values.is_empty() || !release.values.iter().all(is_plain)
}
