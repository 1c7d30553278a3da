//! Finds what taking upstream's changes would break in a cluster that runs our copy.
//!
//! With a base, our clusters run our copy and never ran upstream's. So the update to judge is not
//! from upstream to ours, but from ours to what it becomes. Before a sync, that update is made up
//! from the changes that ours has missed. After one, it is the comparison of ours with the edited
//! files. The usual rules for an update then judge it.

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
pub fn check_missed(three_way: &ThreeWay<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let mut missed_by_form: HashMap<_, Vec<&UnmergedField<'_>>> = HashMap::default();
    for field in &three_way.fields {
        if field.state == MergeState::Missed && !field.pair.is_doubtful {
            let object = std::ptr::from_ref(field.our_object());
            let form = std::ptr::from_ref(field.our_node().document());
            missed_by_form
                .entry((object, form))
                .or_default()
                .push(field);
        }
    }

    let mut findings = Vec::new();
    for missed in missed_by_form.values() {
        findings.extend(check_form(missed, inputs));
    }
    findings
}

/// Judges the update of one form of our object by the fields that it has missed. There is at least
/// one.
fn check_form(missed: &[&UnmergedField<'_>], inputs: &Inputs<'_>) -> Vec<Finding> {
    let (upstream, ours) = missed[0].pair.forms_of(Some(&missed[0].upstream_to_ours));
    let ours_to_upstream: Vec<Difference<'_>> = missed
        .iter()
        .map(|field| field.upstream_to_ours.reversed())
        .collect();
    let update = Update::towards(ours, upstream, &ours_to_upstream);

    let mut findings = Vec::new();
    for finding in check_update(&update, inputs) {
        // This one is reported from the comparison of upstream with ours.
        if finding.rule == CA_BUNDLE_LOST {
            continue;
        }

        // Some rules read both objects whole, and so also see what has always differed. That has no
        // cause here.
        let Some(cause) = cause_of(&finding, &ours_to_upstream) else {
            continue;
        };

        let finding = moved_to_ours(finding, ours, cause);
        findings.push(as_forecast(
            finding,
            Some(ours),
            "once upstream's change is taken",
        ));
    }
    findings
}

/// The first of the differences that a finding is about.
fn cause_of<'d, 'a>(
    finding: &Finding,
    differences: &'d [Difference<'a>],
) -> Option<&'d Difference<'a>> {
    differences.iter().find(|difference| {
        finding
            .causes
            .iter()
            .any(|path| path.overlaps(&difference.path))
    })
}

/// A finding points at the result of the update, for which upstream's object stood in. This points
/// it at our field.
fn moved_to_ours(finding: Finding, ours: &Object, ours_to_upstream: &Difference<'_>) -> Finding {
    let mut moved = Finding {
        object: Some(ours.identity.clone()),
        place: ours_to_upstream.old.place(),
        node: None,
        written_at: None,
        related: Vec::new(),
        ..finding
    };

    moved.related(ours_to_upstream.new.place(), "upstream now");
    moved
}

/// The regressions between ours and what sync makes of it.
pub fn check_after_sync(ours_to_edited: &Comparison<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let mut regressions = Vec::new();

    for finding in check_comparison(ours_to_edited, inputs) {
        if !finding.is_regression() {
            continue;
        }

        let identity = finding.object.as_ref();
        let object = identity.and_then(|identity| inputs.bundle.find(identity.key()));
        regressions.push(as_forecast(finding, object, "once the changes are made"));
    }
    regressions
}

/// Words a finding as what will happen `when` ours is updated. There is nothing for `kcheck fix` to
/// do about it.
fn as_forecast(mut finding: Finding, object: Option<&Object>, when: &str) -> Finding {
    finding.note(when);
    finding.remedy = None;

    if finding.rule.is_upstreams_call {
        finding.downgrade("as upstream has it too");
    } else if object.is_some_and(is_short_lived) {
        finding.downgrade("unless it is gone by then");
    }
    finding
}

/// Whether the object may have left the cluster by the time of the next apply.
fn is_short_lived(object: &Object) -> bool {
    if object.is("batch", "Job") {
        return object.at("spec.ttlSecondsAfterFinished").exists();
    }

    object.is("", "Pod")
}
