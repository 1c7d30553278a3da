//! A `${NAME}` that Flux is to fill in, and that nothing gives a value.
//!
//! By the time that rules run, a variable with a value has been replaced, and one that may get its value in the cluster
//! is a hole. So a variable that is still spelled out has none.

use std::sync::LazyLock;

use regex::Regex;

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::{Crd, Deployer, Node, Object};

rule!(UNSET_VARIABLE = "unset-variable", Warning);
check!(Object, check);

/// A variable's name, and the operator after it if that gives a default.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?<name>[A-Za-z_][A-Za-z0-9_]*)(?<default>:?[=-]|:[?+])?")
        .expect("a valid pattern")
});

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(deployer) = &object.deployer else {
        return;
    };
    if deployer.is_switched_off || !deployer.substitutes(object) {
        return;
    }

    for node in object.root().descendants() {
        let Some(name) = first_unset_variable(node) else {
            continue;
        };

        if comes_from_a_value(name, deployer) {
            continue;
        }
        if is_prose(node, object) || is_said_already(node, object, inputs) {
            continue;
        }

        let variable = if node.is_secret() {
            "a variable in it".to_owned()
        } else {
            format!("${{{name}}}")
        };
        let message = format!("{} gives {variable} no value", deployer.name);
        findings
            .report(UNSET_VARIABLE, node, message)
            .help("add it to postBuild.substitute, or write $${ if the text is not for Flux");
    }
}

/// Whether the variable stands in the value of another. It is then for whatever applies the Kustomization to fill in.
fn comes_from_a_value(name: &str, deployer: &Deployer) -> bool {
    let Some(definition) = &deployer.definition else {
        return false;
    };

    for (_, value) in definition.at("spec.postBuild.substitute").entries() {
        if VARIABLE
            .captures_iter(value.text())
            .any(|found| &found["name"] == name)
        {
            return true;
        }
    }
    false
}

/// Whether a value is a description in a CRD, which works as well without the variable's text.
fn is_prose(node: Node<'_>, object: &Object) -> bool {
    node.name() == "description" && Crd::of(object).is_some()
}

/// Whether an earlier object of the same deployer has this value from the same line, as from a shared base or patch.
fn is_said_already(node: Node<'_>, object: &Object, inputs: &Inputs<'_>) -> bool {
    let path = object.path_of(node);
    let deployer_name = |object: &Object| object.deployer.as_ref().map(|it| it.name.clone());

    for other in inputs.bundle.of_kind(object.group(), object.kind()) {
        if other.identity == object.identity {
            return false;
        }
        if let Some(twin) = other.node_at(&path)
            && twin.text() == node.text()
            && deployer_name(other) == deployer_name(object)
            && twin.place().order() == node.place().order()
        {
            return true;
        }
    }
    false
}

/// One is enough for each value, since a script or a dashboard has many and one edit mends them all.
fn first_unset_variable(node: Node<'_>) -> Option<&str> {
    if !node.text().contains("${") {
        return None;
    }

    for found in VARIABLE.captures_iter(node.text()) {
        let name = found.name("name")?.as_str();
        if found.name("default").is_none() && is_written_unescaped(name, node) {
            return Some(name);
        }
    }
    None
}

/// Flux turns `$${NAME}` into `${NAME}`, so only the file shows whether a variable was meant.
fn is_written_unescaped(name: &str, node: Node<'_>) -> bool {
    let place = node.place();
    let text = &place.file.text;

    for found in VARIABLE.captures_iter(text) {
        let start = found.get(0).map_or(0, |whole| whole.start());
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let before = &text[line_start..start];

        let is_comment = before.trim_start().starts_with('#');
        if &found["name"] == name && !before.ends_with('$') && !is_comment {
            return true;
        }
    }
    false
}
