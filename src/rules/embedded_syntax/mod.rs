//! The server takes any text in a ConfigMap or an argument. YAML or JSON that is broken there fails its program later.

mod faults;

use super::containers::{self, CommandLine};
use super::{Inputs, string_line};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};

rule!(EMBEDDED_SYNTAX = "embedded-syntax", Warning);
check!(Object, check_config_map);
check!(Object, check_containers);

fn check_config_map(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !object.is("", "ConfigMap") || object.is_encrypted() {
        return;
    }

    for (key, value) in object.at("data").entries() {
        let Some(text) = value.str().filter(|_| value.private().is_none()) else {
            continue;
        };

        // One bare word, such as `changeme`, stands in for a file that comes from elsewhere.
        if text
            .trim()
            .chars()
            .all(|it| it.is_alphanumeric() || "-_".contains(it))
        {
            continue;
        }

        let fault = match key.rsplit_once('.') {
            Some((_, "yaml" | "yml")) => faults::in_yaml(text),
            Some((_, "json")) => faults::in_json(text),
            _ => None,
        };
        let Some(fault) = fault else { continue };

        let message = format!("{key} {}", fault.description);
        let finding = findings.report(EMBEDDED_SYNTAX, value, message);
        if !string_line::point_at(finding, value, fault.line) {
            finding.help(format!("see line {} of its text", fault.line + 1));
        }
    }
}

fn check_containers(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    for container in containers::of(object) {
        let command = CommandLine::main(container);
        if !command.may_run_shell() {
            for word in command.words {
                check_value(word, without_flag(word.text()), "this argument", findings);
            }
        }

        for entry in container.get("env").items() {
            let value = entry.get("value");
            check_value(value, value.text(), "this value", findings);
        }
    }
}

/// The value of `--flag=value`, or else the whole argument.
fn without_flag(argument: &str) -> &str {
    match argument.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => argument,
    }
}

fn check_value(node: Node<'_>, text: &str, subject: &str, findings: &mut Findings<'_>) {
    if node.is_known()
        && node.private().is_none()
        && starts_as_json_object(text)
        && let Some(fault) = faults::in_json(text)
    {
        let message = format!("{subject} {}", fault.description);
        findings.report(EMBEDDED_SYNTAX, node, message);
    }
}

/// Whether a text starts with `{"key":` or `[{"key":`. Other braces may be any language's.
fn starts_as_json_object(text: &str) -> bool {
    let text = text.trim_start();
    let text = text.strip_prefix('[').unwrap_or(text).trim_start();

    let after_key = text
        .strip_prefix('{')
        .and_then(|rest| rest.trim_start().strip_prefix('"'))
        .and_then(|rest| rest.split_once('"'));
    after_key.is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
}
