//! A plain account of what an object means, for proving edits.
//!
//! `diff` plans the edits of a sync, so it cannot also be their only judge: what it overlooks in planning, it overlooks
//! in checking. This module shares no code with it. It flattens an object to a set of leaves, expands RBAC rules to
//! single grants, and states the laws of a merge as comparisons of those sets.
//!
//! - `leaves` and `grants` make the sets, and `spelling` says which values are written differently and mean the same.
//! - `laws` has the two questions that are asked: what did an edit break, and what has a sync left out?
//!
//! Where this account is unsure, it says nothing. It is a second proof beside `diff`, and does not replace it.

mod grants;
mod laws;
mod leaves;
mod spelling;
#[cfg(test)]
mod tests;

pub use laws::{Merge, Omission};
pub use leaves::Meaning;
