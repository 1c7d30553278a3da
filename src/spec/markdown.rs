//! Writes a drafted spec as a Markdown page.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::text::printable;

const RESOURCES: &[(&str, &str)] = &[
    ("API Version", "apiVersion"),
    ("Kind", "kind"),
    ("Name", "name"),
    ("Namespace", "namespace"),
];
const WEBHOOKS: &[(&str, &str)] = &[("Name", "name"), ("Type", "type"), ("Path", "path")];
const CHECKS: &[(&str, &str)] = &[
    ("Type", "type"),
    ("Kind", "kind"),
    ("Name", "name"),
    ("Namespace", "namespace"),
    ("Condition", "conditionType"),
];

pub fn write(draft: &Value) -> String {
    let components = items(&draft["components"]);
    let [name, namespace] = ["name", "namespace"].map(|key| escaped(&draft["operator"][key]));
    let mut page = format!("# {name}\n\n## Overview\n\n| Property | Value |\n|---|---|\n");
    page += &format!(
        "| Operator | {name} |\n| Namespace | {namespace} |\n| Components | {} |\n",
        components.len()
    );
    let mut kinds = BTreeMap::<String, usize>::new();
    for resource in components
        .iter()
        .flat_map(|component| items(&component["managedResources"]))
    {
        *kinds.entry(escaped(&resource["kind"])).or_default() += 1;
    }
    page += "\n## Resource Summary\n\n| Kind | Count |\n|---|---|\n";
    page.extend(
        kinds
            .iter()
            .map(|(kind, count)| format!("| {kind} | {count} |\n")),
    );
    page += &format!(
        "| **Total** | **{}** |\n\n## Components\n",
        kinds.values().sum::<usize>()
    );
    for component in components {
        let [name, controller] = ["name", "controller"].map(|key| escaped(&component[key]));
        page += &format!("\n### {name}\n\n**Controller:** {controller}\n");
        page += &table(
            "Managed Resources",
            RESOURCES,
            items(&component["managedResources"]),
        );
        page += &table("Webhooks", WEBHOOKS, items(&component["webhooks"]));
        page += &table(
            "Steady-State Checks",
            CHECKS,
            items(&component["steadyState"]["checks"]),
        );
    }
    page
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn table(title: &str, columns: &[(&str, &str)], entries: &[Value]) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let header = row(columns
        .iter()
        .map(|(title, _)| (*title).to_owned())
        .collect());
    let rows = entries.iter().map(|entry| {
        row(columns
            .iter()
            .map(|(_, key)| escaped(&entry[key]))
            .collect())
    });
    format!(
        "\n#### {title}\n\n{header}|{}\n{}",
        "---|".repeat(columns.len()),
        rows.collect::<String>()
    )
}

fn escaped(value: &Value) -> String {
    let text = printable(value.as_str().unwrap_or_default());
    text.chars()
        .flat_map(|c| {
            "\\`*_[]<>|&~#$@!"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}
