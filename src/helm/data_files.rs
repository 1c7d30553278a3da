//! Finds the files of a chart that its templates read through `.Files`. Whatever such a file is called, it holds data
//! for a template, and not the chart's values.

use std::path::Path;

use super::actions::{actions, quoted_strings};
use super::chart::{Chart, DEFAULT_VALUES};
use crate::files::View;
use crate::text::glob_matches;

impl Chart {
    /// Whether a template reads this file of the chart through `.Files`.
    pub fn reads_as_data(&self, view: &View, file: &Path) -> bool {
        let Ok(in_chart) = file.strip_prefix(&self.folder) else {
            return false;
        };
        let name = in_chart.to_string_lossy().replace('\\', "/");

        let templates = view.all_below(&self.folder.join("templates"));
        for template in templates.unwrap_or_default() {
            let Ok(template) = view.text(&template) else {
                continue;
            };

            for action in actions(&template.text) {
                if action.contains(".Files") && self.action_reads(view, action, &name) {
                    return true;
                }
            }
        }
        false
    }

    fn action_reads(&self, view: &View, action: &str, name: &str) -> bool {
        let mut strings = quoted_strings(action).peekable();
        if strings.peek().is_none() {
            return self.defaults_name(view, name);
        }

        // A string may be a pattern for `.Files.Glob`, or a format for `printf`. One with no letters may mean any file.
        strings.any(|string| {
            let pattern = string.replace("%s", "*").replace("**/", "*");
            let stem = pattern.trim_end_matches(".yaml").trim_end_matches(".yml");
            stem.contains(char::is_alphabetic) && glob_matches(&pattern, name)
        })
    }

    /// Whether a line of the chart's default values has this name as its value.
    fn defaults_name(&self, view: &View, name: &str) -> bool {
        let Ok(defaults) = view.text(&self.folder.join(DEFAULT_VALUES)) else {
            return false;
        };

        defaults.text.lines().any(|line| {
            let before_comment = line.split('#').next().unwrap_or_default();
            let last_word = before_comment.split_whitespace().next_back();
            last_word.is_some_and(|word| word.trim_matches(['"', '\'']) == name)
        })
    }
}
