//! Finds the template expression at a position in an open file, and the values files that may give it a value.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::session::Session;
use crate::engine::plan::Job;
use crate::files::View;
use crate::helm::{self, CHART, Values};
use crate::load;
use crate::model::{Document, Node};
use crate::paths;
use crate::project::{Build, Source};
use crate::template;
use crate::text::File;

/// The range of the template tag (`{{ }}` or `{% %}`) or the `${NAME}` that holds an offset.
pub fn expression_at(file: &File, offset: usize) -> Option<Range<usize>> {
    let tags =
        template::tags(&file.text, template::dialect(&file.name, &file.text)).unwrap_or_default();
    if let Some(tag) = tags.within(&(offset..offset + 1)).first() {
        return Some(tag.span.clone());
    }

    let line = file.line_range(file.line_of(offset));
    for (column, _) in file.text[line.clone()].match_indices("${") {
        let start = line.start + column;

        if let Some(length) = file.text[start..line.end].find('}') {
            let variable = start..start + length + 1;
            if variable.contains(&offset) {
                return Some(variable);
            }
        }
    }
    None
}

/// The keys of the chart's value that is named at an offset: `["image", "tag"]` for `.Values.image.tag`.
pub fn value_keys_at(file: &File, offset: usize) -> Option<Vec<&str>> {
    let tag = expression_at(file, offset)?;
    helm::chain_at(&file.text[tag.clone()], offset - tag.start)
}

/// The node under these keys in each values file that has such a node.
pub fn values_under<'a>(values_files: &'a [Document], keys: &[&str]) -> Vec<Node<'a>> {
    let mut values = Vec::new();

    for file in values_files {
        if let Some(value) = keys
            .iter()
            .try_fold(file.root(), |node, key| node.find(key))
        {
            values.push(value);
        }
    }
    values
}

impl Session {
    /// The defaults of the chart that a file is in, and then each file of values that the chart is rendered with.
    pub(super) fn values_files(&self, path: &Path) -> Vec<Document> {
        let view = &self.setup.view;
        let Some(chart_dir) = path
            .ancestors()
            .find(|folder| view.is_file_as_spelled(&folder.join(CHART)))
        else {
            return Vec::new();
        };

        let mut files = vec![chart_dir.join("values.yaml")];
        for live in self.jobs_reading(path) {
            for file in given_values_files(&live.job, chart_dir, view) {
                if !files.contains(&file) {
                    files.push(file);
                }
            }
        }

        let mut documents = Vec::new();
        for file in files {
            if let Ok(text) = view.text(&paths::from_here(&file))
                && let Ok(Some(document)) = load::parse_data(&text)
            {
                documents.push(document);
            }
        }
        documents
    }
}

/// The real paths of the values files with which a job (one set of manifests to check) renders the chart in
/// `chart_dir`.
fn given_values_files(job: &Job, chart_dir: &Path, view: &View) -> Vec<PathBuf> {
    let mut files = Vec::new();

    for (_, sources) in job.ours.sources().unwrap_or_default() {
        for source in sources {
            let Source::Build(Build::Chart(release)) = source.unplaced() else {
                continue;
            };
            if view.real(&release.chart.folder) != chart_dir {
                continue;
            }

            for name in &job.ours.settings.values {
                files.push(view.real(Path::new(name)));
            }
            for values in &release.values {
                if let Values::File(path) = values {
                    files.push(view.real(path));
                }
            }
        }
    }
    files
}
