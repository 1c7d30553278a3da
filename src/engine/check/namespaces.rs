//! Merges the findings that repeat when one file or chart is deployed to many namespaces, since one edit mends them
//! all.
//!
//! Findings are the same if they differ only in their object's namespace. The first is kept, with a note such as
//! `also in prod and staging`.

use foldhash::HashMap;

use crate::finding::{Finding, Rule, Severity};
use crate::model::{Identity, Path};
use crate::template::hole;
use crate::text::list;
use crate::yaml::Span;

/// All that identifies a finding, except its object's namespace.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static Rule,
    severity: Severity,
    file: String,
    span: Span,
    path: Path,
    kind: String,
    name: String,
    message: String,
}

impl Key {
    fn new(finding: &Finding, object: &Identity) -> Self {
        // A message may name other objects of the same namespace, as in `Secret prod/token`.
        let namespace_prefix = format!(" {}/", object.namespace);
        let message = finding.full_message().replace(&namespace_prefix, " /");

        Self {
            rule: finding.rule,
            severity: finding.severity,
            file: finding.place.file.name.clone(),
            span: finding.place.span,
            path: finding.path.clone(),
            kind: object.kind.clone(),
            name: object.name.clone(),
            message,
        }
    }
}

/// The first of some findings that are the same, and the namespaces of the rest.
struct Group {
    first: Finding,
    other_namespaces: Vec<String>,
}

impl Group {
    fn new(first: Finding) -> Self {
        Self {
            first,
            other_namespaces: Vec::new(),
        }
    }

    fn into_finding(mut self) -> Finding {
        if !self.other_namespaces.is_empty() {
            self.other_namespaces.sort();
            self.other_namespaces.dedup();

            let namespaces = list(&self.other_namespaces, "and");
            self.first.note(format!("also in {namespaces}"));
        }
        self.first
    }
}

/// Joins the findings that differ only in their namespace, and keeps the order of the rest.
pub fn fold(findings: &mut Vec<Finding>) {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions = HashMap::default();

    for finding in findings.drain(..) {
        let object = match &finding.object {
            Some(object) if !object.namespace.is_empty() => object,
            _ => {
                groups.push(Group::new(finding));
                continue;
            }
        };

        let key = Key::new(&finding, object);
        let position = *positions.entry(key).or_insert(groups.len());
        let Some(group) = groups.get_mut(position) else {
            groups.push(Group::new(finding));
            continue;
        };

        if group.first.object != finding.object {
            let namespace = hole::display(&object.namespace).into_owned();
            group.other_namespaces.push(namespace);
        }
    }

    findings.extend(groups.into_iter().map(Group::into_finding));
}
