//! Warns of a template that prints `item` in a loop whose variable has another name, when the task that renders it has
//! no loop to give `item` a value.

use std::path::Path;

use super::role::{Role, yaml_files};
use crate::files::View;
use crate::finding::{Finding, rule};
use crate::model::{Document, Node};
use crate::text::Place;
use crate::{load, template};

rule!(WRONG_LOOP_VARIABLE = "wrong-loop-variable", Warning);

/// What Ansible calls the variable of a task's loop.
const ITEM: &str = "item";

pub fn find(role: &Role<'_>, view: &View) -> Vec<Finding> {
    let mut findings = Vec::new();

    for file in &role.templates {
        let Some((tag, own_variable)) = template::stray_in_loop(&file.text, ITEM) else {
            continue;
        };
        let name = Path::new(&file.name).file_name().unwrap_or_default();
        if !is_rendered_without_loop(&name.to_string_lossy(), &tasks_of(role, view)) {
            continue;
        }

        let message = "item has no value here, since the task that renders this has no loop";
        let mut finding = Finding::new(WRONG_LOOP_VARIABLE, Place::new(file, tag), message);
        finding.help(format!("did you mean {own_variable}?"));
        findings.push(finding);
    }
    findings
}

fn tasks_of(role: &Role<'_>, view: &View) -> Vec<Document> {
    let files = yaml_files(&role.folder.join("tasks"), view);
    let documents = files.iter().filter_map(|it| load::parse_data(it).ok()?);
    documents.collect()
}

/// Whether tasks name the template, and neither they nor a task that includes their file has a loop.
fn is_rendered_without_loop(template_name: &str, tasks: &[Document]) -> bool {
    let renderers = naming(template_name, tasks);

    for renderer in &renderers {
        let place = renderer.place();
        let task_file = Path::new(&place.file.name).file_name().unwrap_or_default();
        let includers = naming(&task_file.to_string_lossy(), tasks);

        if is_in_loop(*renderer) || includers.into_iter().any(is_in_loop) {
            return false;
        }
    }
    !renderers.is_empty()
}

fn naming<'a>(file_name: &str, tasks: &'a [Document]) -> Vec<Node<'a>> {
    let nodes = tasks.iter().flat_map(|it| it.root().descendants());
    nodes.filter(|it| it.text().contains(file_name)).collect()
}

fn is_in_loop(node: Node<'_>) -> bool {
    let mut entries = node.ancestors().flat_map(Node::entries);
    entries.any(|(key, _)| key == "loop" || key.starts_with("with_"))
}
