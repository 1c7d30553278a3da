//! Reads all that a plan names into a `Workspace`, which can then be checked any number of times.
//!
//! `read` takes these steps:
//!
//! 1. `definitions` reads the CRDs that the user names. They come first, since a chart may ask which APIs are served.
//! 2. `sides` reads each job's bundles: ours, upstream, the base, and ours at earlier commits. `first_base` finds a
//!    base for a pair that has none under its own name.
//! 3. `gaps` fails the run if a comparison would rest on files that are not at hand, such as an unfetched submodule.
//! 4. `tree_search` looks through the repository for the CRDs of the custom resources that still have none.

mod definitions;
mod first_base;
mod gaps;
mod read;
mod sides;
mod tree_search;

pub use definitions::Definitions;
pub use read::Workspace;
pub use sides::{BaseOrigin, Sides};
pub use tree_search::TreeSearch;
