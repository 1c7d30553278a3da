//! What the rules of a Role or ClusterRole grant, however they are grouped.
//!
//! A rule multiplies out to *grants*: one for each combination of API group, resource, resource
//! name and verb. This file splits rules into grants, compares grants with regard to wildcards and
//! to holes (template expressions whose value is unknown), and groups grants into rules again.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::loops::is_repeated;
use crate::model::{Node, pattern};
use crate::template::hole;

/// Rules that multiply out to more grants than this are compared as written.
const MOST_GRANTS: usize = 200_000;

const RULE_FIELDS: [&str; 5] = [
    "apiGroups",
    "resources",
    "resourceNames",
    "nonResourceURLs",
    "verbs",
];

/// Takes the place of the API group in a grant whose resource is a non-resource URL.
pub const URL: &str = "/";

/// The resource name in a grant that is not limited to named resources.
const ANY_NAME: &str = "";

/// API group, resource, resource name (empty for any) and verb.
pub type Grant<'a> = [&'a str; 4];

// The positions in a grant.
pub const GROUP: usize = 0;
pub const RESOURCE: usize = 1;
pub const NAME: usize = 2;
pub const VERB: usize = 3;

/// All that a list of rules grants.
pub struct Granted<'a> {
    literal: HashSet<Grant<'a>>,
    with_holes: Vec<Grant<'a>>,
    /// A loop or an expression may add more.
    pub(super) is_open: bool,
}

impl<'a> Granted<'a> {
    /// Returns `None` for rules that are malformed, or that multiply out to too many grants.
    pub fn by(rules: Node<'a>) -> Option<Self> {
        let are_well_formed =
            rules.is_absent() || (rules.is_list() && rules.items().all(is_well_formed));
        if !are_well_formed {
            return None;
        }

        let count = rules
            .items()
            .map(grant_count)
            .fold(0, usize::saturating_add);
        if count > MOST_GRANTS {
            return None;
        }

        let mut granted = Self {
            literal: HashSet::default(),
            with_holes: Vec::new(),
            is_open: rules.is_open() || rules.items().any(may_grant_more),
        };
        granted.literal.reserve(count);

        for rule in rules.items().filter(|rule| is_spelled_out(*rule)) {
            for grant in grants_of(rule) {
                if rules.document().has_holes && has_holes(&grant) {
                    granted.with_holes.push(grant);
                } else {
                    granted.literal.insert(grant);
                }
            }
        }
        Some(granted)
    }

    /// Whether the rules give this grant, or a wildcard for it, without the help of an expression.
    pub fn spells_out(&self, [group, resource, name, verb]: Grant<'_>) -> bool {
        // `apiGroups: ["*"]` grants no URL.
        let any_group = if group == URL { URL } else { "*" };

        for group in [group, any_group] {
            for resource in [resource, "*"] {
                for name in [name, ANY_NAME] {
                    for verb in [verb, "*"] {
                        if self.literal.contains(&[group, resource, name, verb]) {
                            return true;
                        }
                    }
                }
            }
        }
        false
    }

    /// Whether an expression may give this grant.
    pub fn may_fill_in(&self, grant: &Grant<'_>) -> bool {
        self.with_holes.iter().any(|own| may_equal(own, grant))
    }

    /// Whether the rules give this grant for some value of the expressions on either side.
    ///
    /// A grant that upstream has just added is newer than our expressions, so they were not written
    /// for it. Then only an expression for the resource's name counts.
    pub(super) fn may_give(&self, grant: Grant<'_>, is_added_upstream: bool) -> bool {
        if self.spells_out(grant) {
            return true;
        }

        for own in &self.with_holes {
            if may_equal(own, &grant) && !(is_added_upstream && has_holes_outside_name(own)) {
                return true;
            }
        }

        has_holes(&grant) && self.literal.iter().any(|own| may_equal(own, &grant))
    }
}

/// Whether a rule is written out: no loop writes the rule, and no expression writes one of its lists whole.
pub fn is_spelled_out(rule: Node<'_>) -> bool {
    rule.is_map()
        && !is_repeated(rule)
        && !rule.is_open()
        && rule.entries().all(|(_, list)| !list.is_unknown())
}

/// Whether a rule has only the fields of a rule, and each is a list. A rule that a template hides passes too.
fn is_well_formed(rule: Node<'_>) -> bool {
    if !rule.is_fully_known() && !is_spelled_out(rule) {
        return true;
    }

    rule.is_map()
        && rule
            .entries()
            .all(|(key, list)| RULE_FIELDS.contains(&key) && (list.is_list() || list.is_absent()))
}

/// Whether a loop or an expression may make a rule grant more than it shows.
fn may_grant_more(rule: Node<'_>) -> bool {
    !is_spelled_out(rule) || rule.entries().any(|(_, list)| list.is_open())
}

/// About how many grants a rule multiplies out to.
fn grant_count(rule: Node<'_>) -> usize {
    let mut count = 1_usize;
    for (_, list) in rule.entries() {
        // An empty `resourceNames` means any name, so it must not make the product zero.
        count = count.saturating_mul(list.len().max(1));
    }
    count
}

/// Whether a template expression is in any part of a grant.
pub fn has_holes(grant: &Grant<'_>) -> bool {
    grant.iter().any(|part| hole::has_holes(part))
}

fn has_holes_outside_name(grant: &Grant<'_>) -> bool {
    has_holes(&[grant[GROUP], grant[RESOURCE], ANY_NAME, grant[VERB]])
}

/// Whether two grants are the same for some value of the expressions in them.
pub fn may_equal(a: &Grant<'_>, b: &Grant<'_>) -> bool {
    // An expression for a name, whatever its value, does not mean every name.
    if a[NAME].is_empty() != b[NAME].is_empty() {
        return false;
    }

    a.iter().zip(b).all(|(a, b)| pattern::may_equal(a, b))
}

/// What two grants both allow, as one grant. Where an expression of `own` may equal the other's text, the expression is
/// kept.
pub fn overlap<'a>(own: &Grant<'a>, other: &Grant<'a>) -> Option<Grant<'a>> {
    let is_url = own[GROUP] == URL;
    if is_url != (other[GROUP] == URL) {
        return None;
    }

    let mut both = *own;
    for position in [GROUP, RESOURCE, NAME, VERB] {
        let own_part = own[position];
        let other_part = other[position];

        if is_wider(position, own_part, other_part, is_url) {
            both[position] = other_part;
        } else if !is_wider(position, other_part, own_part, is_url)
            && !pattern::may_equal(own_part, other_part)
        {
            return None;
        }
    }
    Some(both)
}

/// Whether `wide` allows all that `narrow` does, for some value of the expressions in them.
pub fn includes(wide: &Grant<'_>, narrow: &Grant<'_>) -> bool {
    overlap(narrow, wide) == Some(*narrow)
}

/// Like [`includes`], with only the wildcards that a comparison knows: `*` for a whole part, and
/// no name for any.
pub fn covers(wide: &Grant<'_>, narrow: &Grant<'_>) -> bool {
    let is_spelled_alike = wide[RESOURCE] == "*" || wide[RESOURCE] == narrow[RESOURCE];
    is_spelled_alike && includes(wide, narrow)
}

/// Whether one part of a grant is a wildcard for another, as the API server matches them.
fn is_wider(position: usize, wide: &str, narrow: &str, is_url: bool) -> bool {
    match position {
        RESOURCE if is_url => wide
            .strip_suffix('*')
            .is_some_and(|prefix| narrow.starts_with(prefix)),
        // `*/scale` is that subresource of every resource.
        RESOURCE if wide.starts_with("*/") => narrow.ends_with(&wide[1..]),
        NAME => wide == ANY_NAME,
        _ => wide == "*",
    }
}

/// The grants that one rule multiplies out to.
pub fn grants_of(rule: Node<'_>) -> Vec<Grant<'_>> {
    let list = |key| rule.get(key).items().map(Node::text);

    let mut names: Vec<&str> = list("resourceNames").collect();
    if names.is_empty() {
        names.push(ANY_NAME);
    }

    let mut grants = Vec::new();
    for group in list("apiGroups") {
        for resource in list("resources") {
            for &name in &names {
                for verb in list("verbs") {
                    grants.push([group, resource, name, verb]);
                }
            }
        }
    }

    for url in list("nonResourceURLs") {
        for verb in list("verbs") {
            grants.push([URL, url, ANY_NAME, verb]);
        }
    }
    grants
}

/// What a grant is about: all of it but the verb.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Target<'a> {
    group: &'a str,
    resource: &'a str,
    name: &'a str,
}

/// What resources must have in common to share a rule. Rules are sorted by these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Access<'a> {
    group: &'a str,
    name: &'a str,
    verbs: Vec<&'a str>,
}

/// Groups grants into few rules: resources with the same verbs and names share one.
pub fn rules_for(grants: &[Grant<'_>]) -> Vec<Value> {
    let mut verbs_by_target = BTreeMap::<Target<'_>, Vec<&str>>::new();
    for &[group, resource, name, verb] in grants {
        let target = Target {
            group,
            resource,
            name,
        };
        verbs_by_target.entry(target).or_default().push(verb);
    }

    let mut resources_by_access = BTreeMap::<Access<'_>, Vec<&str>>::new();
    for (target, mut verbs) in verbs_by_target {
        verbs.sort_unstable();
        let access = Access {
            group: target.group,
            name: target.name,
            verbs,
        };
        let resources = resources_by_access.entry(access).or_default();
        resources.push(target.resource);
    }

    resources_by_access
        .iter()
        .map(|(access, resources)| rule_for(access, resources))
        .collect()
}

fn rule_for(access: &Access<'_>, resources: &[&str]) -> Value {
    let Access { group, name, verbs } = access;

    if *group == URL {
        json!({"nonResourceURLs": resources, "verbs": verbs})
    } else if *name == ANY_NAME {
        json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
    } else {
        json!({
            "apiGroups": [group],
            "resources": resources,
            "resourceNames": [name],
            "verbs": verbs,
        })
    }
}
