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
    let options = object.annotation("argocd.argoproj.io/sync-options").text();
    if size > MOST_BYTES
        && !options.contains("ServerSideApply=true")
        && !options.contains("Replace=true")
    {
        let message = format!(
            "as JSON it is about {} KiB, and client-side apply takes 256",
            size >> 10
        );
        findings
            .report(TOO_LARGE_TO_APPLY, object.at("metadata.name"), message)
            .help("apply it with kubectl apply --server-side");
    }
}
