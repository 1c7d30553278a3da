//! The places where the API server calls out: conversion webhooks, admission webhooks and aggregated APIs.

use super::{Node, Object};

/// Names the cert-manager Certificate whose CA is to be filled in, as `namespace/name`.
pub const INJECT_CA_FROM: &str = "cert-manager.io/inject-ca-from";

/// The annotations that ask a controller to fill in an object's caBundles.
pub const CA_INJECTORS: [&str; 5] = [
    INJECT_CA_FROM,
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
    "service.alpha.openshift.io/inject-cabundle",
];

#[derive(Clone, Copy)]
pub struct WebhookClient<'a> {
    /// The admission webhook's name. Empty for the others, of which an object has one.
    pub name: &'a str,
    /// The mapping that holds `caBundle`, and `service` or `url`.
    pub config: Node<'a>,
}

impl<'a> WebhookClient<'a> {
    pub fn ca_bundle(self) -> Node<'a> {
        self.config.get("caBundle")
    }

    pub fn service(self) -> Node<'a> {
        self.config.get("service")
    }
}

impl Object {
    pub fn is_webhook_configuration(&self) -> bool {
        matches!(
            self.kind(),
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration"
        ) && self.group() == "admissionregistration.k8s.io"
    }

    pub fn webhook_clients(&self) -> Vec<WebhookClient<'_>> {
        if self.is_webhook_configuration() {
            let webhooks = self.at("webhooks").items();
            return webhooks
                .map(|webhook| WebhookClient {
                    name: webhook.get("name").text(),
                    config: webhook.get("clientConfig"),
                })
                .collect();
        }
        let places: &[&str] = match (self.kind(), self.group()) {
            ("CustomResourceDefinition", "apiextensions.k8s.io") => &[
                "spec.conversion.webhook.clientConfig",
                "spec.conversion.webhookClientConfig",
            ],
            ("APIService", "apiregistration.k8s.io") => &["spec"],
            _ => &[],
        };
        let configs = places
            .iter()
            .map(|keys| self.at(keys))
            .filter(|config| config.is_map());
        configs
            .map(|config| WebhookClient { name: "", config })
            .collect()
    }
}
