//! Tells which pods a change restarts. A controller replaces its pods when anything in their template changes, be it only
//! a label or a checksum.

use crate::diff::{Comparison, Pair};
use crate::finding::{Line, Phrase, Topic, Weight};

/// How many workloads the short form of the line names.
const MOST_NAMED: usize = 6;

/// The line of a review that names those workloads, if there are any.
pub fn line(comparison: &Comparison<'_>) -> Option<Line> {
    let mut names = Vec::new();
    let mut differences = Vec::new();

    for pair in comparison.pairs.iter().filter(|pair| rolls_out(pair)) {
        let mut in_template = pair.differences.iter();
        let Some(first) = in_template.find(|it| it.path.is_under("spec.template")) else {
            continue;
        };

        let workload = &pair.new[0];
        names.push(workload.identity.to_string());
        differences.push(first.to_drift(workload).reference());
    }
    if names.is_empty() {
        return None;
    }

    names.sort();
    Some(Line {
        topic: Topic::Restarts,
        weight: Weight::Usual,
        words: Phrase::own("The pods of ").quote_all(names, MOST_NAMED),
        text: None,
        differences,
    })
}

/// Whether an object replaces its running pods by itself.
fn rolls_out(pair: &Pair<'_>) -> bool {
    let workload = &pair.new[0];
    let is_controller = matches!(
        (workload.group(), workload.kind()),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") | ("argoproj.io", "Rollout")
    );

    is_controller
        && !workload.at("spec.updateStrategy.type").is("OnDelete")
        && !workload.at("spec.paused").is_true()
        && workload.at("spec.replicas").int() != Some(0)
}
