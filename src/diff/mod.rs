//! Finds the differences in meaning between two bundles, or sets of Kubernetes objects that are applied together. This
//! module states facts, and `rules` judges them.
//!
//! The two sides are `old` and `new`. They may be upstream and the user's copy of it (*ours*), two releases of
//! upstream, or our own files at two commits. A side may come from templates. Then an object has one *form* for each
//! choice of branches, its forms together are a *family*, and an expression whose value is unknown is a *hole*, which
//! fits any text.
//!
//! [`compare()`] takes these steps:
//!
//! 1. `pairing/` decides which new object is which old one, even under another name. The rest were
//!    added or removed.
//! 2. `templates/` chooses which forms of a pair to compare, and finds the changes to a template
//!    that show in no field.
//! 3. `fields/` walks two forms side by side. It passes over what makes no difference to the
//!    cluster, such as a default that is spelled out, or `1000m` for `1`.
//!
//! `three_way/` builds on three such comparisons (the base with upstream, the base with ours, and upstream with ours)
//! to say how far ours has merged each of upstream's changes. The *base* is the release of upstream that ours last
//! followed.
//!
//! The files beside this one are what those steps share:
//!
//! - The input: `context`, with the user's `mapping` of names and the `lineage` that a base gives.
//! - The result: a `comparison` holds pairs of objects, each with its `difference`s and the
//!   `counterparts` of its nodes. A `delta` is the result for one form of each side, and an
//!   `update` presents that as the API server would see it.
//! - Helpers: `rbac` for what a role grants, `join` for the keys of two mappings, `loops` for
//!   what a template's loop wrote, and `address` for an object's identity in memory.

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
mod update;

pub use compare::compare;
pub use comparison::{Comparison, Pair, whole_object};
pub use context::{Aliases, Context};
pub use difference::{Binding, Difference};
pub use join::join;
pub use mapping::Mapper;
pub use three_way::{
    BundleEntry, BundlePlace, CaField, Held, History, MergeState, NewObject, NewWebhook,
    OurBranches, RemovedObject, Sibling, TextSettings, ThreeWay, UnmergedField, UnmergedSetting,
    UpstreamChange, Webhook, parse_mapping,
};
pub use update::Update;
