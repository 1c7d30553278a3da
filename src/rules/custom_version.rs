//! A custom resource must use a version that its CRD serves.

use super::Inputs;
use super::api_lifecycle::API_DEPRECATED;
use crate::catalog::ApiVersion;
use crate::finding::{Findings, rule};
use crate::model::{Crd, Object};
use crate::text::list;

rule!(
    CUSTOM_VERSION_NOT_SERVED = "custom-version-not-served",
    Error
);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !object.root().get("apiVersion").is_known() {
        return;
    }

    let json_schemas = inputs.crds.json_schemas;
    let has_json_schema = json_schemas.is_some_and(|schemas| schemas.of(object).is_some());

    if let Some(crd) = inputs.crds.defining(object) {
        check_against_crd(object, crd, findings);
    } else if !has_json_schema {
        check_against_catalog(object, findings);
    }
}

fn check_against_catalog(object: &Object, findings: &mut Findings<'_>) {
    let Some((crd, kind)) = Crd::popular(object) else {
        return;
    };

    let name = object.identity.version();
    let versions = crd.versions();
    let verb = match crd.version(name) {
        Some(version) if version.served == Some(false) => "no longer serves",
        Some(_) => return,
        None => {
            let known = versions.iter().map(|version| version.name.text());
            let known: Vec<ApiVersion> = known.filter_map(ApiVersion::parse).collect();
            if ApiVersion::parse(name).is_some_and(|version| version.may_follow(&known)) {
                return;
            }
            "does not serve"
        }
    };

    let message = format!("{} {verb} {} at {name}", kind.project, kind.kind);
    let finding = findings.report(CUSTOM_VERSION_NOT_SERVED, object.at("apiVersion"), message);
    finding.downgrade(&kind.caveat());

    // The catalog lists the most mature version first.
    if let Some(best) = versions.iter().find(|version| version.served == Some(true)) {
        finding.help(format!(
            "use {}/{}, whose fields may differ, or give your cluster's CRD with --crds",
            kind.group,
            best.name.text()
        ));
    }
}

fn check_against_crd(object: &Object, crd: Crd<'_>, findings: &mut Findings<'_>) {
    let api_version = object.at("apiVersion");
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
