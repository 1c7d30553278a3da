//! The record of a release, a build or a generator whose objects were not seen, so that a report can count it and no
//! rule takes its objects for missing.

/// What makes objects only when a program is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Renderable {
    /// One installation of a chart.
    Release,
    /// A kustomization, or any other folder that a deployer applies.
    Build,
    /// A generator of an ApplicationSet.
    Generator,
}

/// Why a release, a build or a generator was not rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obstacle {
    /// Its chart is in a chart repository or a registry.
    RemoteChart,
    /// Its files are in another repository, a bucket or an image, or at another revision.
    RemoteSource,
    /// It needs what only the cluster, a secret store or the environment holds.
    UnknownInput,
    /// A plugin or another program that kcheck does not run makes it.
    Plugin,
    /// Its program, or the deployer, refuses it.
    Failed,
}

/// A release, a build or a generator whose objects were not seen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unrendered {
    pub what: Renderable,
    /// What the user calls it, as in `HelmRelease shop/web`.
    pub name: String,
    /// The file that it is written in, as reports name it.
    pub file: String,
    /// The namespace that it deploys to, if that is known.
    pub namespace: Option<String>,
    pub obstacle: Obstacle,
    /// The particulars, as in `the chart redis is not in this repository`.
    pub reason: String,
}
