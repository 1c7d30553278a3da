//! The work that the commands ask for. Nothing here prints or exits.

mod accept;
mod affected;
mod base;
mod base_text;
mod check;
mod compare;
mod definitions;
mod edit;
mod first_base;
mod init;
mod lint;
mod listing;
mod live;
mod overlay;
mod plan;
mod review;
mod revise;
mod setup;
mod sides;
mod since;
mod unowned_bases;
mod workspace;

pub use accept::{Acceptance, accept};
pub use affected::{of_commit, of_files};
pub use base::finish_sync;
pub use edit::{fix, sync};
pub use init::init;
pub use listing::{UnitListing, list_units};
pub use live::{Action, Buffers, Finished, Live, Note};
pub use plan::{Job, Plan};
pub use setup::{Flags, Setup};
pub use workspace::Workspace;
