//! Runs the programs that build manifests, and traces their output back to its sources.

pub mod origin;
pub mod volatile;
