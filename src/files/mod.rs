//! One view of the user's files: the work tree, the index or a commit, with any edits laid over it.

mod disk;
mod git;
mod mirror;
mod name;
mod snapshot;
mod stamp;
mod tracking;
mod view;
mod walk;

pub use disk::stdin;
pub use mirror::Mirror;
pub use name::{STDIN_NAME, name_from, path_of, split_revision};
pub use stamp::Stamp;
pub use view::View;
pub use walk::{Listing, Wanted};
