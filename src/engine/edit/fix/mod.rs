//! `kcheck fix`: makes the safe fixes, as a planner of the edit loop.
//!
//! Each pass of the loop lints the draft (the files with the edits so far), and gives every object one kind of remedy,
//! in the order of `Remedy::rank`. A fix holds if the object then reads as the remedy said it would, its finding is
//! gone, and no new error has come.
//!
//! `run` does that for each job, or set of manifests. `fixer` lints a draft, `planner` proposes the edits, and `verify`
//! checks their result.

mod fixer;
mod planner;
mod run;
mod verify;

pub use run::{fix, fix_some};
