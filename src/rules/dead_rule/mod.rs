//! The server takes any word in a role's or a webhook's rule, and one that names nothing silently does nothing.

mod aggregation;
mod known;
mod literals;
mod words;

use super::Inputs;
use super::graph::{self, settled};
use crate::catalog::{self, VersionSet};
use crate::finding::{Findings, Remedy, rule};
use crate::model::{Node, Object};
use crate::text::{closest, list};
use known::Resource;
pub use known::Resources;
use words::Verb;

rule!(RULE_MATCHES_NOTHING = "rule-matches-nothing", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let path = match object.kind() {
        _ if object.api.is_none() => return,
        "Role" | "ClusterRole" => "rules[]",
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => "webhooks[].rules[]",
        "MutatingAdmissionPolicy" | "ValidatingAdmissionPolicy" => {
            "spec.matchConstraints.resourceRules[]"
        }
        "MutatingAdmissionPolicyBinding" | "ValidatingAdmissionPolicyBinding" => {
            "spec.matchResources.resourceRules[]"
        }
        _ => return,
    };
    let range = inputs.versions(object).unwrap_or(inputs.settings.versions);
    graph::walk(object.root(), path, &mut |node| {
        literals::check(node, findings);

        let groups = node
            .get("apiGroups")
            .items()
            .map(settled)
            .collect::<Option<Vec<_>>>();
        if let Some(groups) =
            groups.filter(|all| !all.is_empty() && !node.get("apiGroups").is_open())
            && !groups.iter().any(|group| literals::is_joined(group))
        {
            ApiRule {
                node,
                groups,
                range,
                inputs,
            }
            .check(findings);
        }
    });
}

struct ApiRule<'a, 'i> {
    node: Node<'a>,
    groups: Vec<&'a str>,
    range: VersionSet,
    inputs: &'a Inputs<'i>,
}

/// A CRD's group has a dot and no slash, so a group of another form has only what is built in.
fn is_known_in_full(group: &str) -> bool {
    group != "*"
        && (catalog::is_builtin_group(group) || !group.contains('.') || group.contains('/'))
}

fn plural_of(name: &str) -> &str {
    name.split_once('/').map_or(name, |(plural, _)| plural)
}

fn shown(group: &str) -> &str {
    if group.is_empty() { "\"\"" } else { group }
}

fn is_one_edit(a: &str, b: &str) -> bool {
    a.len().abs_diff(b.len()) <= 1 && strsim::osa_distance(a, b) <= 1
}

impl<'a> ApiRule<'a, '_> {
    fn check(&self, findings: &mut Findings<'_>) {
        let has_special_verb = self.check_verbs(findings);
        let mut is_group_reported = false;
        for node in self.node.get("resources").items() {
            let Some(name) = settled(node).filter(|name| !literals::is_joined(name)) else {
                continue;
            };
            let plural = plural_of(name);
            if self.served(plural).is_some() {
                self.check_subresource(node, findings);
            } else if plural == "*" && !is_group_reported {
                is_group_reported = self.check_groups_exist(findings);
            } else if plural.contains('*') || plural.is_empty() || words::is_unlisted(plural) {
                continue;
            } else if let Some(meant) = self.misspelt(plural) {
                let mended = format!("{}{}", meant.plural, &name[plural.len()..]);
                self.report_word(
                    node,
                    format!("{} has no resource {plural}", self.shown_groups()),
                    &mended,
                    findings,
                );
            } else if let Some(meant) = self.misplaced(plural).filter(|_| !is_group_reported) {
                is_group_reported = self.report_group(node, meant, findings);
            } else if !is_group_reported && !has_special_verb && self.is_surely_lacking(plural) {
                findings
                    .report(RULE_MATCHES_NOTHING, node, format!("{} has no resource {plural}", self.shown_groups()))
                    .help("name the resource's own group, as `kubectl api-resources` lists it, or remove it");
            }
        }
        self.check_versions(findings);
    }

    /// For a rule that takes every resource of its groups. Says whether it reported them.
    fn check_groups_exist(&self, findings: &mut Findings<'_>) -> bool {
        let is_dead = |group: &&str| is_known_in_full(group) && !catalog::is_builtin_group(group);
        let first = self
            .node
            .get("apiGroups")
            .items()
            .next()
            .filter(|_| self.groups.iter().all(is_dead));
        let Some(node) = first else { return false };
        let (message, name) = (
            format!("there is no {}", self.shown_groups()),
            plural_of(node.text()),
        );
        let meant = match name {
            "core" | "v1" => Some(""),
            _ if name.contains('.') => Some(name),
            _ => closest(
                name,
                catalog::apis()
                    .iter()
                    .map(|api| api.group)
                    .filter(|group| !group.is_empty()),
            ),
        };
        let finding = findings.report(RULE_MATCHES_NOTHING, node, message);
        match meant {
            // No fix is offered, since it would grant a whole group on a guess.
            Some(meant) => finding.help(format!("use group {}", shown(meant))),
            None => {
                finding.help("name a group as `kubectl api-versions` lists it, with no version")
            }
        };
        true
    }

    fn shown_groups(&self) -> String {
        format!(
            "group {}",
            list(
                &self
                    .groups
                    .iter()
                    .map(|group| shown(group))
                    .collect::<Vec<_>>(),
                "or"
            )
        )
    }

    fn catalogs(&self) -> [&'a Resources<'a>; 2] {
        [Resources::builtin(), self.inputs.custom_resources()]
    }

    /// The resource of this name in one of the rule's groups.
    fn served(&self, plural: &str) -> Option<&'a Resource<'a>> {
        let find = |resources: &'a Resources<'a>| {
            self.groups
                .iter()
                .filter_map(|group| resources.find(group, plural))
                .find(|it| it.is_served(self.range))
        };
        find(Resources::builtin()).or_else(|| find(self.inputs.custom_resources()))
    }

    /// The resource of the rule's groups that this name is the singular, the kind or a misspelling of.
    fn misspelt(&self, name: &str) -> Option<&'a Resource<'a>> {
        let own = self
            .catalogs()
            .into_iter()
            .flat_map(|known| self.groups.iter().flat_map(|it| known.in_group(it)));
        let own: Vec<_> = own
            .filter(|resource| resource.is_served(self.range))
            .collect();
        let is_judged =
            |group: &&str| is_known_in_full(group) || own.iter().any(|it| it.group == *group);
        let is_real = self
            .catalogs()
            .iter()
            .any(|known| !known.named(name).is_empty());
        if is_real || !self.groups.iter().all(is_judged) {
            return None;
        }
        let near = closest(name, own.iter().map(|resource| resource.plural));
        let is_other_form = |it: &&Resource<'_>| {
            [it.kind, it.plural]
                .iter()
                .any(|own| own.eq_ignore_ascii_case(name))
        };
        // A custom group may have more kinds than are at hand, so only the closest of misses counts there.
        let is_near = |it: &&Resource<'_>| {
            Some(it.plural) == near
                && (is_known_in_full(it.group)
                    || is_one_edit(it.plural, name)
                    || name
                        .strip_suffix('s')
                        .is_some_and(|stem| it.kind.eq_ignore_ascii_case(stem)))
        };
        own.iter()
            .copied()
            .find(is_other_form)
            .or_else(|| own.iter().copied().find(is_near))
    }

    /// The resource of this name in another group, if the rule's own groups cannot have one.
    fn misplaced(&self, plural: &str) -> Option<&'a Resource<'a>> {
        let others = self
            .catalogs()
            .into_iter()
            .flat_map(|known| known.named(plural));
        let others: Vec<_> = others
            .filter(|resource| resource.is_served(self.range))
            .collect();
        let resembles = |meant: &&Resource<'_>| {
            self.groups
                .iter()
                .any(|own| self.is_slip_for(own, meant) || plural_of(own) == meant.group)
        };
        let is_misspelt = |own: &&str| {
            self.inputs.custom_resources().in_group(own).is_empty()
                && others.iter().any(|it| self.is_slip_for(own, it))
        };
        let is_judged = self
            .groups
            .iter()
            .all(|own| is_known_in_full(own) || is_misspelt(own));
        let likeliest = others.iter().copied().find(resembles);
        likeliest
            .or_else(|| {
                others
                    .iter()
                    .copied()
                    .min_by_key(|it| (!is_known_in_full(it.group), it.group))
            })
            .filter(|_| is_judged)
    }

    /// Whether a group is the resource's own but for one letter, or with a resource in front, as in a CRD's name.
    fn is_slip_for(&self, group: &str, meant: &Resource<'_>) -> bool {
        let has_resource_in_front = group.split_once('.').is_some_and(|(plural, rest)| {
            let mut catalogs = self.catalogs().into_iter();
            rest == meant.group && catalogs.any(|known| known.find(rest, plural).is_some())
        });
        has_resource_in_front || is_one_edit(group, meant.group)
    }

    /// A resource that Kubernetes has dropped is no mistake, and harms nothing.
    fn is_surely_lacking(&self, plural: &str) -> bool {
        self.groups.iter().all(|group| is_known_in_full(group))
            && Resources::builtin().named(plural).is_empty()
    }

    /// Whether a rule of the same list already covers the resource in its right group.
    fn is_covered(&self, meant: &Resource<'_>) -> bool {
        const MOST: usize = 256;
        let has = |rule: Node<'_>, key, word| {
            rule.get(key).is_open()
                || rule
                    .get(key)
                    .strings()
                    .any(|item| item == "*" || plural_of(item) == word)
        };
        let in_group = |rule: Node<'_>| {
            rule.get("apiGroups")
                .strings()
                .any(|it| it == "*" || it == meant.group)
        };
        let mut rules = self
            .node
            .parent()
            .into_iter()
            .flat_map(Node::items)
            .take(MOST);
        rules.any(|rule| in_group(rule) && has(rule, "resources", meant.plural))
    }

    /// Says whether the finding is about the group, and so stands for every resource of the rule.
    fn report_group(
        &self,
        node: Node<'_>,
        meant: &Resource<'_>,
        findings: &mut Findings<'_>,
    ) -> bool {
        if self.is_covered(meant) {
            return false;
        }
        let right = shown(meant.group);
        let message = format!("{} has no resource {}", self.shown_groups(), meant.plural);
        let belongs = |name| {
            self.catalogs()
                .iter()
                .any(|known| known.find(meant.group, plural_of(name)).is_some())
        };
        let resources = self.node.get("resources");
        let all_belong =
            !resources.is_open() && resources.items().all(|it| settled(it).is_some_and(belongs));
        match self
            .node
            .get("apiGroups")
            .items()
            .next()
            .filter(|_| self.groups.len() == 1 && all_belong)
        {
            Some(group) => {
                let finding = findings.report(RULE_MATCHES_NOTHING, group, message);
                finding.help(format!("use group {right}"));
                // Several projects may each have a resource of that name.
                if is_known_in_full(meant.group)
                    || self.inputs.custom_resources().named(meant.plural).len() == 1
                {
                    finding.remedy(Remedy::Replace(meant.group.to_owned()));
                }
                true
            }
            None => {
                findings
                    .report(RULE_MATCHES_NOTHING, node, message)
                    .help(format!("give it a rule with group {right}"));
                false
            }
        }
    }

    /// A dead word beside the right one costs nothing.
    fn report_word(
        &self,
        node: Node<'_>,
        message: String,
        meant: &str,
        findings: &mut Findings<'_>,
    ) {
        if !node
            .parent()
            .is_some_and(|list| list.strings().any(|item| item == meant || item == "*"))
        {
            let finding = findings.report(RULE_MATCHES_NOTHING, node, message);
            finding
                .help(format!("did you mean {meant}?"))
                .remedy(Remedy::Replace(meant.to_owned()));
        }
    }

    fn check_subresource(&self, node: Node<'_>, findings: &mut Findings<'_>) {
        if let Some((plural, part)) = node.text().split_once('/')
            && let Some(meant) = words::misspelt_subresource(part)
        {
            self.report_word(
                node,
                format!("{plural} have no subresource {part}"),
                &format!("{plural}/{meant}"),
                findings,
            );
        }
    }

    /// Says whether some verb may go with names that are no resources.
    fn check_verbs(&self, findings: &mut Findings<'_>) -> bool {
        let verbs = self.node.get("verbs");
        let is_builtin = || self.groups.iter().all(|group| is_known_in_full(group));
        let is_at_hand = |group: &&str| {
            is_known_in_full(group) || !self.inputs.custom_resources().in_group(group).is_empty()
        };
        let mut has_special = false;
        for node in verbs.items() {
            let message = || format!("no request has the verb {}", node.text());
            match settled(node).map_or(Verb::Special, words::verb) {
                Verb::Plain => {}
                Verb::Dead(Some(meant)) if self.groups.iter().all(is_at_hand) => {
                    self.report_word(node, message(), meant, findings)
                }
                // Beside real verbs, such a word is only noise.
                Verb::Dead(None)
                    if is_builtin()
                        && verbs
                            .strings()
                            .all(|it| matches!(words::verb(it), Verb::Dead(_))) =>
                {
                    let help = "use get, list, watch, create, update, patch or delete";
                    findings
                        .report(RULE_MATCHES_NOTHING, node, message())
                        .help(help);
                }
                Verb::Dead(_) => {}
                Verb::Special => has_special = true,
            }
        }
        has_special
    }

    /// An admission rule has to name some version of each resource. Requests in the others are converted to it.
    fn check_versions(&self, findings: &mut Findings<'_>) {
        let versions = self.node.get("apiVersions");
        let named = versions.items().map(settled).collect::<Option<Vec<_>>>();
        let Some(named) = named.filter(|named| !versions.is_open() && !named.contains(&"*")) else {
            return;
        };
        let Some(first) = versions.items().next() else {
            return;
        };
        let plurals: Vec<&str> = self
            .node
            .get("resources")
            .strings()
            .map(plural_of)
            .collect();
        for plural in &plurals {
            let in_group = |group: &&str| {
                self.catalogs()
                    .into_iter()
                    .find_map(|known| known.find(group, plural))
            };
            let may_match = |group: &&str| match in_group(group) {
                Some(it) => {
                    it.versions.is_none()
                        || it
                            .versions_in(self.range)
                            .iter()
                            .any(|own| named.contains(own))
                }
                None => !is_known_in_full(group),
            };
            let Some(resource) = self
                .served(plural)
                .filter(|_| !self.groups.iter().any(may_match))
            else {
                continue;
            };
            let served = resource.versions_in(self.range);
            let message = format!("{plural} have no version {}", list(&named, "or"));
            let finding = findings.report(RULE_MATCHES_NOTHING, first, message);
            finding.help(format!("name {}", list(&served, "or")));
            if let ([only], [_], true) = (
                &served[..],
                &named[..],
                plurals.iter().all(|it| it == plural),
            ) {
                finding.remedy(Remedy::Replace((*only).to_owned()));
            }
            return;
        }
    }
}
