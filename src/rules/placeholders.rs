//! A file that nothing applies may be a form to fill in, with `<your-team>` or `((NAME))` where its reader puts a value.

use std::sync::LazyLock;

use regex::Regex;

use crate::finding::{Findings, Severity};
use crate::model::Node;
use crate::model::variable::UNLESS_REPLACED;
use crate::validate::{INVALID_VALUE, WRONG_TYPE};

/// Words in angle brackets or in double parentheses, a name between pairs of `_`, `%` or `@`, a shell's `$NAME`, a
/// reference for `op inject` or vals, or capitals that ask for a value. Other capitals, as in `web-PROD`, are as likely a
/// mistake. A field of a Go program, as in `{{ .Cluster }}`, counts too.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        <[A-Za-z][^<>\n]*> | <<\ [\w.]+\ >>
        | \{\{(?:[^{}]*\ )?\.[A-Z][^{}]*\}\}
        | \(\([\w.\ -]+\)\)
        | __[A-Z][A-Z0-9_]*__ | %[A-Z][A-Z0-9_]+% | @[A-Z][A-Z0-9_]+@
        | (?:^|[^\w$])\$[A-Z][A-Z0-9_]+\b
        | ^(?:op|ref\+[a-z0-9]+)://
        | (?:^|[^A-Za-z])
          (?:YOUR|REPLACE(?:ME)?|CHANGE_?ME|PLACEHOLDER|TODO|NAME|NAMESPACE|TIMESTAMP|VERSION)
          (?:$|[^A-Za-z])";
    Regex::new(pattern).expect("the pattern is valid")
});

static WORD_IN_CAPITALS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[A-Z]{3}").expect("the pattern is valid"));

/// Makes a note of each fault in a value that is such a placeholder.
pub fn excuse(findings: &mut Findings<'_>) {
    let object = findings.object;
    // Helm prints `<nil>` and `<no value>` for what is missing, and that is a fault.
    if object.document.provenance.chart().is_some() {
        return;
    }

    // Capitals are a mistake in a real object, and a blank in one whose very name is left open.
    let is_form = || object.name().contains("NAME") || PLACEHOLDER.is_match(object.name());

    for finding in &mut findings.found {
        if ![INVALID_VALUE, WRONG_TYPE].contains(&finding.rule) {
            continue;
        }

        let text = finding
            .node
            .map_or("", |id| Node::new(&object.document, id).text());
        let is_failed_expression = text.contains("<nil>") || text.contains("<no value>");
        let is_left_from_chart = [".Values", ".Release", ".Chart"]
            .iter()
            .any(|it| text.contains(it));
        let is_blank = PLACEHOLDER.is_match(text) || is_form() && WORD_IN_CAPITALS.is_match(text);
        if !is_blank || is_failed_expression || is_left_from_chart {
            continue;
        }

        finding.level(Severity::Note);
        if !finding.notes.iter().any(|it| it == UNLESS_REPLACED) {
            finding.note("unless the placeholder is filled in before it is applied");
        }
    }
}
