//! Tells which files a chart's `.helmignore` keeps from Helm, so that kcheck need not read them.
//!
//! The patterns are Go's, and not git's. One without a slash matches a name at any depth, one with a slash matches the
//! path from the chart's folder, and one that ends in a slash matches only folders. The files of a chart under
//! `charts/` go by the top chart's patterns.
//!
//! Helm still gets the `.helmignore` and applies it. So a pattern that is in doubt is dropped here, which costs only time.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use crate::files::View;

pub const HELMIGNORE: &str = ".helmignore";

#[derive(Default)]
pub struct HelmIgnore {
    patterns: Vec<Pattern>,
}

struct Pattern {
    glob: GlobMatcher,
    is_for_whole_path: bool,
    is_for_folders: bool,
}

impl HelmIgnore {
    pub fn of_chart(folder: &Path, view: &View) -> Self {
        match view.bytes(&folder.join(HELMIGNORE)) {
            Ok(bytes) => Self::parse(&String::from_utf8_lossy(&bytes)),
            Err(_) => Self::default(),
        }
    }

    fn parse(text: &str) -> Self {
        let mut patterns = Vec::new();

        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if line.starts_with('!') {
                // Helm 4.2 never takes a file back at such a line, but git does, and another Helm may.
                patterns.clear();
            } else if !line.is_empty() && !line.starts_with('#') {
                patterns.extend(Pattern::parse(line));
            }
        }

        Self { patterns }
    }

    /// Whether Helm is sure to leave out the file at this path from the chart's folder.
    pub fn covers(&self, file: &Path) -> bool {
        // A pattern such as `.*` covers the file that it is in, which Helm has read by then.
        if file == Path::new(HELMIGNORE) {
            return false;
        }

        for path in file.ancestors() {
            let is_folder = path != file;
            if self.patterns.iter().any(|it| it.matches(path, is_folder)) {
                return true;
            }
        }
        false
    }
}

impl Pattern {
    /// `None` for a pattern that Helm refuses, or that Go and `globset` may read in different ways.
    fn parse(line: &str) -> Option<Self> {
        if line.contains("**") || line.contains(['[', '{', '}', '\\']) {
            return None;
        }

        let path = line.strip_suffix('/').unwrap_or(line);
        let glob = GlobBuilder::new(path.strip_prefix('/').unwrap_or(path))
            .literal_separator(true)
            .build()
            .ok()?;

        Some(Self {
            glob: glob.compile_matcher(),
            is_for_whole_path: path.contains('/'),
            is_for_folders: line.ends_with('/'),
        })
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        // The chart's own folder has no name here, and is never left out.
        let Some(name) = path.file_name() else {
            return false;
        };

        if self.is_for_folders && !is_folder {
            false
        } else if self.is_for_whole_path {
            self.glob.is_match(path)
        } else {
            self.glob.is_match(name)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_helm_leaves_out_is_covered() {
        let files = [".helmignore", "a/b/z", "a/x.txt", "x.txt", "y.md"];
        let cases = [
            ("# x.txt\n\n", ""),
            ("\u{feff} *.txt \r\n", "a/x.txt x.txt"),
            ("a/", "a/b/z a/x.txt"),
            ("b", "a/b/z"),
            ("a/*", "a/b/z a/x.txt"),
            ("*/z", ""),
            ("/x.txt", "x.txt"),
            ("x.txt/", ""),
            (".*", ""),
            ("**/z", ""),
            ("{x,y}.*", ""),
            ("*.txt\n!x.txt\n?.md", "y.md"),
        ];

        for (text, expected) in cases {
            let ignore = HelmIgnore::parse(text);
            let mut covered = files.to_vec();
            covered.retain(|file| ignore.covers(Path::new(file)));
            assert_eq!(covered.join(" "), expected, "{text:?}");
        }
    }
}
