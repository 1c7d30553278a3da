//! Decides where each dependency of a chart is read from: `charts/`, its `file://` folder, or
//! a package that was fetched.
//!
//! Packages in `charts/` are seldom committed, so a chart that is read from git borrows those of
//! the work tree. A borrowed package is *stale* if the chart asked for another version at that
//! commit. A stale package is left out, since it would render objects that the commit never
//! deployed.

use std::path::{Path, PathBuf};

use super::chart::{CHART, Chart, Dependency};
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::paths;
use crate::remote::{self, Package, RemoteChart};
use crate::settings::Settings;

/// A `file://` dependency that `charts/` lacks, and that is read from its own folder.
pub struct LocalSubchart {
    pub name: String,
    pub chart: Chart,
}

/// The dependencies that `charts/` lacks, and that are at hand elsewhere.
#[derive(Default)]
pub struct Subcharts {
    pub local: Vec<LocalSubchart>,
    /// Each with its name.
    pub packages: Vec<(String, Package)>,
}

/// Drops the stale packages from `paths`, which are the chart's files, and returns the dependencies
/// to add. It fails if a stale package is the only copy of a dependency.
pub fn resolve(
    chart: &Chart,
    view: &View,
    settings: &Settings,
    paths: &mut Vec<PathBuf>,
) -> Result<Subcharts> {
    let mut subcharts = Subcharts::default();

    for dependency in chart.dependencies(view) {
        let is_stale = |path: &PathBuf| is_stale_package(path, &dependency, chart, view);
        let stale_package = paths.iter().find(|path| is_stale(path)).cloned();
        paths.retain(|path| !is_stale(path));

        if is_in_charts_folder(&dependency, chart, paths) {
            continue;
        }

        if let Some(folder) = &dependency.folder
            && view.is_file_as_spelled(&folder.join(CHART))
        {
            subcharts.local.push(LocalSubchart {
                name: dependency.name,
                chart: Chart::at(folder),
            });
        } else if let Some(remote) = dependency.as_remote()
            && let Some(package) = remote::package(&remote, settings)
        {
            subcharts.packages.push((dependency.name, package));
        } else if let Some(package) = stale_package {
            return Err(wrong_version(&package, &dependency, chart, view));
        }
    }

    Ok(subcharts)
}

/// The remote dependencies that a chart does not hold, with those of its `file://` dependencies.
pub fn remote_charts(chart: &Chart, view: &View) -> Vec<RemoteChart> {
    let mut charts = Vec::new();
    let mut seen = Vec::new();
    let mut pending = vec![chart.clone()];

    while let Some(chart) = pending.pop() {
        let real_folder = view.real(&chart.folder);
        if seen.contains(&real_folder) {
            continue;
        }
        seen.push(real_folder);

        let held = view.all_below(&chart.folder.join("charts"));
        let held = held.unwrap_or_default();
        for dependency in chart.dependencies(view) {
            let mut usable = held.clone();
            usable.retain(|path| !is_stale_package(path, &dependency, &chart, view));
            if is_in_charts_folder(&dependency, &chart, &usable) {
                continue;
            }

            charts.extend(dependency.as_remote());
            pending.extend(dependency.folder.as_deref().map(Chart::at));
        }
    }
    charts
}

/// Whether `paths` hold the dependency, unpacked or as a package.
fn is_in_charts_folder(dependency: &Dependency, chart: &Chart, paths: &[PathBuf]) -> bool {
    let unpacked = chart.folder.join("charts").join(&dependency.name);

    paths.iter().any(|path| {
        path.starts_with(&unpacked) || package_version(path, dependency, chart).is_some()
    })
}

/// Whether `path` is a package from the work tree, of another version than this commit asks for.
fn is_stale_package(path: &Path, dependency: &Dependency, chart: &Chart, view: &View) -> bool {
    let Some(version) = package_version(path, dependency, chart) else {
        return false;
    };
    if !view.borrows(path) || version == dependency.version.trim_start_matches(['v', '=']) {
        return false;
    }

    // The version may be a range. If the work tree asks for the same range, its package will do.
    !chart.dependencies(&view.on_disk()).contains(dependency)
}

/// The version in the path of a package of this dependency: `1.2.3` in `charts/redis-v1.2.3.tgz`.
fn package_version<'p>(path: &'p Path, dependency: &Dependency, chart: &Chart) -> Option<&'p str> {
    let path_in_chart = path.strip_prefix(&chart.folder).ok()?;
    let file_name = path_in_chart.strip_prefix("charts").ok()?.to_str()?;

    let after_name = file_name
        .strip_prefix(&dependency.name)?
        .strip_prefix('-')?;
    let version = after_name.strip_suffix(".tgz")?.trim_start_matches('v');

    // `redis-cluster-1.2.3.tgz` is no package of `redis`.
    if !version.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }

    Some(version)
}

fn wrong_version(package: &Path, dependency: &Dependency, chart: &Chart, view: &View) -> Failure {
    let message = format!(
        "{} asks for {} {}, and only {} is at hand",
        view.name(&chart.folder),
        dependency.name,
        dependency.version,
        paths::display_name(package),
    );

    Failure::new(message).help("run `kcheck fetch --since REV`, or put that package in charts/ too")
}
