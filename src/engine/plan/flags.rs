//! The command-line flags that say what to read and how. Each overrides or adds to its setting in `kcheck.toml`.

use std::time::Duration;

use crate::catalog::VersionSet;
use crate::files::View;
use crate::policy::Rendering;
use crate::settings::Settings;

/// What the command line says about the input.
#[derive(Clone)]
pub struct Flags {
    /// The path of the config file.
    pub config: Option<String>,
    /// Whether to ignore any config file.
    pub no_config: bool,
    /// The Kubernetes versions to check for.
    pub versions: Option<VersionSet>,
    /// Files and folders of CRDs.
    pub crds: Vec<String>,
    /// Files of template variables.
    pub vars: Vec<String>,
    /// Single template variables, each as `NAME=VALUE`.
    pub assignments: Vec<String>,
    /// The namespace, release name, values and variables for charts and templates.
    pub rendering: Rendering,
    /// The input is only part of what is applied together, so an object's absence proves nothing.
    pub partial: bool,
    /// Whether to skip the builds that need the network.
    pub offline: bool,
    /// Whether to run Helm and kustomize even if their output is cached.
    pub no_cache: bool,
    /// The git revision to find regressions against.
    pub since: Option<String>,
    /// Extra arguments for `kustomize build`.
    pub kustomize_args: Vec<String>,
    /// Folders of packaged charts.
    pub chart_folders: Vec<String>,
    /// How many seconds git, kustomize or Helm may run.
    pub timeout: Option<u64>,
    /// The path of the ledger, the file of intended differences from upstream.
    pub ledger: Option<String>,
    /// The path of the baseline, the file of accepted findings.
    pub baseline: Option<String>,
    /// A new baseline is to be recorded, so the old one hides nothing.
    pub no_baseline: bool,
    pub upstream_access: UpstreamAccess,
}

/// How a run gets the upstreams that have an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpstreamAccess {
    /// The run reads no upstream.
    Unneeded,
    /// A comparison whose releases are not in the store is skipped.
    AtHand,
    /// What the store lacks is downloaded, and a pair fails if that cannot be done.
    Download,
}

impl Flags {
    /// A view of the files as they are on disk.
    pub fn work_tree(&self) -> View {
        let timeout = match self.timeout {
            Some(seconds) => Duration::from_secs(seconds),
            None => Settings::default().timeout,
        };
        View::work_tree(timeout)
    }
}
