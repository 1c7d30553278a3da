//! Takes upstream's change to what a role grants, with the smallest edit of our rules.

use serde_json::json;

use crate::diff::Pending;
use crate::diff::rbac::{self, Grant, grants_of, rules_for};
use crate::edit::{Editor, Refusal, Written};
use crate::finding::Change;
use crate::model::Node;

/// The lists of a rule, with their positions in a grant.
const LISTS: [(&str, usize); 3] = [("verbs", 3), ("resources", 1), ("apiGroups", 0)];

pub fn take<'a>(pending: &Pending<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    match pending.difference.change {
        Change::Added => revoke(pending.difference.ours, &pending.grants, editor),
        _ => grant(rules_of(pending), pending, editor),
    }
}

/// Where holes on both sides leave rules to be compared as written, upstream's new resource would get our own verbs.
pub fn require_unedited_rule(pending: &Pending<'_>) -> Result<(), Refusal> {
    let (object, path) = (&pending.pair.ours[0], &pending.difference.path);
    let is_in_rule = matches!(object.kind(), "Role" | "ClusterRole") && path.is_under("rules") && path.0.len() > 2;
    let rule_of = |node| {
        let mut above = std::iter::successors(Some(node), |node: &Node<'_>| node.parent());
        above.find(|node| node.is_written() && node.parent().is_some_and(|list| list.name() == "rules"))
    };
    let [base, ours] =
        [pending.change.upstream, pending.difference.ours].map(|node| rule_of(node).map(grants_of).unwrap_or_default());
    match !is_in_rule || ours.iter().all(|own| base.iter().any(|grant| rbac::may_equal(own, grant))) {
        true => Ok(()),
        false => Err(Refusal("our rule grants more than upstream's did, and that would spread")),
    }
}

/// In the form of ours that lacks the grants.
fn rules_of<'a>(pending: &Pending<'a>) -> Node<'a> {
    let form = pending.pair.ours.iter().find(|form| std::ptr::eq(&*form.document, pending.difference.ours.document()));
    form.unwrap_or(&pending.pair.ours[0]).at("rules")
}

fn sorted<'a>(grants: impl IntoIterator<Item = Grant<'a>>) -> Vec<Grant<'a>> {
    let mut grants: Vec<Grant<'a>> = grants.into_iter().collect();
    grants.sort_unstable();
    grants.dedup();
    grants
}

fn values_at<'a>(grants: &[Grant<'a>], position: usize) -> Vec<&'a str> {
    let mut values: Vec<&str> = grants.iter().map(|grant| grant[position]).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn grant<'a>(rules: Node<'a>, pending: &Pending<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let wanted = sorted(pending.grants.iter().copied());
    if !rules.is_list() {
        return editor.set(rules, &rules_for(&wanted).into());
    }
    // A rule that is losing grants in this pass is no place to add some.
    let is_settled = |rule: &Node<'_>| {
        pending.pair.differences.iter().all(|other| other.change != Change::Added || other.ours.id() != rule.id())
    };
    // Upstream needs the grant whatever our switches and variables say.
    let is_fixed = |rule: &Node<'_>| {
        Written::of(*rule).is_ok_and(|it| !it.is_switched() && it.tags().within(&it.lines()).is_empty())
    };
    for (rule, (key, position)) in rules.items().filter(is_settled).flat_map(|rule| LISTS.map(|list| (rule, list))) {
        let values = values_at(&wanted, position);
        let with = |grant: Grant<'a>| {
            values.iter().map(move |value| std::array::from_fn(|at| if at == position { *value } else { grant[at] }))
        };
        let list = rule.get(key);
        if list.is_list() && sorted(grants_of(rule).into_iter().flat_map(with)) == wanted && is_fixed(&rule) {
            let before = |value: &str| list.items().take_while(|item| item.text() < value).last();
            return values.iter().try_for_each(|value| editor.insert(list, before(value), json!([value])));
        }
    }
    rules_for(&wanted).into_iter().try_for_each(|rule| editor.insert(rules, rules.items().last(), json!([rule])))
}

fn revoke<'a>(rule: Node<'a>, revoked: &[Grant<'a>], editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let (gone, kept): (Vec<Grant<'_>>, Vec<Grant<'_>>) =
        grants_of(rule).into_iter().partition(|grant| revoked.contains(grant));
    for (key, position) in LISTS.into_iter().filter(|(key, _)| !kept.is_empty() && rule.get(key).is_list()) {
        let values = values_at(&gone, position);
        if kept.iter().all(|grant| !values.contains(&grant[position])) {
            return rule
                .get(key)
                .items()
                .filter(|item| values.contains(&item.text()))
                .try_for_each(|item| editor.remove(item));
        }
    }
    editor.remove(rule)?;
    let rules = rule.parent().ok_or(Refusal("it has no parent"))?;
    rules_for(&kept).into_iter().try_for_each(|rest| editor.insert(rules, Some(rule), json!([rest])))
}
