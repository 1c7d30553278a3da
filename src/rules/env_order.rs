//! In `env`, `$(NAME)` is filled only from the entries above it.

use foldhash::HashMap;

use super::graph::{self, settled};
use super::{Inputs, missing_key};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};

rule!(ENV_REFERS_FORWARD = "env-refers-forward", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for container in object.pod().iter().flat_map(|pod| pod.containers()) {
        let env = container.get("env");
        if !env
            .items()
            .any(|entry| entry.get("value").text().contains("$("))
            || env.is_open()
        {
            continue;
        }
        let mut first = HashMap::default();
        for entry in env.items() {
            first.entry(entry.get("name").text()).or_insert(entry);
        }
        // Past a name with a hole, any variable may be defined.
        for entry in env
            .items()
            .take_while(|entry| settled(entry.get("name")).is_some())
        {
            let value = entry.get("value");
            let later = variables(value.text())
                .into_iter()
                .filter_map(|name| Some((name, *first.get(name)?)));
            let mut later = later.filter(|(_, definition)| definition.id() > entry.id());
            if let Some((name, definition)) =
                later.find(|(name, _)| !may_import(object, container, name, inputs))
            {
                let defined = definition.get("name");
                let message = format!(
                    "{} is defined further down, so it is not filled in",
                    defined.show()
                );
                let finding = findings.report(ENV_REFERS_FORWARD, value, message);
                finding
                    .related(defined.place(), "it is defined here")
                    .help(format!("move {name} above this entry"));
            }
        }
    }
}

/// The names in `$(NAME)`. `$$` is a plain dollar sign.
fn variables(text: &str) -> Vec<&str> {
    let (mut names, mut rest) = (Vec::new(), text);
    while let Some((_, after)) = rest.split_once('$') {
        rest = after.strip_prefix('$').unwrap_or(after);
        if let Some(inside) = after.strip_prefix('(') {
            let Some((name, tail)) = inside.split_once(')') else {
                break;
            };
            names.push(name);
            rest = tail;
        }
    }
    names
}

/// Whether `envFrom`, which comes before all of `env`, may define a variable.
fn may_import(object: &Object, container: Node<'_>, name: &str, inputs: &Inputs<'_>) -> bool {
    let sources = container.get("envFrom");
    if sources.is_empty() {
        return false;
    }
    let references = graph::references_by(object, |link| link.at.starts_with("envFrom"));
    let may_have = |source: Node<'_>| {
        let Some(key) = name.strip_prefix(source.get("prefix").text()) else {
            return false;
        };
        let reference = references
            .iter()
            .find(|it| it.holder.parent().is_some_and(|it| it.id() == source.id()));
        reference
            .is_none_or(|it| missing_key::lacking(key, it, &it.targets(inputs), inputs).is_none())
    };
    !sources.is_fully_known() || sources.items().any(may_have)
}
