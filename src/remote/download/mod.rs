//! Downloads remote inputs into the store, through the user's own helm, git and curl.
//!
//! `all.rs` shares the work out. `chart_repository.rs` and `registry.rs` get charts with the command of `helm.rs`, and
//! `package.rs` checks and stores them. `git.rs` and `curl.rs` get the rest. `attempt.rs` runs each program, and tries
//! again where that may help.

mod all;
mod attempt;
mod chart_repository;
mod curl;
mod git;
mod helm;
mod package;
mod registry;

pub use all::{chart_versions, describe, download, tags};
