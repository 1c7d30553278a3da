//! Client-side apply keeps a copy of the object in an annotation, and annotations have a size limit.

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::Object;

rule!(pub TOO_LARGE_TO_APPLY = "too-large-to-apply", Warning);
check!(Object, check);

const MOST_BYTES: usize = 256 << 10;

fn check(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let span = object.root().span();
    if ((span.end - span.start) as usize) < MOST_BYTES / 2 {
        return;
    }

    let size = object.document.tree.json_size(object.root().id());
    if size <= MOST_BYTES || !may_be_applied_on_the_client(object) {
        return;
    }

    let message = format!(
        "as JSON it is about {} KiB, and client-side apply takes 256",
        size >> 10
    );
    let help = match &object.deployer {
        Some(deployer) => format!(
            "add ServerSideApply=true to the syncOptions of {}",
            deployer.name
        ),
        None => "apply it with kubectl apply --server-side".to_owned(),
    };
    findings
        .report(TOO_LARGE_TO_APPLY, object.at("metadata.name"), message)
        .help(help);
}

fn may_be_applied_on_the_client(object: &Object) -> bool {
    if let Some(deployer) = &object.deployer {
        return deployer.applies_on_the_client(object);
    }

    // Helm keeps its copy of a chart's objects elsewhere.
    if object.document.provenance.chart().is_some() {
        return false;
    }

    let options = object.annotation("argocd.argoproj.io/sync-options").text();
    !options.contains("ServerSideApply=true") && !options.contains("Replace=true")
}
