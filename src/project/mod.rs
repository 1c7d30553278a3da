//! Finds what there is to read: plain files, builds, and the units that are applied together. Nothing is built here.

mod argo;
mod cluster;
mod deployer;
mod flux;
mod home;
mod ignored_folders;
pub mod layout;
mod path_set;
mod pre_commit;
mod source;
mod tree;
mod unaffected_commit;
mod unit;

pub use home::ThisRepository;
pub use ignored_folders::own_files;
pub use layout::may_hold_manifests;
pub use path_set::PathSet;
pub use pre_commit::pre_commit_passes_names;
pub use source::{Build, Placement, Source};
pub use tree::{among, marks_build, named};
pub use unaffected_commit::are_bystanders;
pub use unit::{Unit, may_shape_units, units};
