//! An apiVersion and a kind must name something that a cluster can have.

use super::Inputs;
use crate::catalog::{self, Api};
use crate::finding::{Findings, Severity, Unchecked, rule};
use crate::model::Object;
use crate::text::closest;
use crate::validate;

rule!(pub UNKNOWN_API = "unknown-api", Error);
check!(Object, check);

pub const NO_CRD: Unchecked = Unchecked {
    noun: "custom resource",
    why: "with no CRD (pass --crds)",
};

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if object.api.is_some() {
        return;
    }

    let (api_version, kind) = (object.at("apiVersion"), object.at("kind"));
    if api_version.is_unknown() || inputs.crds.defining(object).is_some() {
        return;
    }
    if validate::is_described(object, inputs.crds) {
        return;
    }
    let group = object.identity.group();
    // A CRD's group has a dot, so any other must be built in.
    let must_be_built_in = catalog::is_builtin_group(group) || !group.contains('.');
    let is_meant = |api: &&Api| {
        must_be_built_in || closest(group, [api.group]).is_some() && group.ends_with("k8s.io")
    };
    let rank = |api: &&Api| {
        (
            api.group == group,
            api.on_by_default.covers(inputs.settings.versions),
            api.served.last(),
        )
    };
    if let Some(meant) = catalog::apis_of_kind(object.kind())
        .filter(is_meant)
        .max_by_key(rank)
    {
        let message = format!("{} has no kind {}", api_version.text(), object.kind());
        findings
            .report(UNKNOWN_API, api_version, message)
            .help(format!("use apiVersion: {}", meant.api_version()));
    } else if must_be_built_in {
        let finding = findings.report(
            UNKNOWN_API,
            kind,
            format!("{} has no kind {}", api_version.text(), object.kind()),
        );
        match closest(object.kind(), catalog::apis().iter().map(|api| api.kind)) {
            Some(meant) => finding.help(format!("did you mean {meant}?")),
            None => finding.help("a custom resource's apiVersion is its CRD's group and version, as in example.com/v1"),
        };
    } else {
        let popular = catalog::popular_kinds()
            .iter()
            .filter(|it| it.group == group)
            .map(|it| it.kind);
        let known: Vec<&str> = popular.chain(inputs.crds.kinds_in(group)).collect();
        if let Some(meant) = closest(object.kind(), known.iter().copied())
            .filter(|_| !known.contains(&object.kind()))
        {
            let message = format!(
                "no CRD among the inputs defines {} in {group}",
                object.kind()
            );
            findings
                .report(UNKNOWN_API, kind, message)
                .level(Severity::Warning)
                .help(format!("did you mean {meant}?"));
        }
        findings.unchecked.push(NO_CRD);
    }
}
