//! The certificates in a caBundle must still be valid.

use super::injector::{self, Injector};
use super::{Inputs, writers};
use crate::finding::{Findings, Severity, rule};
use crate::model::certificate::CaBundle;
use crate::model::{Node, Object};

rule!(pub EXPIRED_CERTIFICATE = "expired-certificate", Error);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for client in object.webhook_clients() {
        let CaBundle::Certificates(certificates) = CaBundle::read(client.ca_bundle()) else {
            continue;
        };
        let expired = certificates
            .iter()
            .filter(|certificate| certificate.has_expired());
        let Some(last) = expired
            .clone()
            .max_by_key(|certificate| certificate.expires)
        else {
            continue;
        };
        let is_fatal = expired.count() == certificates.len()
            && !matches!(injector::of(object, inputs), Injector::Ready(_));
        let severity = if is_fatal {
            Severity::Error
        } else {
            Severity::Warning
        };
        let message = format!(
            "the certificate {} in caBundle expired on {}",
            last.subject, last.expiry_date
        );
        let finding = findings
            .add(EXPIRED_CERTIFICATE, client.ca_bundle(), message)
            .level(severity)
            .help("replace it with the CA's current certificate");

        if let Some(rule) = rule_to_replace(object, client.service(), inputs) {
            finding
                .downgrade("unless its controller puts in a CA of its own")
                .related(rule.place(), "this lets it do so");
        }
    }
}

/// The rule that lets the controller behind a Service change this object. Many make their own CA when they start.
fn rule_to_replace<'a>(
    object: &Object,
    service: Node<'_>,
    inputs: &Inputs<'a>,
) -> Option<Node<'a>> {
    let namespace = service.get("namespace").str()?;
    let rules = writers::rules_to_change(object.api?.plural, namespace, inputs);

    rules.into_iter().find(|rule| {
        let names = rule.get("resourceNames");
        names.is_empty() || names.strings().any(|name| name == object.name())
    })
}
