//! The work that the commands ask for. Nothing here prints or exits.

mod check;
mod edit;
mod live;
mod plan;
mod workspace;

pub use edit::{Acceptance, accept, finish_sync, fix, sync};
pub use live::{Action, Buffers, FinishedLoad, Note, Session};
pub use plan::{Flags, Job, Plan, Setup, UnitListing, init, list_units, of_commit, of_files};
pub use workspace::Workspace;
