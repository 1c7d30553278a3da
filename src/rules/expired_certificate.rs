//! The certificates in a caBundle must still be valid.

use super::Inputs;
use super::injector::{self, Injector};
use crate::finding::{Findings, Severity, rule};
use crate::model::Object;
use crate::model::certificate::CaBundle;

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
        findings
            .add(EXPIRED_CERTIFICATE, client.ca_bundle(), message)
            .level(severity)
            .help("replace it with the CA's current certificate");
    }
}
