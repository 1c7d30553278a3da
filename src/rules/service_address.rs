//! An address inside the cluster, in a setting or an argument, must have a port that its Service has.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::graph::ports::{self, PortId};
use super::missing_port::MISSING_PORT;
use super::{Inputs, string_line};
use crate::finding::{Findings, Severity};
use crate::model::{Crd, Node, Object};
use crate::text::list;
use crate::yaml::Kind;

check!(Object, check);

/// A host with a scheme before it, a port after it, or both.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let before = r#"(?:(?<scheme>[a-z0-9]+)://(?:[^ \t\n/@]*@)?|^|[ \t\n"'=,\[])"#;
    let address = r"(?<host>[a-z][a-z0-9.-]*):(?<port>[0-9]{1,5})";
    let url = r"(?<web_scheme>https?)://(?<web_host>[a-z][a-z0-9.-]*\.svc[a-z.]*)/";
    Regex::new(&format!("{before}{address}|{url}")).expect("the pattern is valid")
});

/// How many Services of one name are looked at, which keeps the work linear.
const MOST_NAMESAKES: usize = 32;

struct Address<'a> {
    service: &'a str,
    namespace: &'a str,
    port: i64,
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let may_hold_settings = match object.api {
        Some(_) => object.pod().is_some() || object.is("", "ConfigMap"),
        // A service mesh routes by names and ports of its own.
        None => Crd::of(object).is_none() && !object.group().ends_with(".istio.io"),
    };
    if !may_hold_settings || inputs.bundle.of_kind("", "Service").next().is_none() {
        return;
    }

    for node in object.at("spec").descendants() {
        if is_string_value(node) {
            check_text(node, object, inputs, findings);
        }
    }
    for (_, value) in object.at("data").entries() {
        if is_string_value(value) {
            check_text(value, object, inputs, findings);
        }
    }
}

fn is_string_value(node: Node<'_>) -> bool {
    node.kind() == Kind::String && !node.is_key()
}

fn check_text(node: Node<'_>, object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let text = node.text();
    if !may_hold_address(text) || node.name() == "image" {
        return;
    }
    if node.is_secret() || node.private().is_some() {
        return;
    }

    for (number, line) in text.lines().enumerate() {
        if !may_hold_address(line) || line.trim_start().starts_with(['#', ';']) {
            continue;
        }
        for captures in ADDRESS.captures_iter(line) {
            if let Some(address) = Address::read(&captures, line, object)
                && let Some(service) = service_that_lacks(&address, object, inputs)
            {
                report(node, number, &address, service, findings);
                return;
            }
        }
    }
}

/// A quick test that spares most text from the pattern.
fn may_hold_address(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b':', bytes).any(|at| matches!(bytes.get(at + 1), Some(b'0'..=b'9' | b'/')))
}

impl<'a> Address<'a> {
    /// `None` for a host that is not surely a Service's name.
    fn read(captures: &Captures<'a>, line: &str, user: &'a Object) -> Option<Self> {
        let (host, port) = match captures.name("port") {
            Some(port) => {
                // The digits may be the start of a version, a longer word or a template.
                let is_whole = line[port.end()..]
                    .chars()
                    .next()
                    .is_none_or(|next| next.is_whitespace() || "/\"',;?)]}".contains(next));
                if !is_whole {
                    return None;
                }
                (captures.name("host")?, port.as_str().parse().ok()?)
            }
            None if &captures["web_scheme"] == "https" => (captures.name("web_host")?, 443),
            None => (captures.name("web_host")?, 80),
        };

        let labels: Vec<&str> = host.as_str().split('.').collect();
        let (service, namespace) = match labels[..] {
            [service, namespace] | [service, namespace, "svc", ..] => (service, namespace),
            // With no scheme, a name and a number may be an image and its tag. A custom resource may be read anywhere.
            [service]
                if user.api.is_some() && (captures.name("scheme").is_some() || port >= 1000) =>
            {
                (service, user.namespace())
            }
            _ => return None,
        };

        Some(Self {
            service,
            namespace,
            port,
        })
    }
}

/// The Service that an address names, if it surely has no such port.
fn service_that_lacks<'a>(
    address: &Address<'_>,
    user: &Object,
    inputs: &Inputs<'a>,
) -> Option<&'a Object> {
    let key = ("", "Service", address.namespace, address.service);
    let mut lacking = None;

    for service in inputs.bundle.matching(key).take(MOST_NAMESAKES) {
        if !inputs.are_together(user, service) {
            continue;
        }
        if may_answer(service, address.port) {
            return None;
        }

        // A Service that states no namespace may be in any, so it can excuse an address and not fault it.
        if service.name() == address.service && service.namespace() == address.namespace {
            lacking = Some(service);
        }
    }
    lacking
}

fn may_answer(service: &Object, port: i64) -> bool {
    let spec = service.at("spec");

    // The name of a headless or external Service leads straight to its hosts, on any port.
    let is_direct = spec.get("clusterIP").is("None") || spec.get("type").is("ExternalName");
    let is_unknown = spec.is_open() || spec.get("clusterIP").is_unknown();

    is_direct
        || is_unknown
        || spec.get("ports").is_empty()
        || PortId::Number(port).may_be_on(service)
}

fn report(
    node: Node<'_>,
    line: usize,
    address: &Address<'_>,
    service: &Object,
    findings: &mut Findings<'_>,
) {
    let own = ports::declared(service);
    let numbers: Vec<&str> = own.iter().map(|port| port.get("port").text()).collect();

    let message = format!(
        "an address here names port {} of {}, which has no such port",
        address.port, service.identity
    );
    let finding = findings.report(MISSING_PORT, node, message);
    string_line::point_at(finding, node, line);
    finding
        .level(Severity::Warning)
        .related(service.at("spec.ports").place(), "these are its ports")
        .help(format!("use port {}", list(&numbers, "or")));
}
