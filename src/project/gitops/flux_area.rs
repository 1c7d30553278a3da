//! The part of a repository that Flux's clusters are made from, to tell what it means that none of them gets a unit.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::cluster::Cluster;
use crate::files::View;
use crate::model::{Obstacle, Renderable, Tool};
use crate::paths;
use crate::project::source::Source;

pub struct FluxArea {
    /// The absolute paths of the folders that hold a file which Flux applies.
    folders: HashSet<PathBuf>,
    /// Whether Flux applies a path that kcheck could not work out, which may be any.
    has_unknown_path: bool,
}

impl FluxArea {
    pub fn of(clusters: &[Cluster], view: &View) -> Self {
        let mut area = Self {
            folders: HashSet::default(),
            has_unknown_path: false,
        };

        let live = clusters.iter().filter(|cluster| !cluster.is_switched_off);
        for source in live.flat_map(|cluster| &cluster.sources) {
            let Source::Placed(inner, placement) = source else {
                continue;
            };
            if placement.deployer.tool != Tool::FluxKustomization {
                continue;
            }

            if let Source::Unrendered(unrendered) = &**inner {
                area.has_unknown_path |= unrendered.what == Renderable::Build
                    && unrendered.obstacle == Obstacle::UnknownInput;
            }
            area.folders.extend(folders_of_files(source, view));
        }
        area
    }

    /// Whether a build that no cluster gets is made of their parts, or lies right among them. It then waits to be
    /// switched on, or was left behind. Any other may well be applied in some other way.
    pub fn is_dormant(&self, build: &Source, view: &View) -> bool {
        if self.folders.is_empty() || self.has_unknown_path {
            return false;
        }

        let mut folders = folders_of_files(build, view);
        if let Some(own) = build.path().map(paths::absolute) {
            folders.extend(own.parent().map(Path::to_owned));
        }
        folders.iter().any(|folder| self.folders.contains(folder))
    }
}

fn folders_of_files(source: &Source, view: &View) -> Vec<PathBuf> {
    let files = source.own_reads(view).into_iter().map(paths::absolute);
    files
        .filter_map(|file| file.parent().map(Path::to_owned))
        .collect()
}
