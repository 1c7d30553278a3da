//! Reports a patch whose `target` matches no object, and an `images` entry that matches no container.
//!
//! kustomize warns of neither, and the base then runs as it is. kcheck sees only a build's files and its output
//! (`build_ends.rs`), and not the steps between, in which an object may be renamed or deleted. So an entry is reported
//! only if nothing in the files or in the output could have matched it at any step.
//!
//! `search.rs` goes through the entries of each kustomization. `targets.rs` judges the patches, and `images.rs` the
//! `images` entries. Both report under the rule in `rule.rs`.

mod build_ends;
mod images;
mod rule;
mod search;
mod targets;

pub use rule::INEFFECTIVE_EDIT;
pub use search::find;
