//! What CEL expressions mean, and which versions take them.

use serde_json::json;

use crate::support::{Report, Severity};
use crate::validate_cel::{lint_schema, with_rule};

/// The rule runs on the schema's default.
fn run(rule: &str, versions: &str) -> Report {
    lint_schema(
        with_rule(json!({"type": "integer", "default": 3}), rule),
        versions,
    )
}

#[test]
fn these_hold_and_their_opposites_fail() {
    for rule in [
        "{1: 'a', 2: 'b'}[2] == 'b' && {true: self}[true] == 3",
        "dyn(1u) in {1: 'a'}",
        "[?optional.none(), ?optional.of(self)] == [3]",
        "{?'a': optional.ofNonZeroValue('')}.size() == 0",
        "optional.of(self).optMap(n, n + 1).orValue(0) == 4",
        "{'a': 1}.transformMap(key, n, n + self) == {'a': 4}",
        "{'a': 'b'}.transformMapEntry(key, value, {value: key}) == {'b': 'a'}",
        "[[1], [2, 3]].flatten() == [1, 2, 3]",
        "['bb', 'a'].sortBy(word, word.size()) == ['a', 'bb']",
        "[3, 1, 3].distinct().sort().reverse() == [3, 1]",
        "'%x %.2f %s'.format([255, 1.5, [1, 2]]) == 'ff 1.50 [1, 2]'",
        "'a/b/c'.lastIndexOf('/', 2) == 1",
        "strings.quote('a\"') == r'\"a\\\"\"'",
        "url('https://example.com/a?k=1&k=2+3').getQuery() == {'k': ['1', '2 3']}",
        "semver('v1.02', true) == semver('1.2.0')",
        "timestamp('2030-07-08T16:30:00Z').getHours('Europe/Paris') == 18",
        "timestamp('2030-01-07T23:00:00Z').getDate('+02:00') == 8",
        "1 / (self - 3) == 0 || true",
    ] {
        run(rule, "1.35").has_no_errors();
        run(&format!("!({rule})"), "1.35")
            .finds(Severity::Error, "invalid-crd-rule")
            .says("does not hold");
    }
}

#[test]
fn these_end_in_an_error() {
    for (rule, reason) in [
        ("9223372036854775807 + self > 0", "overflow"),
        ("[1][self] == 1", "out of range"),
        ("{'a': self}.b == 1", "no such key: b"),
        (
            "dyn(self).startsWith('a')",
            "does not apply to (int, string)",
        ),
        ("duration('1s') < null", "have no order"),
        ("dyn(google.protobuf.Any{}) == self", "names no type"),
        (
            "optional.ofNonZeroValue(self - 3).value() == 0",
            "has no value",
        ),
    ] {
        run(rule, "1.34")
            .finds(Severity::Error, "invalid-crd-rule")
            .says("ends in an error")
            .says(reason);
    }
}

#[test]
fn these_do_not_compile() {
    for (rule, fault) in [
        ("self.isPrime()", "there is no function isPrime"),
        ("math.greatest(self, 1) > 0", "did you mean [a, b].max()?"),
        ("'a'.isURL()", "write isURL(value)"),
        ("[1, 'a'].size() == 2", "cannot mix int and string"),
        ("duration('1d') > duration('1h')", "\"1d\" is not valid"),
        ("'a'.matches('(')", "is not valid in matches()"),
        ("'%d'.format([1, 2]) == ''", "clauses"),
    ] {
        run(rule, "1.34")
            .finds(Severity::Error, "invalid-crd-rule")
            .says("does not compile")
            .says(fault);
    }
}

#[test]
fn a_library_is_refused_before_its_version() {
    for (rule, first) in [
        ("optional.of(self).hasValue()", 29),
        ("self < 3.5", 29),
        ("sets.contains([1], [1])", 30),
        ("isIP('::1')", 31),
        ("!format.dns1123Label().validate('a').hasValue()", 32),
        ("[1].all(index, item, index < item)", 33),
        ("isSemver('1.2.3')", 34),
        ("[2, 1].sort() == [1, 2]", 35),
    ] {
        run(rule, &format!("1.{first}")).has_no_errors();
        let report = run(rule, &format!("1.{}..1.{first}", first - 1));
        report
            .finds(Severity::Error, "invalid-crd-rule")
            .says(&format!("needs Kubernetes 1.{first}"));
    }
}

#[test]
fn a_duration_field_takes_days_and_words() {
    for (written, hours) in [("90m", 1), ("2d", 48), ("1 week 3 Hours", 171)] {
        let schema = json!({"type": "string", "format": "duration", "default": written});
        lint_schema(
            with_rule(schema.clone(), &format!("self.getHours() == {hours}")),
            "1.34",
        )
        .has_no_errors();
        lint_schema(
            with_rule(schema, &format!("self.getHours() != {hours}")),
            "1.34",
        )
        .finds(Severity::Error, "invalid-crd-rule");
    }
}
