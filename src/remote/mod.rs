//! What a repository names and does not hold: charts, and the bases and files of kustomizations.
//!
//! `input.rs` says what such an input is. `at_hand.rs` finds one without the network, in the folders of `--charts` or in
//! the store (`store.rs`, and `tree.rs` for a commit's files). `download/` fills the store, and is the only part that
//! uses the network. `version.rs` resolves ranges, and `address.rs` keeps passwords out of keys and messages.
//!
//! A pair's upstream can be remote too. `upstream.rs` names one of its releases, `release_files.rs` gives that as a path
//! in the store, and `latest.rs` finds the highest.

mod address;
mod at_hand;
mod download;
mod input;
mod latest;
mod release_files;
mod store;
mod tree;
mod upstream;
mod version;

pub use at_hand::{Package, can_move, file, git_tree, is_at_hand, lacks_version, package};
pub use download::{describe, download};
pub use input::{RemoteChart, RemoteInput};
pub use release_files::ReleaseFiles;
pub use store::{drop_unused, key, records_folder};
pub use upstream::{Release, Upstream, require_plain_version};
pub use version::parse_partial;
