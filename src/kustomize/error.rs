//! Why a run of kustomize failed, and what the user can do about it.
//!
//! kustomize exits with 1 for every fault, so the kind of fault has to be read from its message. That is done once, here.

use super::kustomization::Kustomization;
use super::message;
use crate::build::BuildError;
use crate::failure::Failure;
use crate::finding::FailureCause;
use crate::paths;
use crate::program::Fault;

/// What git, ssh, curl and Go say when a host is out of reach, in lower case. A host that answers that it has no such
/// repository or revision says none of these.
const NETWORK_FAULTS: [&str; 12] = [
    "could not resolve",
    "no such host",
    "name resolution",
    "dial tcp",
    "is unreachable",
    "no route to host",
    "connection refused",
    "connection reset",
    "failed to connect",
    "couldn't connect",
    "timed out",
    "timeout",
];

/// A failed run of kustomize, with the kind of fault that its message shows.
pub struct KustomizeError {
    kind: ErrorKind,
    fault: Fault,
    /// Whether kustomize had something to download.
    used_network: bool,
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
    pub fn new(fault: Fault, used_network: bool) -> Self {
        let kind = match &fault {
            Fault::Failed(stderr) => ErrorKind::of(stderr),
            Fault::NotInstalled | Fault::Other(_) => ErrorKind::Other,
        };
        Self {
            kind,
            fault,
            used_network,
        }
    }

    /// The error to report for the build of this kustomization.
    pub fn into_build_error(self, kustomization: &Kustomization) -> BuildError {
        BuildError {
            cause: self.cause(),
            failure: self.into_failure(kustomization),
        }
    }

    fn cause(&self) -> FailureCause {
        let Fault::Failed(stderr) = &self.fault else {
            return FailureCause::Machine;
        };

        let stderr = stderr.to_lowercase();
        let blames_network = NETWORK_FAULTS.iter().any(|words| stderr.contains(words));
        if blames_network && self.used_network {
            FailureCause::Network
        } else {
            FailureCause::Files
        }
    }

    /// The failure always has a line of help.
    fn into_failure(self, kustomization: &Kustomization) -> Failure {
        let job = format!("build {}", paths::display_name(&kustomization.folder));
        let fault = self.fault.reworded(message::cause);
        let failure = fault.explain("kustomize", &job);
        if failure.help.is_some() {
            return failure;
        }

        let help = match self.kind {
            ErrorKind::NeedsFlag if self.used_network => {
                "run `kcheck fetch` or, if you trust the remote bases, pass that flag with --kustomize-arg"
            }
            ErrorKind::NeedsFlag => "if you trust it, pass that flag with --kustomize-arg",
            ErrorKind::FileOutsideFolder => {
                "if that is intended, pass --kustomize-arg=--load-restrictor=LoadRestrictionsNone"
            }
            ErrorKind::Other if !self.used_network => {
                "mend the kustomization, or leave it out with exclude in kcheck.toml"
            }
            ErrorKind::Other => {
                "if the network is at fault, --offline skips the builds that need it"
            }
        };
        failure.help(help)
    }
}
