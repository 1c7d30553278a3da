//! What a Helm render and a kustomize build have in common. Either is called a *build*. The modules
//! `helm` and `kustomize` use this module, which imports neither of them.
//!
//! A build of either kind takes these steps:
//!
//! 1. It looks for the program's output in the cache, and runs the program if there is none
//!    (`cache_slot.rs`). The cache also has the failures that the inputs decide (`kept_failure.rs`).
//! 2. If it fails, or needs the network under `--offline`, the result is a finding and no objects
//!    (`findings.rs`). The finding is at the line that the program blames (`culprit.rs`).
//! 3. If it read files that git does not have, it runs again with made-up values (stand-ins) in
//!    those files, so that whatever depends on them can be kept out of reports
//!    (`private_files.rs`).
//! 4. When a finding needs a place, the built object is matched with the objects in the source
//!    files (`source_objects.rs`), and the path to the node is followed into those (`trace.rs`).

mod cache_slot;
pub mod culprit;
mod findings;
mod kept_failure;
mod order;
pub mod private_files;
pub mod source_objects;
pub mod trace;

pub use cache_slot::{HELM, cache_slot, shared_fingerprint};
pub use findings::{BUILD_FAILED, BUILD_SKIPPED, BuildError, Subject};
pub use kept_failure::{FailureSlot, is_lasting};
pub use order::largest_first;
