//! Finds the helmfiles of a tree, and makes a unit of each of their environments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use memchr::memmem;
use rayon::prelude::*;

use super::installation::{Installation, has_helmfile_extension};
use super::state_values::DEFAULT_ENVIRONMENT;
use crate::files::View;
use crate::paths;
use crate::project::source::{Build, Source};
use crate::template::hole;
use crate::text::atomic::repository_of;

const HELMFILE_FOLDER: &str = "helmfile.d";

pub fn may_be_helmfile(path: &Path, text: &str) -> bool {
    is_named_as_helmfile(path) || reads_as_helmfile(text)
}

/// Whether a file is named as a helmfile: `helmfile.yaml`, `helmfile-prod.yaml.gotmpl`, `helmfile.d/10-web.yaml`.
pub fn is_named_as_helmfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    has_helmfile_extension(&name) && (name.contains("helmfile") || is_in_helmfile_folder(path))
}

/// `helmfile -f` takes a file of any name. So a file counts if it lists releases of charts, with another of helmfile's own
/// fields beside them.
fn reads_as_helmfile(text: &str) -> bool {
    const OWN_FIELDS: [&str; 3] = ["repositories:", "helmDefaults:", "bases:"];

    let has_field = |field: &str| text.lines().any(|line| line.starts_with(field));
    text.contains("releases:")
        && has_field("releases:")
        && text.contains(" chart:")
        && OWN_FIELDS.into_iter().any(has_field)
        && !has_field("apiVersion:")
}

fn is_in_helmfile_folder(path: &Path) -> bool {
    path.parent()
        .is_some_and(|folder| folder.ends_with(HELMFILE_FOLDER))
}

fn is_helmfile(view: &View, path: &Path) -> bool {
    const FIELDS: [&str; 3] = ["releases:", "helmfiles:", "bases:"];

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !has_helmfile_extension(&name) {
        return false;
    }
    let Ok(bytes) = view.bytes(path) else {
        return false;
    };

    if !is_named_as_helmfile(path) {
        let mentions_releases = memmem::find(&bytes, b"releases:").is_some();
        return mentions_releases
            && view
                .text(path)
                .is_ok_and(|file| reads_as_helmfile(&file.text));
    }

    let has_field = |line: &str| FIELDS.iter().any(|field| line.starts_with(field));
    view.text(path)
        .is_ok_and(|file| file.text.lines().any(has_field))
}

/// The name and the sources of a unit for each environment of each helmfile among `files`. What they install, and
/// helmfile's own files, are taken out of `sources`.
pub fn take_environments(
    view: &View,
    tree: &Path,
    files: &[PathBuf],
    sources: &mut Vec<Source>,
) -> Vec<(String, Vec<Source>)> {
    // The files of a `helmfile.d` are installed together.
    let mut roots: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    let helmfiles: Vec<&PathBuf> = files
        .par_iter()
        .filter(|file| is_helmfile(view, file))
        .collect();
    for file in helmfiles {
        let file = paths::from_here(file);
        let root = match file.parent() {
            Some(folder) if is_in_helmfile_folder(&file) => folder.to_owned(),
            _ => file.clone(),
        };
        roots.entry(root).or_default().push(file);
    }
    if roots.is_empty() {
        return Vec::new();
    }

    let tree = paths::absolute(tree);
    let top = view.real(repository_of(&tree).unwrap_or(&tree));
    let mut found = Vec::new();
    for (root, helmfiles) in &roots {
        found.push((root, helmfiles, installations(view, &top, helmfiles)));
    }

    let mut units = Vec::new();
    let mut accounted = Accounted::default();
    for (root, helmfiles, installations) in &found {
        let is_used_by_other = |helmfile: &PathBuf| {
            found.iter().any(|(other, _, theirs)| {
                // Of two that use each other, the first stays.
                let prevails = other < root || !uses(installations, other);
                other != root && prevails && uses(theirs, helmfile)
            })
        };
        if helmfiles.iter().all(is_used_by_other) {
            continue;
        }

        for installation in installations {
            accounted.add(installation);
            units.extend(installation.units(root));
        }
    }

    accounted.take_from(sources);
    units
}

fn uses(installations: &[Installation], helmfile: &Path) -> bool {
    installations
        .iter()
        .any(|it| it.own_files.contains(helmfile))
}

/// What these helmfiles install in each environment that they declare.
fn installations(view: &View, top: &Path, helmfiles: &[PathBuf]) -> Vec<Installation> {
    let mut default = Installation::of(view, top, helmfiles, DEFAULT_ENVIRONMENT);

    let mut all = Vec::new();
    for name in &default.declared {
        if name != DEFAULT_ENVIRONMENT && !hole::has_holes(name) {
            all.push(Installation::of(view, top, helmfiles, name));
        }
    }

    // Every helmfile has a default environment. Beside others, it is in use only if it is declared and complete.
    let is_declared = default
        .declared
        .iter()
        .any(|name| name == DEFAULT_ENVIRONMENT);
    if !all.is_empty() && (!is_declared || default.is_incomplete) {
        default.clusters.clear();
        default.unrendered_folders.clear();
    }
    all.push(default);
    all
}

/// The absolute paths that helmfile's units stand for.
#[derive(Default)]
struct Accounted {
    installed: HashSet<PathBuf>,
    own_files: HashSet<PathBuf>,
    unrendered_folders: HashSet<PathBuf>,
}

impl Accounted {
    fn add(&mut self, installation: &Installation) {
        let sources = installation.clusters.values().flatten();
        self.installed
            .extend(sources.filter_map(Source::path).map(paths::absolute));
        self.own_files
            .extend(installation.own_files.iter().map(paths::absolute));

        let unrendered = installation.unrendered_folders.iter();
        self.unrendered_folders
            .extend(unrendered.map(paths::absolute));
    }

    fn take_from(&self, sources: &mut Vec<Source>) {
        sources.retain(|source| {
            let Some(path) = source.path().map(paths::absolute) else {
                return true;
            };

            // A values file that no helmfile names may be for another way to install the chart.
            if let Source::Build(Build::Chart(release)) = source
                && let Some(file) = release.values_files().last()
            {
                return !self.own_files.contains(&paths::absolute(file));
            }

            // The defaults of a chart say nothing of how it is installed, even where that could not be rendered.
            if matches!(source, Source::Build(Build::Chart(_)))
                && self.unrendered_folders.contains(&path)
            {
                return false;
            }

            let is_own_file = !source.is_build() && self.own_files.contains(&path);
            !is_own_file && !self.installed.contains(&path)
        });
    }
}
