//! CEL rules: compiled in CRDs, and run on custom resources.

use crate::support::{Report, Severity, edit, lint, read, repository};

const SIZE_RULE: &str = "self.size <= self.max__dash__size";

fn lint_edited(from: &str, to: &str) -> Report {
    lint(&edit(&read(repository().join("fixtures/valid/cel.yaml")), from, to), "--partial")
}

#[test]
fn a_value_that_breaks_a_rule_fails_it() {
    lint_edited("size: 3", "size: 5").has_no_errors();
    lint_edited("size: 3", "size: 6").finds(Severity::Error, "failed-rule").says("size 6 is too large");
    for (from, to) in [
        ("web-one", "Web-one"),
        (":8443", ":80"),
        ("10.1.0.0/16", "10.1.0.1/16"),
        ("\"1Gi\"", "lots"),
        ("\"1.2.3\"", "1.2.3-beta"),
        ("90s", "59s"),
        ("-02:00", "Z"),
        ("\"25%\"", "-1"),
        ("[10, 30, 60]", "[30, 10, 60]"),
        ("HOME", "PATH"),
    ] {
        lint_edited(from, to).finds(Severity::Error, "failed-rule");
    }
}

#[test]
fn a_rule_that_cannot_compile_is_refused() {
    for (rule, fault) in [
        ("self.size = 1", "unexpected ="),
        ("self.sise > 1", "did you mean size?"),
        ("size > 1", "not declared"),
        ("self.size == 'a'", "(int, string)"),
        ("self.size + 1", "must be bool"),
    ] {
        lint_edited(SIZE_RULE, rule).finds(Severity::Error, "invalid-crd-rule").says(fault);
    }
}

#[test]
fn what_cannot_be_evaluated_is_counted() {
    let nested = format!("{}false{}", "(".repeat(5000), ")".repeat(5000));
    let chained = format!("0{} < 0", " + 1".repeat(5000));
    let costly = "lists.range(9999).all(a, lists.range(9999).all(b, a + b >= 0)) && self.size < 0 + self.size + 1";
    for rule in [&nested, &chained, costly, "self.size.isPrime()"] {
        let report = lint_edited(SIZE_RULE, rule);
        assert!(report.has_no_errors().summary.to_string().contains("CEL rule"), "{report}");
    }
}
