//! Conversion between a CRD's versions.

use crate::model::Crd;
use crate::validate::check::Check;
use crate::validate::fields::require_one_of;
use crate::validate::format;

pub fn check(crd: Crd<'_>, check: &mut Check<'_, '_>) {
    let conversion = crd.object.at("spec.conversion");
    if !conversion.is_map() {
        return;
    }
    let strategy = conversion.get("strategy");
    let (config, reviews) = if crd.is_v1beta1() {
        (
            conversion.get("webhookClientConfig"),
            conversion.get("conversionReviewVersions"),
        )
    } else {
        (
            conversion.at("webhook.clientConfig"),
            conversion.at("webhook.conversionReviewVersions"),
        )
    };
    require_one_of(strategy, &["None", "Webhook"], check);
    if strategy.is("None") {
        for field in [config, reviews]
            .into_iter()
            .filter(|field| field.is_map() || field.len() > 0)
        {
            check.forbid(field, "unless strategy is Webhook");
        }
    }
    if !strategy.is("Webhook") {
        return;
    }
    if check.require_when(config, "when strategy is Webhook") {
        crate::validate::kinds::webhook::check_client_config(config, check);
    }
    if crd.is_v1beta1()
        && !crd.prunes()
        && !crd.object.at("spec.preserveUnknownFields").is_unknown()
    {
        check.invalid(strategy, "needs preserveUnknownFields: false");
    }
    if !crd.is_v1beta1() {
        check.require_when(reviews, "when strategy is Webhook");
    }
    check.unique(reviews.items());
    reviews
        .items()
        .for_each(|version| check.format(version, format::dns_1035_label));
    if reviews.len() > 0
        && reviews.is_fully_known()
        && !reviews
            .strings()
            .any(|name| matches!(name, "v1" | "v1beta1"))
    {
        check.invalid(reviews, "must include v1 or v1beta1");
    }
}
