//! Finds the items of an option's list that YAML took for more text of the line before.
//!
//! That happens when a template indents them too far. Helm and the API server both accept the result.

use crate::finding::{Finding, Findings, rule};
use crate::helm::options::Setting;
use crate::model::Bundle;
use crate::yaml::Style;

rule!(pub FOLDED_LIST_ITEM = "folded-list-item", Warning);

pub fn find(bundle: &Bundle, settings: &[&Setting]) -> Vec<Finding> {
    let lists = settings.iter().filter_map(|it| it.value.as_array());
    let items = lists.filter_map(|list| list.first()?.as_str());
    let folded_texts: Vec<String> = items.map(|item| format!(" - {item}")).collect();

    let mut found = Vec::new();
    for object in bundle.objects() {
        let mut findings = Findings::new(object);

        for node in object.root().descendants() {
            let Some(text) = node.str().filter(|_| node.style() == Style::Plain) else {
                continue;
            };
            if text.contains(" - ") && folded_texts.iter().any(|folded| text.contains(folded)) {
                let message = "the items of an option's list become part of this value";
                findings.report(FOLDED_LIST_ITEM, node, message).help(
                    "start each item on a line of its own, indented like the items before it",
                );
            }
        }
        found.extend(findings.found);
    }
    found
}
