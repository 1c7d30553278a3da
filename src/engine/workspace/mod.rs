//! Reads all that a plan names into a `Workspace`, which can then be checked any number of times. A plan is a list of
//! jobs, and each job checks one *bundle*: manifests that are applied together.
//!
//! `read` takes these steps:
//!
//! 1. `definitions` reads the CRDs that the user names. They come first, since a chart may ask which APIs are served.
//! 2. `sides` reads each job's bundles: ours (the user's copy), upstream, the base (the release of upstream that ours
//!    last followed), and ours at earlier commits. `first_base` finds a base for an upstream that has none kept under
//!    its name in the config file.
//! 3. `gaps` fails the run if a comparison would rest on files that are not at hand, such as an unfetched submodule.
//! 4. `tree_search` looks through the repository for the CRDs of the custom resources that still have no CRD.

mod definitions;
mod first_base;
mod found_units;
mod gaps;
mod read;
mod sides;
mod tree_search;

pub use definitions::Definitions;
pub use found_units::FoundUnits;
pub use read::Workspace;
pub use sides::{BaseOrigin, Sides};
pub use tree_search::TreeSearch;
