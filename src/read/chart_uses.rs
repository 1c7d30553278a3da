//! Lists the remote charts that a bundle (the objects that are applied together) is made from, with what each gave.

use super::loaded::Loaded;
use super::yields::Yield;
use crate::files::View;
use crate::helm::{self, Release, UsedChart};
use crate::model::Object;
use crate::project::{Build, Source};
use crate::settings::Settings;

/// One use of a remote chart, by a release, a local chart or a kustomization.
#[derive(Clone)]
pub struct ChartUse<'a> {
    pub used: UsedChart,
    /// The release that installs it, or whose chart depends on it.
    pub release: Release,
    pub view: &'a View,
    /// All the objects of the build that it is part of.
    pub objects: &'a [Object],
    /// Whether that build was rendered in full.
    pub is_rendered: bool,
    /// Whether kustomize renders it, so that it is no release of Helm's.
    pub is_inflated: bool,
    build: &'a Yield,
}

impl ChartUse<'_> {
    /// Whether this is the same use at another commit, whatever the version.
    pub fn is_same_as(&self, other: &ChartUse<'_>) -> bool {
        self.used.chart.name == other.used.chart.name
            && self.used.values_key == other.used.values_key
            && self.release.name == other.release.name
            && self.build.deployer_name() == other.build.deployer_name()
            && self.build.source.path() == other.build.source.path()
    }
}

impl Loaded {
    pub fn chart_uses(&self, _settings: &Settings) -> Vec<ChartUse<'_>> {
        let mut uses = Vec::new();

        for build in &self.yields {
            let releases = match build.source.unplaced() {
                Source::Build(Build::Chart(release)) => vec![release.clone()],
                Source::Build(Build::Kustomization(kustomization)) => {
                    kustomization.remote_releases(&build.view)
                }
                _ => continue,
            };

            for release in releases {
                for used in helm::used_charts(&release, &build.view) {
                    uses.push(ChartUse {
                        used,
                        release: release.clone(),
                        view: &build.view,
                        objects: self.objects_of(build),
                        is_rendered: build.unrendered.is_empty(),
                        is_inflated: !matches!(
                            build.source.unplaced(),
                            Source::Build(Build::Chart(_))
                        ),
                        build,
                    });
                }
            }
        }
        uses
    }

    /// Each release of a chart, local or remote, with the objects that it gave.
    pub fn releases(&self) -> impl Iterator<Item = (&Release, &[Object])> {
        self.yields
            .iter()
            .filter_map(|one| match one.source.unplaced() {
                Source::Build(Build::Chart(release)) => Some((release, self.objects_of(one))),
                _ => None,
            })
    }

    pub(super) fn objects_of(&self, one: &Yield) -> &[Object] {
        let objects = self.bundle.objects().get(one.objects.clone());
        objects.unwrap_or_default()
    }
}
