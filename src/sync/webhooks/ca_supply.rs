//! Judges whether a new webhook, written as planned, will get a CA certificate. Its siblings are the webhooks in ours,
//! the user's copy of upstream, that call the same server.
//!
//! The webhook passes if it has a `caBundle`, skips verification, or has an annotation that asks an injector such as
//! cert-manager to fill the `caBundle` in. It also passes if a sibling works with the same settings, or if nothing
//! suggests that it needs a `caBundle` from these files.

use serde_json::Value;

use super::settings::Setting;
use crate::diff::{CaField, NewWebhook, Sibling, Webhook};
use crate::model::certificate::CaBundle;
use crate::model::{CA_INJECTORS, INJECT_CA_FROM, Object, variable};
use crate::sync::destination::Destination;
use crate::sync::scope::Scope;

/// A new webhook as it would be written: upstream's, with our settings in place of its own CA fields.
pub struct ConfiguredWebhook<'a> {
    pub webhook: &'a NewWebhook<'a>,
    pub settings: &'a [Setting],
    pub destination: Destination<'a>,
}

impl ConfiguredWebhook<'_> {
    pub fn gets_ca(&self, siblings: &[&Sibling<'_>], scope: &Scope<'_>) -> bool {
        if self.has_bundle() || self.skips_verifying() || self.has_working_injector(scope) {
            return true;
        }

        // A sibling that works with the same settings and no CA gets its CA from outside these files.
        if siblings
            .iter()
            .any(|sibling| self.is_equipped_like(sibling.ours))
        {
            return true;
        }

        !self.needs_ca_from_us()
    }

    /// Our setting for a field. `None` where upstream's stays.
    fn setting(&self, field: CaField) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.field == field)
    }

    fn has_bundle(&self) -> bool {
        match self.setting(CaField::Bundle) {
            Some(setting) => setting.value.is_some(),
            None => holds_ca(self.webhook.upstream),
        }
    }

    /// Whether upstream's `caBundle` stays and is not empty. If it holds no CA, it is a placeholder such as `Cg==`.
    fn keeps_upstream_bundle(&self) -> bool {
        let upstream_bundle = self.webhook.upstream.get(CaField::Bundle);
        self.setting(CaField::Bundle).is_none() && !upstream_bundle.is_empty()
    }

    fn skips_verifying(&self) -> bool {
        let upstream_switch = self.webhook.upstream.get(CaField::SkipVerify);
        self.setting(CaField::SkipVerify).is_none() && upstream_switch.is_true()
    }

    /// The text of an injector's annotation on the object that the webhook will be in. It is empty if there is none.
    fn injector_source(&self, annotation: &'static str) -> &str {
        if let Destination::Within(ours) = self.destination {
            return ours.annotation(annotation).text();
        }

        let Some(setting) = self.setting(CaField::Injector(annotation)) else {
            return self.webhook.upstream.object.annotation(annotation).text();
        };
        let text = setting.value.as_ref().and_then(Value::as_str);
        text.unwrap_or_default()
    }

    fn has_working_injector(&self, scope: &Scope<'_>) -> bool {
        for annotation in CA_INJECTORS {
            let source = self.injector_source(annotation);
            if source.is_empty() {
                continue;
            }

            let has_nothing_to_inject =
                annotation == INJECT_CA_FROM && lacks_certificate(source, scope);
            if !has_nothing_to_inject {
                return true;
            }
        }
        false
    }

    /// Whether a webhook of ours has the same injectors as the new webhook and no CA, and either both or neither have a
    /// placeholder.
    fn is_equipped_like(&self, ours: Webhook<'_>) -> bool {
        for annotation in CA_INJECTORS {
            if ours.object.annotation(annotation).text() != self.injector_source(annotation) {
                return false;
            }
        }

        let has_placeholder = !ours.get(CaField::Bundle).is_empty();
        !holds_ca(ours) && has_placeholder == self.keeps_upstream_bundle()
    }

    /// Whether upstream counts on an injector, or the webhook needs a `caBundle` and ours sets that field for other
    /// webhooks.
    fn needs_ca_from_us(&self) -> bool {
        let upstream = self.webhook.upstream;

        let is_injected_upstream = CA_INJECTORS
            .iter()
            .any(|annotation| upstream.object.annotation(annotation).exists());
        if is_injected_upstream {
            return true;
        }

        // A URL with no caBundle is verified against the system's roots.
        let needs_bundle = self.keeps_upstream_bundle() || upstream.client.service().exists();
        needs_bundle && self.webhook.ours_sets_bundles
    }
}

/// Whether a webhook's `caBundle` has certificates, or an expression or variable that may give them.
fn holds_ca(webhook: Webhook<'_>) -> bool {
    let bundle = webhook.get(CaField::Bundle);
    if variable::is_in(bundle.text()) {
        return true;
    }

    matches!(
        CaBundle::read(bundle),
        CaBundle::Certificates(_) | CaBundle::Unknown
    )
}

/// Whether `source`, as `namespace/name`, is a Certificate that upstream has and ours does not.
fn lacks_certificate(source: &str, scope: &Scope<'_>) -> bool {
    let name = source.rsplit('/').next().unwrap_or_default();

    for only_upstream in &scope.comparison.removed {
        let object = &only_upstream[0];
        if object.is("cert-manager.io", "Certificate") && goes_by(object, name, scope) {
            return true;
        }
    }
    false
}

/// Whether an object of upstream's has this name, or would have it in ours.
fn goes_by(upstream: &Object, name: &str, scope: &Scope<'_>) -> bool {
    if upstream.name() == name {
        return true;
    }
    scope
        .mapper
        .is_some_and(|mapper| mapper.name(upstream) == name)
}
