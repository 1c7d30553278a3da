//! An index of the charts and kustomizations among a tree's files, and of what they use.
//!
//! It answers two questions. Which builds are *roots*, that no other build uses, such as an overlay but not its base?
//! And is a given file a part of some build, or a manifest that stands alone? A *build* is a chart or a kustomization.
//! A chart owns every file below its folder, unless it is at the top of the tree: then it owns only what it uses. A
//! kustomization owns only what it names, so each kustomization is parsed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::layout::may_hold_manifests;
use super::source::{Build, Source};
use crate::files::View;
use crate::helm::{CHART, Release, UsedFiles};
use crate::kustomize::{Kustomization, kustomization};
use crate::load::resemblance;
use crate::paths;

pub struct BuildIndex {
    /// The folders with a `Chart.yaml`, in the order of the files.
    charts: Vec<PathBuf>,
    /// The kustomizations outside every chart, in the order of the files.
    kustomizations: Vec<Kustomization>,
    chart_folders: ChartFolders,
    /// The folders of `kustomizations`, for lookups.
    kustomization_folders: HashSet<PathBuf>,
    /// The paths that some kustomization refers to, each both made absolute and with its links resolved.
    used_paths: HashSet<PathBuf>,
    /// The folders that are some kustomization's base or component, with their links resolved.
    base_folders: HashSet<PathBuf>,
    /// The absolute paths of the charts that some kustomization has Helm render.
    inflated_charts: HashSet<PathBuf>,
    /// The absolute paths of the folders that hold a file which some kustomization refers to.
    folders_with_used_files: HashSet<PathBuf>,
}

/// What the builds of a tree make of one file.
#[derive(PartialEq, Eq)]
pub enum FileUse {
    /// It is read through a chart or a kustomization.
    PartOfBuild,
    /// It lies in the folder of a kustomization that does not name it. It may well be a patch that is commented out.
    Unused,
    /// It is a manifest in the folder of a chart that neither renders nor reads it.
    UnusedByChart,
    /// It has nothing to do with any build.
    Standalone,
}

/// The folders of a tree's charts.
struct ChartFolders {
    /// The top of the tree.
    top: PathBuf,
    /// Which files each chart uses is worked out only if that is asked.
    used_files: HashMap<PathBuf, OnceLock<UsedFiles>>,
}

impl ChartFolders {
    fn new(top: &Path, charts: &[PathBuf]) -> Self {
        let entries = charts
            .iter()
            .map(|folder| (folder.clone(), OnceLock::new()));
        Self {
            top: top.to_owned(),
            used_files: entries.collect(),
        }
    }

    /// The folders of the charts that a path lies in, the nearest first.
    fn above<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let folders = path.ancestors().skip(1);
        folders.filter(|folder| self.used_files.contains_key(*folder))
    }

    /// Whether a path is one of a chart's own, and so no source by itself.
    fn own(&self, view: &View, path: &Path) -> bool {
        self.above(path)
            .any(|folder| folder != self.top || self.uses(view, folder, path))
    }

    /// Whether the chart in `folder` may use a path below that folder.
    fn uses(&self, view: &View, folder: &Path, path: &Path) -> bool {
        let path_in_chart = path.strip_prefix(folder).unwrap_or(path);
        if UsedFiles::is_helms_own(path_in_chart) {
            return true;
        }

        let used_files = self.used_files[folder].get_or_init(|| UsedFiles::of_chart(folder, view));
        used_files.may_include(path_in_chart)
    }
}

impl BuildIndex {
    /// `files` are those of the tree at `top`.
    pub fn new(view: &View, top: &Path, files: &[PathBuf]) -> Self {
        let charts = folders_with(view, files, |file| file.ends_with(CHART));
        let chart_folders = ChartFolders::new(top, &charts);
        let kustomizations = kustomizations_among(view, files, &chart_folders);
        let used_paths = paths_used_by(view, &kustomizations);

        let mut kustomization_folders = HashSet::default();
        let mut base_folders = HashSet::default();
        let mut inflated_charts = HashSet::default();
        let mut folders_with_used_files = HashSet::default();
        for kustomization in &kustomizations {
            kustomization_folders.insert(kustomization.folder.clone());
            inflated_charts.extend(kustomization.charts.iter().map(paths::absolute));
            for base in &kustomization.bases {
                base_folders.insert(view.real(base));
            }
            for (file, _) in &kustomization.files {
                if let Some(folder) = file.parent() {
                    folders_with_used_files.insert(paths::absolute(folder));
                }
            }
        }

        Self {
            charts,
            kustomizations,
            chart_folders,
            kustomization_folders,
            used_paths,
            base_folders,
            inflated_charts,
            folders_with_used_files,
        }
    }

    /// The builds that no other build uses: first the charts, then the kustomizations.
    pub fn roots(&self, view: &View) -> Vec<Source> {
        let mut roots = Vec::new();
        for folder in &self.charts {
            if self.is_root_chart(view, folder) {
                roots.push(Source::Build(Build::Chart(Release::of_chart_at(folder))));
            }
        }

        for kustomization in &self.kustomizations {
            if !self.is_root_kustomization(view, kustomization) {
                continue;
            }

            // A component cannot be built alone.
            if kustomization.is_component {
                let reason = "a component that no kustomization uses";
                roots.push(Source::skipped(view, &kustomization.folder, reason));
            } else {
                roots.push(Source::Build(Build::Kustomization(kustomization.clone())));
            }
        }
        roots
    }

    fn is_root_chart(&self, view: &View, folder: &Path) -> bool {
        let is_subchart = self.chart_folders.own(view, folder);
        !is_subchart && !self.is_inflated_by_kustomize(folder)
    }

    /// kustomize keeps the charts of its `helmCharts` in a `chartHome`, as `NAME` or as `NAME-VERSION/NAME`. One of the
    /// second form is a download, whether or not its version is still asked for.
    fn is_inflated_by_kustomize(&self, chart_folder: &Path) -> bool {
        if self.inflated_charts.is_empty() {
            return false;
        }

        let mut kustomizations = self.kustomizations.iter();
        if kustomizations.any(|it| it.folder == chart_folder && !it.charts.is_empty()) {
            return true;
        }

        let folder = paths::absolute(chart_folder);
        let unversioned = folder.parent().zip(folder.file_name());
        self.inflated_charts.contains(&folder)
            || unversioned.is_some_and(|(parent, name)| {
                self.inflated_charts.contains(&parent.with_file_name(name))
            })
    }

    fn is_root_kustomization(&self, view: &View, kustomization: &Kustomization) -> bool {
        let folder = &kustomization.folder;
        if !self.base_folders.contains(&view.real(folder)) {
            return true;
        }

        // A kustomization that is its own base has no root above it. It is built, so that kustomize reports the cycle.
        let mut bases = kustomization.bases.iter();
        bases.any(|base| paths::tidy(base) == paths::tidy(folder))
    }

    fn is_used(&self, path: &Path) -> bool {
        // Most trees have no kustomization, and then no path need be made absolute.
        !self.used_paths.is_empty() && self.used_paths.contains(&paths::absolute(path))
    }

    /// What the builds make of one of the tree's files.
    pub fn use_of(&self, view: &View, file: &Path) -> FileUse {
        if self.is_used(file) {
            return FileUse::PartOfBuild;
        }

        if let Some(chart) = self.chart_folders.above(file).next() {
            // A chart's other files are its values, its tests and its manual.
            if !may_hold_manifests(file)
                || self.is_used_by_chart(view, file)
                || !resembles_manifest(view, file)
            {
                return FileUse::PartOfBuild;
            }
            if chart != self.chart_folders.top {
                return FileUse::UnusedByChart;
            }
        }

        if self.kustomization_folders.is_empty() {
            return FileUse::Standalone;
        }
        for folder in file.ancestors().skip(1) {
            if !self.kustomization_folders.contains(folder) {
                continue;
            }

            // A kustomization at the top does not make every other file of the repository unused, only those in the
            // folders that it takes files from.
            if folder != self.chart_folders.top || self.is_beside_used_file(file) {
                return FileUse::Unused;
            }
        }
        FileUse::Standalone
    }

    fn is_used_by_chart(&self, view: &View, file: &Path) -> bool {
        let mut charts = self.chart_folders.above(file);
        charts.any(|chart| self.chart_folders.uses(view, chart, file))
    }

    fn is_beside_used_file(&self, file: &Path) -> bool {
        let Some(folder) = file.parent() else {
            return false;
        };
        self.folders_with_used_files
            .contains(&paths::absolute(folder))
    }
}

/// The folder of each file that `is_wanted`. If those files come from git, they are all fetched in one call.
fn folders_with(view: &View, files: &[PathBuf], is_wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
    let wanted = files.iter().filter(|file| is_wanted(file));
    view.prepare(wanted.clone().map(PathBuf::as_path));

    wanted
        .filter_map(|file| file.parent())
        .map(Path::to_owned)
        .collect()
}

/// Parses the kustomizations among `files`. A kustomization that a chart owns is only a file of that chart.
fn kustomizations_among(
    view: &View,
    files: &[PathBuf],
    chart_folders: &ChartFolders,
) -> Vec<Kustomization> {
    let mut folders = folders_with(view, files, kustomization::is_kustomization_file);
    // A folder may have both a `kustomization.yaml` and a `kustomization.yml`.
    folders.dedup();
    folders.retain(|folder| !chart_folders.own(view, folder));

    folders
        .par_iter()
        .filter_map(|folder| Kustomization::in_folder(view, folder))
        .collect()
}

/// The files and folders that the kustomizations refer to, each both made absolute and with its links resolved.
fn paths_used_by(view: &View, kustomizations: &[Kustomization]) -> HashSet<PathBuf> {
    let mut used = HashSet::default();
    for kustomization in kustomizations {
        for (file, _) in &kustomization.files {
            used.insert(paths::absolute(file));
        }
        for folder in kustomization.bases.iter().chain(&kustomization.trees) {
            used.insert(paths::absolute(folder));
        }
    }

    let resolved: Vec<PathBuf> = used.par_iter().map(|path| view.real(path)).collect();
    used.extend(resolved);
    used
}

/// Whether a file's text looks meant as a manifest.
pub fn resembles_manifest(view: &View, path: &Path) -> bool {
    let file = view.text(path);
    file.is_ok_and(|file| resemblance::is_manifest(&file.text))
}
