//! Tells which files in a chart's folder the chart uses, without running Helm.
//!
//! Helm renders `templates/`, installs `crds/`, and lets a template read any other file through `.Files`. The path may
//! be computed, so a file counts as read if the chart uses `.Files` and names the file or the folder at its top.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chart::DEFAULT_VALUES;
use crate::files::View;
use crate::text::File;

/// The folders that Helm itself, or its chart-testing tool, reads.
const OWN_FOLDERS: [&str; 4] = ["templates", "crds", "charts", "ci"];

/// The text in which a chart can name its other files.
pub struct UsedFiles {
    /// Its templates and default values. Empty if no template reads a file.
    texts: Vec<Arc<File>>,
}

impl UsedFiles {
    /// Whether a path from the chart's folder is one that Helm reads by its name alone.
    pub fn is_helms_own(path_in_chart: &Path) -> bool {
        let mut folders = OWN_FOLDERS.iter();
        folders.any(|folder| path_in_chart.starts_with(folder))
    }

    pub fn of_chart(folder: &Path, view: &View) -> Self {
        let mut paths: Vec<PathBuf> = view
            .all_below(&folder.join("templates"))
            .unwrap_or_default();
        paths.push(folder.join(DEFAULT_VALUES));
        view.prepare(paths.iter().map(PathBuf::as_path));

        let mut texts = Vec::new();
        for path in &paths {
            texts.extend(view.text(path).ok());
        }

        // A subchart's helper may do the reading.
        let reads_files = texts.iter().any(|file| file.text.contains(".Files"));
        if !reads_files && !view.is_folder(&folder.join("charts")) {
            texts.clear();
        }
        Self { texts }
    }

    /// Whether a template may read the file at this path from the chart's folder.
    pub fn may_include(&self, path_in_chart: &Path) -> bool {
        let mut parts = path_in_chart.iter();
        let first = parts.next().unwrap_or_default().to_string_lossy();
        let is_in_folder = parts.next().is_some();

        let mut names = vec!["Glob \"*".to_owned()];
        if is_in_folder {
            names.push(format!("\"{first}\""));
            for before in ['"', '\'', '`', ' '] {
                names.push(format!("{before}{first}/"));
            }
        } else {
            names.push(first.into_owned());
        }

        let mut texts = self.texts.iter();
        texts.any(|file| names.iter().any(|name| file.text.contains(name)))
    }
}
