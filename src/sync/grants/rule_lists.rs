//! Converts between a set of grants and the lists of an RBAC rule (`verbs`, `resources` and so on), and edits those lists.
//!
//! A grant is an array of API group, resource, resource name and verb. Each list of a rule supplies the values for one
//! position of that array, and the rule grants every combination.

use foldhash::HashSet;
use serde_json::json;

use crate::diff::rbac::{self, GROUP, Grant, NAME, RESOURCE, URL, VERB, grants_of, rules_for};
use crate::edit::{Editor, Refusal};
use crate::model::Node;
use crate::sync::removal::remove_entry;
use crate::template::hole;

/// The resource name in a grant that is for every name. Its rule has no `resourceNames`.
pub const ANY_NAME: &str = "";

const COPIED_EXPRESSION: Refusal = Refusal("a new rule would have to repeat a template expression");

/// One list of a rule.
#[derive(Clone, Copy)]
pub struct RuleList {
    pub key: &'static str,
    /// The position in a grant that this list supplies.
    pub position: usize,
}

impl RuleList {
    const fn new(key: &'static str, position: usize) -> Self {
        Self { key, position }
    }
}

const RESOURCE_LISTS: [RuleList; 4] = [
    RuleList::new("verbs", VERB),
    RuleList::new("resources", RESOURCE),
    RuleList::new("apiGroups", GROUP),
    RuleList::new("resourceNames", NAME),
];

const URL_LISTS: [RuleList; 2] = [
    RuleList::new("verbs", VERB),
    RuleList::new("nonResourceURLs", RESOURCE),
];

/// The lists of a rule that gives these grants.
pub fn lists_for(grants: &[Grant<'_>]) -> &'static [RuleList] {
    if grants.iter().all(is_for_url) {
        &URL_LISTS
    } else {
        &RESOURCE_LISTS
    }
}

fn is_for_url(grant: &Grant<'_>) -> bool {
    grant[GROUP] == URL
}

/// A role's `rules` list, given either one of its rules or the list itself.
pub fn rules_around(node: Node<'_>) -> Node<'_> {
    if node.name() == "rules" {
        node
    } else {
        node.parent().unwrap_or(node)
    }
}

pub fn sorted_unique(mut grants: Vec<Grant<'_>>) -> Vec<Grant<'_>> {
    grants.sort_unstable();
    grants.dedup();
    grants
}

/// The different values that the grants have at one position, in the order that they first appear.
pub fn values_at<'a>(grants: &[Grant<'a>], position: usize) -> Vec<&'a str> {
    let mut seen = HashSet::default();
    let mut values = Vec::new();

    for grant in grants {
        if seen.insert(grant[position]) {
            values.push(grant[position]);
        }
    }
    values
}

/// Whether other values in the lists of this rule would give exactly these grants.
pub fn fit_in_rule(grants: &[Grant<'_>], rule: Node<'_>) -> bool {
    if grants.is_empty() {
        return false;
    }

    // A rule is for URLs or for resources, and stays so.
    let present = grants_of(rule);
    let all = || present.iter().chain(grants);
    if all().any(is_for_url) && !all().all(is_for_url) {
        return false;
    }

    // A rule is for every name or for some.
    let names = values_at(grants, NAME);
    if names.len() > 1 && names.contains(&ANY_NAME) {
        return false;
    }

    let mut combinations = 1;
    for list in RESOURCE_LISTS {
        combinations *= values_at(grants, list.position).len();
    }
    combinations == sorted_unique(grants.to_vec()).len()
}

/// Edits the lists of a rule so that it gives these grants, which must [`fit_in_rule`].
pub fn set_lists<'a>(
    rule: Node<'a>,
    grants: &[Grant<'a>],
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    for &RuleList { key, position } in lists_for(grants) {
        let list = rule.get(key);
        let values = values_at(grants, position);

        let is_for_any_name = position == NAME && values == [ANY_NAME];
        if !is_for_any_name {
            set_values(list, &values, editor)?;
        } else if list.len() > 0 {
            remove_entry(list, editor)?;
        }
    }
    Ok(())
}

/// Gives a list these values. The items that it has already stay where they are.
fn set_values<'a>(list: Node<'a>, values: &[&str], editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let mut missing = values.to_vec();
    missing.retain(|value| list.items().all(|item| item.text() != *value));
    if missing.iter().any(|value| hole::has_holes(value)) {
        return Err(COPIED_EXPRESSION);
    }

    if list.len() == 0 {
        return editor.set(list, &json!(missing));
    }

    for item in list.items() {
        if !values.contains(&item.text()) {
            remove_entry(item, editor)?;
        }
    }
    for value in missing {
        editor.insert(list, list.items().last(), json!([value]))?;
    }
    Ok(())
}

/// Adds values to a list, each where it keeps a sorted list sorted.
pub fn add_values<'a>(
    list: Node<'a>,
    values: &[&str],
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let mut values = values.to_vec();
    values.sort_unstable();

    for value in values {
        let smaller_items = list.items().take_while(|item| item.text() < value);
        editor.insert(list, smaller_items.last(), json!([value]))?;
    }
    Ok(())
}

/// Adds new rules that give these grants, after the rule `after`, or at the start of the list if that is `None`.
pub fn add_rules<'a>(
    rules: Node<'a>,
    after: Option<Node<'a>>,
    grants: &[Grant<'a>],
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    if grants.iter().any(rbac::has_holes) {
        return Err(COPIED_EXPRESSION);
    }

    for rule in rules_for(&sorted_unique(grants.to_vec())) {
        editor.insert(rules, after, json!([rule]))?;
    }
    Ok(())
}
