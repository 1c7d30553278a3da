//! A chart as it is before any release's values. It is read once in a run, however many releases it has.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::chart::DEFAULT_VALUES;
use super::chart_tree::ChartTree;
use super::deciding_files;
use super::files::{ChartFiles, is_template};
use super::release::{Release, RemoteRelease};
use super::{private_files, schema_references};
use crate::cache::{self, Digest};
use crate::failure::{Failure, Result};
use crate::files::{Stamp, View};
use crate::model::Document;
use crate::settings::Settings;
use crate::text::File;
use crate::{redact, remote};

/// An *idle* file is one that cannot change the output. To set up a copy of a chart takes as long as Helm needs to load
/// this many.
const MOST_IDLE_FILES: usize = 20;

pub struct LoadedChart {
    /// Every file, with the READMEs and the values files of all releases.
    pub files: ChartFiles,
    /// Those that can change the output, unless a release's own values read more.
    pub deciding_files: ChartFiles,
    /// The files that are no templates and name a value, as one that is given to `tpl` does.
    pub others_naming_values: Vec<(Box<Path>, Arc<File>)>,
    pub defaults: Option<Arc<Document>>,
    /// The stamp of the chart's folder from before it was read. It is set only when Helm reads the folder itself and the
    /// cache is in use. A different stamp after a render shows that the folder was edited meanwhile.
    pub stamp: Option<Stamp>,
    tree: OnceLock<Arc<ChartTree>>,
    digest: OnceLock<Digest>,
}

impl LoadedChart {
    pub fn of(release: &Release, view: &View, settings: &Settings) -> Result<Arc<Self>> {
        match &release.remote {
            Some(remote) => Self::of_remote(remote, view, settings),
            None => {
                let subject = format!(
                    "{:?} {:?} {}",
                    release.chart.folder, settings.chart_folders, settings.offline
                );
                view.remember("chart", &subject, || Self::read(release, view, settings))
            }
        }
    }

    fn read(release: &Release, view: &View, settings: &Settings) -> Result<Arc<Self>> {
        let folder = &release.chart.folder;

        let mut stamp = None;
        if settings.uses_cache && view.is_as_on_disk() {
            stamp = Stamp::of(folder);
        }

        let mut files = ChartFiles::read(&release.chart, view, settings)?;
        private_files::mark(&mut files, folder, view);
        Ok(Self::new(files, stamp, settings))
    }

    fn of_remote(remote: &RemoteRelease, view: &View, settings: &Settings) -> Result<Arc<Self>> {
        let chart = &remote.chart;
        let Some(package) = remote::package(chart, settings) else {
            let message = format!("the chart {} is not at hand", chart.label());
            return Err(Failure::new(message));
        };

        let name = format!("{}-{}.tgz", chart.name, package.version);
        let subject = format!("{name} {:?}", cache::digest([&package.bytes]));
        let unpack = || {
            let files = ChartFiles::of_package(&package.bytes, &name)?;
            Ok(Self::new(files, None, settings))
        };
        view.remember("package", &subject, unpack)
    }

    fn new(mut files: ChartFiles, stamp: Option<Stamp>, settings: &Settings) -> Arc<Self> {
        schema_references::cut_outside_references(&mut files, settings.offline);

        let mut others_naming_values = Vec::new();
        for (path, file) in files.texts() {
            if !is_template(path) && file.text.contains(".Values") {
                others_naming_values.push((path.into(), Arc::clone(file)));
            }
        }

        let no_values = &[];
        let mut deciding_files = deciding_files::of(&files, no_values);

        // There is no stamp for a folder with a dead link or an odd file, which Helm must see to refuse.
        if stamp.is_some() && is_copy_cheaper(&files, &deciding_files) {
            deciding_files.differs_from_folder = true;
        }

        Arc::new(Self {
            deciding_files,
            others_naming_values,
            defaults: files.document(Path::new(DEFAULT_VALUES)).map(Arc::new),
            files,
            stamp,
            tree: OnceLock::new(),
            digest: OnceLock::new(),
        })
    }

    /// The chart with its subcharts. That of a remote chart knows the line which names it, so each release has its own.
    pub fn tree_for(&self, release: &Release) -> Arc<ChartTree> {
        let make = |named_at| Arc::new(ChartTree::new(&self.deciding_files, named_at));

        match &release.remote {
            Some(remote) => make(Some(remote.named_at.clone())),
            None => Arc::clone(self.tree.get_or_init(|| make(None))),
        }
    }

    /// A digest of every file, with the name that reports give it and whether it is private.
    pub fn digest(&self) -> &Digest {
        self.digest.get_or_init(|| {
            let mut parts = Vec::new();
            for (path, chart_file) in &self.files.by_path {
                let file = chart_file.file.as_deref();
                let naming = file.map(|it| (&it.name, redact::is_private(it)));
                parts.push(format!("{path:?} {naming:?}").into_bytes());
                parts.push(chart_file.bytes.digest().to_vec());
            }
            cache::digest(parts)
        })
    }
}

/// Whether Helm had better get a copy of the deciding files, as when it would load hundreds of values files for each
/// release. A copy cannot stand in for a package as it is on disk, nor for a file that cannot be read.
fn is_copy_cheaper(all: &ChartFiles, deciding: &ChartFiles) -> bool {
    let has_packages = deciding.by_path.values().any(|file| file.is_packed);
    if has_packages || all.has_unreadable_files {
        return false;
    }

    let idle_count = all.by_path.len() - deciding.by_path.len();
    idle_count > deciding.by_path.len() + MOST_IDLE_FILES
}

/// How many bytes a chart has for Helm to work through.
pub fn size_of_chart(release: &Release, view: &View, settings: &Settings) -> usize {
    let chart = LoadedChart::of(release, view, settings);
    chart.map_or(0, |chart| chart.deciding_files.size())
}
