//! A webhook that has to admit its own pods cannot come back once they are gone.

use super::Inputs;
use super::graph::{self, Link};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object, selector};

rule!(WEBHOOK_BLOCKS_OWN_PODS = "webhook-blocks-own-pods", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !object.is_webhook_configuration() {
        return;
    }
    let default_policy = if object.identity.version() == "v1beta1" {
        "Ignore"
    } else {
        "Fail"
    };
    for service in graph::references_by(object, Link::is_called_by_server) {
        let Some(webhook) = service.holder.parent().and_then(Node::parent) else {
            continue;
        };
        let Some(rule) = webhook
            .get("rules")
            .items()
            .find(|rule| takes_new_pods(*rule))
        else {
            continue;
        };
        let wanted = webhook.get("namespaceSelector");
        if webhook.get("failurePolicy").str_or(default_policy) != Some("Fail")
            || !webhook.get("matchConditions").is_empty()
            || graph::namespace_matches(wanted, service.namespace, inputs) != Some(true)
        {
            continue;
        }
        let is_sent = |workload: &&Object| {
            let wanted = webhook.get("objectSelector");
            let labels = workload
                .pod()
                .map(|pod| pod.labels())
                .filter(|_| wanted.is_fully_known());
            labels.is_some_and(|labels| selector::selector_matches(wanted, labels) == Some(true))
        };
        let pods = service
            .sure_targets(inputs)
            .first()
            .and_then(|service| graph::pods_behind(service, inputs));
        if let Some(workload) = pods
            .iter()
            .filter(|pods| pods.iter().all(is_sent))
            .flatten()
            .next()
        {
            let message = format!(
                "webhook {} has to admit its own pods",
                webhook.get("name").show()
            );
            findings
                .report(WEBHOOK_BLOCKS_OWN_PODS, rule.get("resources"), message)
                .related(
                    workload.at("metadata.name").place(),
                    "once these are all down, none can be made",
                )
                .help("leave them out with a namespaceSelector or an objectSelector");
        }
    }
}

fn takes_new_pods(rule: Node<'_>) -> bool {
    let has = |key, wanted: &[&str]| {
        rule.get(key)
            .strings()
            .any(|item| item == "*" || wanted.contains(&item))
    };
    has("resources", &["pods", "*/*", "pods/*"])
        && has("operations", &["CREATE"])
        && has("apiGroups", &[""])
        && has("apiVersions", &["v1"])
        && matches!(rule.get("scope").str_or("*"), Some("*" | "Namespaced"))
}
