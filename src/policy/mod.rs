//! What the user has decided: the config file, suppressions in comments, the baseline, and the ledger of intended drift.

mod apply;
mod baseline;
mod config;
mod ledger;
mod ledger_edit;
mod ledger_review;
mod selection;
mod suppression;

pub use apply::{Checked, Policy, Stance};
pub use baseline::Baseline;
pub use config::{CONFIG_NAME, Config, FailOn, Level, Rendering};
pub use ledger::{LEDGER_NAME, Ledger, glob_matches};
pub use ledger_edit::Amendment;
pub use ledger_review::Review;
pub use selection::Selection;

use crate::failure::{Failure, Result};

/// Refuses a file from a later kcheck before anything in it is misread.
fn check_version(name: &str, version: Option<i64>, example: &str) -> Result<()> {
    match version {
        Some(1) => Ok(()),
        Some(newer @ 2..) => {
            Err(Failure::new(format!("{name} has format version {newer}, and this kcheck reads version 1"))
                .help("upgrade kcheck"))
        }
        _ => Err(Failure::new(format!("{name} has no format version")).help(format!("start it with {example}"))),
    }
}
