//! Works out which chart of a chart repository or a registry a HelmRelease installs.
//!
//! The HelmRelease names it in one of three ways: by `chart` and a HelmRepository, by a `chartRef` to a HelmChart that
//! says the same, or by a `chartRef` to an OCIRepository.

use std::path::PathBuf;

use super::source::SourceResolver;
use crate::helm::RemoteRelease;
use crate::model::{Node, Object};
use crate::project::gitops::deployed::{file_of, known_text};
use crate::remote::RemoteChart;

/// A remote chart, as a HelmRelease and its sources name it.
pub struct NamedChart {
    pub release: RemoteRelease,
    /// The files of those sources.
    pub files: Vec<PathBuf>,
}

/// Whether a HelmRelease names a packaged chart, and not a folder of a git repository or a bucket.
pub fn is_remote(object: &Object) -> bool {
    object.at("spec.chartRef").exists()
        || object
            .at("spec.chart.spec.sourceRef.kind")
            .is("HelmRepository")
}

/// The error says why the chart is not known.
pub fn named_by(object: &Object, resolver: SourceResolver<'_>) -> Result<NamedChart, String> {
    let chart_ref = object.at("spec.chartRef");
    if !chart_ref.exists() {
        return from_repository(object, object, object.at("spec.chart.spec"), resolver);
    }

    let Some(source) = resolver.source(object, chart_ref) else {
        let (kind, name) = (chart_ref.get("kind").text(), chart_ref.get("name").text());
        return Err(format!(
            "its chart's {kind} {name} is not in this repository"
        ));
    };
    let mut named = match source.kind() {
        "OCIRepository" => from_registry(object, source)?,
        _ => from_repository(object, source, source.at("spec"), resolver)?,
    };

    named.files.push(file_of(source));
    Ok(named)
}

/// `spec` is the mapping of `holder` that has the chart's name, version and source.
fn from_repository(
    release: &Object,
    holder: &Object,
    spec: Node<'_>,
    resolver: SourceResolver<'_>,
) -> Result<NamedChart, String> {
    let source_ref = spec.get("sourceRef");
    if !source_ref.get("kind").is("HelmRepository") {
        return Err(resolver.why_elsewhere(source_ref));
    }

    let version = spec.get("version");
    let mut chart = RemoteChart {
        name: known(spec.get("chart"), "name")?,
        version: known(version, "version")?,
        ..RemoteChart::default()
    };

    // Without its address, a chart can still be found by its name among those that the user supplies.
    let mut files = Vec::new();
    if let Some(repository) = resolver.source(holder, source_ref) {
        let url = known_text(repository.at("spec.url"));
        chart.repository = url.unwrap_or_default().to_owned();
        chart.is_plain_http = repository.at("spec.insecure").is_true();
        files.push(file_of(repository));
    }

    let line = if version.exists() {
        version
    } else {
        spec.get("chart")
    };
    Ok(NamedChart {
        release: RemoteRelease::new(chart, release.identity.to_string(), line, release.place()),
        files,
    })
}

fn from_registry(release: &Object, source: &Object) -> Result<NamedChart, String> {
    let reference = source.at("spec.ref");
    let version = reference.find("semver").unwrap_or(reference.get("tag"));
    let url = source.at("spec.url");

    let chart = RemoteChart {
        digest: known_text(reference.get("digest")).map(str::to_owned),
        is_plain_http: source.at("spec.insecure").is_true(),
        ..RemoteChart::at_address(&known(url, "address")?, &known(version, "version")?)
    };

    let line = if version.exists() { version } else { url };
    Ok(NamedChart {
        release: RemoteRelease::new(chart, release.identity.to_string(), line, release.place()),
        files: Vec::new(),
    })
}

/// The text of a field, which is empty if the field is not there.
fn known(field: Node<'_>, what: &str) -> Result<String, String> {
    if field.is_unknown() || field.text().contains("${") {
        return Err(format!("its chart's {what} holds a variable"));
    }
    Ok(field.text().to_owned())
}
