//! Compares roles by what they grant, however the rules are grouped.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::walk::{Trail, Walk, is_repeated};
use crate::finding::Change;
use crate::model::{Node, Step, pattern};
use crate::template::hole;

/// Rules that multiply out to more are compared as written.
const MOST_GRANTS: usize = 200_000;
/// Stands in the place of the API group for a URL.
pub const URL: &str = "/";

/// API group, resource, resource name (empty for any) and verb.
pub type Grant<'a> = [&'a str; 4];

// The positions in a grant.
pub const GROUP: usize = 0;
pub const RESOURCE: usize = 1;
pub const NAME: usize = 2;
pub const VERB: usize = 3;

impl<'a> Walk<'a, '_> {
    /// `false` when holes hide the grants, which leaves the rules to the ordinary walk.
    pub fn grants(&mut self, their_role: Node<'a>, our_role: Node<'a>) -> bool {
        let (theirs, ours) = (their_role.get("rules"), our_role.get("rules"));
        let is_aggregated = |role: Node<'_>| role.get("aggregationRule").exists();
        if self.are_identical(theirs, ours) || is_aggregated(their_role) && is_aggregated(our_role)
        {
            return true;
        }
        // Rules that only look alike must not be edited as one, so with a base ours are grants even with holes.
        let takes_holes = self.context.lineage.is_some() && !self.is_edited_copy && ours.is_list();
        if !theirs.is_fully_known() || !ours.is_fully_known() && !takes_holes {
            return false;
        }
        let (Some(their_grants), Some(our_grants)) = (Granted::by(theirs), Granted::by(ours))
        else {
            return false;
        };
        for (change, rules, other) in [
            (Change::Removed, theirs, &our_grants),
            (Change::Added, ours, &their_grants),
        ] {
            let mut reported = HashSet::default();
            for (index, rule) in rules
                .items()
                .enumerate()
                .filter(|(_, rule)| is_spelled_out(*rule))
            {
                let is_fresh = change == Change::Removed && self.is_fresh(rule);
                let mut lone = grants_of(rule);
                lone.retain(|grant| !other.covers(*grant, is_fresh) && reported.insert(*grant));
                if lone.is_empty() || other.is_open && !is_fresh {
                    continue;
                }
                let shown = shown(as_rules(&lone));
                let (a, b) = if change == Change::Removed {
                    (rule, ours.lacking(""))
                } else {
                    (theirs.lacking(""), rule)
                };
                let step = lone_label(&lone).map_or(Step::Index(index), Step::Item);
                self.below(Trail::Key("rules"), |walk| {
                    walk.below(Trail::Step(step), |walk| {
                        walk.report_as(change, a, b, Some([shown.clone(), shown]))
                    });
                });
                if let Some(difference) = self.delta.differences.last_mut() {
                    difference.grants = lone;
                }
            }
        }
        true
    }
}

fn shown(value: Value) -> Value {
    match value {
        Value::String(text) => hole::display(&text).into(),
        Value::Array(items) => items.into_iter().map(shown).collect(),
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, shown(value)))
            .collect(),
        other => other,
    }
}

/// Whether no loop writes a rule, and no expression a whole list of it.
pub fn is_spelled_out(rule: Node<'_>) -> bool {
    rule.is_map()
        && !is_repeated(rule)
        && !rule.is_open()
        && rule.entries().all(|(_, list)| !list.is_unknown())
}

/// All that a list of rules grants.
pub struct Granted<'a> {
    literal: HashSet<Grant<'a>>,
    with_holes: Vec<Grant<'a>>,
    /// A loop or an expression may add more.
    is_open: bool,
}

impl<'a> Granted<'a> {
    /// `None` for rules that are malformed, or that multiply out to too many.
    pub fn by(rules: Node<'a>) -> Option<Self> {
        const FIELDS: [&str; 5] = [
            "apiGroups",
            "resources",
            "resourceNames",
            "nonResourceURLs",
            "verbs",
        ];
        let size = |rule: Node<'_>| {
            rule.entries().fold(1_usize, |size, (_, list)| {
                size.saturating_mul(list.len().max(1))
            })
        };
        let is_regular = |rule: Node<'_>| {
            let is_list = |(key, list): (&str, Node<'_>)| {
                FIELDS.contains(&key) && (list.is_list() || list.is_absent())
            };
            !rule.is_fully_known() && !is_spelled_out(rule)
                || rule.is_map() && rule.entries().all(is_list)
        };
        let is_plain = rules.is_absent() || rules.is_list() && rules.items().all(is_regular);
        (is_plain && rules.items().map(size).fold(0, usize::saturating_add) <= MOST_GRANTS).then(
            || {
                let all = rules
                    .items()
                    .filter(|rule| is_spelled_out(*rule))
                    .flat_map(grants_of);
                let (with_holes, literal): (Vec<_>, Vec<_>) =
                    all.partition(|grant| rules.document().has_holes && has_holes(grant));
                let is_open = |rule: Node<'_>| {
                    !is_spelled_out(rule) || rule.entries().any(|(_, list)| list.is_open())
                };
                Self {
                    literal: literal.into_iter().collect(),
                    with_holes,
                    is_open: rules.is_open() || rules.items().any(is_open),
                }
            },
        )
    }

    pub fn spells_out(&self, [group, resource, name, verb]: Grant<'_>) -> bool {
        let groups = [group, if group == URL { URL } else { "*" }];
        let has = |group, resource| {
            let has = |name, verb| self.literal.contains(&[group, resource, name, verb]);
            [name, ""]
                .iter()
                .any(|&name| [verb, "*"].iter().any(|&verb| has(name, verb)))
        };
        groups
            .iter()
            .any(|group| has(*group, resource) || has(*group, "*"))
    }

    /// Whether an expression may give this grant.
    pub fn may_fill_in(&self, grant: &Grant<'_>) -> bool {
        self.with_holes.iter().any(|own| may_equal(own, grant))
    }

    /// For a grant that is newer than our expressions, only a resource's name may be one.
    fn covers(&self, grant: Grant<'_>, is_fresh: bool) -> bool {
        let may_be_it = |own: &Grant<'_>| {
            may_equal(own, &grant) && !(is_fresh && has_holes(&[own[0], own[1], "", own[3]]))
        };
        self.spells_out(grant)
            || self.with_holes.iter().any(may_be_it)
            || has_holes(&grant) && self.literal.iter().any(|own| may_equal(own, &grant))
    }
}

pub fn has_holes(grant: &Grant<'_>) -> bool {
    grant.iter().any(|part| hole::has_holes(part))
}

/// A name, whatever it is, is not every name.
pub fn may_equal(a: &Grant<'_>, b: &Grant<'_>) -> bool {
    a[2].is_empty() == b[2].is_empty() && a.iter().zip(b).all(|(a, b)| pattern::may_equal(a, b))
}

/// What two grants both allow, as one grant. Where an expression of `own` may give the other's text, it stays.
pub fn overlap<'a>(own: &Grant<'a>, other: &Grant<'a>) -> Option<Grant<'a>> {
    let is_url = own[0] == URL;
    if is_url != (other[0] == URL) {
        return None;
    }

    let mut both = *own;
    for position in 0..both.len() {
        if is_wider(position, own[position], other[position], is_url) {
            both[position] = other[position];
        } else if !is_wider(position, other[position], own[position], is_url)
            && !pattern::may_equal(own[position], other[position])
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

/// Like [`includes`], with only the wildcards that a comparison knows: `*` for a whole part, and no name for any.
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
        NAME => wide.is_empty(),
        _ => wide == "*",
    }
}

pub fn grants_of(rule: Node<'_>) -> Vec<Grant<'_>> {
    let list = |key| rule.get(key).items().map(Node::text);
    let mut names: Vec<&str> = list("resourceNames").collect();
    if names.is_empty() {
        names.push("");
    }
    let mut grants = Vec::new();
    for group in list("apiGroups") {
        for resource in list("resources") {
            grants.extend(
                names
                    .iter()
                    .flat_map(|name| list("verbs").map(move |verb| [group, resource, name, verb])),
            );
        }
    }
    grants.extend(
        list("nonResourceURLs").flat_map(|url| list("verbs").map(move |verb| [URL, url, "", verb])),
    );
    grants
}

/// Names the grants by their first resource, which stays the same when rules move.
fn lone_label(grants: &[Grant<'_>]) -> Option<String> {
    let [group, resource, ..] = grants.iter().min()?;
    Some(match *group {
        URL => format!("url={resource}"),
        "" => format!("resource={resource}"),
        _ => format!("resource={resource}.{group}"),
    })
}

/// One rule, or a list of several.
fn as_rules(grants: &[Grant<'_>]) -> Value {
    let mut rules = rules_for(grants);
    if rules.len() == 1 {
        rules.remove(0)
    } else {
        rules.into()
    }
}

/// The grants as few rules: resources with the same verbs and names share one.
pub fn rules_for(grants: &[Grant<'_>]) -> Vec<Value> {
    let mut verbs = BTreeMap::<[&str; 3], Vec<&str>>::new();
    grants.iter().for_each(|&[group, resource, name, verb]| {
        verbs.entry([group, resource, name]).or_default().push(verb)
    });
    let mut resources = BTreeMap::<(&str, &str, Vec<&str>), Vec<&str>>::new();
    for ([group, resource, name], mut verbs) in verbs {
        verbs.sort_unstable();
        resources
            .entry((group, name, verbs))
            .or_default()
            .push(resource);
    }
    let rule = |((group, name, verbs), resources)| match (group, name) {
        (URL, _) => json!({"nonResourceURLs": resources, "verbs": verbs}),
        (_, "") => json!({"apiGroups": [group], "resources": resources, "verbs": verbs}),
        _ => {
            json!({"apiGroups": [group], "resources": resources, "resourceNames": [name], "verbs": verbs})
        }
    };
    resources.into_iter().map(rule).collect()
}
