//! Follows the objects of Flux and Argo CD to what they deploy from this repository, and groups that by cluster.
//!
//! A reference such as a Deployment's to its ConfigMap is resolved in a cluster, and the two objects may get there from
//! different folders. So all that one cluster is given must be checked together. No cluster or server is asked.
//!
//! 1. `objects.rs` recognizes the objects of Flux and Argo CD, and finds those in the repository's plain files.
//! 2. `this_repository.rs` tells whether the URL and revision that such an object names are this very repository.
//! 3. `flux/` and `argo/` work out the sources that one object deploys, with its patches, values and namespace. Both
//!    return the `DeployedSources` of `deployed.rs`.
//! 4. What is deployed may hold more such objects. `walk.rs` builds it, through `reader.rs`, and follows those in turn.
//!    `applied.rs` keeps the objects that they name, and `guessed_deployers.rs` those that lack a chart's values.
//! 5. `all_walks.rs` finds where each cluster starts, by trying the sources in the order of `starts.rs`.
//!    `cluster_paths.rs` says which starts make one cluster, and `cluster.rs` gathers what each gets.
//!
//! `missing_path.rs` reports an object that deploys a path which the repository does not have. `flux_area.rs` says what it
//! means that no cluster of Flux gets a unit.

mod all_walks;
mod applied;
mod argo;
mod cluster;
mod cluster_paths;
mod deployed;
mod flux;
mod flux_area;
mod guessed_deployers;
mod missing_path;
mod objects;
mod reader;
mod starts;
mod this_repository;
mod walk;

pub use argo::charts_given_values;
pub use cluster::{Cluster, Deployments};
pub use flux_area::FluxArea;
pub use missing_path::{MISSING_PATH, missing_paths};
pub use objects::{deployed_as, finishing_by, is_mentioned_in, may_deploy, objects_in};
pub use reader::ReadSource;
pub use this_repository::{LazyRepository, lazy_repository};
