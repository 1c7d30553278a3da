//! A patch finds a container by its name. With that misspelt it adds a second, and leaves the first as it was.

use super::Inputs;
use crate::finding::Findings;
use crate::kustomize::INEFFECTIVE_EDIT;
use crate::model::{Node, Object, Provenance};
use crate::text::closest;

check!(Object, check);

fn check(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let (Provenance::Built(tracer), Some(pod)) = (&object.document.provenance, object.pod()) else {
        return;
    };
    let program = |container: Node<'_>| {
        container
            .get("image")
            .text()
            .rsplit('/')
            .next()?
            .split([':', '@'])
            .next()
            .map(str::to_owned)
    };
    for containers in ["containers", "initContainers"].map(|key| pod.spec().get(key)) {
        for added in containers.items() {
            let name = added.get("name");
            // A second container of one image is meant, if it is told to do something else.
            let is_twin = |other: Node<'_>| {
                program(added) == program(other)
                    && ["command", "args"]
                        .iter()
                        .all(|key| added.get(key).is_absent())
            };
            let is_meant = |other: &Node<'_>| {
                let is_near = closest(name.text(), [other.get("name").text()]).is_some();
                other.id() != added.id()
                    && (is_twin(*other) || is_near && added.get("image").is_absent())
            };
            let Some(meant) = containers.items().find(is_meant).map(|it| it.get("name")) else {
                continue;
            };
            if tracer.is_from_patch(name) && !tracer.is_from_patch(meant) {
                let message = format!(
                    "this patch adds a container {}, and leaves {} as it was",
                    name.text(),
                    meant.text()
                );
                let finding = findings.report(INEFFECTIVE_EDIT, name, message);
                finding
                    .related(meant.place(), "the base names it here")
                    .help(format!("did you mean {}?", meant.text()));
            }
        }
    }
}
