//! Turns a path, or the list of a tree's files, into sources: plain files to parse, and builds (charts and
//! kustomizations) to run.
//!
//! A chart's templates and a kustomization's patches are no whole manifests, so they are read only through their build.
//! A tree's sources are therefore the builds that no other build uses, and the manifests outside every build. Any other
//! file that could be a manifest is listed as skipped, with a reason, so that a report can account for it.

use std::path::{Path, PathBuf};

use super::build_index::{BuildIndex, FileUse, resembles_manifest};
use super::layout::may_hold_manifests;
use super::source::{Build, Source, Unlisted, marks_build};
use crate::failure::Result;
use crate::files::{self, Cause, Gap, Listing, View};
use crate::helm::{CHART, Release};
use crate::kustomize::kustomization;
use crate::paths;
use crate::settings::Excludes;

/// Why a file beside a kustomization is in no bundle.
pub const UNUSED: &str = "its kustomization does not use it";
const UNUSED_BY_CHART: &str = "its chart does not use it";
const NOT_A_MANIFEST: &str = "not named as YAML, JSON or a template";

/// The sources at a path from the command line or the config file. `-` is standard input.
pub fn sources_at(view: &View, path: &Path, excludes: Option<&Excludes>) -> Result<Vec<Source>> {
    if path.as_os_str() == "-" {
        return Ok(vec![Source::Stdin]);
    }
    if !view.is_folder(path) {
        return Ok(vec![named_file(view, path)]);
    }
    let Some(build) = Build::in_folder(view, path) else {
        return in_tree(view, path, excludes);
    };

    let mut sources = match build {
        Build::Kustomization(_) => unused_by_kustomization(view, path, excludes),
        Build::Chart(_) => missing_from_chart(view, path),
    };
    sources.push(Source::Build(build));
    Ok(sources)
}

/// A `kustomization.yaml` or a `Chart.yaml` means the build of its folder.
fn named_file(view: &View, path: &Path) -> Source {
    if path.ends_with(CHART)
        && view.is_file(path)
        && let Some(folder) = path.parent()
    {
        let release = Release::of_chart_at(&paths::as_argument(folder));
        return Source::Build(Build::Chart(release));
    }

    if marks_build(path)
        && let Some(folder) = path.parent()
        && let Some(build) = Build::in_folder(view, &paths::as_argument(folder))
    {
        return Source::Build(build);
    }

    // A file that the user names is read whatever it is called, and may be a pipe.
    Source::File(path.to_owned())
}

/// A kustomization that the user names is built alone, so the other builds and manifests in its folder are listed as
/// skipped.
fn unused_by_kustomization(view: &View, folder: &Path, excludes: Option<&Excludes>) -> Vec<Source> {
    let Ok(listing) = view.list(folder, excludes) else {
        return Vec::new();
    };
    let builds = BuildIndex::new(view, folder, &listing.files);

    let mut unused = Vec::new();
    for root in builds.roots(view) {
        match root.path() {
            Some(other) if other != folder => unused.push(Source::skipped(view, other, UNUSED)),
            Some(_) if matches!(root, Source::Build(Build::Chart(_))) => {
                unused.push(Source::skipped(view, &folder.join(CHART), UNUSED));
            }
            _ => {}
        }
    }
    for file in &listing.files {
        if builds.use_of(view, file) != FileUse::PartOfBuild && may_hold_manifests(file) {
            unused.push(Source::skipped(view, file, UNUSED));
        }
    }
    unused
}

/// The parts of a chart that are not checked out. Helm would render the chart without them and say nothing, so they are
/// listed.
fn missing_from_chart(view: &View, folder: &Path) -> Vec<Source> {
    let mut listing = Listing::default();
    for gap in view.not_checked_out(folder) {
        listing.pass_over(gap);
    }
    sources_in_listing(view, folder, listing)
}

/// Every build below `top` that no other build uses, and the files outside them.
pub fn in_tree(view: &View, top: &Path, excludes: Option<&Excludes>) -> Result<Vec<Source>> {
    let listing = view.list(top, excludes)?;
    Ok(sources_in_listing(view, top, listing))
}

/// Like `in_tree`, for a listing of `top` that is already made.
pub fn sources_in_listing(view: &View, top: &Path, listing: Listing) -> Vec<Source> {
    let mut sources = Vec::new();
    for (path, reason) in &listing.passed_over {
        sources.push(Source::skipped(view, path, reason));
    }
    for gap in listing.gaps {
        if may_hold_objects(&gap) {
            sources.push(Source::Gap(gap));
        }
    }

    let builds = BuildIndex::new(view, top, &listing.files);
    sources.extend(builds.roots(view));

    for file in listing.files {
        let source = match builds.use_of(view, &file) {
            FileUse::PartOfBuild => continue,
            _ if !may_hold_manifests(&file) => {
                if !could_be_manifest(view, &file) {
                    continue;
                }
                Source::skipped(view, &file, NOT_A_MANIFEST)
            }
            FileUse::UnusedByChart => Source::skipped(view, &file, UNUSED_BY_CHART),
            FileUse::Unused => Source::skipped(view, &file, UNUSED),
            FileUse::Standalone => Source::File(file),
        };
        sources.push(source);
    }
    sources
}

/// Whether a file that is not named as a manifest could still be or make one, as `web.yaml.off` and `main.jsonnet` could,
/// and `.editorconfig` could not.
fn could_be_manifest(view: &View, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();

    let mut extensions = name.split('.').skip(1);
    if extensions.any(|it| it.starts_with("yaml") || matches!(it, "yml" | "jsonnet" | "cue")) {
        return true;
    }

    // To open every file of a large repository would take long, so only those are opened whose name says nothing.
    let says_nothing = path.extension().is_none_or(|it| it == "txt");
    says_nothing && resembles_manifest(view, path)
}

/// Has the files that their kustomization does not use checked one by one, in place of being skipped. This is for the
/// sources that are left when all that is deployed has been taken out.
pub fn check_unlisted_files(view: &View, sources: &mut [Source]) {
    for source in sources {
        let Source::Skipped(skipped) = source else {
            continue;
        };
        if skipped.reason != UNUSED {
            continue;
        }

        let path = paths::from_here(&files::path_of(&skipped.file));
        let mut folders = path.ancestors().skip(1);
        if let Some(folder) = folders.find(|folder| has_kustomization(view, folder)) {
            let kustomization = paths::as_argument(folder);
            *source = Source::Unlisted(Unlisted {
                path,
                kustomization,
            });
        }
    }
}

fn has_kustomization(view: &View, folder: &Path) -> bool {
    kustomization::file_in(view, folder).is_some()
}

/// The path that a chart's unit is named by: its folder, unless a kustomization there has that name.
pub fn path_of_chart(view: &View, folder: &Path) -> PathBuf {
    if has_kustomization(view, folder) {
        folder.join(CHART)
    } else {
        folder.to_owned()
    }
}

/// Whether a gap (a path that is hidden or not at hand) is named like a manifest, or may be a folder with manifests.
fn may_hold_objects(gap: &Gap) -> bool {
    if may_hold_manifests(&gap.path) {
        return true;
    }

    match gap.cause {
        Cause::Excluded | Cause::Ignored => gap.view.is_folder(&gap.path),
        Cause::DeadLink => gap.path.extension().is_none(),
        Cause::Sparse => {
            let files = gap.view.indexed_below(&gap.path);
            files.iter().any(|file| may_hold_manifests(file))
        }
        Cause::Submodule | Cause::LfsPointer => true,
    }
}
