//! Checks that the edited files, read again, differ from the old ones exactly as a pass (a round of edits) planned.
//!
//! Each failure names the edits that may have caused it, so that the bisector, which searches for the edit at fault,
//! can leave those edits out of the next try. `read_back` runs these steps:
//!
//! 1. Every edit must have merged its change, and not merely altered the text (`ineffective`).
//! 2. Every difference in an object must be at a path that was to be edited (`allowance`), or follow from a planned
//!    edit, as a checksum annotation does (`side_effects`).
//! 3. No object may be gone unless it was to be removed or renamed. One of ours alone keeps its name and namespace.
//! 4. The number of objects must have changed by as many as were added and removed.

mod allowance;
mod ineffective;
mod read_back;
mod side_effects;

pub use read_back::verify;
