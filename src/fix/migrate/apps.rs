//! Workloads: apps/v1 needs a selector, and has other defaults for rollouts.

use serde_json::json;

use crate::fix::edits::{FixEdits, Planned, decide};
use crate::model::Object;

const DEFAULTED: &[&str] = &[
    "progressDeadlineSeconds",
    "revisionHistoryLimit",
    "strategy",
    "updateStrategy",
    "type",
    "rollingUpdate",
    "maxSurge",
    "maxUnavailable",
];

pub fn migrate<'a>(object: &'a Object, changes: &mut FixEdits<'a>) -> Planned {
    let spec = object.at("spec");
    let (selector, labels) = (spec.get("selector"), spec.at("template.metadata.labels"));
    if !selector.exists() {
        if selector.is_unknown() || labels.len() == 0 {
            return decide("apps/v1 needs a selector, so choose the labels that pick its pods");
        }
        let labels = changes.copy(labels)?;
        changes.set(selector, json!({"matchLabels": labels}));
    }
    changes.remove(spec.get("rollbackTo"));
    changes.remove(spec.get("templateGeneration"));
    let defaults = match (object.kind(), &object.identity.api_version[..]) {
        ("Deployment", "extensions/v1beta1") => {
            // The largest number stands for no limit.
            let mut defaults =
                json!({"progressDeadlineSeconds": i32::MAX, "revisionHistoryLimit": i32::MAX});
            match spec.at("strategy.type").str_or("RollingUpdate") {
                Some("Recreate") => {}
                Some(_) => {
                    defaults["strategy"] =
                        json!({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}})
                }
                None => {
                    return decide(
                        "maxSurge and maxUnavailable were 1 by default, so set them if it rolls",
                    );
                }
            }
            defaults
        }
        ("Deployment", "apps/v1beta1") => json!({"revisionHistoryLimit": 2}),
        ("DaemonSet", "extensions/v1beta1") | ("StatefulSet", "apps/v1beta1") => {
            json!({"updateStrategy": {"type": "OnDelete"}})
        }
        _ => return Ok(()),
    };
    changes.keep_defaults(spec, &defaults, DEFAULTED)
}
