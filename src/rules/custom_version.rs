//! A custom resource must use a version that its CRD serves.

use super::Inputs;
use super::api_lifecycle::API_DEPRECATED;
use crate::finding::{Findings, rule};
use crate::model::Object;
use crate::text::list;

rule!(
    CUSTOM_VERSION_NOT_SERVED = "custom-version-not-served",
    Error
);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let api_version = object.at("apiVersion");
    let Some(crd) = inputs
        .crds
        .defining(object)
        .filter(|_| api_version.is_known())
    else {
        return;
    };
    let name = object.identity.version();
    let advice = || {
        let versions = crd.versions();
        let current = versions
            .iter()
            .filter(|v| v.served != Some(false) && !v.node.get("deprecated").is_true());
        match current
            .map(|version| version.name.text())
            .collect::<Vec<_>>()[..]
        {
            [] => "its CRD serves no version that is not deprecated".to_owned(),
            ref names => format!("use {}", list(names, "or")),
        }
    };
    match crd.version(name) {
        None if crd.has_unknown_versions() => {}
        Some(version) if version.served != Some(false) => {
            let deprecated = version.node.get("deprecated");
            if deprecated.is_true() {
                let why = version
                    .node
                    .get("deprecationWarning")
                    .str()
                    .unwrap_or("its CRD says so");
                let finding = findings.report(
                    API_DEPRECATED,
                    api_version,
                    format!("{} is deprecated", api_version.text()),
                );
                finding.related(deprecated.place(), why).help(advice());
            }
        }
        version => {
            let (place, why) = match version {
                Some(version) => (version.node.get("served").place(), "it is turned off here"),
                None => (
                    crd.object.at("spec.versions").place(),
                    "it is not among these",
                ),
            };
            let message = format!("the CRD {} does not serve {name}", crd.object.name());
            findings
                .report(CUSTOM_VERSION_NOT_SERVED, api_version, message)
                .related(place, why)
                .help(advice());
        }
    }
}
