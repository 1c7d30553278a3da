//! Tells which files of a chart can decide what Helm prints.
//!
//! Helm loads every file in a chart's folder, but a README or the values of another release reach the output only
//! through `.Files`. Any use of `.Files` whose path does not start with plain text is taken to read every file.
//! `used_files.rs` makes a closer guess, which is not safe enough to skip a render by.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::chart::{CHART, DEFAULT_VALUES, SCHEMA};
use super::files::ChartFiles;
use super::helmignore::HELMIGNORE;
use crate::paths;

/// The files and folders of a chart that Helm reads by their names.
const HELMS_OWN: [&str; 10] = [
    CHART,
    DEFAULT_VALUES,
    SCHEMA,
    HELMIGNORE,
    "Chart.lock",
    "requirements.yaml",
    "requirements.lock",
    "templates",
    "crds",
    "charts",
];

/// Helm may refuse a chart for a large file, even one that nothing reads.
const LARGE_FILE_BYTES: usize = 1 << 20;

/// A way to a chart's files. The group has the start of the path, where that is written out.
static USE_OF_FILES: LazyLock<Regex> = LazyLock::new(|| {
    let with_path = r#"\.Files\.(?:Get|GetBytes|Glob|Lines)\s+(?:\(\s*printf\s+)?"([\w./-]*)"#;
    let other = r#"\.Files\b|["`]Files\\?["`]"#;
    let whole_context = r"\b(?:to|mustTo)\w+\s+\$[\s)|}]|\$\s*\|\s*(?:to|mustTo)";
    Regex::new(&format!("{with_path}|{other}|{whole_context}")).expect("it is valid")
});

/// The files that can change the output. `values` are the texts of a release's values, which `tpl` may run as templates.
pub fn of(files: &ChartFiles, values: &[&str]) -> ChartFiles {
    let mut deciding = BTreeMap::new();
    let mut starts: BTreeSet<&str> = values.iter().copied().flat_map(path_starts).collect();

    // A file that a template reads may be a template too, and read others.
    loop {
        let known_starts = starts.len();

        for (path, chart_file) in &files.by_path {
            let decides =
                chart_file.bytes.len() > LARGE_FILE_BYTES || is_read(path, files, &starts);
            if !decides || deciding.contains_key(path) {
                continue;
            }

            deciding.insert(path.clone(), chart_file.clone());
            if let Some(file) = &chart_file.file {
                starts.extend(path_starts(&file.text));
            }
        }

        if starts.len() == known_starts {
            break;
        }
    }

    ChartFiles {
        differs_from_folder: files.differs_from_folder,
        has_unreadable_files: files.has_unreadable_files,
        by_path: deciding,
    }
}

/// Whether template code in this text may read a file of the chart.
pub fn may_read_files(text: &str) -> bool {
    USE_OF_FILES.is_match(text)
}

/// How each path starts that this text may read. An empty start fits every file.
fn path_starts(text: &str) -> impl Iterator<Item = &str> {
    let uses = USE_OF_FILES.captures_iter(text);
    uses.map(|found| found.get(1).map_or("", |start| start.as_str()))
}

fn is_read(path: &Path, files: &ChartFiles, starts: &BTreeSet<&str>) -> bool {
    let path = paths::with_slashes(path);

    // The templates of a subchart name its files from its own folder. Helm refuses a folder there that is no chart.
    let mut own_path: &str = &path;
    while let Some(in_charts) = own_path.strip_prefix("charts/")
        && let Some((_subchart, rest)) = in_charts.split_once('/')
        && let Some(folder) = path.strip_suffix(rest)
        && files.by_path.contains_key(&Path::new(folder).join(CHART))
    {
        own_path = rest;
    }

    let top = own_path.split('/').next().unwrap_or_default();
    HELMS_OWN.contains(&top) || starts.iter().any(|start| own_path.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_is_not_written_out_may_be_any() {
        let cases: [(&str, &[&str]); 8] = [
            ("# Files to mount\n{{ toYaml $pod }}", &[]),
            (r#"{{ .Files.Get "conf/a.ini" }}"#, &["conf/a.ini"]),
            (r#"{{ ($.Files.Glob "conf/*").AsConfig }}"#, &["conf/"]),
            (r#"{{ .Files.Get (printf "values-%s" $a) }}"#, &["values-"]),
            (r#"{{ .Files.Glob "{a,b}/*" }}"#, &[""]),
            ("{{ $files := .Files }}", &[""]),
            (r#"{{ index . "Files" }}"#, &[""]),
            ("{{ toJson $ | sha256sum }}", &[""]),
        ];

        for (text, expected) in cases {
            assert_eq!(path_starts(text).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
