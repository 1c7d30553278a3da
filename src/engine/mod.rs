//! Does the work that the commands and the language server ask for. Nothing here prints or exits.
//!
//! A run has up to four steps, each in a folder that imports only from those before it:
//!
//! 1. `plan` decides what to read. It joins the flags with `kcheck.toml` and makes a `Job` for each bundle: our
//!    manifests, and the upstream, base and earlier commits to compare them with.
//! 2. `workspace` reads all of that, and the CRDs, into a `Workspace`.
//! 3. `check` lints and compares what the workspace holds, and applies the user's policy to give an `Outcome`.
//! 4. `edit` has the commands that change files: `sync`, `fix` and `accept`.
//!
//! `live` repeats those steps for the language server, and reads again only what the user has edited.

mod check;
mod edit;
mod live;
mod plan;
mod workspace;

pub use edit::{Acceptance, accept, finish_sync, fix, sync};
pub use live::{Action, Buffers, FinishedLoad, Note, Session};
pub use plan::{
    FetchScope, Flags, Job, LATEST, Plan, Setup, UnitListing, UpstreamAccess, config_asks_to_fetch,
    fetch, init, list_units, of_commit, of_files, of_range, outdated,
};
pub use workspace::Workspace;
