//! Takes upstream's change to what a role grants, with the smallest edit of our rules.
//!
//! A rule grants every combination of the values in its lists. So an edit first works out the grants that a rule
//! should come to have. If they are all the combinations of some lists, the rule's own lists are edited. Otherwise
//! they take further rules.

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::fields::remove_entry;
use crate::diff::UnmergedField;
use crate::diff::rbac::{
    self, GROUP, Grant, Granted, NAME, RESOURCE, URL, VERB, grants_of, rules_for,
};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::finding::Change;
use crate::model::{Document, Node};
use crate::template::hole;
use crate::yaml::Id;

/// The lists of a rule, with their positions in a grant.
const LISTS: [(&str, usize); 4] = [
    ("verbs", VERB),
    ("resources", RESOURCE),
    ("apiGroups", GROUP),
    ("resourceNames", NAME),
];
const URL_LISTS: [(&str, usize); 2] = [("verbs", VERB), ("nonResourceURLs", RESOURCE)];

const COPIED_EXPRESSION: Refusal = Refusal("a new rule would have to repeat a template expression");

/// Remembers which rules have gained grants in one pass. Two edits of different lists of a rule would multiply.
#[derive(Default)]
pub struct Grants {
    growth: HashMap<(*const Document, Id), Growth>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Growth {
    /// The list at this position has new values.
    Extended(usize),
    /// A wildcard took the place of what the rule spelled out.
    Widened,
}

impl Grants {
    pub fn take<'a>(
        &mut self,
        pending: &UnmergedField<'a>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        match pending.difference.change {
            Change::Added => revoke(pending, editor),
            _ => self.grant(pending, editor),
        }
    }

    fn grant<'a>(
        &mut self,
        pending: &UnmergedField<'a>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let rules = rules_around(pending.difference.new);
        let wanted = sorted(pending.grants.iter().copied());
        if !rules.is_list() {
            return editor.set(rules, &rules_for(&wanted).into());
        }

        let open_rules = rules_open_to_grants(rules, pending);
        for &rule in &open_rules {
            if is_superseded(rule, pending)
                && is_one_rule(rule, &wanted)
                && self.claim(rule, Growth::Widened)
            {
                return set_lists(rule, &wanted, editor);
            }
        }
        for &rule in &open_rules {
            for &(key, position) in lists_of(&wanted) {
                let list = rule.get(key);
                let values = values_at(&wanted, position);
                let fits = list.len() > 0 && !(position == NAME && values.contains(&""));
                if fits
                    && with_values(rule, position, &values) == wanted
                    && self.claim(rule, Growth::Extended(position))
                {
                    return add_values(list, &values, editor);
                }
            }
        }
        add_rules(rules, rules.items().last(), &wanted, editor)
    }

    /// Whether a rule may grow in this way, after what this pass has done to it.
    fn claim(&mut self, rule: Node<'_>, growth: Growth) -> bool {
        let key = (std::ptr::from_ref(rule.document()), rule.id());
        match self.growth.get(&key) {
            Some(earlier) => *earlier == growth && growth != Growth::Widened,
            None => self.growth.insert(key, growth).is_none(),
        }
    }
}

/// Where holes on both sides leave rules to be compared as written, upstream's new resource would get our own verbs.
pub fn require_unedited_rule(pending: &UnmergedField<'_>) -> Result<(), Refusal> {
    let (object, path) = (&pending.pair.new[0], &pending.difference.path);
    let is_in_rule = matches!(object.kind(), "Role" | "ClusterRole")
        && path.is_under("rules")
        && path.0.len() > 2;
    let rule_of = |node| {
        let mut above = std::iter::successors(Some(node), |node: &Node<'_>| node.parent());
        above.find(|node| {
            node.is_written() && node.parent().is_some_and(|list| list.name() == "rules")
        })
    };
    let [base, ours] = [pending.change.old, pending.difference.new]
        .map(|node| rule_of(node).map(grants_of).unwrap_or_default());
    match !is_in_rule
        || ours
            .iter()
            .all(|own| base.iter().any(|grant| rbac::may_equal(own, grant)))
    {
        true => Ok(()),
        false => Err(Refusal(
            "our rule grants more than upstream's did, and that would spread",
        )),
    }
}

/// The list of rules that a node of a difference in grants lies in, or would.
fn rules_around(node: Node<'_>) -> Node<'_> {
    if node.name() == "rules" {
        node
    } else {
        node.parent().unwrap_or(node)
    }
}

fn sorted<'a>(grants: impl IntoIterator<Item = Grant<'a>>) -> Vec<Grant<'a>> {
    let mut grants: Vec<Grant<'a>> = grants.into_iter().collect();
    grants.sort_unstable();
    grants.dedup();
    grants
}

/// The different values of one part of the grants, in the order that they first appear.
fn values_at<'a>(grants: &[Grant<'a>], position: usize) -> Vec<&'a str> {
    let mut seen = HashSet::default();
    grants
        .iter()
        .map(|grant| grant[position])
        .filter(|value| seen.insert(*value))
        .collect()
}

fn lists_of(grants: &[Grant<'_>]) -> &'static [(&'static str, usize)] {
    if grants.iter().all(|grant| grant[GROUP] == URL) {
        &URL_LISTS
    } else {
        &LISTS
    }
}

/// What a rule would grant with these values in place of one of its lists.
fn with_values<'a>(rule: Node<'a>, position: usize, values: &[&'a str]) -> Vec<Grant<'a>> {
    let mut grants = Vec::new();
    for mut grant in grants_of(rule) {
        for value in values {
            grant[position] = value;
            grants.push(grant);
        }
    }
    sorted(grants)
}

/// The rules of ours that may take new grants.
fn rules_open_to_grants<'a>(rules: Node<'a>, pending: &UnmergedField<'a>) -> Vec<Node<'a>> {
    let only_ours = pending
        .pair
        .differences
        .iter()
        .filter(|difference| difference.change == Change::Added);
    let only_ours: HashSet<&Grant<'_>> = only_ours
        .flat_map(|difference| &difference.grants)
        .collect();

    let mut open = Vec::new();
    for rule in rules.items() {
        let may_lose_grants = grants_of(rule)
            .iter()
            .any(|grant| only_ours.contains(grant));
        // Upstream needs the grant whatever our switches and variables say.
        let is_fixed = SourceNode::of(rule)
            .is_ok_and(|it| !it.is_switched() && it.tags().within(&it.lines()).is_empty());
        if is_fixed && !may_lose_grants {
            open.push(rule);
        }
    }
    open
}

/// Whether all of a rule came from upstream, which now has a wildcard in its place.
/// Left in, it would pass for our own when upstream narrows that wildcard again.
fn is_superseded(rule: Node<'_>, pending: &UnmergedField<'_>) -> bool {
    let grants = grants_of(rule);
    let is_covered = |grant| pending.grants.iter().any(|wide| rbac::covers(wide, grant));
    if grants.is_empty() || !grants.iter().all(is_covered) {
        return false;
    }

    let before = spelled_grants(rules_around(pending.change.old));
    let now = spelled_grants(rules_around(pending.difference.old));
    grants
        .iter()
        .all(|grant| before.contains(grant) && !now.contains(grant))
}

fn spelled_grants(rules: Node<'_>) -> HashSet<Grant<'_>> {
    rules.items().flat_map(grants_of).collect()
}

/// Takes grants out of one rule. Of a wildcard, the part that upstream still grants stays.
fn revoke<'a>(pending: &UnmergedField<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let rule = pending.difference.new;
    let revoked: HashSet<&Grant<'_>> = pending.grants.iter().collect();
    let mut kept = grants_of(rule);
    kept.retain(|grant| !revoked.contains(grant));
    let narrowed = narrowed(pending);

    let all = [&kept[..], &narrowed[..]].concat();
    if is_one_rule(rule, &all) {
        return set_lists(rule, &all, editor);
    }
    if is_one_rule(rule, &kept) {
        set_lists(rule, &kept, editor)?;
        return add_rules(rules_around(rule), Some(rule), &narrowed, editor);
    }
    remove_entry(rule, editor)?;
    add_rules(rules_around(rule), Some(rule), &all, editor)
}

/// What upstream still grants of the revoked grants, and nothing else of ours will.
fn narrowed<'a>(pending: &UnmergedField<'a>) -> Vec<Grant<'a>> {
    let our_rules = rules_around(pending.difference.new);
    let their_rules = rules_around(pending.difference.old);
    let theirs: Vec<Grant<'a>> = their_rules.items().flat_map(grants_of).collect();
    let Some(granted_upstream) = Granted::by(their_rules) else {
        return Vec::new();
    };

    // What upstream grants too is never revoked, unless a switch of ours turns it off.
    let is_unswitched = |rule: &Node<'_>| SourceNode::of(*rule).is_ok_and(|it| !it.is_switched());
    let mut staying: Vec<Grant<'a>> = our_rules
        .items()
        .filter(is_unswitched)
        .flat_map(grants_of)
        .collect();
    staying.retain(|grant| granted_upstream.spells_out(*grant));

    let mut narrowed = Vec::new();
    for revoked in &pending.grants {
        for granted in &theirs {
            let Some(part) = rbac::overlap(revoked, granted) else {
                continue;
            };
            // To or from a wildcard such as `*/scale`, upstream's grant is a new one, which has an edit of its own.
            let is_narrowing = rbac::covers(revoked, &part) && rbac::covers(granted, &part);
            if is_narrowing
                && !staying
                    .iter()
                    .chain(&narrowed)
                    .any(|other| rbac::covers(other, &part))
            {
                narrowed.push(part);
            }
        }
    }
    narrowed
}

/// Whether other values in the lists of this rule would give exactly these grants.
fn is_one_rule(rule: Node<'_>, grants: &[Grant<'_>]) -> bool {
    let own = grants_of(rule);
    let urls = own
        .iter()
        .chain(grants)
        .filter(|grant| grant[GROUP] == URL)
        .count();
    if grants.is_empty() || urls != 0 && urls != own.len() + grants.len() {
        return false;
    }

    // A rule is for every name or for some.
    let names = values_at(grants, NAME);
    if names.len() > 1 && names.contains(&"") {
        return false;
    }
    let combinations: usize = LISTS
        .iter()
        .map(|(_, position)| values_at(grants, *position).len())
        .product();
    combinations == sorted(grants.iter().copied()).len()
}

/// Edits the lists of a rule so that it gives these grants.
fn set_lists<'a>(
    rule: Node<'a>,
    grants: &[Grant<'a>],
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    for &(key, position) in lists_of(grants) {
        let list = rule.get(key);
        let values = values_at(grants, position);
        if position == NAME && values == [""] {
            if list.len() > 0 {
                remove_entry(list, editor)?;
            }
            continue;
        }

        let mut missing = values.clone();
        missing.retain(|value| list.items().all(|item| item.text() != *value));
        if missing.iter().any(|value| hole::has_holes(value)) {
            return Err(COPIED_EXPRESSION);
        }
        if list.len() == 0 {
            editor.set(list, &json!(missing))?;
            continue;
        }
        for item in list.items().filter(|item| !values.contains(&item.text())) {
            remove_entry(item, editor)?;
        }
        for value in missing {
            editor.insert(list, list.items().last(), json!([value]))?;
        }
    }
    Ok(())
}

/// Adds each value where it keeps a sorted list sorted.
fn add_values<'a>(list: Node<'a>, values: &[&str], editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let mut values = values.to_vec();
    values.sort_unstable();
    for value in values {
        let before = list.items().take_while(|item| item.text() < value).last();
        editor.insert(list, before, json!([value]))?;
    }
    Ok(())
}

fn add_rules<'a>(
    rules: Node<'a>,
    after: Option<Node<'a>>,
    grants: &[Grant<'a>],
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    if grants.iter().any(rbac::has_holes) {
        return Err(COPIED_EXPRESSION);
    }
    for rule in rules_for(&sorted(grants.iter().copied())) {
        editor.insert(rules, after, json!([rule]))?;
    }
    Ok(())
}
