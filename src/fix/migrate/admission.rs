//! Webhook configurations, whose defaults became stricter in v1.

use foldhash::HashSet;
use serde_json::json;

use crate::fix::edits::{FixEdits, Planned, decide};
use crate::model::Object;

pub fn migrate<'a>(object: &'a Object, changes: &mut FixEdits<'a>) -> Planned {
    let keys = [
        "admissionReviewVersions",
        "failurePolicy",
        "matchPolicy",
        "timeoutSeconds",
    ];
    let defaults = json!({keys[0]: ["v1beta1"], keys[1]: "Ignore", keys[2]: "Exact", keys[3]: 30});
    let mut names = HashSet::default();
    for webhook in super::items(object.at("webhooks"))? {
        if !names.insert(webhook.get("name").text()) {
            return decide("v1 needs a different name for each webhook, so choose them");
        }
        if !matches!(
            webhook.get("sideEffects").str(),
            Some("None" | "NoneOnDryRun")
        ) {
            return decide(
                "v1 needs sideEffects to be None or NoneOnDryRun, so say which is true of each webhook",
            );
        }
        changes.keep_defaults(webhook, &defaults, &keys)?;
    }
    Ok(())
}
