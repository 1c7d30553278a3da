//! A caBundle that is set must hold a certificate.

use super::Inputs;
use super::injector::{self, Injector};
use crate::finding::{Findings, Remedy, Severity, rule};
use crate::model::Object;
use crate::model::certificate::CaBundle;
use crate::model::decode_base64;

rule!(pub INVALID_CA_BUNDLE = "invalid-ca-bundle", Error);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for client in object.webhook_clients() {
        let bundle = client.ca_bundle();
        let CaBundle::Placeholder(cause) = CaBundle::read(bundle) else {
            continue;
        };
        let injector = injector::of(object, inputs);
        let finding = findings
            .report(
                INVALID_CA_BUNDLE,
                bundle,
                "caBundle holds no PEM certificate",
            )
            .label(cause);
        finding.help("set the CA's base64 PEM, or the template variable that holds it");
        match injector {
            // The server refuses what is not base64, before any injector sees it.
            Injector::Ready(annotation) if bundle.str().and_then(decode_base64).is_some() => {
                finding.remedy(Remedy::Remove).severity = Severity::Warning;
                finding.related(annotation.place(), "this replaces it once applied").help(match object.kind() {
                    "CustomResourceDefinition" => {
                        "remove the line: from Kubernetes 1.31 the server refuses the placeholder over an established CRD"
                    }
                    _ => "remove the line: each apply puts the placeholder back, and calls fail until it is replaced",
                });
            }
            Injector::LacksCertificate(annotation) => {
                finding.related(
                    annotation.place(),
                    "no such Certificate is among the inputs, so nothing replaces it",
                );
            }
            Injector::Ignored(annotation, why) => {
                finding.related(
                    annotation.place(),
                    format!("this does not replace it: {why}"),
                );
            }
            _ if client.service().exists() => {
                finding.related(client.service().place(), "calls to this service will fail");
            }
            _ => {}
        }
    }
}
