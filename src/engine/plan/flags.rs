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
    pub no_config: bool,
    /// The Kubernetes versions to check for.
    pub versions: Option<VersionSet>,
    /// Files and folders of CRDs.
    pub crds: Vec<String>,
    /// Files of template variables.
    pub vars: Vec<String>,
    /// Single template variables, each as `NAME=VALUE`.
    pub assignments: Vec<String>,
    pub rendering: Rendering,
    /// The input is only part of a bundle, so an object's absence proves nothing.
    pub partial: bool,
    pub offline: bool,
    pub no_cache: bool,
    /// The git revision to find regressions against.
    pub since: Option<String>,
    pub kustomize_args: Vec<String>,
    /// How many seconds git, kustomize or Helm may run.
    pub timeout: Option<u64>,
    /// The path of the ledger.
    pub ledger: Option<String>,
    /// The path of the baseline.
    pub baseline: Option<String>,
    /// A new baseline is to be recorded, so the old one hides nothing.
    pub no_baseline: bool,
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
