//! A budget that never lets a pod go makes every drain of its node hang.

use foldhash::HashMap;

use super::Inputs;
use super::graph::Selection;
use crate::finding::{Findings, Severity, rule};
use crate::model::{Node, Object, pattern};
use crate::project::layout;
use crate::text::count;

rule!(BUDGET_BLOCKS_EVICTION = "budget-blocks-eviction", Warning);
check!(Object, check);

fn check(budget: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !budget.is("policy", "PodDisruptionBudget") {
        return;
    }
    let Some(selection) = Selection::of(budget) else {
        return;
    };
    let selected = selection
        .selected(inputs)
        .filter(|selected| !selected.is_doubtful);
    let workloads = selected.map_or(Vec::new(), |selected| selected.objects);
    check_allowance(budget, &workloads, inputs, findings);
    let rivalry = workloads
        .iter()
        .find_map(|workload| Some((workload, rival(budget, workload, inputs)?)));
    if let Some((workload, rival)) = rivalry {
        let message = format!(
            "{} selects the pods of {} too, so none can be evicted",
            rival.identity, workload.identity
        );
        findings
            .report(BUDGET_BLOCKS_EVICTION, selection.selector, message)
            .related(rival.at("spec.selector").place(), "the other budget")
            .help("narrow the selectors until each pod has one budget");
    }
}

/// An earlier budget for the same pods, so that a pair is reported once.
fn rival<'a>(budget: &Object, workload: &Object, inputs: &Inputs<'a>) -> Option<&'a Object> {
    let mut earlier = inputs
        .watchers(workload, "PodDisruptionBudget")
        .into_iter()
        .filter(|it| std::ptr::from_ref(*it) < budget);
    earlier.find(|other| {
        // The branches of one template are never applied together.
        let are_exclusive = other.document.provenance.file().name
            == budget.document.provenance.file().name
            && other.variants & budget.variants == 0;
        !pattern::may_equal(other.name(), budget.name())
            && other.namespace() == budget.namespace()
            && !are_exclusive
            && inputs.are_together(budget, other)
            && !(inputs.settings.is_found && inputs.alternatives().is_choice(budget, other))
    })
}

fn check_allowance(
    budget: &Object,
    workloads: &[&Object],
    inputs: &Inputs<'_>,
    findings: &mut Findings<'_>,
) {
    let (most_away, fewest_up) = (
        budget.at("spec.maxUnavailable"),
        budget.at("spec.minAvailable"),
    );
    let pods = pod_count(workloads, inputs);
    let (node, message) = match (pods, pods.and_then(|pods| scaled(fewest_up, pods))) {
        (Some(0), _) => return,
        _ if scaled(most_away, 1) == Some(0) => {
            (most_away, "no pod may ever be evicted".to_owned())
        }
        _ if fewest_up.is("100%") => (fewest_up, "no pod may ever be evicted".to_owned()),
        (Some(pods), Some(needed)) if needed >= pods && !inputs.settings.partial => {
            let pods = count(usize::try_from(pods).unwrap_or_default(), "pod");
            (
                fewest_up,
                format!("it keeps {needed} available and selects {pods}, so none may be evicted"),
            )
        }
        _ => return,
    };
    let finding = findings.report(BUDGET_BLOCKS_EVICTION, node, message);
    finding.help("set maxUnavailable: 1, or run more replicas than minAvailable");
    // A chart's tests install it with these values, in a cluster that is thrown away and never drained.
    let is_for_tests = layout::is_chart_test_values(&finding.place.file.name);
    if is_for_tests && budget.document.provenance.chart().is_some() {
        finding.level(Severity::Note);
    }
    if let Some(workload) = workloads.first() {
        finding.related(
            workload.at("metadata.name").place(),
            "a drain waits for these pods",
        );
    }
}

/// A number, or a percentage of the pods, which is rounded up.
fn scaled(node: Node<'_>, pods: i64) -> Option<i64> {
    let percent = || node.str()?.strip_suffix('%')?.parse::<i64>().ok();
    node.int()
        .or_else(|| Some(percent()?.checked_mul(pods)?.checked_add(99)? / 100))
}

/// How many pods the workloads keep up when idle.
fn pod_count(workloads: &[&Object], inputs: &Inputs<'_>) -> Option<i64> {
    let mut by_identity = HashMap::default();
    for workload in workloads {
        let most = by_identity.entry(workload.identity.key()).or_insert(0);
        *most = replicas(workload, inputs)?.max(*most);
    }
    by_identity.into_values().reduce(i64::saturating_add)
}

fn replicas(workload: &Object, inputs: &Inputs<'_>) -> Option<i64> {
    let or_one = |node: Node<'_>| {
        if node.is_absent() {
            Some(1)
        } else {
            node.int()
        }
    };
    if !matches!(
        workload.kind(),
        "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController"
    ) {
        return (workload.kind() == "Pod").then_some(1);
    }
    let floors = [
        ("HorizontalPodAutoscaler", "spec.minReplicas"),
        ("ScaledObject", "spec.minReplicaCount"),
    ];
    let floors = floors.iter().flat_map(|(kind, keys)| {
        inputs
            .watchers(workload, kind)
            .into_iter()
            .map(|it| it.at(keys))
    });
    let floors: Vec<i64> = floors.map(or_one).collect::<Option<_>>()?;
    floors
        .into_iter()
        .max()
        .or_else(|| or_one(workload.at("spec.replicas")))
}
