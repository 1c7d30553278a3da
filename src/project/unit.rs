//! The sets of objects that are applied together.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foldhash::HashSet;

use super::deployer::{self, GitOpsContext};
use super::{
    Build, PathSet, Source, ThisRepository, cluster, ignored_folders, layout, may_hold_manifests,
    tree,
};
use crate::failure::Result;
use crate::files::{View, Wanted};
use crate::helm::{CHART, Release, Values};
use crate::kustomize::kustomization;
use crate::model::Object;
use crate::paths;
use crate::settings::Excludes;

#[derive(Clone)]
pub struct Unit {
    /// The same at every commit: a build's folder, a values file, or where a cluster starts. Empty for the files
    /// outside all of those.
    pub name: String,
    /// Why it is taken for one.
    pub reason: &'static str,
    pub sources: Vec<Source>,
    /// For finding what its objects deploy. It is made when first needed, since that runs git.
    pub home: Arc<LazyHome>,
}

pub type LazyHome = LazyLock<ThisRepository, Box<dyn FnOnce() -> ThisRepository + Send>>;

/// Whether an edit to a file with this text may change which units there are, or what they read.
pub fn may_shape_units(path: &Path, text: &str) -> bool {
    let is_of_deployer = || {
        deployer::GROUPS
            .iter()
            .any(|group| memchr::memmem::find(text.as_bytes(), group.as_bytes()).is_some())
    };
    kustomization::is_named_as_one(path)
        || path.ends_with(CHART)
        || path.ends_with("requirements.yaml")
        || is_of_deployer()
}

const LOOSE: &str = "the files that no build reads";

fn lazy_home(view: &View, top: &Path, deployers: Vec<Object>) -> Arc<LazyHome> {
    let (view, top) = (view.clone(), top.to_owned());
    Arc::new(LazyLock::new(Box::new(move || {
        ThisRepository::new(&view, &top, deployers)
    })))
}

/// Each cluster, each other build of a tree, and last the files outside them. A file that is not named like a manifest
/// may be left out of those that are skipped, unless it `is_listed`.
pub fn units(
    view: &View,
    top: &Path,
    excludes: Option<&Excludes>,
    is_listed: Wanted<'_>,
) -> Result<Vec<Unit>> {
    let listing = ignored_folders::own_files(view, top, excludes, &|name| {
        may_hold_manifests(Path::new(name)) || is_listed(name)
    })?;
    let (files, objects) = (
        listing.files.clone(),
        deployer::objects_in(view, &listing.files),
    );
    let mut sources = tree::among(view, top, listing);
    let has_deployers = !objects.is_empty();
    let home = lazy_home(view, top, objects);
    let releases: Vec<Release> = sources
        .iter()
        .filter_map(|it| {
            if let Source::Build(Build::Chart(release)) = it {
                Some(release.clone())
            } else {
                None
            }
        })
        .collect();
    let mut groups = match has_deployers {
        true => cluster::clusters(
            view,
            &mut sources,
            deployer::deliveries(GitOpsContext {
                view,
                home: &home,
                excludes,
            }),
        ),
        false => Vec::new(),
    };
    let deployed: HashSet<PathBuf> = groups
        .iter()
        .flat_map(|it| &it.2)
        .flat_map(|it| it.reads(view))
        .map(paths::absolute)
        .collect();
    let mut with_environments = HashSet::default();
    for release in releases {
        for file in files
            .iter()
            .filter(|file| layout::is_environment_values_file(&release.chart.folder, file))
            .cloned()
            .filter(|file| !deployed.contains(&paths::absolute(file)))
        {
            let (name, values) = (paths::display_name(&file), vec![Values::File(file)]);
            groups.push((
                name,
                "a chart with this values file",
                vec![Source::Build(Build::Chart(Release {
                    values,
                    ..release.clone()
                }))],
            ));
            with_environments.insert(release.chart.folder.clone());
        }
    }
    let mut loose = Vec::new();
    for mut source in sources {
        let reason = match &mut source {
            Source::Build(Build::Kustomization(_)) => "a kustomization that no other uses",
            Source::Build(Build::Chart(release)) => {
                release.has_environments = with_environments.contains(&release.chart.folder);
                "a chart with its default values"
            }
            _ => {
                loose.push(source);
                continue;
            }
        };
        groups.push((
            source.path().map(paths::display_name).unwrap_or_default(),
            reason,
            vec![source],
        ));
    }
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    groups.push((String::new(), LOOSE, loose));
    Ok(groups
        .into_iter()
        .map(|(name, reason, sources)| Unit {
            name,
            reason,
            sources,
            home: Arc::clone(&home),
        })
        .collect())
}

impl Unit {
    /// The files outside every build, of a tree in which none are looked for.
    pub fn empty(view: &View, top: &Path) -> Self {
        Self {
            name: String::new(),
            reason: LOOSE,
            sources: Vec::new(),
            home: lazy_home(view, top, Vec::new()),
        }
    }

    /// Drops the plain sources at or below these absolute paths, and says whether anything is left to it.
    pub fn leave_out(&mut self, named: &[PathBuf]) -> bool {
        let is_named = |path: &Path| {
            named
                .iter()
                .any(|own| paths::absolute(path).starts_with(own))
        };
        self.sources.retain(|source| match source {
            Source::Placed(..) => true,
            Source::Build(Build::Chart(release)) if !release.values.is_empty() => true,
            Source::Skipped(skipped) => !is_named(Path::new(&skipped.file)),
            Source::Gap(gap) => !is_named(&gap.path),
            other => !other.path().is_some_and(is_named),
        });
        self.is_loose() || !self.sources.is_empty()
    }

    pub fn is_loose(&self) -> bool {
        self.name.is_empty()
    }

    /// What it was at an earlier commit: the unit of its name, or else the one that is gone and shares most files with
    /// it, or else those of its files that were loose then.
    pub fn earlier(
        &self,
        view: &View,
        names_now: &[String],
        then: &[Self],
        earlier_view: &View,
    ) -> Self {
        if let Some(namesake) = then.iter().find(|unit| unit.name == self.name) {
            return namesake.clone();
        }
        let own = self.contents(view);
        let gone = then.iter().filter(|unit| !names_now.contains(&unit.name));
        let mut scores: Vec<(usize, &Self)> = gone
            .map(|unit| (unit.contents(earlier_view).intersection(&own).count(), unit))
            .collect();
        scores.sort_by_key(|(shared, _)| std::cmp::Reverse(*shared));
        match scores[..] {
            [(best @ 1.., unit), ref rest @ ..]
                if rest.iter().all(|(shared, _)| *shared < best) =>
            {
                unit.clone()
            }
            _ => {
                let reads: PathSet = self
                    .sources
                    .iter()
                    .flat_map(|source| source.reads(view))
                    .map(paths::absolute)
                    .collect();
                let loose = then
                    .iter()
                    .filter(|unit| unit.is_loose())
                    .flat_map(|unit| &unit.sources);
                Self {
                    name: String::new(),
                    sources: loose
                        .filter(|it| it.is_affected(earlier_view, &reads))
                        .cloned()
                        .collect(),
                    ..self.clone()
                }
            }
        }
    }

    /// The bytes of each file that it reads.
    fn contents(&self, view: &View) -> HashSet<Vec<u8>> {
        self.sources
            .iter()
            .flat_map(|source| source.contents(view))
            .collect()
    }
}
