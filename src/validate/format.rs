//! The forms that Kubernetes wants of names. Each gives what is wrong with a text, or `None`.

pub type TextFormat = fn(&str) -> Option<String>;

const LABEL: &str =
    "must be lower-case letters, digits and '-', and start and end with a letter or digit";
const SUBDOMAIN: &str = "must be lower-case letters, digits, '-' and '.', and each part must start and end with a letter or digit";
const VALUE: &str =
    "must be letters, digits, '-', '_' and '.', and start and end with a letter or digit";
const SEGMENT: &str = "must not be '.' or '..', or contain '/' or '%'";
const KEY: &str = "must be letters, digits, '-', '_' and '.'";
const INITIAL: &str = "must start with a letter";
const LENGTH: &str = "characters, and may have";

/// Whether a fault is in the characters or the length of a name.
pub fn is_name_fault(fault: &str) -> bool {
    is_length_fault(fault)
        || [LABEL, SUBDOMAIN, VALUE, SEGMENT, KEY, INITIAL]
            .iter()
            .any(|form| fault.ends_with(form))
}

pub fn is_length_fault(fault: &str) -> bool {
    fault.contains(LENGTH)
}

fn fault(is_wrong: bool, fault: &str) -> Option<String> {
    is_wrong.then(|| fault.to_owned())
}

pub fn longer_than(text: &str, most: usize) -> Option<String> {
    (text.len() > most).then(|| format!("has {} {LENGTH} {most}", text.len()))
}

/// Whether it starts and ends with an `edge` character, and has only those and `inner` ones between.
fn is_word(text: &str, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|c| edge(c) || inner.contains(c))
}

fn is_lower_word(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), b"-")
}

/// RFC 1123.
pub fn dns_label(text: &str) -> Option<String> {
    fault(!is_lower_word(text), LABEL).or_else(|| longer_than(text, 63))
}

pub fn dns_1035_label(text: &str) -> Option<String> {
    dns_label(text).or_else(|| fault(text.starts_with(|c: char| c.is_ascii_digit()), INITIAL))
}

pub fn dns_subdomain(text: &str) -> Option<String> {
    fault(!text.split('.').all(is_lower_word), SUBDOMAIN).or_else(|| longer_than(text, 253))
}

/// A label's key: `name` or `example.com/name`.
pub fn qualified_name(text: &str) -> Option<String> {
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    let prefix_fault = prefix
        .and_then(dns_subdomain)
        .map(|fault| format!("has a prefix that {fault}"));
    prefix_fault
        .or_else(|| fault(name.is_empty(), "must have a name"))
        .or_else(|| label_value(name))
}

pub fn label_value(text: &str) -> Option<String> {
    fault(
        !text.is_empty() && !is_word(text, u8::is_ascii_alphanumeric, b"-_."),
        VALUE,
    )
    .or_else(|| longer_than(text, 63))
}

/// Anything that can stand in a URL's path, as the names of roles do.
pub fn path_segment(text: &str) -> Option<String> {
    fault(
        matches!(text, "." | "..") || text.contains(['/', '%']),
        SEGMENT,
    )
}

/// A controller's name, such as `example.com/ingress`.
pub fn is_domain_path(text: &str) -> bool {
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&c);
    text.split_once('/').is_some_and(|(domain, path)| {
        dns_subdomain(domain).is_none() && !path.is_empty() && path.bytes().all(is_allowed)
    })
}

/// An IANA service name, as a container's ports have.
pub fn port_name(text: &str) -> Option<String> {
    let has_letter = text.contains(|c: char| c.is_ascii_lowercase());
    longer_than(text, 15)
        .or_else(|| dns_label(text))
        .or_else(|| {
            fault(
                !has_letter,
                "must contain a letter; leave a port's number unquoted",
            )
        })
        .or_else(|| fault(text.contains("--"), "must not contain '--'"))
}

/// A key of a ConfigMap or Secret.
pub fn data_key(text: &str) -> Option<String> {
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || b"-_.".contains(&c);
    fault(text.is_empty() || !text.bytes().all(is_allowed), KEY)
        .or_else(|| {
            fault(
                text == "." || text.starts_with(".."),
                "must not be '.' or start with '..'",
            )
        })
        .or_else(|| longer_than(text, 253))
}

/// An IP address as Kubernetes reads it, which allows leading zeros.
pub fn parse_ip(text: &str) -> Option<std::net::IpAddr> {
    let octet = |part: &str| {
        part.bytes()
            .all(|c| c.is_ascii_digit())
            .then(|| part.parse::<u8>().ok())?
    };
    let octets =
        || <[u8; 4]>::try_from(text.split('.').map(octet).collect::<Option<Vec<u8>>>()?).ok();
    text.parse().ok().or_else(|| octets().map(Into::into))
}

pub fn ip(text: &str) -> Option<String> {
    fault(parse_ip(text).is_none(), "must be an IP address")
}

/// RFC 3339.
pub fn time(text: &str) -> Option<String> {
    let is_valid = crate::model::time::timestamp(text).is_some();
    fault(!is_valid, "must be a time such as 2030-01-31T12:00:00Z")
}
