//! Utilization is a share of the request, so an autoscaler cannot measure it on a container with none.

use super::Inputs;
use super::graph::{self, Population};
use crate::finding::{Findings, Severity, rule};
use crate::model::{Node, Object};

rule!(
    AUTOSCALER_WITHOUT_REQUESTS = "autoscaler-without-requests",
    Warning
);
check!(Object, check);

struct Utilization<'a> {
    node: Node<'a>,
    resource: &'a str,
    /// Absent when the whole pod is measured.
    container: Node<'a>,
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let measured = utilizations(object);
    if measured.is_empty() || inputs.settings.partial {
        return;
    }
    let references = graph::references_by(object, |link| link.at == "spec.scaleTargetRef");
    let Some(workloads) = references.first().map(|target| target.sure_targets(inputs)) else {
        return;
    };
    for metric in measured {
        let lacking = workloads
            .iter()
            .map(|it| Some((*it, without_request(it, &metric)?)))
            .collect::<Option<Vec<_>>>();
        let Some(&(workload, container)) = lacking.iter().flatten().next() else {
            continue;
        };
        if !may_get_default(workload, metric.resource, inputs) {
            let (name, resource) = (container.get("name"), metric.resource);
            let message = format!(
                "container {} of {} has no {resource} request to scale on",
                name.show(),
                workload.identity
            );
            let finding = findings.report(AUTOSCALER_WITHOUT_REQUESTS, metric.node, message);
            finding
                .related(name.place(), "this container")
                .help(format!("set its resources.requests.{resource}"));

            // By custom a chart leaves the requests to its user.
            let is_of_chart = workload.document.provenance.chart().is_some();
            if inputs.settings.is_found && is_of_chart && !workload.is_deployed() {
                finding
                    .level(Severity::Note)
                    .note("unless the chart's user gives one");
            }
        }
    }
}

fn utilizations(object: &Object) -> Vec<Utilization<'_>> {
    if object.is("keda.sh", "ScaledObject") {
        let triggers = object.at("spec.triggers").items();
        let shares = triggers.filter(|it| {
            it.get("metricType").is("Utilization") || it.at("metadata.type").is("Utilization")
        });
        let read = |trigger| {
            let node = Node::get(trigger, "type");
            let resource = node
                .str()
                .filter(|name| matches!(*name, "cpu" | "memory"))?;
            Some(Utilization {
                node,
                resource,
                container: trigger.at("metadata.containerName"),
            })
        };
        return shares.filter_map(read).collect();
    } else if !object.is("autoscaling", "HorizontalPodAutoscaler") {
        return Vec::new();
    }
    let (metrics, percentage) = (
        object.at("spec.metrics"),
        object.at("spec.targetCPUUtilizationPercentage"),
    );
    // With no metric at all, it aims at 80% of the CPU request.
    if percentage.exists()
        || metrics.is_empty()
            && object
                .annotation("autoscaling.alpha.kubernetes.io/metrics")
                .is_absent()
    {
        let node = if percentage.exists() {
            percentage
        } else {
            object.at("spec.scaleTargetRef")
        };
        return vec![Utilization {
            node,
            resource: "cpu",
            container: object.at("spec.container"),
        }];
    }
    let sources = metrics
        .items()
        .flat_map(|metric| [metric.get("resource"), metric.get("containerResource")]);
    let shares = sources.filter(|it| {
        it.at("target.averageUtilization").exists() || it.get("targetAverageUtilization").exists()
    });
    let read = |source| {
        let node = Node::get(source, "name");
        Some(Utilization {
            node,
            resource: graph::settled(node)?,
            container: source.get("container"),
        })
    };
    shares.filter_map(read).collect()
}

fn without_request<'a>(workload: &'a Object, metric: &Utilization<'a>) -> Option<Node<'a>> {
    let spec = workload.pod()?.spec();
    // A limit with no request is the request too.
    let lacks = |owner: Node<'a>| {
        ["resources.requests", "resources.limits"]
            .iter()
            .all(|keys| owner.at(keys).get(metric.resource).is_absent())
    };
    let sidecars = spec
        .get("initContainers")
        .items()
        .filter(|container| container.get("restartPolicy").is("Always"));
    let mut running = spec
        .get("containers")
        .items()
        .chain(sidecars)
        .filter(|container| container.get("image").exists());
    match metric.container.is_empty() {
        true => running
            .find(|container| lacks(*container))
            .filter(|_| lacks(spec)),
        false => running.find(|container| {
            container.get("name").is(metric.container.text()) && lacks(*container)
        }),
    }
}

fn may_get_default(workload: &Object, resource: &str, inputs: &Inputs<'_>) -> bool {
    let gives = |limit: Node<'_>| {
        ["defaultRequest", "default", "max", "min"]
            .iter()
            .any(|key| !limit.get(key).get(resource).is_absent())
    };
    inputs
        .labelled(Population::Terms)
        .within(workload.namespace())
        .is_none_or(|terms| {
            let mut limits = terms
                .iter()
                .filter(|it| it.kind() == "LimitRange")
                .map(|range| range.at("spec.limits"));
            limits.any(|limits| limits.is_open() || limits.items().any(gives))
        })
}
