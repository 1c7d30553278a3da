//! A packaged chart for kustomize, which runs Helm by itself and wants the chart as a folder.

use std::path::Path;

use super::chart::SCHEMA;
use super::files::{ChartFiles, is_crd};
use super::schema_references;
use super::volatile;
use crate::cache::SharedBytes;
use crate::failure::Result;

pub struct UnpackedChart {
    files: ChartFiles,
}

impl UnpackedChart {
    /// `name` is that of the package in messages.
    pub fn new(package: &[u8], name: &str) -> Result<Self> {
        let mut files = ChartFiles::of_package(package, name)?;

        // Helm would load what such a schema refers to, from the network or from anywhere on disk.
        files.by_path.retain(|path, chart_file| {
            let text = chart_file.file.as_deref();
            !path.ends_with(SCHEMA) || text.is_some_and(|it| !schema_references::refers_outside(it))
        });
        Ok(Self { files })
    }

    /// Lets Helm render the chart with values that break its schemas.
    pub fn drop_schemas(&mut self) {
        self.files.by_path.retain(|path, _| !path.ends_with(SCHEMA));
    }

    /// Each file, with its path in the chart.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &SharedBytes)> {
        let files = self.files.by_path.iter();
        files.map(|(path, chart_file)| (path.as_path(), &chart_file.bytes))
    }

    pub fn reads_clock(&self) -> bool {
        self.possible_templates().any(volatile::reads_clock)
    }

    /// The first of two outputs that these charts have a part in, with a hole for each value that is random or tells the time.
    pub fn mask_volatile(charts: &[Self], first: &str, second: &str) -> String {
        let templates = charts.iter().flat_map(Self::possible_templates);
        volatile::mask(first, second, &volatile::clock_keys(templates))
    }

    fn possible_templates(&self) -> impl Iterator<Item = &str> {
        let texts = self.files.texts().filter(|(path, _)| !is_crd(path));
        texts.map(|(_, file)| file.text.as_str())
    }
}
