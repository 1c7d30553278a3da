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

    for finding in &mut findings.found {
        if ![INVALID_VALUE, WRONG_TYPE].contains(&finding.rule) {
            continue;
        }

        let text = finding
            .node
            .map_or("", |id| Node::new(&object.document, id).text());
        if !is_placeholder(text, object.name()) {
            continue;
        }

        finding.level(Severity::Note);
        if !finding.notes.iter().any(|it| it == UNLESS_REPLACED) {
            finding.note("unless the placeholder is filled in before it is applied");
        }
    }
}

fn is_placeholder(value: &str, object_name: &str) -> bool {
    // These were left by a template that went wrong, and not for a reader.
    const LEFTOVERS: [&str; 5] = ["<nil>", "<no value>", ".Values", ".Release", ".Chart"];
    if LEFTOVERS.iter().any(|leftover| value.contains(leftover)) {
        return false;
    }
    if PLACEHOLDER.is_match(value) {
        return true;
    }

    // Other capitals count only in an object whose own name is still to be filled in, such as `APPNAME`.
    let is_name_open = object_name.contains("NAME") || PLACEHOLDER.is_match(object_name);
    is_name_open && WORD_IN_CAPITALS.is_match(value)
}
