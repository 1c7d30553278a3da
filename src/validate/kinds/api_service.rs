//! APIService.

use super::{forbid_set, is_set, webhook};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{require_format, required_range};
use crate::validate::format;

pub fn check(api_service: Node<'_>, check: &mut Check<'_, '_>) {
    let (name, spec) = (api_service.at("metadata.name"), api_service.get("spec"));
    if !check.require(spec) {
        return;
    }
    let (group, version) = (spec.get("group"), spec.get("version"));
    require_format(version, format::dns_1035_label, check);
    check.format(group, format::dns_subdomain);
    if version.str().is_some_and(|version| version != "v1") {
        check.require_when(group, "unless version is v1");
    }
    if let (Some(written), Some(version), Some(group)) =
        (name.str(), version.str(), group.str_or(""))
        && written != format!("{version}.{group}")
    {
        check.invalid(
            name,
            format!("must be {version}.{group}, after spec.version and spec.group"),
        );
    }
    required_range(spec.get("groupPriorityMinimum"), 1..=20000, check);
    required_range(spec.get("versionPriority"), 1..=1000, check);
    let (service, bundle, skips) = (
        spec.get("service"),
        spec.get("caBundle"),
        spec.get("insecureSkipTLSVerify"),
    );
    if service.is_absent() {
        forbid_set(bundle, "without a service", check);
        forbid_set(skips, "without a service", check);
    } else {
        webhook::check_service_reference(service, check);
        if is_set(bundle) {
            forbid_set(skips, "beside a caBundle", check);
        }
    }
}
