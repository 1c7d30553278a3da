//! Lists the charts of other people that a release uses, each with the user's line that names its version.

use super::chart::{DEPENDENCY_FILES, dependency_entries};
use super::release::Release;
use crate::files::View;
use crate::remote::RemoteChart;
use crate::text::Place;

/// A remote chart that a release installs, or that its local chart depends on.
#[derive(Clone)]
pub struct UsedChart {
    pub chart: RemoteChart,
    /// The line that names its version, or else the chart.
    pub named_at: Place,
    /// For a dependency, the key under which it gets its values: its alias or its name.
    pub values_key: Option<String>,
}

/// The release's own chart if that is remote, or else the remote dependencies that the chart declares.
pub fn used_charts(release: &Release, view: &View) -> Vec<UsedChart> {
    if let Some(remote) = &release.remote {
        return vec![UsedChart {
            chart: remote.chart.clone(),
            named_at: remote.named_at.clone(),
            values_key: None,
        }];
    }

    let declarations = release.chart.documents(view, &DEPENDENCY_FILES);
    let dependencies = release.chart.dependencies(view);

    let mut used = Vec::new();
    for (entry, dependency) in dependency_entries(&declarations).zip(dependencies) {
        let Some(chart) = dependency.as_remote() else {
            continue;
        };

        let values_key = entry.get("alias").str().unwrap_or(&dependency.name);
        used.push(UsedChart {
            chart,
            named_at: entry.find("version").unwrap_or(entry).place(),
            values_key: Some(values_key.to_owned()),
        });
    }
    used
}
