//! The jobs that the commands ask for. Nothing here prints or exits.

mod accept;
mod compare;
mod fix;
mod init;
mod job;
mod lint;
mod plan;
mod revise;
mod run;
mod since;
mod sync;

pub use accept::{Selection, accept};
pub use fix::fix;
pub use init::init;
pub use job::{Job, load};
pub use plan::Plan;
pub use run::run;
pub use sync::sync;
