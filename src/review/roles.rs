//! What roles gain and lose.

use super::facts::{Fact, Subject, grouped, name_all};
use super::transition::{Transition, shown};
use crate::diff::Difference;
use crate::diff::rbac::{Grant, Granted, grants_of, rules_for};
use crate::finding::{Change, Phrase, Reference, Topic, Weight, describe_rules};
use crate::model::{Node, Object};
use crate::redact::HIDDEN;

pub const GROUP: &str = "rbac.authorization.k8s.io";

#[derive(Default)]
pub struct Holders {
    pub subjects: Vec<Subject>,
    pub bindings: Vec<Reference>,
}

/// `holders` are those who are given a new role as it arrives.
pub fn tell(transition: &mut Transition<'_>, holders: Option<&Holders>) {
    let role = transition.object();
    if !role.is(GROUP, "Role") && !role.is(GROUP, "ClusterRole") {
        return;
    }
    let changed = |change| {
        let differences = transition.find(|it| {
            it.change == change && !it.grants.is_empty() && !is_hidden(it.old) && !is_hidden(it.new)
        });
        differences
            .into_iter()
            .flat_map(|it| it.grants.iter().map(move |grant| (*grant, Some(it))))
            .collect::<Vec<_>>()
    };
    let whole = |side: Option<_>| {
        side.into_iter()
            .flat_map(all_grants)
            .map(|grant| (grant, None))
            .collect()
    };
    let (gained, lost) = match transition.is_whole() {
        true => (whole(transition.new), whole(transition.old)),
        false => (changed(Change::Added), changed(Change::Removed)),
    };
    let gains = match holders {
        Some(holders) => Phrase::own("added for ")
            .then(name_all(holders.subjects.clone()))
            .say(", with "),
        None => Phrase::own(if transition.is_whole() {
            "added, with "
        } else {
            "gained "
        }),
    };
    for (weight, grants) in grouped(gained.into_iter().map(|entry| (weigh(&entry.0), entry))) {
        let fact = tell_grants(transition, gains.clone(), grants).weigh(weight);
        fact.differences
            .extend(holders.iter().flat_map(|holders| holders.bindings.clone()));
    }
    if let Some(most) = lost.iter().map(|(grant, _)| weigh(grant)).max() {
        let loses = Phrase::own(if transition.is_whole() {
            "removed, with "
        } else {
            "lost "
        });
        tell_grants(transition, loses, lost).weigh(if most >= Weight::Risky {
            Weight::Notable
        } else {
            Weight::Slight
        });
    }
    let aggregation = transition.find(|it| {
        it.path.is_under("aggregationRule")
            || it.path.keys().any(|key| key.contains("aggregate-to"))
    });
    if !aggregation.is_empty() {
        transition.tell(
            Topic::Permissions,
            Phrase::own("changed in how it is aggregated"),
            &aggregation,
        );
    }
}

fn tell_grants<'t>(
    transition: &'t mut Transition<'_>,
    start: Phrase,
    grants: Vec<(Grant<'_>, Option<&Difference<'_>>)>,
) -> &'t mut Fact {
    let (grants, told): (Vec<_>, Vec<_>) = grants.into_iter().unzip();
    let mut told: Vec<_> = told.into_iter().flatten().collect();
    told.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let words = start.then(describe_rules(&rules_for(&grants)));
    transition.tell(Topic::Permissions, words, &told)
}

pub fn all_grants(role: &Object) -> Vec<Grant<'_>> {
    let rules = role.at("rules");
    let mut grants: Vec<_> = Granted::by(rules)
        .iter()
        .flat_map(|_| rules.items())
        .filter(|rule| !is_hidden(*rule))
        .flat_map(grants_of)
        .collect();
    grants.sort_unstable();
    grants.dedup();
    grants
}

/// A rule may share a name with a Secret's value, through an anchor or a variable.
fn is_hidden(rule: Node<'_>) -> bool {
    rule.exists() && shown(rule).contains(HIDDEN)
}

pub fn weigh(&[group, resource, _, verb]: &Grant<'_>) -> Weight {
    const LEAD_TO_SECRETS: [&str; 5] = [
        "secrets",
        "serviceaccounts/token",
        "pods/exec",
        "pods/attach",
        "nodes/proxy",
    ];
    if group == "*" || resource.starts_with('*') || verb == "*" {
        Weight::Wildcard
    } else if group.is_empty() && LEAD_TO_SECRETS.contains(&resource)
        || matches!(verb, "escalate" | "bind" | "impersonate")
    {
        Weight::Risky
    } else {
        Weight::Usual
    }
}
