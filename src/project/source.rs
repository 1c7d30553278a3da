//! Something that objects come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::PathSet;
use crate::files::{Gap, View};
use crate::helm::{CHART, Release};
use crate::kustomize::Kustomization;
use crate::model::Skipped;
use crate::paths;
use crate::template::Vars;

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Build(Build),
    /// As Flux or Argo CD applies it.
    Placed(Box<Source>, Arc<Placement>),
    Stdin,
    Skipped(Skipped),
    /// It is not read, and may hold objects.
    Gap(Gap),
}

/// What an object that deploys a source says about it.
#[derive(Default)]
pub struct Placement {
    /// That object, for a list of units.
    pub by: String,
    /// The file that holds it.
    pub file: PathBuf,
    pub namespace: Option<String>,
    pub vars: Vars,
    /// Every `${NAME}` gets a value, if not from `vars`.
    pub fills_variables: bool,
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
    pub fn bare(&self) -> &Self {
        if let Self::Placed(source, _) = self {
            source.bare()
        } else {
            self
        }
    }

    /// The folders of a kustomization's bases and components.
    pub fn bases(&self) -> &[PathBuf] {
        if let Self::Build(Build::Kustomization(kustomization)) = self.bare() {
            &kustomization.bases
        } else {
            &[]
        }
    }

    pub fn is_build(&self) -> bool {
        matches!(self.bare(), Self::Build(_))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Build(build) => Some(build.folder()),
            Self::Placed(source, _) => source.path(),
            Self::Stdin | Self::Skipped(_) | Self::Gap(_) => None,
        }
    }

    /// The paths that it reads or looks for. A folder stands for all that it holds.
    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Build(Build::Kustomization(kustomization)) => kustomization.reads(view),
            Self::Build(Build::Chart(release)) => release.reads(view),
            Self::Placed(source, placement) => source
                .reads(view)
                .into_iter()
                .chain([placement.file.clone()])
                .collect(),
            Self::Stdin | Self::Skipped(_) | Self::Gap(_) => Vec::new(),
        }
    }

    /// The paths of `reads`, each both made absolute and with its links resolved.
    pub fn real_reads(&self, view: &View) -> Vec<PathBuf> {
        self.reads(view)
            .iter()
            .flat_map(|path| [paths::absolute(path), view.real(path)])
            .collect()
    }

    /// The bytes of each file that it reads.
    pub fn contents(&self, view: &View) -> impl Iterator<Item = Vec<u8>> {
        let files = |path: PathBuf| {
            if view.is_folder(&path) {
                view.all_below(&path).unwrap_or_default()
            } else {
                vec![path]
            }
        };
        self.reads(view)
            .into_iter()
            .flat_map(files)
            .filter_map(|path| view.bytes(&path).ok())
    }

    pub fn is_affected(&self, view: &View, changes: &PathSet) -> bool {
        self.real_reads(view).iter().any(|path| changes.touch(path))
    }
}

impl Build {
    pub fn in_folder(view: &View, folder: &Path) -> Option<Self> {
        let chart = || {
            view.is_file(&folder.join(CHART))
                .then(|| Self::Chart(Release::of_chart_at(folder)))
        };
        Kustomization::in_folder(view, folder)
            .map(Self::Kustomization)
            .or_else(chart)
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Kustomization(kustomization) => &kustomization.folder,
            Self::Chart(release) => &release.chart.folder,
        }
    }
}
