//! Stands in for kustomize's downloads with the bases, files and charts that are at hand.
//!
//! `search.rs` looks up each address and chart of a build, and what a stored base names in turn. `confinement.rs` keeps such
//! a base to its own repository. The result is a `RemoteParts` (`parts.rs`): the files to add to the build's mirror, and
//! what is still missing. In the mirror, a kustomization file has a path in place of each address (`local_copy.rs`), and
//! each chart is unpacked where kustomize would have pulled it.

mod confinement;
mod local_copy;
mod parts;
mod search;

pub use parts::RemoteParts;
