//! Admission webhooks, and what they intercept.

use super::facts::{Subject, distinct, grouped};
use super::transition::{Transition, items_touched, shown};
use crate::diff::Difference;
use crate::finding::{Change, Phrase, Topic, Weight, resource_name};
use crate::model::Node;

const SELECTORS: [&str; 3] = ["namespaceSelector", "objectSelector", "matchConditions"];

pub fn tell(transition: &mut Transition<'_>) {
    let configuration = transition.object();
    if !configuration.is_webhook_configuration() {
        return;
    }
    if transition.is_whole() {
        let change = if transition.new.is_some() {
            Change::Added
        } else {
            Change::Removed
        };
        configuration
            .at("webhooks")
            .items()
            .for_each(|webhook| whole(transition, webhook, change, &[]));
    }
    let differences = transition.find(|it| it.path.is_under("webhooks"));
    let (of_whole, of_fields): (Vec<_>, Vec<_>) =
        differences.into_iter().partition(|it| it.path.0.len() <= 2);
    for difference in of_whole
        .into_iter()
        .filter(|it| it.change != Change::Changed)
    {
        let node = if difference.change == Change::Added {
            difference.new
        } else {
            difference.old
        };
        for webhook in items_touched(node, "webhooks") {
            whole(transition, webhook, difference.change, &[difference]);
        }
    }
    for (_, told) in grouped(
        of_fields
            .into_iter()
            .map(|it| ((&it.path.0[1], &it.path.0[2]), it)),
    ) {
        changed(transition, &told);
    }
}

fn whole<'a>(
    transition: &mut Transition<'a>,
    webhook: Node<'a>,
    change: Change,
    told: &[&'a Difference<'a>],
) {
    let subject = subject(transition, webhook);
    if change == Change::Removed {
        transition
            .tell(Topic::Webhooks, Phrase::own("removed"), told)
            .about(subject)
            .weigh(Weight::Slight);
        return;
    }
    let is_narrowed = SELECTORS.iter().any(|key| !webhook.get(key).is_empty());
    let mut words = Phrase::own("added, to intercept ").then(intercepted(webhook));
    if is_narrowed {
        words = words.say(" where its selectors match");
    }
    if fails_closed(transition, webhook) {
        words = words.say("; these fail while it is down");
    }
    transition
        .tell(Topic::Webhooks, words, told)
        .about(subject)
        .weigh(weigh(webhook));
}

/// The differences are all in one field of one webhook.
fn changed<'a>(transition: &mut Transition<'a>, told: &[&'a Difference<'a>]) {
    let [old, new] = [told[0].old, told[0].new].map(|node| items_touched(node, "webhooks").pop());
    let (Some(old), Some(new), Some(field)) = (old, new, told[0].path.keys().nth(1)) else {
        return;
    };
    let (words, weight) = match field {
        "rules" => (
            Phrase::own("changed from intercepting ")
                .then(intercepted(old))
                .say(" to ")
                .then(intercepted(new)),
            weigh(new),
        ),
        "failurePolicy" if fails_closed(transition, new) => (
            Phrase::own("changed to fail requests while it is down"),
            Weight::Risky,
        ),
        "failurePolicy" if !new.get(field).is_unknown() => (
            Phrase::own("changed to let requests pass while it is down"),
            Weight::Usual,
        ),
        _ if SELECTORS.contains(&field) => (
            Phrase::own("changed its reach, in ").quote(field),
            Weight::Usual,
        ),
        _ => return,
    };
    let subject = subject(transition, new);
    transition
        .tell(Topic::Webhooks, words, told)
        .about(subject)
        .weigh(weight);
}

fn subject(transition: &Transition<'_>, webhook: Node<'_>) -> Subject {
    let kind = transition
        .object()
        .kind()
        .replace("WebhookConfiguration", " webhook");
    Subject {
        kind,
        name: shown(webhook.get("name")),
    }
}

/// The default changed with `v1`.
fn fails_closed(transition: &Transition<'_>, webhook: Node<'_>) -> bool {
    let default = if transition.object().identity.version() == "v1beta1" {
        "Ignore"
    } else {
        "Fail"
    };
    webhook.get("failurePolicy").str_or(default) == Some("Fail")
}

/// A webhook on what every workload needs can stop a whole cluster.
fn weigh(webhook: Node<'_>) -> Weight {
    let resources = webhook
        .get("rules")
        .items()
        .flat_map(|rule| rule.get("resources").strings());
    let weights = resources.map(|resource| match resource {
        "*" | "*/*" => Weight::Wildcard,
        "pods" | "secrets" | "configmaps" | "namespaces" | "nodes" => Weight::Risky,
        _ => Weight::Usual,
    });
    weights.max().unwrap_or(Weight::Usual)
}

/// `CREATE, UPDATE of pods, jobs.batch`.
fn intercepted(webhook: Node<'_>) -> Phrase {
    let targets = webhook.get("rules").items().flat_map(|rule| {
        let list = move |key| rule.get(key).items().map(shown);
        let operations = list("operations").collect::<Vec<_>>().join(", ");
        let resources = list("apiGroups")
            .flat_map(move |group| list("resources").map(move |it| resource_name(&it, &group)));
        resources.map(move |resource| (operations.clone(), resource))
    });
    let clauses = grouped(targets).into_iter().map(|(operations, resources)| {
        let operations = if operations == "*" {
            Phrase::own("any operation")
        } else {
            Phrase::quoted(operations)
        };
        operations.say(" of ").quote_all(distinct(resources), 4)
    });
    match clauses.collect::<Vec<_>>() {
        clauses if clauses.is_empty() => Phrase::own("nothing"),
        clauses => Phrase::default().list(clauses, " and ", 3),
    }
}
