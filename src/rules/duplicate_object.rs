//! An object that is defined twice is applied twice, and the later one wins.

use std::sync::Arc;

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::{Object, Provenance};
use crate::project::layout;
use crate::template::hole;

rule!(pub DUPLICATE_OBJECT = "duplicate-object", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let is_applied_with =
        |other: &Object| match (&object.document.provenance, &other.document.provenance) {
            // Flux and Argo CD may build one folder several times.
            (Provenance::Built(a), Provenance::Built(b)) if inputs.settings.is_found => {
                a.build_name() == b.build_name()
                    && Arc::ptr_eq(&object.document.text, &other.document.text)
                    && (Arc::ptr_eq(a, b) || a.file().name != b.file().name)
            }
            (a, b) if inputs.settings.is_found => {
                let is_read_twice =
                    !std::ptr::eq(object, other) && object.place().order() == other.place().order();
                a.build() == b.build()
                    && layout::are_in_one_folder(&a.file().name, &b.file().name)
                    && !is_read_twice
                    && !inputs.alternatives().is_choice(object, other)
            }
            (a, b) => a.build() == b.build(),
        };
    let Some(first) = inputs.bundle.first_namesake(object, is_applied_with) else {
        return;
    };
    // Conditionals may keep the two apart, and a hole may differ each time.
    let is_certain = |object: &Object| {
        let name = object.at("metadata.name");
        name.exists()
            && name
                .located()
                .is_none_or(|at| !at.conditional && !at.repeated)
            && !hole::has_holes(name.text())
    };
    if is_certain(object) && is_certain(first) && first.variants & object.variants != 0 {
        let is_same = first.root().fingerprint() == object.root().fingerprint();
        let message = if is_same {
            "is defined twice"
        } else {
            "is defined twice, differently"
        };
        findings
            .report(
                DUPLICATE_OBJECT,
                object.at("metadata.name"),
                format!("this object {message}"),
            )
            .related(
                first.at("metadata.name").place(),
                "it is first defined here",
            )
            .help("the one that is applied last wins: remove one, or rename it");
    }
}
