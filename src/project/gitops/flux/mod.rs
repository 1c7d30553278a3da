//! Works out what a Flux Kustomization or HelmRelease deploys. The object is taken as the cluster gets it: built,
//! patched by its parent and filled in.
//!
//! - `source.rs` follows a `sourceRef` to a folder of this repository.
//! - `kustomization.rs` makes the build of that folder. `folder.rs` reads a folder as Flux does, and `variables.rs`
//!   gathers the variables of `postBuild`.
//! - `helm_release.rs` makes the release of a chart, and `values.rs` gathers its values.
//!   `remote_chart.rs` says which chart of a chart repository or a registry it is.
//! - `kind.rs` tells the two kinds apart, and is the way in.

mod folder;
mod helm_release;
mod kind;
mod kustomization;
mod remote_chart;
mod source;
mod values;
mod variables;

pub use kind::{data_sources, deployed_by, target};
