//! Marks the files of a chart whose values must not be printed: those that git ignores, and that
//! can reach the chart's output.

use std::path::Path;

use super::chart::{CHART, DEFAULT_VALUES};
use super::files::{ChartFiles, is_template};
use crate::build::private_files::is_left_out;
use crate::files::View;
use crate::redact;

/// Marks an ignored `values.yaml`, and ignored files that a template may read through `.Files`.
pub fn mark(files: &mut ChartFiles, chart_dir: &Path, view: &View) {
    let chart_yaml = chart_dir.join(CHART);
    let reads_files = files
        .texts()
        .any(|(path, file)| is_template(path) && file.text.contains(".Files"));

    for (path, chart_file) in &mut files.by_path {
        let is_read = path == Path::new(DEFAULT_VALUES) || (reads_files && is_own_data(path));
        if is_read && is_left_out(view, &chart_dir.join(path), &chart_yaml) {
            chart_file.file = chart_file
                .file
                .as_ref()
                .map(|file| redact::as_private(file));
        }
    }
}

/// Whether a file is the user's own data. Git ignores dependencies and lock files because they are
/// fetched, and not because they are secret.
fn is_own_data(path: &Path) -> bool {
    let is_lock = path
        .extension()
        .is_some_and(|extension| extension == "lock");
    let is_dependency = path.starts_with("charts");

    !is_lock && !is_dependency && !is_template(path) && !path.starts_with("crds")
}
