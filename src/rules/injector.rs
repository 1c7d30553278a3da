//! The controllers that fill in a caBundle after it is applied.

use super::Inputs;
use crate::model::{Node, Object};

pub const FROM_CERTIFICATE: &str = "cert-manager.io/inject-ca-from";

pub enum Injector<'a> {
    None,
    /// The annotation that asks for it.
    Ready(Node<'a>),
    /// The annotation names a Certificate that the inputs lack.
    LacksCertificate(Node<'a>),
}

pub fn of<'a>(object: &'a Object, inputs: &Inputs<'_>) -> Injector<'a> {
    let switches = [
        "cert-manager.io/inject-apiserver-ca",
        "service.beta.openshift.io/inject-cabundle",
        "service.alpha.openshift.io/inject-cabundle",
    ];
    let is_on = |node: &Node<'_>| node.is_unknown() || node.text().eq_ignore_ascii_case("true");
    let from_secret = object.annotation("cert-manager.io/inject-ca-from-secret");
    let unconditional = switches.map(|key| object.annotation(key)).into_iter().find(is_on);
    if let Some(annotation) = unconditional.or((!from_secret.is_empty()).then_some(from_secret)) {
        return Injector::Ready(annotation);
    }
    let annotation = object.annotation(FROM_CERTIFICATE);
    if annotation.is_empty() {
        return Injector::None;
    }
    let is_supplied = match annotation.text().split_once('/') {
        Some(_) if !inputs.is_whole() => true,
        Some((namespace, name)) => inputs.bundle.find(("cert-manager.io", "Certificate", namespace, name)).is_some(),
        None => annotation.is_unknown(),
    };
    if is_supplied { Injector::Ready(annotation) } else { Injector::LacksCertificate(annotation) }
}
