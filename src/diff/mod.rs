//! Differences by meaning between two bundles. This module states facts, and `rules` judges them.

mod ca_siblings;
mod causes;
mod compare;
mod comparison;
mod conditions;
mod containers;
mod context;
mod conventions;
mod counterparts;
mod defaults;
mod embedded;
mod evidence;
mod grant_merge;
mod held;
mod holders;
mod image;
mod items;
mod lineage;
mod lists;
mod mapping;
mod nearby;
mod pairing;
mod question;
pub mod rbac;
mod release;
mod removals;
mod scalars;
mod secret;
mod similarity;
mod stated;
mod successors;
mod text_merge;
mod three_way;
mod unwalked;
mod variants;
mod walk;

pub use ca_siblings::{CaField, NewWebhook, Sibling, Webhook};
pub use compare::compare;
pub use comparison::{Binding, Comparison, Difference, Pair, Update, whole_object};
use comparison::{ChangedForm, IN_TEMPLATE};
pub use context::Context;
use context::is_generated_kind;
pub use held::Held;
pub use mapping::Mapper;
pub use three_way::{
    History, MergeState, NewObject, RemovedObject, ThreeWay, UnmergedField, UpstreamChange,
};
pub use walk::join;
