//! The API server calls a webhook as `service.namespace.svc`, so its certificate must be for that name.

use super::Inputs;
use super::graph::{self, Link};
use crate::finding::{Findings, rule};
use crate::model::{INJECT_CA_FROM, Object, pattern};

rule!(
    CERTIFICATE_NAME_MISMATCH = "certificate-name-mismatch",
    Warning
);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for service in graph::references_by(object, Link::is_called_by_server) {
        let (Some(name), Some(namespace)) =
            (service.name.str(), service.holder.get("namespace").str())
        else {
            continue;
        };
        let Some((home, source)) = object.annotation(INJECT_CA_FROM).text().split_once('/') else {
            return;
        };
        let host = format!("{name}.{namespace}.svc");
        let certificates = inputs
            .bundle
            .matching(("cert-manager.io", "Certificate", home, source));
        let Some(certificate) = certificates.clone().next() else {
            return;
        };
        // The annotation may name the CA, or a sibling that shares it, and not the certificate that is served.
        let mut all = inputs.bundle.of_kind("cert-manager.io", "Certificate");
        if !certificate.at("spec.isCA").is_true()
            && !certificates
                .clone()
                .chain(&mut all)
                .any(|other| may_cover(other, &host))
        {
            findings
                .report(
                    CERTIFICATE_NAME_MISMATCH,
                    service.name,
                    format!("{} is not valid for {host}", certificate.identity),
                )
                .related(
                    certificate.at("spec.dnsNames").place(),
                    "it is not among these",
                )
                .help(format!("add {host} to the Certificate's dnsNames"));
            return;
        }
    }
}

fn may_cover(certificate: &Object, host: &str) -> bool {
    let names = certificate.at("spec.dnsNames");
    let parent = host.split_once('.').map(|(_, parent)| parent);
    let covers = |name: &str| {
        pattern::may_equal(name, host)
            || name.contains("${")
            || name
                .strip_prefix("*.")
                .is_some_and(|rest| Some(rest) == parent)
    };
    names.is_open() || names.items().any(|name| covers(name.text()))
}
