//! All that a run of kustomize gets from the store, made ready for its mirror.

use super::inputs::Inputs;
use super::releases::ChartRelease;
use super::remote_source::RemoteSource;
use super::stored::RemoteParts;
use crate::failure::Result;
use crate::files::View;
use crate::helm::UnpackedChart;
use crate::settings::Settings;

pub struct Supplies {
    pub parts: RemoteParts,
    /// One for each of `parts.charts`.
    pub charts: Vec<UnpackedChart>,
    /// Likewise. It is empty for a chart that a remote base names, since none of its values is the user's.
    pub releases: Vec<ChartRelease>,
}

impl Supplies {
    /// Unpacks the charts, and renders the user's own as releases.
    pub fn prepare(parts: RemoteParts, view: &View, settings: &Settings) -> Result<Self> {
        let entries: Vec<_> = parts.charts.iter().map(|it| it.entry.clone()).collect();
        let mut charts = Vec::new();
        let mut releases = Vec::new();

        for stored in &parts.charts {
            let name = format!("the chart {}", stored.entry.remote_chart().label());
            charts.push(UnpackedChart::new(&stored.package, &name)?);

            if stored.is_named_by_user {
                releases.push(ChartRelease::render(
                    &stored.entry,
                    &entries,
                    view,
                    settings,
                ));
            } else {
                releases.push(ChartRelease::default());
            }
        }

        // A breach is reported at its line, and the rest of the build is still checked. Two releases may share a chart's folder.
        for (entry, release) in entries.iter().zip(&releases) {
            for (other, chart) in entries.iter().zip(&mut charts) {
                if release.breaks_schema() && other.remote_chart() == entry.remote_chart() {
                    chart.drop_schemas();
                }
            }
        }

        Ok(Self {
            parts,
            charts,
            releases,
        })
    }

    /// Adds the stored files and the unpacked charts to a build's own inputs.
    pub fn add_to(&self, inputs: &mut Inputs) {
        inputs.add(self.parts.files.clone());

        for (stored, chart) in self.parts.charts.iter().zip(&self.charts) {
            for folder in &stored.folders {
                for (path, bytes) in chart.files() {
                    inputs.put(folder.join(path), bytes.clone());
                }
            }
        }
    }

    /// Whether two runs may print different values.
    pub fn may_vary(&self) -> bool {
        !self.releases.iter().all(ChartRelease::is_steady)
    }

    /// Whether the inputs and the programs alone decide the output, once its random values are masked.
    pub fn is_repeatable(&self) -> bool {
        self.parts.missing_addresses.is_empty()
            && !self.parts.has_hidden_inputs
            && !self.charts.iter().any(UnpackedChart::reads_clock)
    }

    /// The remote parts that the user names, for the output to be traced to.
    pub fn sources(&self) -> Vec<RemoteSource> {
        let mut sources = Vec::new();

        for stored in &self.parts.addresses {
            sources.push(RemoteSource::Address {
                address: stored.address.clone(),
                resources: stored.resources.clone(),
                may_make_others: stored.may_make_others,
            });
        }

        for (stored, release) in self.parts.charts.iter().zip(&self.releases) {
            if stored.is_named_by_user {
                sources.push(RemoteSource::Chart {
                    entry: stored.entry.clone(),
                    objects: release.objects.clone(),
                });
            }
        }
        sources
    }
}
