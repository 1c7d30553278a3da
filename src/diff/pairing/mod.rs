//! Decides which object of the new side is which object of the old side, before their fields are
//! compared.
//!
//! `steps.rs` runs the steps below, from the surest evidence to the weakest. Each sees only the
//! objects that are still unpaired, which `state.rs` keeps. What is left at the end was added or
//! removed.
//!
//! 1. The matches that `kcheck.toml` states (`stated.rs`), and the names that its `map` gives.
//! 2. The same API group, kind, namespace and name, and then the same but for a default namespace
//!    or a hash suffix. These and all other steps that compare keys use `by_key.rs`.
//! 3. Descent from the same object of the base (upstream's previous release), in a three-way comparison.
//! 4. Names that fit once their template expressions are filled in (`templated_names.rs`).
//! 5. The same name in another namespace, and then the same name without a Helm release's prefix (`name_stems.rs`).
//! 6. Only where the sides have a common history: renames that `evidence.rs` confirms, the same
//!    name under a related kind, and objects that have taken another's place (`successors.rs`).
//! 7. Similar content (`similarity.rs`). Such a pair is *doubtful* unless `evidence.rs` confirms
//!    it.
//!
//! `index_pair.rs` makes candidate pairs one to one. `items.rs` serves the field comparison and the merge: it says
//! which items of a list with no keys cannot be the same item.

mod by_key;
pub mod evidence;
pub mod index_pair;
pub mod items;
mod name_stems;
mod similarity;
mod state;
pub mod stated;
mod steps;
mod successors;
mod templated_names;

pub use steps::pair;
