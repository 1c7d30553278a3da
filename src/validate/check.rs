//! The vocabulary of validation. Each test passes over a value that is absent or that a template hole can mend.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;

use super::format::TextFormat;
use super::holes;
use super::repeats::{Repeats, Walk};
use crate::catalog::{Api, KubeVersion, VersionSet};
use crate::finding::{Finding, Findings, Rule, Severity};
use crate::model::{Document, Node};
use crate::text::{closest, list};
use crate::validate::{DUPLICATE_ENTRY, INVALID_VALUE, MISSING_FIELD};
use crate::yaml::{Id, is_same_text};

pub struct Check<'f, 'o> {
    pub findings: &'f mut Findings<'o>,
    pub versions: VersionSet,
    /// The values of the wrong type, in the order of the text.
    pub mistyped: Vec<Id>,
    /// The copy of the object in which those are unknown. Findings point into the object itself.
    pub masked: Option<Arc<Document>>,
    /// Set only for a CRD.
    pub repeats: Option<Repeats>,
}

impl<'f, 'o> Check<'f, 'o> {
    pub fn new(findings: &'f mut Findings<'o>, versions: VersionSet) -> Self {
        Self {
            findings,
            versions,
            mistyped: Vec::new(),
            masked: None,
            repeats: None,
        }
    }

    /// Walks the `properties` of a schema, unless the same walk has found nothing in an identical mapping.
    pub fn unless_passed(&mut self, properties: Node<'_>, walk: Walk, run: impl FnOnce(&mut Self)) {
        let repeats = self.repeats.as_ref();
        if repeats.is_some_and(|repeats| repeats.has_passed(properties, walk)) {
            return;
        }

        let said = |findings: &Findings<'_>| (findings.found.len(), findings.unchecked.len());
        let before = said(self.findings);
        run(self);

        if said(self.findings) == before
            && let Some(repeats) = &mut self.repeats
        {
            repeats.note_passed(properties, walk);
        }
    }

    /// Leaves out the versions that do not serve the API, which is a finding of its own.
    pub fn narrow_to(&mut self, api: &Api) {
        let served = self.versions.intersection(api.served);
        let nearest = if self.versions.last() < api.served.first() {
            api.served.first()
        } else {
            api.served.last()
        };
        self.versions = if served.is_empty() {
            nearest.unwrap_or(KubeVersion::OLDEST).into()
        } else {
            served
        };
    }

    /// Whether some version in the range is older than 1.`minor`: for a rule that it relaxed.
    pub fn before(&self, minor: u8) -> bool {
        self.versions
            .first()
            .is_some_and(|first| first.minor() < minor)
    }

    /// Whether some version in the range is 1.`minor` or newer: for a rule that it brought.
    pub fn since(&self, minor: u8) -> bool {
        self.versions
            .last()
            .is_some_and(|last| last.minor() >= minor)
    }

    pub fn error(
        &mut self,
        rule: &'static Rule,
        node: Node<'_>,
        message: impl Into<String>,
    ) -> &mut Finding {
        let is_masked = self
            .masked
            .as_deref()
            .is_some_and(|masked| std::ptr::eq(masked, node.document()));
        let object = self.findings.object;
        self.findings.add(
            rule,
            if is_masked {
                node.in_copy(&object.document)
            } else {
                node
            },
            message,
        )
    }

    pub fn warning(
        &mut self,
        rule: &'static Rule,
        node: Node<'_>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.error(rule, node, message).level(Severity::Warning)
    }

    /// Reports "`field value` `fault`", where `fault` reads like "must be positive".
    pub fn invalid(&mut self, node: Node<'_>, fault: impl std::fmt::Display) -> &mut Finding {
        self.error(INVALID_VALUE, node, format!("{} {fault}", subject(node)))
    }

    pub fn missing(&mut self, node: Node<'_>, when: &str) -> &mut Finding {
        let fault = if node.exists() {
            "must not be empty"
        } else {
            "is required"
        };
        self.error(
            MISSING_FIELD,
            node,
            format!("{} {fault} {when}", field_name(node)).trim_end(),
        )
    }

    /// Reports a field that is absent or empty, and says whether it is there.
    pub fn require(&mut self, node: Node<'_>) -> bool {
        self.require_when(node, "")
    }

    /// `when` reads like "when type is NodePort".
    pub fn require_when(&mut self, node: Node<'_>, when: &str) -> bool {
        if node.is_empty() {
            self.missing(node, when);
        }
        !node.is_empty()
    }

    /// Reports a field that is written with a known value other than null.
    pub fn forbid(&mut self, node: Node<'_>, when: &str) {
        if node.is_known() {
            self.error(
                INVALID_VALUE,
                node,
                format!("{} is not allowed {when}", field_name(node)),
            );
        }
    }

    /// An empty string passes, as the field's default. Call `require` too if it has none.
    pub fn one_of(&mut self, node: Node<'_>, choices: &[&str]) {
        if let Some(text) = node
            .str()
            .filter(|text| !text.is_empty() && !choices.iter().any(|it| is_same_text(it, text)))
        {
            let meant = closest(text, choices.iter().copied());
            let finding = self.invalid(node, format!("must be {}", list(choices, "or")));
            finding.help = meant.map(|meant| format!("did you mean {meant}?"));
        } else if node.is_unknown()
            && !choices
                .iter()
                .chain(&[""])
                .any(|choice| holes::may_read(node, choice))
        {
            self.invalid(node, format!("must be {}", list(choices, "or")));
        }
    }

    pub fn range(&mut self, node: Node<'_>, range: RangeInclusive<i64>) {
        if node.int().is_some_and(|number| !range.contains(&number)) {
            match (range.start(), range.end()) {
                (least, &i64::MAX) => self.invalid(node, format!("must be at least {least}")),
                (least, most) => self.invalid(node, format!("must be from {least} to {most}")),
            };
        }
    }

    pub fn at_least(&mut self, node: Node<'_>, least: i64) {
        self.range(node, least..=i64::MAX);
    }

    /// An empty field passes, as if it were absent. An empty key or list item does not.
    pub fn format(&mut self, node: Node<'_>, format: TextFormat) {
        let is_unset = |text: &&str| text.is_empty() && node.key().is_some();
        let fault = match node.str() {
            Some(text) => Some(text).filter(|text| !is_unset(text)).and_then(format),
            None => holes::name_fault(node, format),
        };
        if let Some(fault) = fault {
            self.invalid(node, fault);
        }
    }

    /// Reports each known, non-empty value that an earlier one equals.
    pub fn unique<'a>(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) {
        self.unique_by(
            nodes
                .into_iter()
                .filter(|node| node.is_known() && !node.is_empty())
                .map(|n| (n.fingerprint(), n)),
        );
    }

    pub fn unique_by<'a, K: std::hash::Hash + Eq>(
        &mut self,
        keyed: impl IntoIterator<Item = (K, Node<'a>)>,
    ) {
        let mut keyed = keyed.into_iter();
        // Most lists have one item or none.
        let Some((first, second)) = keyed.next().and_then(|first| Some((first, keyed.next()?)))
        else {
            return;
        };
        let mut seen = HashMap::default();
        for (key, node) in [first, second].into_iter().chain(keyed) {
            if let Some(first) = seen.insert(key, node) {
                let message = format!("{} is used twice", subject(node));
                self.error(DUPLICATE_ENTRY, node, message)
                    .related(first.place(), "also here");
            }
        }
    }

    /// Reports a mapping that sets several of these fields.
    pub fn at_most_one(&mut self, map: Node<'_>, fields: &[&str]) {
        let mut set = map
            .entries()
            .filter(|(key, value)| fields.contains(key) && value.is_known());
        if let (Some((first, _)), Some((second, value))) = (set.next(), set.next()) {
            self.error(
                INVALID_VALUE,
                value,
                format!(
                    "{} may set only one of {first} and {second}",
                    field_name(map)
                ),
            );
        }
    }

    pub fn exactly_one(&mut self, map: Node<'_>, fields: &[&str]) {
        if !map.is_open()
            && !fields
                .iter()
                .any(|field| map.find(field).is_some_and(Node::exists))
        {
            self.error(
                MISSING_FIELD,
                map,
                format!("{} needs one of {}", field_name(map), list(fields, "or")),
            );
        }
        self.at_most_one(map, fields);
    }
}

/// The field that holds a node, in words.
pub fn field_name(node: Node<'_>) -> String {
    match (node.name(), node.parent()) {
        (_, Some(parent)) if node.is_key() => format!("{} key", field_name(parent)),
        ("", Some(parent)) => format!("{} item", field_name(parent)),
        ("", None) => "the object".to_owned(),
        (name, _) => name.to_owned(),
    }
}

/// The field with its value, when that is short and no secret.
pub fn subject(node: Node<'_>) -> String {
    let is_shown = node.exists() && !node.is_map() && !node.is_list() && !node.is_secret();
    if is_shown {
        format!("{} {}", field_name(node), node.show())
    } else {
        field_name(node)
    }
}
