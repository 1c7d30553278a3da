//! An index of the charts and kustomizations among a tree's files, and of what they use.
//!
//! It answers two questions. Which builds are *roots*, that no other build uses, such as an overlay but not its base?
//! And is a given file a part of some build, or a manifest that stands alone? A *build* is a chart or a kustomization.
//! A chart owns every file below its folder. A kustomization owns only what it names, so each kustomization is parsed.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::source::{Build, Source};
use crate::files::View;
use crate::helm::{CHART, Release};
use crate::kustomize::{Kustomization, kustomization};
use crate::paths;

pub struct BuildIndex {
    /// The folders with a `Chart.yaml`, in the order of the files.
    charts: Vec<PathBuf>,
    /// The kustomizations outside every chart, in the order of the files.
    kustomizations: Vec<Kustomization>,
    /// The folders of `charts`, for lookups.
    chart_folders: HashSet<PathBuf>,
    /// The folders of `kustomizations`, for lookups.
    kustomization_folders: HashSet<PathBuf>,
    /// The paths that some kustomization refers to, each both made absolute and with its links resolved.
    used_paths: HashSet<PathBuf>,
    /// The folders that are some kustomization's base or component, with their links resolved.
    base_folders: HashSet<PathBuf>,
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
    /// It has nothing to do with any build.
    Standalone,
}

impl BuildIndex {
    pub fn new(view: &View, files: &[PathBuf]) -> Self {
        let charts = folders_with(view, files, |file| file.ends_with(CHART));
        let chart_folders: HashSet<PathBuf> = charts.iter().cloned().collect();
        let kustomizations = kustomizations_among(view, files, &chart_folders);
        let used_paths = paths_used_by(view, &kustomizations);

        let mut kustomization_folders = HashSet::default();
        let mut base_folders = HashSet::default();
        let mut folders_with_used_files = HashSet::default();
        for kustomization in &kustomizations {
            kustomization_folders.insert(kustomization.folder.clone());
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
            folders_with_used_files,
        }
    }

    /// The builds that no other build uses: first the charts, then the kustomizations.
    pub fn roots(&self, view: &View) -> Vec<Source> {
        let mut roots = Vec::new();
        for folder in &self.charts {
            if self.is_root_chart(folder) {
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

    fn is_root_chart(&self, folder: &Path) -> bool {
        let is_subchart = is_below(folder, &self.chart_folders);
        !is_subchart
            && !self.is_inflated_by_kustomize(folder)
            && !self.kustomization_folders.contains(folder)
    }

    /// kustomize keeps the charts of its `helmCharts` in a `chartHome`, as `NAME` or as `NAME-VERSION/NAME`.
    fn is_inflated_by_kustomize(&self, chart_folder: &Path) -> bool {
        let mut parent_and_grandparent = chart_folder.ancestors().skip(1).take(2);
        parent_and_grandparent.any(|folder| self.is_chart_home(folder))
    }

    /// A folder that a kustomization refers to is its `chartHome`, unless it is a kustomization itself.
    fn is_chart_home(&self, folder: &Path) -> bool {
        self.is_used(folder) && !self.kustomization_folders.contains(folder)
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

    /// What the builds make of a file in the tree at `top`.
    pub fn use_of(&self, file: &Path, top: &Path) -> FileUse {
        if is_below(file, &self.chart_folders) || self.is_used(file) {
            return FileUse::PartOfBuild;
        }

        for folder in file.ancestors().skip(1) {
            if !self.kustomization_folders.contains(folder) {
                continue;
            }

            // A kustomization at the top does not make every other file of the repository unused, only those in the
            // folders that it takes files from.
            if folder != top || self.is_beside_used_file(file) {
                return FileUse::Unused;
            }
        }
        FileUse::Standalone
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

/// Parses the kustomizations among `files`. A kustomization below a chart's folder is only a file of that chart.
fn kustomizations_among(
    view: &View,
    files: &[PathBuf],
    chart_folders: &HashSet<PathBuf>,
) -> Vec<Kustomization> {
    let mut folders = folders_with(view, files, kustomization::is_kustomization_file);
    // A folder may have both a `kustomization.yaml` and a `kustomization.yml`.
    folders.dedup();

    folders
        .par_iter()
        .filter(|folder| !is_below(folder, chart_folders))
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

/// Whether a path lies in one of the folders, at any depth.
fn is_below(path: &Path, folders: &HashSet<PathBuf>) -> bool {
    if folders.is_empty() {
        return false;
    }
    let mut folders_above = path.ancestors().skip(1);
    folders_above.any(|folder| folders.contains(folder))
}
