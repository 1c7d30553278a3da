//! Finds the sources at a path. The parts of a chart or kustomization are not read as whole manifests.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Build, Source, may_hold_manifests};
use crate::failure::Result;
use crate::files::{Cause, Gap, Listing, View};
use crate::helm::{CHART, Release};
use crate::kustomize::{Kustomization, kustomization};
use crate::paths;
use crate::settings::Excludes;

/// What a path that the user names stands for.
pub fn named(view: &View, path: &Path, excludes: Option<&Excludes>) -> Result<Vec<Source>> {
    if path.as_os_str() == "-" {
        return Ok(vec![Source::Stdin]);
    }
    if !view.is_folder(path) {
        let stands_for_folder = marks_build(path);
        let folder = path
            .parent()
            .filter(|_| stands_for_folder)
            .map(paths::as_argument);
        // It is read whatever it is called, and may be a pipe.
        let build = folder.and_then(|folder| Build::in_folder(view, &folder));
        return Ok(vec![
            build.map_or_else(|| Source::File(path.to_owned()), Source::Build),
        ]);
    }
    let Some(build) = Build::in_folder(view, path) else {
        return in_tree(view, path, excludes);
    };
    let mut sources = Vec::new();
    if let Build::Kustomization(_) = build {
        // It is built alone, so whatever else its folder holds is listed.
        let others = in_tree(view, path, excludes).unwrap_or_default();
        sources.extend(others.into_iter().filter_map(|other| {
            match other.path() {
                Some(other) if other != path => Some(Source::skipped(view, other, UNUSED)),
                _ => matches!(&other, Source::Skipped(skipped) if skipped.reason == UNUSED)
                    .then_some(other),
            }
        }));
    } else {
        // Helm does not miss a template that is not there.
        let mut listing = Listing::default();
        for gap in view.not_checked_out(path) {
            listing.pass_over(gap);
        }
        sources = among(view, path, listing);
    }
    sources.push(Source::Build(build));
    Ok(sources)
}

/// Whether a file's name makes its folder a kustomization or a chart.
pub fn marks_build(path: &Path) -> bool {
    kustomization::is_named_as_one(path) || path.ends_with(CHART)
}

/// Whether a gap is named like a manifest, or may be a folder.
fn may_hold_objects(gap: &Gap) -> bool {
    if may_hold_manifests(&gap.path) {
        return true;
    }
    match gap.cause {
        Cause::Excluded | Cause::Ignored => gap.view.is_folder(&gap.path),
        Cause::DeadLink => gap.path.extension().is_none(),
        Cause::Sparse => gap
            .view
            .indexed_below(&gap.path)
            .iter()
            .any(|file| may_hold_manifests(file)),
        Cause::Submodule | Cause::LfsPointer => true,
    }
}

pub const UNUSED: &str = "its kustomization does not use it";

/// Every build in a tree that no other one uses, and the files outside them.
pub fn in_tree(view: &View, top: &Path, excludes: Option<&Excludes>) -> Result<Vec<Source>> {
    Ok(among(view, top, view.list(top, excludes)?))
}

pub fn among(view: &View, top: &Path, listing: Listing) -> Vec<Source> {
    let mut sources: Vec<Source> = listing
        .passed_over
        .iter()
        .map(|(path, why)| Source::skipped(view, path, why))
        .collect();
    sources.extend(
        listing
            .gaps
            .into_iter()
            .filter(may_hold_objects)
            .map(Source::Gap),
    );
    let builds = Builds::among(view, &listing.files);
    sources.extend(builds.roots(view));
    sources.extend(
        listing
            .files
            .into_iter()
            .filter_map(|path| match builds.claim(&path, top) {
                Claim::Part => None,
                _ if !may_hold_manifests(&path) => Some(Source::skipped(
                    view,
                    &path,
                    "not named as YAML, JSON or a template",
                )),
                Claim::Unused => Some(Source::skipped(view, &path, UNUSED)),
                Claim::None => Some(Source::File(path)),
            }),
    );
    sources
}

struct Builds {
    charts: Vec<PathBuf>,
    kustomizations: Vec<Kustomization>,
    chart_folders: HashSet<PathBuf>,
    kustomization_folders: HashSet<PathBuf>,
    /// The absolute paths that some kustomization refers to.
    used: HashSet<PathBuf>,
    /// The real paths of the bases and components among those.
    bases: HashSet<PathBuf>,
    /// The absolute paths of the folders that hold the files among those.
    drawn_on: HashSet<PathBuf>,
}

enum Claim {
    Part,
    /// It may well be a patch that is commented out.
    Unused,
    None,
}

fn is_below(path: &Path, folders: &HashSet<PathBuf>) -> bool {
    !folders.is_empty()
        && path
            .ancestors()
            .skip(1)
            .any(|folder| folders.contains(folder))
}

impl Builds {
    fn among(view: &View, files: &[PathBuf]) -> Self {
        let folders = |is_marker: fn(&Path) -> bool| -> Vec<PathBuf> {
            let markers = files.iter().filter(|path| is_marker(path));
            view.prepare(markers.clone().map(PathBuf::as_path));
            markers
                .filter_map(|path| path.parent())
                .map(Path::to_owned)
                .collect()
        };
        let charts = folders(|path| path.ends_with(CHART));
        let chart_folders: HashSet<PathBuf> = charts.iter().cloned().collect();
        let mut candidates = folders(kustomization::is_named_as_one);
        candidates.dedup();
        let candidates = candidates
            .par_iter()
            .filter(|folder| !is_below(folder, &chart_folders));
        let kustomizations: Vec<Kustomization> = candidates
            .filter_map(|folder| Kustomization::in_folder(view, folder))
            .collect();
        let parts = kustomizations.iter().flat_map(|it| {
            it.files
                .iter()
                .map(|(file, _)| file)
                .chain(&it.bases)
                .chain(&it.trees)
        });
        let mut used: HashSet<PathBuf> = parts.map(paths::absolute).collect();
        used.extend(
            used.par_iter()
                .map(|path| view.real(path))
                .collect::<Vec<_>>(),
        );
        let files = kustomizations.iter().flat_map(|it| &it.files);
        let drawn_on = files
            .filter_map(|(file, _)| file.parent())
            .map(paths::absolute)
            .collect();
        let bases = kustomizations
            .iter()
            .flat_map(|it| &it.bases)
            .map(|base| view.real(base))
            .collect();
        let kustomization_folders = kustomizations.iter().map(|it| it.folder.clone()).collect();
        Self {
            charts,
            kustomizations,
            chart_folders,
            kustomization_folders,
            used,
            bases,
            drawn_on,
        }
    }

    fn is_used(&self, path: &Path) -> bool {
        !self.used.is_empty() && self.used.contains(&paths::absolute(path))
    }

    fn roots(&self, view: &View) -> Vec<Source> {
        let is_pulled = |chart: &Path| {
            chart
                .ancestors()
                .skip(1)
                .take(2)
                .any(|home| self.is_chart_home(home))
        };
        let charts = self.charts.iter().filter(|chart| {
            !is_below(chart, &self.chart_folders)
                && !is_pulled(chart)
                && !self.kustomization_folders.contains(*chart)
        });
        let mut roots: Vec<Source> = charts
            .map(|folder| Source::Build(Build::Chart(Release::of_chart_at(folder))))
            .collect();
        // One that uses itself has no root above it. It is built, so that kustomize says so.
        let is_cyclic = |it: &Kustomization| {
            it.bases
                .iter()
                .any(|base| paths::tidy(base) == paths::tidy(&it.folder))
        };
        let is_root =
            |it: &&Kustomization| !self.bases.contains(&view.real(&it.folder)) || is_cyclic(it);
        roots.extend(
            self.kustomizations
                .iter()
                .filter(is_root)
                .map(|it| match it.is_component {
                    true => {
                        Source::skipped(view, &it.folder, "a component that no kustomization uses")
                    }
                    false => Source::Build(Build::Kustomization(it.clone())),
                }),
        );
        roots
    }

    fn is_chart_home(&self, folder: &Path) -> bool {
        self.is_used(folder) && !self.kustomization_folders.contains(folder)
    }

    /// A kustomization at the top does not speak for all of a repository, only for the folders that it draws on.
    fn claim(&self, path: &Path, top: &Path) -> Claim {
        if is_below(path, &self.chart_folders) || self.is_used(path) {
            return Claim::Part;
        }
        let mut above = path
            .ancestors()
            .skip(1)
            .filter(|folder| self.kustomization_folders.contains(*folder));
        let is_drawn_on = || {
            path.parent()
                .is_some_and(|folder| self.drawn_on.contains(&paths::absolute(folder)))
        };
        if above.any(|folder| folder != top || is_drawn_on()) {
            Claim::Unused
        } else {
            Claim::None
        }
    }
}
