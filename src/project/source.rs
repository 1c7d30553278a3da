//! Something that objects come from.

use std::path::{Path, PathBuf};

use super::{CHART, Changes, Chart, Kustomization};
use crate::files::View;
use crate::model::Skipped;
use crate::{paths, template};

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Build(Build),
    Stdin,
    Skipped(Skipped),
}

/// A folder that a program turns into objects as a whole.
#[derive(Clone)]
pub enum Build {
    Kustomization(Kustomization),
    Chart(Chart),
}

impl Source {
    pub fn skipped(view: &View, path: &Path, reason: &str) -> Self {
        Self::Skipped(Skipped { file: view.name(path), reason: reason.to_owned() })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Build(build) => Some(build.folder()),
            Self::Stdin | Self::Skipped(_) => None,
        }
    }

    /// The paths that it reads or looks for. A folder stands for all that it holds.
    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Build(Build::Kustomization(kustomization)) => kustomization.reads(view),
            Self::Build(Build::Chart(chart)) => chart.reads(view),
            Self::Stdin | Self::Skipped(_) => Vec::new(),
        }
    }

    /// The same as absolute paths, each also as its links lead.
    pub fn real_reads(&self, view: &View) -> Vec<PathBuf> {
        self.reads(view).iter().flat_map(|path| [paths::absolute(path), view.real(path)]).collect()
    }

    /// The bytes of each file that it reads.
    pub fn contents(&self, view: &View) -> impl Iterator<Item = Vec<u8>> {
        let files =
            |path: PathBuf| if view.is_folder(&path) { view.all_below(&path).unwrap_or_default() } else { vec![path] };
        self.reads(view).into_iter().flat_map(files).filter_map(|path| view.bytes(&path).ok())
    }

    pub fn is_affected(&self, view: &View, changes: &Changes) -> bool {
        self.real_reads(view).iter().any(|path| changes.touch(path))
    }
}

impl Build {
    pub fn in_folder(view: &View, folder: &Path) -> Option<Self> {
        let chart = || view.is_file(&folder.join(CHART)).then(|| Self::Chart(Chart::at(folder)));
        Kustomization::in_folder(view, folder).map(Self::Kustomization).or_else(chart)
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Kustomization(kustomization) => &kustomization.folder,
            Self::Chart(chart) => &chart.folder,
        }
    }
}

/// Whether a file in a folder is read, going by its name.
pub fn may_hold_manifests(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let lower = name.to_lowercase();
    let extensions: Vec<&str> = lower.split('.').skip(1).collect();
    let is_data = |extension: &&str| matches!(*extension, "yaml" | "yml" | "json");
    match extensions[..] {
        [.., before, "in" | "template" | "envsubst"] => is_data(&before),
        [.., last] => is_data(&last) || template::has_template_extension(&name),
        [] => name == "Kustomization",
    }
}
