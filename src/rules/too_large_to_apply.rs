//! Client-side apply keeps a copy of the object in an annotation, and annotations have a size limit.

use super::Inputs;
use crate::finding::Findings;
use crate::model::{Node, Object};
use crate::yaml::Kind;

const MOST_BYTES: usize = 256 << 10;

pub fn check(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let span = object.root().span();
    if ((span.end - span.start) as usize) < MOST_BYTES / 2 {
        return;
    }
    let size: usize = object.root().descendants().map(json_size).sum();
    let options = object.annotation("argocd.argoproj.io/sync-options").text();
    if size > MOST_BYTES && !options.contains("ServerSideApply=true") && !options.contains("Replace=true") {
        let message = format!("as JSON it is about {} KiB, and client-side apply takes 256", size >> 10);
        findings.warning(object.at("metadata.name"), message).help("apply it with kubectl apply --server-side");
    }
}

/// With its punctuation, and without escapes: an estimate that is never too high.
fn json_size(node: Node<'_>) -> usize {
    match node.kind() {
        Kind::String => node.text().len() + 3,
        _ => node.text().len() + 2,
    }
}
