//! Finds what there is to read: plain files, builds, and the units that are applied together. Nothing is built here.

mod argo;
mod aside;
mod bystander;
mod changes;
mod cluster;
mod deployer;
mod flux;
mod home;
mod pre_commit;
mod source;
mod tree;
mod unit;

pub use bystander::are_bystanders;
pub use changes::PathSet;
pub use home::ThisRepository;
pub use pre_commit::pre_commit_passes_names;
pub use source::{Build, Placement, Source, may_hold_manifests};
pub use tree::{among, marks_build, named, own_files};
pub use unit::{Unit, may_shape_units, units};
