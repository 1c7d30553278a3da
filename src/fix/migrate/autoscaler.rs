//! The metrics of autoscaling/v2beta1, which later versions group under `metric` and `target`.

use serde_json::json;

use crate::fix::edits::{FixEdits, Planned, decide};
use crate::model::{Node, Object};

/// The old field, the target's type and its field. Of two that are set, the first counts.
const TARGETS: [(&str, &str, &str); 4] = [
    (
        "targetAverageUtilization",
        "Utilization",
        "averageUtilization",
    ),
    ("averageValue", "AverageValue", "averageValue"),
    ("targetValue", "Value", "value"),
    ("targetAverageValue", "AverageValue", "averageValue"),
];

pub fn migrate<'a>(object: &'a Object, changes: &mut FixEdits<'a>) -> Planned {
    if object
        .annotation("autoscaling.alpha.kubernetes.io/behavior")
        .exists()
    {
        return decide(
            "only the old version reads the behavior annotation, so write it as spec.behavior",
        );
    }
    for metric in super::items(object.at("spec.metrics"))? {
        let sources = [
            "resource",
            "containerResource",
            "pods",
            "object",
            "external",
        ]
        .map(|key| metric.get(key));
        sources
            .into_iter()
            .filter(|source| source.exists())
            .try_for_each(|source| regroup(source, changes))?;
    }
    Ok(())
}

fn regroup<'a>(source: Node<'a>, changes: &mut FixEdits<'a>) -> Planned {
    let set: Vec<_> = TARGETS
        .into_iter()
        .filter(|(old, ..)| source.get(old).exists())
        .collect();
    let (Some((first, kind, _)), false) = (set.first(), source.is_open()) else {
        return decide("a metric does not spell out its target, so choose the target's type");
    };
    changes.rename(source.get("target"), "describedObject");
    let name = source.get("metricName");
    if name.exists() {
        let mut metric = json!({"name": changes.take(name)?});
        for selector in [source.get("selector"), source.get("metricSelector")]
            .into_iter()
            .filter(|node| node.exists())
        {
            metric["selector"] = changes.take(selector)?;
        }
        changes.add_after(name, "metric", metric);
    }
    let mut target = json!({"type": kind});
    for (old, _, new) in &set {
        target[new] = changes.take(source.get(old))?;
    }
    changes.add_after(source.get(first), "target", target);
    Ok(())
}
