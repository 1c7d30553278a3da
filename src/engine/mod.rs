//! The work that the commands ask for. Nothing here prints or exits.

mod accept;
mod affected;
mod base;
mod base_text;
mod check;
mod compare;
mod definitions;
mod fix;
mod init;
mod lint;
mod listing;
mod live;
mod merge;
mod overlay;
mod plan;
mod readers;
mod review;
mod revise;
mod setup;
mod sides;
mod since;
mod sync;
mod take;
mod vendored;
mod workspace;

pub use accept::{Acceptance, accept};
pub use affected::{of_commit, of_files};
pub use base::finish_sync;
pub use fix::fix;
pub use init::init;
pub use listing::{UnitListing, list_units};
pub use live::{Action, Buffers, Finished, Live, Note};
pub use plan::{Job, Plan};
pub use setup::{Flags, Setup};
pub use sync::sync;
pub use workspace::Workspace;
