//! What a repository names and does not hold: charts, and the bases and files of kustomizations.
//!
//! `input.rs` says what such an input is. `at_hand.rs` finds one without the network.

mod at_hand;
mod input;

pub use at_hand::{Package, file, git_tree, package};
pub use input::{RemoteChart, RemoteInput};
