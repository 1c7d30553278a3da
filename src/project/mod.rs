//! Finds what there is to read in a repository. Nothing is built here: `read` turns what is found into objects.
//!
//! A *source* is something that objects come from: a plain file, or a *build*, which is a kustomization or a chart.
//! A *unit* is a list of sources that are applied together, so that a name in one must lead to an object in another.
//! `discovery.rs` finds the units of a tree in these steps:
//!
//! 1. `ignored_folders.rs` lists the files, without dependencies and test data.
//! 2. `tree.rs` turns them into sources. `build_index.rs` tells it which builds no other build uses, and which files are
//!    only parts of a build.
//! 3. `gitops/` follows the objects of Flux and Argo CD to the sources that they deploy, and makes a unit of each cluster.
//!    `helmfile/` does the same for each environment of a helmfile.
//! 4. Each values file of an environment makes a unit with its chart, and each build that is left makes one alone.
//! 5. The remaining files are the last unit, which is called *loose*.
//!
//! `source.rs` and `unit.rs` define those types, and `layout.rs` holds every guess that is made from a path.
//! `shared_values.rs` tells which values go to more than one chart.
//!
//! The other files serve a run that checks only what has changed. `path_set.rs` holds the changed paths,
//! `unaffected_commit.rs` tells without finding any unit that a commit matters to none, and `pre_commit.rs` tells
//! whether the pre-commit framework chose the files.

mod argo_projects;
mod build_index;
mod discovery;
mod gitops;
mod helmfile;
mod ignored_folders;
pub mod layout;
mod path_set;
mod pre_commit;
mod shared_values;
mod source;
mod tree;
mod unaffected_commit;
mod unit;

pub use discovery::{may_shape_units, units};
pub use gitops::{ReadSource, deployed_as};
pub use ignored_folders::own_files;
pub use layout::may_hold_manifests;
pub use path_set::PathSet;
pub use pre_commit::pre_commit_passes_names;
pub use source::{Build, Placement, Source, Unlisted, marks_build};
pub use tree::{UNUSED, sources_at, sources_in_listing};
pub use unaffected_commit::is_commit_unaffected;
pub use unit::Unit;
