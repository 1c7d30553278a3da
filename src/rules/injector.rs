//! The controllers that fill in a caBundle after it is applied.

use super::Inputs;
use crate::model::{INJECT_CA_FROM, Node, Object, variable};

pub enum Injector<'a> {
    None,
    /// The annotation that asks for it.
    Ready(Node<'a>),
    /// The annotation names a Certificate that the inputs lack.
    LacksCertificate(Node<'a>),
    /// The annotation has no effect, and why.
    Ignored(Node<'a>, &'static str),
}

pub fn of<'a>(object: &'a Object, inputs: &Inputs<'_>) -> Injector<'a> {
    let asked = [
        from_certificate(object.annotation(INJECT_CA_FROM), inputs),
        from_secret(
            object.annotation("cert-manager.io/inject-ca-from-secret"),
            inputs,
        ),
        switch(
            object.annotation("cert-manager.io/inject-apiserver-ca"),
            false,
        ),
        switch(
            object.annotation("service.beta.openshift.io/inject-cabundle"),
            true,
        ),
        match switch(
            object.annotation("service.alpha.openshift.io/inject-cabundle"),
            true,
        ) {
            Injector::Ready(annotation) if object.kind() != "APIService" => Injector::Ignored(
                annotation,
                "OpenShift reads only the service.beta annotation on this kind",
            ),
            other => other,
        },
    ];
    let rank = |injector: &Injector<'_>| match injector {
        Injector::Ready(_) => 0,
        Injector::LacksCertificate(_) => 1,
        Injector::Ignored(..) => 2,
        Injector::None => 3,
    };
    asked.into_iter().min_by_key(rank).unwrap_or(Injector::None)
}

fn switch(annotation: Node<'_>, takes_any_case: bool) -> Injector<'_> {
    let text = annotation.text();
    let is_on =
        variable::may_equal(text, "true") || takes_any_case && text.eq_ignore_ascii_case("true");
    match annotation.exists() {
        _ if is_on => Injector::Ready(annotation),
        true => Injector::Ignored(annotation, "only the value \"true\" asks for a CA"),
        false if annotation.is_unknown() => Injector::Ready(annotation),
        false => Injector::None,
    }
}

fn from_certificate<'a>(annotation: Node<'a>, inputs: &Inputs<'_>) -> Injector<'a> {
    let is_supplied = match source(annotation) {
        _ if annotation.is_empty() => return Injector::None,
        Some((namespace, name)) => {
            let is_meant = |certificate: &Object| {
                variable::may_equal(certificate.name(), name)
                    && (certificate.namespace().is_empty()
                        || variable::may_equal(certificate.namespace(), namespace))
            };
            !inputs.is_whole()
                || inputs
                    .bundle
                    .find(("cert-manager.io", "Certificate", namespace, name))
                    .is_some()
                || inputs
                    .bundle
                    .of_kind("cert-manager.io", "Certificate")
                    .any(is_meant)
        }
        None => may_be_filled(annotation),
    };
    if is_supplied {
        Injector::Ready(annotation)
    } else {
        Injector::LacksCertificate(annotation)
    }
}

fn from_secret<'a>(annotation: Node<'a>, inputs: &Inputs<'_>) -> Injector<'a> {
    let refuses = |secret: &Object| {
        let consent = secret.annotation("cert-manager.io/allow-direct-injection");
        !matches!(switch(consent, false), Injector::Ready(_))
    };
    match source(annotation) {
        _ if annotation.is_empty() => Injector::None,
        _ if may_be_filled(annotation) => Injector::Ready(annotation),
        None => Injector::Ignored(
            annotation,
            "cert-manager needs the Secret as namespace/name",
        ),
        Some((namespace, name)) => {
            let mut secrets = inputs.bundle.matching(("", "Secret", namespace, name));
            let is_there = secrets
                .clone()
                .any(|secret| secret.name() == name && secret.namespace() == namespace);
            match is_there && secrets.all(refuses) {
                true => Injector::Ignored(
                    annotation,
                    "that Secret lacks cert-manager.io/allow-direct-injection: \"true\"",
                ),
                false => Injector::Ready(annotation),
            }
        }
    }
}

/// The namespace and name that cert-manager reads a CA from.
fn source(annotation: Node<'_>) -> Option<(&str, &str)> {
    annotation
        .text()
        .split_once('/')
        .filter(|(namespace, name)| !namespace.is_empty() && !name.is_empty())
}

fn may_be_filled(annotation: Node<'_>) -> bool {
    annotation.is_unknown() || variable::is_in(annotation.text())
}
