//! How the API server reaches a webhook.

use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::{INVALID_VALUE, format};

/// A `clientConfig`, of an admission or a conversion webhook.
pub fn check_client_config(config: Node<'_>, check: &mut Check<'_, '_>) {
    check.exactly_one(config, &["url", "service"]);
    let (url, service) = (config.get("url"), config.get("service"));
    // The URL is not shown, as it may hold a password.
    if let Some(fault) = url.str().and_then(url_fault) {
        check.error(INVALID_VALUE, url, format!("url {fault}"));
    }
    if service.is_map() {
        check_service_reference(service, check);
        check.format(service.get("path"), service_path);
    }
}

pub fn check_service_reference(service: Node<'_>, check: &mut Check<'_, '_>) {
    check.require(service.get("name"));
    check.require(service.get("namespace"));
    check.range(service.get("port"), 1..=65535);
}

fn url_fault(url: &str) -> Option<&'static str> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let Some((_, rest)) = url
        .split_once("://")
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https"))
    else {
        return Some("must start with https://");
    };
    let host = rest.split('/').next().unwrap_or_default();
    let port = host
        .rsplit(']')
        .next()
        .and_then(|end| end.rsplit_once(':'))
        .map_or("", |(_, port)| port);
    let is_escape = |after: &str| {
        after
            .get(..2)
            .is_some_and(|code| code.bytes().all(|c| c.is_ascii_hexdigit()))
    };
    let is_malformed = host.contains([' ', '{', '}', '|', '\\', '^', '`'])
        || !port.bytes().all(|c| c.is_ascii_digit())
        || rest.contains(|c: char| c.is_ascii_control())
        || !rest.split('%').skip(1).all(is_escape);
    [
        (host.is_empty(), "must have a host"),
        (host.contains('@'), "must not have a user or password"),
        (!query.is_empty(), "must not have a query"),
        (!fragment.is_empty(), "must not have a fragment"),
        (is_malformed, "is not a valid URL"),
    ]
    .into_iter()
    .find_map(|(is_wrong, fault)| is_wrong.then_some(fault))
}

fn service_path(path: &str) -> Option<String> {
    let Some(steps) = path.strip_prefix('/') else {
        return Some("must start with '/'".to_owned());
    };
    steps.split_terminator('/').find_map(|step| match step {
        "" => Some("must not contain '//'".to_owned()),
        _ => format::dns_subdomain(step).map(|fault| format!("has a segment that {fault}")),
    })
}
