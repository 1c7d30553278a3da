//! The server's estimate of what a CRD's rules cost. kube-apiserver 1.34 gave the figures.

use serde_json::{Value, json};

use crate::support::{Report, Severity};
use crate::validate_cel::{lint_schema, with_rule};

fn strings(most_items: u64, most_characters: u64) -> Value {
    json!({"type": "array", "maxItems": most_items, "items": {"type": "string", "maxLength": most_characters}})
}

fn lint_in_list(most_items: u64, rule: &str) -> Report {
    let fields = json!({
        "host": {"type": "string", "maxLength": 50},
        "size": {"type": "integer"},
        "tags": strings(7, 20),
        "env": {"type": "object", "maxProperties": 6, "additionalProperties": {"type": "string", "maxLength": 70}},
    });
    let item = with_rule(json!({"type": "object", "properties": fields}), rule);
    lint_schema(
        json!({"type": "array", "maxItems": most_items, "items": item}),
        "1.34",
    )
}

#[test]
fn a_rule_is_refused_from_the_first_item_that_takes_it_past_the_limit() {
    for (rule, cost) in [
        ("self.size > 0", 3),
        ("self.host.matches('^[a-z]+$')", 44),
        ("self.host in ['a', 'b']", 14),
        ("self.host.split('.').all(part, size(part) < 64)", 1243),
        ("self.tags.exists_one(tag, tag == self.host)", 95),
        (
            "self.tags.map(tag, tag + 'a').exists(tag, tag.contains('b'))",
            203,
        ),
        ("self.tags.join(',').size() < 99", 61),
        ("self.env.all(name, value, value.lowerAscii() != name)", 201),
        ("sets.contains(self.tags, ['a'])", 20),
        ("cidr('10.0.0.0/8').containsIP(self.host)", 27),
    ] {
        let most_items: u64 = 10_000_000 / cost;
        lint_in_list(most_items, rule).has_no_errors();
        let figure = format!("{} against 10000000", (most_items + 1) * cost);
        lint_in_list(most_items + 1, rule)
            .finds(Severity::Error, "invalid-crd-rule")
            .says(&figure);
    }
}

#[test]
fn a_list_with_no_bound_is_taken_to_fill_a_request() {
    let rule = "self.all(mode, mode in ['live', 'test', 'off'])";
    let unbounded = with_rule(json!({"type": "array", "items": {"type": "string"}}), rule);
    lint_schema(unbounded, "1.34")
        .finds(Severity::Error, "invalid-crd-rule")
        .says("set maxItems");
    lint_schema(with_rule(strings(100, 9), rule), "1.34").has_no_errors();
}

#[test]
fn a_value_whose_size_the_server_loses_has_no_bound() {
    for rule in [
        "self.?host.orValue('').matches('^a')",
        "url(self.host).getHostname().contains('a')",
    ] {
        lint_in_list(1, rule)
            .finds(Severity::Error, "invalid-crd-rule")
            .says("it has no bound");
    }
}

#[test]
fn a_filtered_list_has_a_size_from_1_30() {
    let list = with_rule(
        strings(5, 9),
        "self.filter(tag, tag != '').all(tag, size(tag) < 5)",
    );
    lint_schema(list.clone(), "1.30..1.34").has_no_errors();
    lint_schema(list, "1.29..1.34")
        .finds(Severity::Error, "invalid-crd-rule")
        .says("in the oldest version");
}

#[test]
fn a_message_expression_has_a_cost_too() {
    let lint_message = |message: &str| {
        let rules = json!([{"rule": "self > 0", "messageExpression": message}]);
        lint_schema(
            json!({"type": "integer", "x-kubernetes-validations": rules}),
            "1.34",
        )
    };
    lint_message("'got ' + string(self)")
        .finds(Severity::Error, "invalid-crd-rule")
        .says("messageExpression exceeds");
    lint_message("'got %d'.format([self])").has_no_errors();
}

#[test]
fn the_rules_of_a_schema_share_a_limit() {
    let lint_copies = |copies: usize| {
        let mut list = strings(1_900_000, 1);
        list["x-kubernetes-validations"] =
            vec![json!({"rule": "self.all(tag, tag != 'a')"}); copies].into();
        lint_schema(list, "1.34")
    };
    lint_copies(10).has_no_errors();
    lint_copies(11)
        .finds(Severity::Error, "invalid-crd-rule")
        .says("together");
}
