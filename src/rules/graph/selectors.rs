//! The table of who selects whom by label.

use super::{Population, Selected, settled};
use crate::model::{Node, Object};
use crate::rules::Inputs;

pub struct Selector {
    group: &'static str,
    kind: &'static str,
    at: &'static str,
    pub picks: Population,
    /// The paths at which it names ports of what it picks.
    pub ports: &'static [&'static str],
    /// The paths at which it names ports of the pods behind the Services that it picks.
    pub pod_ports: &'static [&'static str],
}

const MONITORING: &str = "monitoring.coreos.com";

const fn pods(
    group: &'static str,
    kind: &'static str,
    at: &'static str,
    ports: &'static [&'static str],
) -> Selector {
    Selector {
        group,
        kind,
        at,
        picks: Population::Pods,
        ports,
        pod_ports: &[],
    }
}

static SELECTORS: &[Selector] = &[
    pods("", "Service", "spec.selector", &["spec.ports[].targetPort"]),
    pods("policy", "PodDisruptionBudget", "spec.selector", &[]),
    pods(
        "networking.k8s.io",
        "NetworkPolicy",
        "spec.podSelector",
        &["spec.ingress[].ports[].port"],
    ),
    pods(
        MONITORING,
        "PodMonitor",
        "spec.selector",
        &[
            "spec.podMetricsEndpoints[].port",
            "spec.podMetricsEndpoints[].portNumber",
            "spec.podMetricsEndpoints[].targetPort",
        ],
    ),
    Selector {
        picks: Population::Services,
        pod_ports: &["spec.endpoints[].targetPort"],
        ..pods(
            MONITORING,
            "ServiceMonitor",
            "spec.selector",
            &["spec.endpoints[].port"],
        )
    },
];

/// One object's selector.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub row: &'static Selector,
    pub selector: Node<'a>,
    from: &'a Object,
}

impl<'a> Selection<'a> {
    /// `None` for an object that does not select by label.
    pub fn of(object: &'a Object) -> Option<Self> {
        let row = SELECTORS
            .iter()
            .find(|row| object.is(row.group, row.kind))?;
        let selector = object.at(row.at);
        let is_off = match row.kind {
            "Service" => selector.is_empty() || object.at("spec.type").is("ExternalName"),
            "PodDisruptionBudget" => {
                selector.is_absent()
                    || selector.is_empty() && object.identity.version() == "v1beta1"
            }
            _ => false,
        };
        (!is_off).then_some(Self {
            row,
            selector,
            from: object,
        })
    }

    fn is_plain(self) -> bool {
        self.row.kind == "Service"
    }

    pub fn is_monitor(self) -> bool {
        self.row.group == MONITORING
    }

    /// The label values that it asks for.
    pub fn values(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let labels = if self.is_plain() {
            self.selector
        } else {
            self.selector.get("matchLabels")
        };
        let expressions = self.selector.get("matchExpressions").items();
        let wanted = expressions.filter(|it| !it.get("operator").is("NotIn"));
        labels
            .entries()
            .map(|(_, value)| value)
            .chain(wanted.flat_map(|it| it.get("values").items()))
    }

    /// Where it looks. An empty name is any namespace.
    pub fn namespaces(self) -> Vec<&'a str> {
        if !self.is_monitor() {
            return vec![self.from.namespace()];
        }

        let wanted = self.from.at("spec.namespaceSelector");
        let names: Option<Vec<&str>> = wanted.get("matchNames").items().map(settled).collect();
        match names {
            _ if wanted.get("any").is_true() || !wanted.is_fully_known() => vec![""],
            Some(names) if names.is_empty() => vec![self.from.namespace()],
            names => names.unwrap_or(vec![""]),
        }
    }

    /// The objects that the selector may pick. `None` when there is too much to look at.
    pub fn selected(self, inputs: &'a Inputs<'_>) -> Option<Selected<'a>> {
        let mut all = Selected::default();
        for namespace in self.namespaces() {
            let some = inputs.labelled(self.row.picks).select(
                namespace,
                self.selector,
                self.is_plain(),
            )?;
            all.is_doubtful |= some.is_doubtful;
            all.objects.extend(
                some.objects
                    .into_iter()
                    .filter(|object| inputs.are_together(self.from, object)),
            );
        }
        Some(all)
    }
}

/// The workloads that a Service sends to, when the inputs hold some and settle which.
pub fn pods_behind<'a>(service: &'a Object, inputs: &'a Inputs<'_>) -> Option<Vec<&'a Object>> {
    let selected = Selection::of(service)?.selected(inputs)?;
    (!selected.is_doubtful && !selected.objects.is_empty()).then_some(selected.objects)
}
