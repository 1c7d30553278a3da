//! A `${NAME}`, or braces in a string, excuse the faults that some value in their place would mend, and no others.

use super::Inputs;
use crate::finding::{Finding, Findings, Severity};
use crate::model::{Node, variable};
use crate::project::layout;
use crate::template::has_template_extension;
use crate::validate::{DUPLICATE_ENTRY, UNKNOWN_FIELD};

/// Makes a warning of each error that the object does not have once its variables are holes.
pub fn excuse(findings: &mut Findings<'_>, inputs: &Inputs<'_>) {
    // One variable written twice is one value twice.
    let may_depend =
        |finding: &Finding| finding.severity == Severity::Error && finding.rule != DUPLICATE_ENTRY;
    let object = findings.object;
    excuse_bare(findings);
    excuse_brackets(findings);
    let Some(masked) = findings
        .found
        .iter()
        .any(may_depend)
        .then(|| object.with_variables_as_holes())
        .flatten()
    else {
        return;
    };
    let key = |finding: &Finding| {
        let holds_variable = finding
            .node
            .is_some_and(|id| variable::is_in(Node::new(&object.document, id).text()));
        // A message that quotes a variable reads differently for a hole.
        let is_quoted = holds_variable || variable::is_in(&finding.full_message());
        (
            finding.rule,
            finding.node,
            (!is_quoted).then(|| finding.full_message()),
        )
    };
    let sure = super::run_object_checks(&masked, inputs).found;
    let sure: foldhash::HashSet<_> = sure
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .map(key)
        .collect();
    for finding in findings
        .found
        .iter_mut()
        .filter(|finding| may_depend(finding) && !sure.contains(&key(finding)))
    {
        finding.downgrade(variable::UNLESS_REPLACED);
    }
}

/// In a file that is named as the input of envsubst or its like, `$NAME` is a variable too.
fn excuse_bare(findings: &mut Findings<'_>) {
    let document = &findings.object.document;
    let name = &document.provenance.file().name;
    if findings.found.is_empty() || !layout::is_named_for_substitution(name) {
        return;
    }
    let is_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    for finding in findings
        .found
        .iter_mut()
        .filter(|it| ![DUPLICATE_ENTRY, UNKNOWN_FIELD].contains(&it.rule))
    {
        if finding.node.is_some_and(|id| {
            Node::new(document, id)
                .text()
                .split('$')
                .skip(1)
                .any(is_name)
        }) {
            finding.downgrade(variable::UNLESS_REPLACED);
        }
    }
}

/// A template that makes other templates has delimiters of its own, most often `[[ name ]]`.
fn excuse_brackets(findings: &mut Findings<'_>) {
    let document = &findings.object.document;
    if findings.found.is_empty() || !has_template_extension(&document.provenance.file().name) {
        return;
    }

    for finding in &mut findings.found {
        let text = finding.node.map_or("", |id| Node::new(document, id).text());
        if text
            .split_once("[[")
            .is_some_and(|(_, rest)| rest.contains("]]"))
        {
            finding.downgrade(variable::UNLESS_REPLACED);
        }
    }
}
