//! One view of the user's files: the work tree, the index or a commit, with any edits laid over it.

mod content;
mod disk;
mod gap;
mod git;
mod ignored;
mod links;
mod locate;
mod memory;
mod mirror;
mod name;
mod remembered;
mod run;
mod snapshot;
mod stamp;
mod tracked;
mod tracking;
mod view;
mod walk;
mod walk_disk;

pub use disk::stdin;
pub use gap::{Cause, Gap};
pub use mirror::Mirror;
pub use name::{STDIN_NAME, name_from, path_of, split_revision};
pub use stamp::Stamp;
pub use view::View;
pub use walk::{Listing, Wanted};
