//! The file that a failed build's message blames.

use std::path::{Path, PathBuf};

use crate::files::View;
use crate::helm::Values;
use crate::kustomize::Role;
use crate::model::Document;
use crate::project::Build;
use crate::text::Place;

/// The place that broke a build: the faulty line where that is known, and otherwise the start of the file.
pub fn find(build: &Build, view: &View, message: &str) -> Option<Place> {
    let data_files: Vec<PathBuf> = match build {
        Build::Kustomization(it) => it
            .files
            .iter()
            .filter(|(_, role)| *role != Role::Other)
            .map(|(path, _)| path.clone())
            .collect(),
        Build::Chart(chart) => {
            let given = chart.values.iter().filter_map(|it| {
                if let Values::File(path) = it {
                    Some(path.clone())
                } else {
                    None
                }
            });
            given.chain([chart.folder.join("values.yaml")]).collect()
        }
    };
    let is_named = |path: &&PathBuf| {
        path.file_name()
            .is_some_and(|name| message.contains(&*name.to_string_lossy()))
    };
    let syntax_error = |path: &PathBuf| Some(Document::all_in(&view.text(path).ok()?).err()?.0);
    let template = || {
        matches!(build, Build::Chart(_)).then(|| named_template(build.folder(), view, message))?
    };
    template().or_else(|| data_files.iter().filter(is_named).find_map(syntax_error))
}

/// Helm names a template as `CHART/templates/FILE`, and adds `:LINE` unless the fault is in what it rendered.
fn named_template(chart: &Path, view: &View, message: &str) -> Option<Place> {
    let mut parts = message
        .split([' ', '(', ')', '"'])
        .find(|word| word.contains("/templates/"))?
        .split(':');
    let file = view
        .text(&chart.join(parts.next()?.split_once('/')?.1))
        .ok()?;
    let line = parts.next().and_then(|line| line.parse().ok());
    Some(Place::new(
        &file,
        line.map_or(0..0, |line| file.line_range(line)),
    ))
}
