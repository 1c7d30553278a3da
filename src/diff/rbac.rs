//! Compares roles by what they grant, however the rules are grouped.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::loops::is_repeated;
use crate::model::{Node, pattern};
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
    pub(super) is_open: bool,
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
    pub(super) fn covers(&self, grant: Grant<'_>, is_fresh: bool) -> bool {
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
