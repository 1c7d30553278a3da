//! The string formats that the server checks. It ignores any other.

use super::pattern;
use crate::model::{decode_base64, time};
use crate::validate::check::Check;
use crate::validate::format;

type Test = fn(&str) -> bool;

/// The test for a format, and what it wants in words.
pub fn named(name: &str, check: &Check<'_, '_>) -> Option<(Test, &'static str)> {
    Some(match name.replace('-', "").as_str() {
        "bsonobjectid" => (|text| is_hex(text, 24), "24 hexadecimal digits"),
        "uri" => (is_uri, "an absolute URI or path"),
        "email" => (is_email, "an email address"),
        "hostname" => (is_hostname, "a host name"),
        "ipv4" => (
            |text| format::parse_ip(text).is_some() && text.contains('.'),
            "an IPv4 address",
        ),
        "ipv6" => (
            |text| format::parse_ip(text).is_some() && text.contains(':'),
            "an IPv6 address",
        ),
        "cidr" => (is_cidr, "a CIDR range such as 10.0.0.0/8"),
        "mac" => (is_mac, "a MAC address"),
        "uuid" => (|text| is_uuid(text, "[0-9a-f]", "[0-9a-f]"), "a UUID"),
        "uuid3" => (|text| is_uuid(text, "3", "[0-9a-f]"), "a version 3 UUID"),
        "uuid4" => (|text| is_uuid(text, "4", "[89ab]"), "a version 4 UUID"),
        "uuid5" => (|text| is_uuid(text, "5", "[89ab]"), "a version 5 UUID"),
        "isbn" => (|text| is_isbn(text, 10) || is_isbn(text, 13), "an ISBN"),
        "isbn10" => (|text| is_isbn(text, 10), "an ISBN of 10 digits"),
        "isbn13" => (|text| is_isbn(text, 13), "an ISBN of 13 digits"),
        "creditcard" => (is_card_number, "a credit card number"),
        "ssn" => (
            |text| fits(r"^\d{3}[- ]\d\d[- ]\d{4}$", text),
            "a US social security number",
        ),
        "hexcolor" => (
            |text| fits("^#?([[:xdigit:]]{3}){1,2}$", text),
            "a colour such as #00ff80",
        ),
        "rgbcolor" => (is_rgb, "a colour such as rgb(0,255,128)"),
        "byte" => (
            |text| !text.is_empty() && !text.contains('\n') && decode_base64(text).is_some(),
            "base64",
        ),
        "password" => (|_| true, "a string"),
        "date" => (is_date, "a date such as 2030-01-31"),
        "datetime" => (is_date_time, "a time such as 2030-01-31T12:00:00Z"),
        "duration" => (is_duration, "a duration such as 1h30m"),
        // 1.34 knows these two, and does not yet apply them.
        "k8sshortname" if check.since(35) => {
            (|text| format::dns_label(text).is_none(), "a DNS label")
        }
        "k8slongname" if check.since(35) => (
            |text| format::dns_subdomain(text).is_none(),
            "a DNS subdomain",
        ),
        _ => return None,
    })
}

fn fits(form: &str, text: &str) -> bool {
    pattern::is_match(form, text) != Some(false)
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|c| c.is_ascii_hexdigit())
}

fn is_uri(text: &str) -> bool {
    let has_bad_escape = |path: &str| {
        path.split('%')
            .skip(1)
            .any(|rest| !rest.get(..2).is_some_and(|s| is_hex(s, 2)))
    };
    let before_query = text.split('?').next().unwrap_or_default();
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .bytes()
                .all(|c| c.is_ascii_alphanumeric() || b"+-.".contains(&c))
    };
    !text.contains(|c: char| c.is_ascii_control())
        && match before_query
            .split_once(':')
            .filter(|(scheme, _)| is_scheme(scheme))
        {
            Some((_, rest)) if rest.starts_with('/') => {
                let authority = rest
                    .strip_prefix("//")
                    .and_then(|rest| rest.split('/').next())
                    .unwrap_or_default();
                let port = authority
                    .rsplit(['@', ']'])
                    .next()
                    .and_then(|host| host.rsplit_once(':'));
                !has_bad_escape(rest)
                    && !authority.contains([' ', '\\', '^', '`', '{', '|', '}', '#'])
                    && port.is_none_or(|(_, port)| port.bytes().all(|c| c.is_ascii_digit()))
            }
            Some(_) => true,
            None => text == "*" || text.starts_with('/') && !has_bad_escape(before_query),
        }
}

/// Only a bare address is judged closely: names, quotes and comments allow nearly anything.
fn is_email(text: &str) -> bool {
    let is_atoms = |part: &str| {
        part.split('.')
            .all(|atom| !atom.is_empty() && !atom.contains([' ', '@', ',']))
    };
    text.trim().split_once('@').is_some_and(|(user, domain)| {
        text.contains(['<', '"', '(', ':']) || is_atoms(user) && is_atoms(domain.trim_start())
    })
}

fn is_hostname(text: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii() || "$+<=>^`|~".contains(c);
    let is_label = |label: &str| {
        label.starts_with(is_letter)
            && label.len() < 64
            && label.chars().all(|c| is_letter(c) || c == '-')
    };
    text.len() < 256
        && match text.rsplit_once('.') {
            // The server lets a name with no dot have a hyphen only as its second character.
            None => is_label(text) && !text.chars().skip(2).any(|c| c == '-'),
            Some((labels, top)) => {
                labels
                    .split('.')
                    .all(|label| is_label(label) && !label.ends_with('-'))
                    && (2..64).contains(&top.len())
                    && top.chars().all(char::is_alphabetic)
            }
        }
}

fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, bits)| {
        let most = if address.contains(':') { 128 } else { 32 };
        format::parse_ip(address).is_some()
            && !bits.starts_with('+')
            && bits.parse().is_ok_and(|n: u8| n <= most)
    })
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)]
        .into_iter()
        .any(|(joint, width)| {
            text.split(joint).all(|part| is_hex(part, width))
                && matches!(text.split(joint).count() * width, 12 | 16 | 40)
        })
}

fn is_uuid(text: &str, version: &str, variant: &str) -> bool {
    let hex = "[0-9a-f]";
    fits(
        &format!(
            "(?i)^{hex}{{8}}-?{hex}{{4}}-?{version}{hex}{{3}}-?{variant}{hex}{{3}}-?{hex}{{12}}$"
        ),
        text,
    )
}

fn is_isbn(text: &str, length: usize) -> bool {
    let digit = |(at, c): (usize, char)| {
        if (length, at, c) == (10, 9, 'X') {
            Some(10)
        } else {
            c.to_digit(10)
        }
    };
    let digits: Option<Vec<u32>> = text
        .chars()
        .filter(|c| *c != '-' && !c.is_ascii_whitespace())
        .enumerate()
        .map(digit)
        .collect();
    digits
        .filter(|digits| digits.len() == length)
        .is_some_and(|digits| match length {
            10 => {
                digits
                    .iter()
                    .zip(1..)
                    .map(|(digit, weight)| digit * weight)
                    .sum::<u32>()
                    % 11
                    == 0
            }
            _ => {
                digits
                    .iter()
                    .zip([1, 3].iter().cycle())
                    .map(|(digit, weight)| digit * weight)
                    .sum::<u32>()
                    % 10
                    == 0
            }
        })
}

fn is_card_number(text: &str) -> bool {
    let digits = text.chars().rev().filter_map(|c| c.to_digit(10));
    let weighted = digits
        .clone()
        .zip([1, 2].iter().cycle())
        .map(|(digit, weight)| digit * weight);
    (13..=16).contains(&digits.count()) && weighted.map(|n| n / 10 + n % 10).sum::<u32>() % 10 == 0
}

fn is_rgb(text: &str) -> bool {
    let parts = text
        .strip_prefix("rgb(")
        .and_then(|rest| rest.strip_suffix(')'))
        .map(|inner| inner.split(','));
    parts.is_some_and(|mut parts| {
        parts.clone().count() == 3 && parts.all(|part| part.trim().parse::<u8>().is_ok())
    })
}

fn is_date(text: &str) -> bool {
    time::date(text).is_some()
}

fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let clock = r"^([01]\d|2[0-3])(:[0-5]\d){2}(.\d+)?([Zz]|[+-]\d\d:\d\d)$";
    parts.next().is_some_and(is_date) && parts.next().is_some_and(|time| fits(clock, time))
}

/// Go's form, or any text that holds a number with a unit, such as "3 days".
fn is_duration(text: &str) -> bool {
    let short = r"(ns|us|µs|μs|ms|s|m|h|hr|d|w|wk)([^a-zµ]|$)";
    let long = "nano|micro|milli|sec|min|hour|day|week";
    matches!(text, "0" | "+0" | "-0") || fits(&format!(r"(?i)\d\.?\s*({short}|{long})"), text)
}
