//! What a run is to read.

mod affected;
mod crd_files;
mod init;
mod job;
mod listing;
mod run;
mod setup;
mod unowned_bases;

pub use affected::{adopt, of_commit, of_files, top_above_here};
pub use crd_files::{KIND, Seen, groups_defined_in, look_for_crds};
pub use init::init;
pub use job::Job;
pub use listing::{UnitListing, list_units};
pub use run::{CrdSources, Plan};
pub use setup::{Flags, Search, Setup};
