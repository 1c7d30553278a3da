//! A source, which is something that objects come from: a file, a kustomization, a chart or standard input.
//!
//! A source only says where to look, and knows which paths reading it would touch. From those, kcheck tells what a
//! commit or an edit affects without running kustomize or Helm.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::path_set::PathSet;
use crate::files::{Gap, View, path_of};
use crate::finding::Finding;
use crate::helm::{self, CHART, HelmIgnore, Release};
use crate::kustomize::{Kustomization, kustomization};
use crate::load::Substitution;
use crate::model::{Deployer, Skipped, Unrendered};
use crate::paths;
use crate::remote::RemoteInput;
use crate::settings::Settings;

/// One thing to read, or to report as not read.
#[derive(Clone)]
pub enum Source {
    /// A manifest, or a template of one, that is read by itself.
    File(PathBuf),
    Build(Build),
    /// A file beside a kustomization that does not list it. Its objects are checked one by one.
    Unlisted(Unlisted),
    /// Another source, as Flux or Argo CD applies it.
    Placed(Box<Source>, Arc<Placement>),
    Stdin,
    /// A path that is not read, with the reason that the report gives.
    Skipped(Skipped),
    /// A release, a build or a generator that a deployer names, and that cannot be rendered from this repository.
    Unrendered(Unrendered),
    /// What a deployer would fail on, so that it applies nothing of what it names.
    Refused(Arc<Finding>),
    /// A path that is hidden or not at hand, and that may hold objects.
    Gap(Gap),
}

/// What an object of Flux or Argo CD says about a source that it deploys.
#[derive(Clone)]
pub struct Placement {
    pub deployer: Arc<Deployer>,
    /// The file that holds that object.
    pub file: PathBuf,
    /// Other paths that decide what the object deploys, such as a generator's files. They need not exist.
    pub looked_at: Vec<PathBuf>,
    /// The namespace for objects that name none.
    pub namespace: Option<String>,
    /// The variables that Flux fills into the objects.
    pub substitution: Option<Substitution>,
    /// Whether the cluster gives a chart more values than the repository shows.
    pub lacks_values: bool,
    /// The fields of each kustomization that is run over a chart's output, in their order.
    pub post_renderers: Vec<Map<String, Value>>,
}

impl Placement {
    /// A placement that says only what deploys a source, and in which file that is written.
    pub fn new(deployer: Deployer, file: PathBuf) -> Self {
        Self {
            deployer: Arc::new(deployer),
            file,
            looked_at: Vec::new(),
            namespace: None,
            substitution: None,
            lacks_values: false,
            post_renderers: Vec::new(),
        }
    }
}

/// A file below the folder of a kustomization that does not use it.
#[derive(Clone)]
pub struct Unlisted {
    pub path: PathBuf,
    /// The folder of the nearest kustomization above it.
    pub kustomization: PathBuf,
}

/// A folder that a program turns into objects as a whole.
#[derive(Clone)]
pub enum Build {
    Kustomization(Kustomization),
    Chart(Release),
}

impl Source {
    pub fn skipped(view: &View, path: &Path, reason: &str) -> Self {
        Self::Skipped(Skipped {
            file: view.name(path),
            reason: reason.to_owned(),
        })
    }

    /// The source itself, without the placement that Flux or Argo CD gives it.
    pub fn unplaced(&self) -> &Self {
        match self {
            Self::Placed(source, _) => source.unplaced(),
            _ => self,
        }
    }

    /// The variables that Flux fills into the source's objects.
    pub fn substitution(&self) -> Option<&Substitution> {
        match self {
            Self::Placed(_, placement) => placement.substitution.as_ref(),
            _ => None,
        }
    }

    /// Whether it is made of this repository's files, or stands for a fault in them.
    pub fn is_of_this_repository(&self) -> bool {
        self.path().is_some() || matches!(self.unplaced(), Self::Refused(_))
    }

    /// The folders of a kustomization's bases and components. Any other source has none.
    pub fn bases(&self) -> &[PathBuf] {
        match self.unplaced() {
            Self::Build(Build::Kustomization(kustomization)) => &kustomization.bases,
            _ => &[],
        }
    }

    pub fn is_build(&self) -> bool {
        matches!(self.unplaced(), Self::Build(_))
    }

    /// The path of a file, or the folder of a build.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Unlisted(Unlisted { path, .. }) => Some(path),
            Self::Build(Build::Chart(release)) if release.remote.is_some() => None,
            Self::Build(build) => Some(build.folder()),
            Self::Placed(source, _) => source.path(),
            Self::Stdin
            | Self::Skipped(_)
            | Self::Unrendered(_)
            | Self::Refused(_)
            | Self::Gap(_) => None,
        }
    }

    /// The paths that the source reads or looks for. A folder covers everything below it.
    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        match self {
            Self::File(path) | Self::Unlisted(Unlisted { path, .. }) => vec![path.clone()],
            Self::Build(Build::Kustomization(kustomization)) => kustomization.reads(view),
            Self::Build(Build::Chart(release)) => release.reads(view),
            Self::Placed(source, placement) => {
                let mut reads = source.reads(view);
                reads.push(placement.file.clone());
                reads.extend_from_slice(&placement.looked_at);
                reads
            }
            Self::Refused(finding) => vec![path_of(&finding.place.file.name)],
            Self::Stdin | Self::Skipped(_) | Self::Unrendered(_) | Self::Gap(_) => Vec::new(),
        }
    }

    /// The absolute paths of the files and folders that a cluster gets through this source. The file of its deployer is
    /// not among them.
    pub fn applied_paths(&self, view: &View) -> Vec<PathBuf> {
        let Some(own_path) = self.path() else {
            return Vec::new();
        };

        let mut applied = self.own_reads(view);
        applied.push(own_path.to_owned());
        applied.extend_from_slice(self.bases());

        // A folder may be both a chart and a kustomization, so the chart and its local dependencies are named by file.
        if let Self::Build(Build::Chart(_)) = self.unplaced() {
            let charts: Vec<PathBuf> = applied.iter().map(|path| path.join(CHART)).collect();
            applied.extend(charts);
        }
        applied.iter().map(paths::absolute).collect()
    }

    /// Like `reads`, without the file of its deployer.
    pub fn own_reads(&self, view: &View) -> Vec<PathBuf> {
        let mut reads = self.unplaced().reads(view);

        // A kustomization that a deployer adds fields to has that deployer's file as its first.
        if let Self::Build(Build::Kustomization(kustomization)) = self.unplaced()
            && kustomization.rewritten.is_some()
        {
            reads.remove(0);
        }
        reads
    }

    /// What the source needs from the network, as far as the inputs that are at hand show it.
    pub fn remote_inputs(&self, view: &View, settings: &Settings) -> Vec<RemoteInput> {
        match self.unplaced() {
            Self::Build(Build::Chart(release)) => {
                let charts = release.remote_charts(view).into_iter();
                charts.map(RemoteInput::Chart).collect()
            }
            Self::Build(Build::Kustomization(kustomization)) => {
                kustomization.remote_inputs(view, settings)
            }
            _ => Vec::new(),
        }
    }

    /// Each path of `reads` twice: made absolute, and with its links resolved. A change may be listed under either
    /// spelling.
    pub fn real_reads(&self, view: &View) -> Vec<PathBuf> {
        let mut real_reads = Vec::new();
        for path in self.reads(view) {
            real_reads.push(paths::absolute(&path));
            real_reads.push(view.real(&path));
        }
        real_reads
    }

    /// The bytes of each file that the source reads, one file at a time. A file that cannot be read is left out.
    pub fn contents(&self, view: &View) -> impl Iterator<Item = Vec<u8>> {
        let is_chart = matches!(self.unplaced(), Self::Build(Build::Chart(_)));

        self.reads(view)
            .into_iter()
            .flat_map(move |path| files_at(view, path, is_chart))
            .filter_map(|file| view.bytes(&file).ok())
    }

    /// A measure of how long the source takes to build: the bytes that its program reads. It is 0 where finding out would
    /// mean reading them twice.
    pub fn build_size(&self, view: &View, settings: &Settings) -> usize {
        if !view.is_settled() {
            return 0;
        }

        match self.unplaced() {
            Self::Build(Build::Chart(release)) => helm::size_of_chart(release, view, settings),
            Self::Build(Build::Kustomization(kustomization)) => kustomization.size(view),
            _ => 0,
        }
    }

    /// Whether the source reads any of the changed paths.
    pub fn is_affected(&self, view: &View, changed: &PathSet) -> bool {
        self.real_reads(view)
            .iter()
            .any(|path| changed.touches(path))
    }
}

/// The files below a folder, or else the path itself. A chart's folder lacks what Helm ignores.
fn files_at(view: &View, path: PathBuf, is_chart: bool) -> Vec<PathBuf> {
    if !view.is_folder(&path) {
        return vec![path];
    }

    let mut files = view.all_below(&path).unwrap_or_default();
    if is_chart {
        let ignore = HelmIgnore::of_chart(&path, view);
        files.retain(|file| !file.strip_prefix(&path).is_ok_and(|it| ignore.covers(it)));
    }
    files
}

impl Build {
    /// The build that a folder is, if any. A folder with both a kustomization and a `Chart.yaml` is a kustomization.
    pub fn in_folder(view: &View, folder: &Path) -> Option<Self> {
        if let Some(kustomization) = Kustomization::in_folder(view, folder) {
            return Some(Self::Kustomization(kustomization));
        }
        if view.is_file_as_spelled(&folder.join(CHART)) {
            return Some(Self::Chart(Release::of_chart_at(folder)));
        }
        None
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Kustomization(kustomization) => &kustomization.folder,
            Self::Chart(release) => &release.chart.folder,
        }
    }
}

/// Whether a file's name makes its folder a kustomization or a chart.
pub fn marks_build(path: &Path) -> bool {
    kustomization::is_kustomization_file(path) || path.ends_with(CHART)
}
