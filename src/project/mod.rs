//! Finds what there is to read: plain files, builds, and the units that are applied together. Nothing is built here.

mod changes;
mod chart;
mod kustomization;
mod source;
mod tree;
mod unit;

pub use changes::Changes;
pub use chart::{CHART, Chart};
pub use kustomization::{Kustomization, Role};
pub use source::{Build, Source, may_hold_manifests};
pub use tree::{in_tree, named};
pub use unit::{Unit, units};
