//! With a base, our clusters run our copy and never ran upstream's. The update to judge is from ours to what it becomes.

use foldhash::HashMap;

use super::ca_bundle_lost::CA_BUNDLE_LOST;
use super::{Inputs, check_comparison, check_update};
use crate::diff::{Comparison, Difference, MergeState, ThreeWay, UnmergedField, Update};
use crate::finding::Finding;
use crate::model::Object;

/// Whether a finding from upstream to ours holds though the one is never applied over the other.
pub fn holds_with_a_base(finding: &Finding) -> bool {
    !finding.is_regression() || finding.rule == CA_BUNDLE_LOST
}

/// What taking the changes that ours has missed would do to a cluster that runs ours.
pub fn check_due(sorted: &ThreeWay<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let is_due = |it: &&UnmergedField<'_>| it.state == MergeState::Missed && !it.pair.is_doubtful;
    let mut by_form = HashMap::<_, Vec<&UnmergedField<'_>>>::default();
    for pending in sorted.fields.iter().filter(is_due) {
        let form = std::ptr::from_ref(pending.difference.new.document());
        by_form
            .entry((pending.pair.new.as_ptr(), form))
            .or_default()
            .push(pending);
    }
    by_form
        .values()
        .flat_map(|due| of_object(due, inputs))
        .collect()
}

fn of_object(due: &[&UnmergedField<'_>], inputs: &Inputs<'_>) -> Vec<Finding> {
    let (upstream, ours) = due[0].pair.forms_of(Some(&due[0].difference));
    let differences: Vec<Difference<'_>> = due.iter().map(|it| it.difference.reversed()).collect();
    let found = check_update(&Update::towards(ours, upstream, &differences), inputs).into_iter();
    // Some rules read both objects whole, and so also see what has always differed.
    let at_ours = found
        .filter(|finding| finding.rule != CA_BUNDLE_LOST)
        .filter_map(|finding| {
            let cause = differences
                .iter()
                .find(|it| finding.causes.iter().any(|cause| cause.overlaps(&it.path)))?;
            let mut moved = Finding {
                object: Some(ours.identity.clone()),
                place: cause.old.place(),
                node: None,
                written_at: None,
                related: Vec::new(),
                ..finding
            };
            moved.related(cause.new.place(), "upstream now");
            Some(worded(moved, Some(ours), "once upstream's change is taken"))
        });
    at_ours.collect()
}

/// The regressions in `made`, which compares ours with what sync makes of it.
pub fn check_taken(made: &Comparison<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let regressions = check_comparison(made, inputs)
        .into_iter()
        .filter(Finding::is_regression);
    regressions
        .map(|finding| {
            let object = finding
                .object
                .as_ref()
                .and_then(|identity| inputs.bundle.find(identity.key()));
            worded(finding, object, "once the changes are made")
        })
        .collect()
}

fn is_short_lived(object: &Object) -> bool {
    object.is("", "Pod")
        || object.is("batch", "Job") && object.at("spec.ttlSecondsAfterFinished").exists()
}

fn worded(mut finding: Finding, object: Option<&Object>, when: &str) -> Finding {
    finding.note(when);
    finding.remedy = None;
    if finding.rule.is_upstreams_call {
        finding.downgrade("as upstream has it too");
    } else if object.is_some_and(is_short_lived) {
        finding.downgrade("unless it is gone by then");
    }
    finding
}
