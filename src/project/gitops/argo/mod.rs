//! Works out what an Argo CD Application or ApplicationSet deploys. `follow.rs` has the entry points.
//!
//! 1. `set/` turns an ApplicationSet into the Applications that it generates. Those are real objects, whose nodes
//!    `derived.rs` traces back to the set's lines, so all that follows knows only plain Applications.
//! 2. `application.rs` reads an Application's sources and destination, and `checkout.rs` finds the paths that they name.
//! 3. `source.rs` follows each source. `source_type.rs` applies its `.argocd-source` files, and picks the tool.
//! 4. `helm_options.rs`, `kustomize_options.rs` or `directory.rs` makes the sources that the tool would read, with the
//!    variables of `build_variables.rs` filled in.
//!
//! No step guesses. One that cannot go on returns a `NotFollowed`, which ends as a finding if Argo CD would fail too, and
//! otherwise as a record of what was not seen.

mod application;
mod build_variables;
mod checkout;
mod cluster_secrets;
mod data_file;
mod derived;
mod directory;
mod follow;
mod glob;
mod helm_options;
mod kustomize_options;
mod not_followed;
mod set;
mod source;
mod source_type;
mod values_files;

pub use cluster_secrets::is_cluster_secret;
pub use follow::{charts_given_values, deployed_by, targets};
