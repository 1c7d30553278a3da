//! Tells which files in a chart's folder the chart uses, without running Helm.
//!
//! Helm renders `templates/`, installs `crds/`, and lets a template read any other file through `.Files`. The path is
//! mostly a string in that action. Where it is computed, any string of the templates or the default values may be it.

use std::path::{Path, PathBuf};

use super::actions::{actions, quoted_strings};
use super::chart::{CHART, DEFAULT_VALUES};
use crate::files::View;
use crate::paths;
use crate::text::glob_matches;

/// The files and folders that Helm itself, or its chart-testing tool, reads.
const OWN_PATHS: [&str; 6] = [CHART, DEFAULT_VALUES, "templates", "crds", "charts", "ci"];

/// The files that a chart's templates read.
#[derive(Default)]
pub struct UsedFiles {
    /// Paths from the chart's folder, in which `*` stands for any text.
    patterns: Vec<String>,
    /// Whether a template lists files from the top of the chart, as `.Files.Glob "**.yaml"` does.
    lists_all: bool,
}

impl UsedFiles {
    /// Whether a path from the chart's folder is one that Helm reads by its name alone.
    pub fn is_helms_own(path_in_chart: &Path) -> bool {
        OWN_PATHS.iter().any(|own| path_in_chart.starts_with(own))
    }

    pub fn of_chart(folder: &Path, view: &View) -> Self {
        let templates = view.all_below(&folder.join("templates"));
        let templates = templates.unwrap_or_default();
        view.prepare(templates.iter().map(PathBuf::as_path));

        let mut used = Self::default();
        let mut other_patterns = Vec::new();
        // A subchart's helper may do the reading.
        let mut has_computed_path = view.is_folder(&folder.join("charts"));

        for template in templates.iter().filter_map(|path| view.text(path).ok()) {
            for action in actions(&template.text) {
                let action = action.replace('`', "\"");
                let patterns: Vec<String> =
                    quoted_strings(&action).filter_map(as_pattern).collect();

                if action.contains(".Files") {
                    has_computed_path |= patterns.is_empty();
                    used.lists_all |= action.contains("Glob \"*");
                    used.patterns.extend(patterns);
                } else {
                    other_patterns.extend(patterns);
                }
            }
        }

        if has_computed_path {
            used.patterns.extend(other_patterns);
            if let Ok(defaults) = view.text(&folder.join(DEFAULT_VALUES)) {
                used.patterns.extend(patterns_in_values(&defaults.text));
            }
        }
        used
    }

    /// Whether the chart names the file at this path from its folder. Whatever that is called, it is then data for a
    /// template, and not the chart's values.
    pub fn names(&self, path_in_chart: &Path) -> bool {
        let path = paths::with_slashes(path_in_chart);
        self.patterns.iter().any(|it| glob_matches(it, &path))
    }

    /// Whether a template may read the file at this path. It is enough that the chart names the folder at its top.
    pub fn may_include(&self, path_in_chart: &Path) -> bool {
        if self.lists_all || self.names(path_in_chart) {
            return true;
        }

        let mut tops = self.patterns.iter().filter_map(|it| it.split('/').next());
        tops.any(|top| !top.is_empty() && path_in_chart.starts_with(top))
    }
}

/// A string may be a pattern for `.Files.Glob`, or a format for `printf`. `None` for one that says nothing of a name.
fn as_pattern(string: &str) -> Option<String> {
    let pattern = string.replace("%s", "*").replace("**/", "*");
    let stem = pattern.trim_end_matches(".yaml").trim_end_matches(".yml");

    if stem.contains(char::is_alphabetic) {
        Some(pattern)
    } else {
        None
    }
}

/// The words of a values file, without its keys and comments.
fn patterns_in_values(text: &str) -> Vec<String> {
    let mut patterns = Vec::new();

    for line in text.lines() {
        let before_comment = line.split('#').next().unwrap_or_default();
        let words = before_comment.split([' ', ',', '"', '\'', '[', ']', '{', '}']);
        patterns.extend(words.filter(|it| !it.ends_with(':')).filter_map(as_pattern));
    }
    patterns
}
