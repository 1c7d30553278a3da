//! Reads the templates and CRDs of a chart that Helm did not render, as they are written.

use super::files::{is_crd, is_template};
use super::loaded_chart::LoadedChart;
use super::release::Release;
use crate::files::View;
use crate::load::{self, Contents};
use crate::model::Standing;
use crate::settings::Settings;

/// Adds the objects in the chart's own files to `contents`, each to be checked by itself. A template's expressions are
/// holes.
pub fn add_local_files(
    release: &Release,
    view: &View,
    settings: &Settings,
    contents: &mut Contents,
) {
    // They are the same for every release of the chart.
    let subject = format!("{:?} {}", release.chart.folder, settings.description());
    let read = || read_local_files(release, view, settings);
    let local = view.remember("unrendered chart", &subject, read);

    contents.commented.extend(local.commented);
    for (family, standing) in local.families.into_iter().zip(local.standings) {
        contents.add_apart(family, standing);
    }
}

fn read_local_files(release: &Release, view: &View, settings: &Settings) -> Contents {
    let mut contents = Contents::default();
    let Ok(chart) = LoadedChart::of(release, view, settings) else {
        return contents;
    };

    for (path, file) in chart.deciding_files.texts() {
        let is_yaml = path
            .extension()
            .is_some_and(|it| it == "yaml" || it == "yml");
        let is_helper = path
            .file_name()
            .is_some_and(|it| it.as_encoded_bytes().starts_with(b"_"));
        if !is_yaml || is_helper || path.starts_with("charts") {
            continue;
        }

        let standing = if is_template(path) {
            Standing::Part(Vec::new())
        } else if is_crd(path) {
            Standing::Whole(Vec::new())
        } else {
            continue;
        };

        // Only Helm can tell whether a template's text is well formed, so its findings are dropped.
        let Ok(read) = load::manifests_in(file, settings) else {
            continue;
        };
        contents.commented.extend(read.commented);
        for family in read.families {
            contents.add_apart(family, standing.clone());
        }
    }
    contents
}
