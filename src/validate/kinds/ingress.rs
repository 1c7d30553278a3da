//! Ingress, in its v1 and its beta form, and IngressClass.

use super::{is_set, kind_and_name, port_number_or_name};
use crate::model::{Node, Object};
use crate::validate::check::Check;
use crate::validate::fields::{optional_format, optional_one_of, require_format};
use crate::validate::{MISSING_FIELD, format};

pub fn check(ingress: &Object, is_v1: bool, check: &mut Check<'_, '_>) {
    let spec = ingress.at("spec");
    let default_field = if is_v1 { "defaultBackend" } else { "backend" };
    if spec.get(default_field).exists() {
        backend(spec.get(default_field), is_v1, check);
    } else if spec.get(default_field).is_absent() {
        check.require_when(
            spec.get("rules"),
            &format!("when there is no {default_field}"),
        );
    }
    for rule in spec.get("rules").items() {
        let name = rule.get("host");
        check.format(name, |name| {
            format::parse_ip(name)
                .map(|_| "must not be an IP address".into())
                .or(host(name))
        });
        let paths = rule.at("http.paths");
        let is_checked = is_v1 || name.str_or("").is_some_and(|name| !name.contains('*'));
        if is_checked && rule.get("http").exists() && check.require(paths) {
            paths.items().for_each(|entry| path(entry, is_v1, check));
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts")
            .items()
            .for_each(|name| require_format(name, host, check));
        if is_v1 {
            check.format(tls.get("secretName"), format::dns_subdomain);
        }
    }
    let (class, annotation) = (
        spec.get("ingressClassName"),
        ingress.annotation("kubernetes.io/ingress.class"),
    );
    optional_format(class, format::dns_subdomain, check);
    match class.str().zip(annotation.str()) {
        Some((class, annotated)) if class != annotated => {
            _ = check.invalid(annotation, "must equal ingressClassName")
        }
        Some(_) if check.before(27) => {
            check.forbid(annotation, "beside ingressClassName before Kubernetes 1.27")
        }
        _ => {}
    }
}

fn host(name: &str) -> Option<String> {
    match name.strip_prefix("*.") {
        None if name.contains('*') => {
            Some("may have '*' only as its whole first part, as in *.example.com".to_owned())
        }
        rest => {
            format::dns_subdomain(rest.unwrap_or(name)).or_else(|| format::longer_than(name, 253))
        }
    }
}

fn path(entry: Node<'_>, is_v1: bool, check: &mut Check<'_, '_>) {
    let (path, kind) = (entry.get("path"), entry.get("pathType"));
    if is_v1 && kind.is_absent() {
        check.missing(kind, "").help("Prefix is the usual choice");
    }
    optional_one_of(kind, &["Exact", "Prefix", "ImplementationSpecific"], check);
    check.format(path, |path| {
        (!path.starts_with('/')).then(|| "must start with '/'".to_owned())
    });
    if let Some(kind @ ("Exact" | "Prefix")) = kind.str() {
        check.require_when(path, &format!("when pathType is {kind}"));
        check.format(path, |path| {
            let inner = ["//", "/./", "/../", "%2f", "%2F"]
                .into_iter()
                .find(|part| path.contains(part));
            let last = ["/..", "/."].into_iter().find(|part| path.ends_with(part));
            inner
                .map(|part| format!("must not contain '{part}'"))
                .or(last.map(|part| format!("must not end in '{part}'")))
        });
    }
    backend(entry.get("backend"), is_v1, check);
}

fn backend(backend: Node<'_>, is_v1: bool, check: &mut Check<'_, '_>) {
    let (service, resource) = (backend.get("service"), backend.get("resource"));
    if is_v1 {
        check.exactly_one(backend, &["service", "resource"]);
    } else if resource.is_absent() {
        require_format(backend.get("serviceName"), format::dns_1035_label, check);
        check.require(backend.get("servicePort"));
        port_number_or_name(backend.get("servicePort"), check);
    } else if is_set(backend.get("serviceName")) || is_set(backend.get("servicePort")) {
        check.forbid(resource, "beside serviceName or servicePort");
    }
    if resource.is_map() {
        typed_reference(resource, check);
    }
    if service.is_map() {
        let name_format = if check.before(36) {
            format::dns_1035_label
        } else {
            format::dns_label
        };
        require_format(service.get("name"), name_format, check);
        let port = service.get("port");
        let (name, number) = (port.get("name"), port.get("number"));
        check.format(name, format::port_name);
        if is_set(name) && is_set(number) {
            check.invalid(port, "may set only one of name and number");
        } else if name.is_empty() && number.is_absent() {
            check.error(MISSING_FIELD, port, "port needs one of name or number");
        } else if name.is_empty() {
            check.range(number, 1..=65535);
        }
    }
}

fn typed_reference(reference: Node<'_>, check: &mut Check<'_, '_>) {
    optional_format(reference.get("apiGroup"), format::dns_subdomain, check);
    kind_and_name(reference, check);
}

pub fn check_class(spec: Node<'_>, check: &mut Check<'_, '_>) {
    require_format(spec.get("controller"), controller_name, check);
    let parameters = spec.get("parameters");
    if parameters.is_map() {
        let (scope, namespace) = (parameters.get("scope"), parameters.get("namespace"));
        typed_reference(parameters, check);
        optional_one_of(scope, &["Cluster", "Namespace"], check);
        match scope.str_or("Cluster") {
            Some("Namespace") => require_format(namespace, format::dns_label, check),
            Some("Cluster") => check.forbid(namespace, "unless scope is Namespace"),
            _ => {}
        }
    }
}

fn controller_name(name: &str) -> Option<String> {
    match format::is_domain_path(name) {
        true => format::longer_than(name, 250),
        false => Some("must be a domain and a path, as in example.com/ingress".to_owned()),
    }
}
