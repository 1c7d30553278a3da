//! Finds what a release of a helmfile installs: a chart, a kustomization or a folder of manifests.

use std::path::{Path, PathBuf};

use super::obstruction::{Obstruction, Result};
use super::reader::Reader;
use super::release::HelmfileRelease;
use crate::helm::{CHART, Release, RemoteRelease, Values};
use crate::kustomize::Kustomization;
use crate::model::Obstacle;
use crate::project::source::{Build, Source};
use crate::remote::RemoteChart;
use crate::template::hole;

/// The fields by which helmfile changes a chart or its output before it is installed.
const REWRITING_FIELDS: [&str; 6] = [
    "dependencies",
    "forceNamespace",
    "jsonPatches",
    "postRenderer",
    "strategicMergePatches",
    "transformers",
];

/// The folder of this repository that a release installs, if it is one.
pub fn local_folder(release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Option<PathBuf> {
    let path = reader
        .locate(&release.state.folder, chart_named(release))
        .ok()?;
    (!chart_named(release).is_empty() && reader.view.is_folder(&path)).then_some(path)
}

pub fn chart_named<'a>(release: &'a HelmfileRelease<'_>) -> &'a str {
    let named = release
        .fields
        .get("chart")
        .or(release.fields.get("directory"));
    named.map_or("", |named| named.text().trim())
}

/// The sources of a release that is installed.
pub fn sources(
    release: &HelmfileRelease<'_>,
    values: Result<Vec<Values>>,
    reader: &Reader<'_>,
) -> Result<Vec<Source>> {
    let rewriting = rewriting_field(release, reader);

    // A file that is missing or cannot be parsed breaks the release, whatever its chart is.
    if let Err(obstruction) = &values
        && obstruction.finding.is_some()
    {
        return Err(obstruction.clone());
    }

    let with_defaults = match local_folder(release, reader) {
        Some(folder) => Release::of_chart_at(&folder),
        None => Release::of_remote(remote_release(release, reader)?),
    };

    if let Some(obstruction) = &release.state.environment.obstruction {
        return Err(obstruction.clone());
    }
    let values = values?;
    if hole::has_holes(release.name()) || hole::has_holes(release.namespace()) {
        return Err(Obstruction::unknown("its name or namespace"));
    }
    if let Some(field) = rewriting {
        let reason = format!("kcheck does not apply its {field}");
        return Err(Obstruction::new(Obstacle::Plugin, reason));
    }

    let folder = &with_defaults.chart.folder;
    if with_defaults.remote.is_none() && !reader.view.is_file_as_spelled(&folder.join(CHART)) {
        return sources_without_chart(folder, &values, reader);
    }

    let release = Release {
        values,
        name: non_empty(release.name()),
        namespace: non_empty(release.namespace()),
        ..with_defaults
    };
    Ok(vec![Source::Build(Build::Chart(release))])
}

pub fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty() && !hole::has_holes(text)).then(|| text.to_owned())
}

/// The first of those fields that the release has. The files that they name are noted, since a patch is no manifest.
fn rewriting_field(release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Option<&'static str> {
    for field in ["jsonPatches", "strategicMergePatches", "transformers"] {
        for entry in release
            .fields
            .items_at(field)
            .iter()
            .filter(|entry| !entry.is_map())
        {
            let _ = reader.matches(&release.state.folder, release.filled(entry, reader).text());
        }
    }

    let defaults = release.state.fields.get("helmDefaults");
    if defaults.is_some_and(|defaults| defaults.get("postRenderer").is_some()) {
        return Some("postRenderer");
    }

    let mut fields = REWRITING_FIELDS.into_iter();
    fields.find(|field| !release.fields.items_at(field).is_empty())
}

/// helmfile makes a chart of a kustomization, or of the YAML files below a folder.
fn sources_without_chart(
    folder: &Path,
    values: &[Values],
    reader: &Reader<'_>,
) -> Result<Vec<Source>> {
    let needs_values = || {
        let reason = "kcheck does not apply values to a folder that is no chart";
        Obstruction::new(Obstacle::Plugin, reason)
    };

    if let Some(kustomization) = Kustomization::in_folder(reader.view, folder) {
        if !values.is_empty() {
            return Err(needs_values());
        }
        return Ok(vec![Source::Build(Build::Kustomization(kustomization))]);
    }

    let mut sources = Vec::new();
    for file in reader.view.list(folder, None).unwrap_or_default().files {
        match file.extension().and_then(|extension| extension.to_str()) {
            Some("yaml" | "yml") => sources.push(Source::File(file)),
            Some("gotmpl") => return Err(needs_values()),
            _ => {}
        }
    }
    Ok(sources)
}

fn remote_release(release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Result<RemoteRelease> {
    let chart = remote_chart(release, reader)?;
    if hole::has_holes(&chart.version) {
        return Err(Obstruction::unknown(&format!(
            "the version of its chart {}",
            chart.name
        )));
    }

    let fields = &release.fields;
    let line = fields.get("version").or(fields.get("chart"));
    let slash = if release.namespace().is_empty() {
        ""
    } else {
        "/"
    };
    let name = format!("release {}{slash}{}", release.namespace(), release.name());

    Ok(RemoteRelease {
        chart,
        name: hole::display(&name).into_owned(),
        named_at: line.unwrap_or(fields).written_at().clone(),
        written_at: fields.place.clone(),
    })
}

fn remote_chart(release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Result<RemoteChart> {
    let named = chart_named(release);
    if hole::has_holes(named) {
        return Err(Obstruction::unknown("its chart"));
    }

    let without_query = named.split('?').next().unwrap_or(named);
    let is_address = named.contains("://") || named.contains("::");
    let (repository, chart) = match without_query.split_once('/') {
        _ if is_address => {
            let (address, chart) = without_query
                .rsplit_once('/')
                .unwrap_or(("", without_query));
            (address.to_owned(), chart)
        }
        Some((alias, chart)) if !matches!(alias, "" | "." | "..") => {
            (repository_address(alias, release), chart)
        }
        _ => return Err(missing_folder(named, release, reader)),
    };

    if named.contains("::") || named.starts_with("git+") || chart.ends_with(".tgz") {
        let reason =
            format!("its chart {chart} comes through a plugin, or from no chart repository");
        return Err(Obstruction::new(Obstacle::RemoteSource, reason));
    }

    Ok(RemoteChart {
        repository: non_empty(&repository).unwrap_or_default(),
        name: chart.to_owned(),
        version: release.fields.text_at("version").trim().to_owned(),
        ..RemoteChart::default()
    })
}

fn repository_address(alias: &str, release: &HelmfileRelease<'_>) -> String {
    let mut repositories = release.state.fields.items_at("repositories").iter();
    let Some(repository) = repositories.find(|entry| entry.text_at("name") == alias) else {
        return String::new();
    };

    let url = repository.text_at("url");
    if repository.text_at("oci") == "true" && !url.contains("://") {
        return format!("oci://{url}");
    }
    url.to_owned()
}

fn missing_folder(named: &str, release: &HelmfileRelease<'_>, reader: &Reader<'_>) -> Obstruction {
    match reader.locate(&release.state.folder, named) {
        Ok(path) => {
            reader.note(&path.join(CHART));
            let name = crate::paths::display_name(&path);
            Obstruction::failed(format!("there is no folder {name}"))
        }
        Err(obstruction) => obstruction,
    }
}
