//! Follows the objects of Flux and Argo CD to what they deploy from this repository, and groups that by cluster.
//!
//! A reference such as a Deployment's to its ConfigMap is resolved in a cluster, and the two objects may get there from
//! different folders. So all that one cluster is given must be checked together. Only files are read, and no cluster or
//! server is asked.
//!
//! 1. `objects.rs` finds the objects of Flux and Argo CD in the repository's plain files.
//! 2. `this_repository.rs` tells whether the URL and revision that such an object names are this very repository.
//! 3. `flux.rs` and `argo/` work out the sources that each object deploys, with its patches, values and namespace.
//!    `flux_source.rs` follows a `sourceRef` for Flux.
//!    Both tools' readers return the `DeployedSources` of `deployed.rs`.
//! 4. What is deployed may hold more such objects. `graph.rs` records which object deploys which.
//! 5. `cluster.rs` finds where each cluster starts in that graph, and gathers all that is reached from there.
//!
//! `missing_path.rs` reports an object that deploys a path which the repository does not have.

mod argo;
mod cluster;
mod deployed;
mod flux;
mod flux_source;
mod graph;
mod missing_path;
mod objects;
mod this_repository;

pub use cluster::take_clusters;
pub use deployed::GitOpsContext;
pub use missing_path::missing_paths;
pub use objects::{is_mentioned_in, may_deploy, objects_in};
pub use this_repository::{LazyRepository, lazy_repository};
