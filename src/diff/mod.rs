//! Differences by meaning between two bundles. This module states facts, and `rules` judges them.

mod address;
mod compare;
mod comparison;
mod context;
mod counterparts;
mod delta;
mod difference;
mod fields;
mod join;
mod lineage;
mod loops;
mod mapping;
mod pairing;
pub mod rbac;
mod templates;
mod three_way;

pub use compare::compare;
pub use comparison::{Comparison, Pair, Update, whole_object};
pub use context::Context;
pub use difference::{Binding, Difference};
pub use join::join;
pub use mapping::Mapper;
pub use three_way::{
    CaField, Held, History, MergeState, NewObject, NewWebhook, RemovedObject, Sibling, ThreeWay,
    UnmergedField, UpstreamChange, Webhook,
};
