//! RBAC rules as a set of single grants: one verb on one resource or URL.

use foldhash::HashMap;

use crate::model::Node;
use crate::template::hole;

/// A rule that multiplies out to more grants than this is treated as any other list item.
const MOST_GRANTS_IN_A_RULE: usize = 200_000;

const RULE_FIELDS: [&str; 5] = [
    "apiGroups",
    "resources",
    "resourceNames",
    "nonResourceURLs",
    "verbs",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Grant<'a> {
    /// `None` for a URL.
    group: Option<&'a str>,
    /// The resource, or the URL.
    resource: &'a str,
    /// `None` allows every object of the resource.
    name: Option<&'a str>,
    verb: &'a str,
}

impl Grant<'_> {
    /// Whether a template expression gives part of it.
    pub fn has_holes(self) -> bool {
        let parts = [
            self.group.unwrap_or_default(),
            self.resource,
            self.name.unwrap_or_default(),
            self.verb,
        ];
        parts.into_iter().any(hole::has_holes)
    }
}

/// All that an object's rules grant, each with the rule that spells it out.
#[derive(Default)]
pub struct Grants<'a> {
    rules: HashMap<Grant<'a>, Node<'a>>,
    /// The same grants with each name replaced by the empty one.
    named: HashMap<Grant<'a>, Node<'a>>,
    /// A template may add grants that are not in the set.
    pub is_open: bool,
}

impl<'a> Grants<'a> {
    /// Adds the grants of a rule. Returns `false` if the node is no RBAC rule.
    pub fn add_rule(&mut self, rule: Node<'a>) -> bool {
        if !rule.is_fully_known() {
            self.is_open = true;
        }
        if !is_rbac_rule(rule) {
            return false;
        }

        let mut names: Vec<Option<&str>> = texts(rule, "resourceNames").map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }

        for verb in texts(rule, "verbs") {
            for url in texts(rule, "nonResourceURLs") {
                self.add(
                    Grant {
                        group: None,
                        resource: url,
                        name: None,
                        verb,
                    },
                    rule,
                );
            }
            for group in texts(rule, "apiGroups") {
                for resource in texts(rule, "resources") {
                    for &name in &names {
                        self.add(
                            Grant {
                                group: Some(group),
                                resource,
                                name,
                                verb,
                            },
                            rule,
                        );
                    }
                }
            }
        }
        true
    }

    fn add(&mut self, grant: Grant<'a>, rule: Node<'a>) {
        self.rules.entry(grant).or_insert(rule);
        if grant.name.is_some() {
            self.named
                .entry(Grant {
                    name: Some(""),
                    ..grant
                })
                .or_insert(rule);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Grant<'a>, Node<'a>)> {
        self.rules.iter().map(|(grant, rule)| (*grant, *rule))
    }

    /// The rule that spells out this very grant.
    pub fn rule_of(&self, grant: Grant<'a>) -> Option<Node<'a>> {
        self.rules.get(&grant).copied()
    }

    /// Whether the API server would allow all that this grant allows.
    pub fn allow(&self, grant: Grant<'_>) -> bool {
        has_cover(&self.rules, grant)
            || has_cover(
                &self.rules,
                Grant {
                    name: None,
                    ..grant
                },
            )
    }

    /// Like `allow`, but one object's name is as good as another's, since a copy may give its objects other names.
    pub fn allow_under_any_name(&self, grant: Grant<'_>) -> bool {
        if self.allow(grant) {
            return true;
        }
        grant.name.is_some()
            && has_cover(
                &self.named,
                Grant {
                    name: Some(""),
                    ..grant
                },
            )
    }
}

/// Whether the set has this grant, or one with wildcards that stand for its group, resource or verb.
fn has_cover(set: &HashMap<Grant<'_>, Node<'_>>, grant: Grant<'_>) -> bool {
    let groups = [grant.group, grant.group.map(|_| "*")];

    for resource in wider_resources(grant) {
        for group in groups {
            for verb in [grant.verb, "*"] {
                let wider = Grant {
                    group,
                    resource: &resource,
                    name: grant.name,
                    verb,
                };
                if set.contains_key(&wider) {
                    return true;
                }
            }
        }
    }
    false
}

/// The grant's own resource or URL, and each wildcard that matches it.
fn wider_resources(grant: Grant<'_>) -> Vec<String> {
    let mut resources = vec![grant.resource.to_owned(), "*".to_owned()];

    if grant.group.is_none() {
        for (end, _) in grant.resource.char_indices().skip(1) {
            resources.push(format!("{}*", &grant.resource[..end]));
        }
        resources.push(format!("{}*", grant.resource));
    } else if let Some((_, subresource)) = grant.resource.split_once('/') {
        resources.push(format!("*/{subresource}"));
    }
    resources
}

fn texts<'a>(rule: Node<'a>, field: &'a str) -> impl Iterator<Item = &'a str> {
    rule.get(field).items().map(Node::text)
}

fn is_rbac_rule(rule: Node<'_>) -> bool {
    let mut size: usize = 1;

    for (field, list) in rule.entries() {
        let is_list_of_words =
            list.is_list() && list.items().all(|item| !item.is_map() && !item.is_list());
        if !RULE_FIELDS.contains(&field) || !(is_list_of_words || list.is_absent()) {
            return false;
        }
        size = size.saturating_mul(list.len().max(1));
    }
    rule.get("verbs").is_list() && size <= MOST_GRANTS_IN_A_RULE
}
