//! Keeps a build's failure in the cache, if the build's inputs decide it.
//!
//! Helm and kustomize exit with 1 for a fault of the machine too, so only their message tells the two apart.

use crate::cache::Slot;
use crate::paths;
use crate::program::Fault;

/// What a message says, in lower case, when the same build may pass next time. A file that was not found may be one that
/// kcheck does not know the build to read.
const PASSING_FAULTS: [&str; 24] = [
    "bad file descriptor",
    "broken pipe",
    "cannot allocate memory",
    "connection re",
    "context canceled",
    "could not resolve",
    "deadline exceeded",
    "dial tcp",
    "disk quota",
    "executable file not found",
    "exit status: ",
    "file too large",
    "i/o timeout",
    "input/output error",
    "no space left",
    "no such file",
    "not permitted",
    "out of memory",
    "permission denied",
    "read-only file system",
    "signal: ",
    "temporarily unavailable",
    "timed out",
    "too many open files",
];

/// The place in the cache for the message of one failed build.
pub struct FailureSlot(Slot);

impl FailureSlot {
    /// `output` is the place of the build's output, which is the same wherever its files are. A message names those files,
    /// so `wording` stands for their paths, and for whether the program reads a copy.
    pub fn beside(output: &Slot, wording: &str) -> Self {
        let here = paths::absolute(".");
        Self(output.related(&format!("failure {here:?} {wording}")))
    }

    pub fn read(&self) -> Option<Fault> {
        self.0.read().map(Fault::Failed)
    }

    /// Does nothing with a fault that may pass.
    pub fn write(&self, fault: &Fault) {
        if let Fault::Failed(message) = fault
            && is_lasting(fault)
        {
            self.0.write(message);
        }
    }
}

/// Whether the program came to its own report of an error, and blames nothing but its input.
pub fn is_lasting(fault: &Fault) -> bool {
    let Fault::Failed(message) = fault else {
        return false;
    };

    let message = message.to_lowercase();
    let is_reported = message.lines().any(|line| line.starts_with("error: "));

    is_reported && !PASSING_FAULTS.iter().any(|words| message.contains(words))
}
