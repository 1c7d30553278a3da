//! Which of a chart's files are private.

use std::path::Path;

use super::chart::CHART;
use super::files::{ChartFiles, is_template};
use crate::build::private_files::is_left_out;
use crate::files::View;
use crate::redact;

/// Marks the chart's own private files: an ignored `values.yaml`, and ignored files that a template may ask for.
pub fn mark_in_chart(files: &mut ChartFiles, folder: &Path, view: &View) {
    let reads_files = files
        .texts()
        .any(|(path, file)| is_template(path) && file.text.contains(".Files"));
    for (path, part) in &mut files.parts {
        // Dependencies are ignored because they are fetched.
        let is_data =
            !is_template(path) && !path.starts_with("charts") && !path.starts_with("crds");
        let is_lock = path
            .extension()
            .is_some_and(|extension| extension == "lock");
        let is_read = path == Path::new("values.yaml") || reads_files && is_data && !is_lock;
        if is_read && is_left_out(view, &folder.join(path), &folder.join(CHART)) {
            part.file = part.file.as_ref().map(|file| redact::as_private(file));
        }
    }
}
