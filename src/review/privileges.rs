//! What a pod may do on its node.

use super::facts::{distinct, grouped};
use super::transition::{Transition, fields_named, shown, split_at_key};
use crate::finding::{Change, Phrase, Topic, Weight};
use crate::model::Node;

const SWITCHES: [&str; 5] = [
    "privileged",
    "allowPrivilegeEscalation",
    "hostNetwork",
    "hostPID",
    "hostIPC",
];

pub fn tell(transition: &mut Transition<'_>) {
    let whole = transition.newcomer();
    let mut gained = whole
        .map(|object| privileges_in(object.root()))
        .unwrap_or_default();
    let mut told = Vec::new();
    for difference in transition.untold() {
        let had = privileges_in(difference.old);
        let fresh: Vec<_> = privileges_in(difference.new)
            .into_iter()
            .filter(|it| !had.contains(it))
            .collect();
        told.extend((!fresh.is_empty()).then_some(difference));
        gained.extend(fresh);
    }
    if !gained.is_empty() {
        let words = Phrase::own(if whole.is_some() {
            "added, with "
        } else {
            "gained "
        });
        transition
            .tell(
                Topic::Permissions,
                words.quote_all(distinct(gained), 6),
                &told,
            )
            .weigh(Weight::Risky);
    }
    let others = transition.find(|it| split_at_key(&it.path, &["securityContext"]).is_some());
    for (change, told) in grouped(others.into_iter().map(|it| (it.change, it))) {
        let fields = distinct(told.iter().filter_map(|it| it.path.keys().last()));
        // Settings are nearly always added to restrict, so which they are matters less than which are taken away.
        let (words, weight) = match change {
            Change::Added => (
                Phrase::own("gained ")
                    .quote("securityContext")
                    .say(" settings"),
                Weight::Slight,
            ),
            Change::Removed => (Phrase::own("lost ").quote_all(fields, 4), Weight::Notable),
            Change::Changed => (Phrase::own("changed ").quote_all(fields, 4), Weight::Usual),
        };
        transition
            .tell(Topic::Permissions, words, &told)
            .weigh(weight);
    }
}

fn privileges_in(node: Node<'_>) -> Vec<String> {
    if !node.exists() {
        return Vec::new();
    }
    // A difference may be a part of one of these fields.
    let named = |name| {
        let around = std::iter::successors(node.parent(), |it| it.parent())
            .take(2)
            .filter(move |it| it.name() == name);
        fields_named(node, name).chain(around)
    };
    let switches = SWITCHES
        .into_iter()
        .filter(|name| fields_named(node, name).any(Node::is_true))
        .map(str::to_owned);
    let root = fields_named(node, "runAsUser")
        .filter(|user| user.int() == Some(0))
        .map(|_| "runAsUser 0".to_owned());
    let paths = named("hostPath")
        .filter(|it| it.is_map())
        .map(|it| format!("hostPath {}", shown(it.get("path"))));
    let added = named("capabilities").flat_map(|it| it.get("add").items());
    let is_here =
        |it: &Node<'_>| (node.id()..node.document().tree.end(node.id())).contains(&it.id());
    let capabilities = added
        .filter(is_here)
        .map(|it| format!("capability {}", shown(it)));
    switches
        .chain(root)
        .chain(paths)
        .chain(capabilities)
        .collect()
}
