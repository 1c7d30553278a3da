//! Works out how far ours has merged each of upstream's changes.

mod ca_siblings;
mod causes;
mod changes;
mod container_names;
mod conventions;
mod grant_merge;
mod held;
mod holders;
mod image;
mod nearby;
mod removals;
mod text_merge;

pub use ca_siblings::{CaField, NewWebhook, Sibling, Webhook};
pub use changes::{
    History, MergeState, NewObject, RemovedObject, ThreeWay, UnmergedField, UpstreamChange,
};
pub use held::Held;
