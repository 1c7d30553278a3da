//! What the user has decided: the config file, suppressions in comments, the baseline, and the ledger of intended drift.

mod apply;
mod baseline;
mod config;
mod ledger;
mod ledger_edit;
mod ledger_grants;
mod ledger_index;
mod ledger_lasting;
mod ledger_review;
mod ledger_text;
mod lock;
mod meant_changes;
mod private;
mod selection;
mod suppression;
mod upstream;

pub use apply::{Checked, Policy, Waiver};
pub use baseline::Baseline;
pub use config::{CONFIG_NAME, Config, FailOn, Level, Rendering};
pub use ledger::{LEDGER_NAME, Ledger};
pub use ledger_edit::Amendment;
pub use ledger_grants::with_own_grants;
pub use ledger_lasting::differing_settings;
pub use ledger_review::{Review, Standing};
pub use lock::{LOCK_NAME, Lock, LockedRelease};
pub use meant_changes::MeantChanges;
pub use private::cut_private_values;
pub use selection::Selection;
pub use suppression::with_suppression;
pub use upstream::UpstreamConfig;

use crate::failure::{Failure, Result};

/// Refuses a file from a later kcheck before anything in it is misread.
pub fn check_version(name: &str, version: Option<i64>, newest: i64, example: &str) -> Result<i64> {
    match version {
        Some(known) if (1..=newest).contains(&known) => Ok(known),
        Some(newer @ 2..) => {
            let known = if newest == 1 {
                "version 1".to_owned()
            } else {
                format!("versions up to {newest}")
            };
            Err(Failure::new(format!(
                "{name} has format version {newer}, and this kcheck reads {known}"
            ))
            .help("upgrade kcheck"))
        }
        _ => Err(Failure::new(format!("{name} has no format version"))
            .help(format!("start it with {example}"))),
    }
}
