//! Why a run of kustomize failed, and what the user can do about it.
//!
//! kustomize exits with 1 for every fault, so the kind of fault has to be read from its message. That is done once, here.

use super::kustomization::Kustomization;
use crate::failure::Failure;
use crate::paths;
use crate::program::Fault;

/// A failed run of kustomize, with the kind of fault that its message shows.
pub struct KustomizeError {
    kind: ErrorKind,
    fault: Fault,
}

#[derive(Clone, Copy)]
enum ErrorKind {
    /// The build uses something that is off without a flag, such as `--enable-helm` or `--enable-alpha-plugins`.
    NeedsFlag,
    /// A kustomization names a file outside its own folder, which kustomize refuses by default.
    FileOutsideFolder,
    Other,
}

impl ErrorKind {
    /// Classifies what kustomize printed on its standard error.
    fn of(stderr: &str) -> Self {
        if stderr.contains("--enable-") {
            Self::NeedsFlag
        } else if stderr.contains("is not in or below") {
            Self::FileOutsideFolder
        } else {
            Self::Other
        }
    }
}

impl KustomizeError {
    pub fn new(fault: Fault) -> Self {
        let kind = match &fault {
            Fault::Failed(stderr) => ErrorKind::of(stderr),
            Fault::NotInstalled | Fault::Other(_) => ErrorKind::Other,
        };
        Self { kind, fault }
    }

    /// The failure to report for the build of this kustomization. It always has a line of help.
    pub fn into_failure(self, kustomization: &Kustomization) -> Failure {
        let job = format!("build {}", paths::display_name(&kustomization.folder));
        let failure = self.fault.explain("kustomize", &job);
        if failure.help.is_some() {
            return failure;
        }

        let help = match self.kind {
            ErrorKind::NeedsFlag => "if you trust it, pass that flag with --kustomize-arg",
            ErrorKind::FileOutsideFolder => {
                "if that is intended, pass --kustomize-arg=--load-restrictor=LoadRestrictionsNone"
            }
            ErrorKind::Other if kustomization.remotes.is_empty() => {
                "mend the kustomization, or leave it out with exclude in kcheck.toml"
            }
            ErrorKind::Other => {
                "if the network is at fault, --offline skips the builds that need it"
            }
        };
        failure.help(help)
    }
}
