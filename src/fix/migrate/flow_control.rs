//! Priority levels: v1beta3 renamed the shares, and v1 takes 0 at its word.

use crate::fix::edits::{FixEdits, Planned, decide};
use crate::model::Object;

const KEEPS_ZERO: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
const DEFAULT_SHARES: i32 = 30;

fn shares_field(version: &str) -> &'static str {
    if matches!(version, "v1" | "v1beta3") {
        "nominalConcurrencyShares"
    } else {
        "assuredConcurrencyShares"
    }
}

pub fn migrate<'a>(object: &'a Object, target: &str, changes: &mut FixEdits<'a>) -> Planned {
    let version = object.identity.version();
    let shares = object.at("spec.limited").get(shares_field(version));
    if shares_field(version) != shares_field(target) {
        if !shares.exists() && shares.is_unknown() {
            return decide(format!(
                "a template expression may write the shares, so name them {}",
                shares_field(target)
            ));
        }
        changes.rename(shares, shares_field(target));
    }
    let means_zero =
        version == "v1" || version == "v1beta3" && object.annotation(KEEPS_ZERO).exists();
    match (shares.int(), means_zero, target) {
        (Some(0), false, "v1") => {
            changes.set(crate::fix::literal(shares).map(|_| shares)?, DEFAULT_SHARES)
        }
        (Some(0), true, "v1") => {}
        (Some(0), true, _) => {
            return decide(format!(
                "{target} reads 0 shares as {DEFAULT_SHARES}, so choose a number"
            ));
        }
        _ => {}
    }
    Ok(())
}
