//! URLs, IP addresses and CIDRs.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;

use super::super::value::Value::{Bool, Cidr, Int, Ip, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};

pub struct Url {
    pub text: String,
    scheme: String,
    host: String,
    path: String,
}

impl Url {
    /// An absolute URL or an absolute path. Go's rules for unusual hosts and escapes are left unchecked.
    pub fn parse(text: &str) -> Evaluated<Option<Self>> {
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        };
        let (scheme, rest) = text
            .split_once(':')
            .filter(|(scheme, _)| is_scheme(scheme))
            .unwrap_or(("", text));
        if text.contains(|c: char| c.is_ascii_control())
            || scheme.is_empty() && !rest.starts_with('/') && rest != "*"
        {
            return Ok(None);
        }
        let rest = rest.split(['?', '#']).next().unwrap_or_default();
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", if rest.starts_with('/') { rest } else { "" }),
        };
        let host = authority.rsplit('@').next().unwrap_or_default();
        let url = Self {
            text: text.into(),
            scheme: scheme.to_ascii_lowercase(),
            host: host.into(),
            path: path.into(),
        };
        if host.contains('%') || path.is_empty() && text.contains('#') {
            return Err(LACKING);
        }
        let is_valid = !authority.contains([' ', '{', '}', '|', '\\', '^', '`'])
            && url.host_and_port().1.bytes().all(|c| c.is_ascii_digit());
        Ok((is_valid && unescape(path).is_some()).then_some(url))
    }

    /// Go leaves out a pair that has a semicolon or a bad escape.
    fn query(&self) -> Value {
        let query = self
            .text
            .split('#')
            .next()
            .and_then(|rest| rest.split_once('?'))
            .map_or("", |(_, query)| query);
        let decoded = |text: &str| {
            Some(Rc::from(String::from_utf8_lossy(&unescape(
                &text.replace('+', " "),
            )?)))
        };
        let mut values: BTreeMap<Rc<str>, Vec<Value>> = BTreeMap::new();
        for pair in query
            .split('&')
            .filter(|pair| !pair.is_empty() && !pair.contains(';'))
        {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some((key, value)) = decoded(key).zip(decoded(value)) {
                values.entry(key).or_default().push(Text(value));
            }
        }
        Value::map_of_texts(
            values
                .into_iter()
                .map(|(key, values)| (key, Value::List(values.into()))),
        )
    }

    /// The path as it was written if that is a valid way to escape it, and otherwise escaped afresh.
    fn escaped_path(&self) -> Option<String> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~$&+,/:;=@".contains(&byte);
        if self
            .path
            .bytes()
            .all(|byte| is_plain(byte) || b"!'()*[]%".contains(&byte))
        {
            return Some(self.path.clone());
        }
        let escaped = |byte: u8| {
            if is_plain(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        Some(unescape(&self.path)?.into_iter().map(escaped).collect())
    }

    fn host_and_port(&self) -> (&str, &str) {
        self.host
            .rsplit_once(':')
            .filter(|_| !self.host.ends_with(']'))
            .unwrap_or((&self.host, ""))
    }
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part
            .split_at_checked(2)
            .filter(|_| !part.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    apply(name, arguments)
}

fn apply(name: &str, arguments: &[Value]) -> Evaluated {
    let ip = |text: &str| parse_ip(text).ok_or_else(|| error("a string is not an IP address"));
    let cidr = |text: &str| parse_cidr(text).ok_or_else(|| error("a string is not a CIDR"));
    Ok(match (name, arguments) {
        ("isURL", [Text(text)]) => Bool(Url::parse(text)?.is_some()),
        ("url", [Text(text)]) => Value::Url(
            Url::parse(text)?
                .ok_or_else(|| error("a string is not a URL"))?
                .into(),
        ),
        (".getScheme", [Value::Url(url)]) => Value::text(&url.scheme),
        (".getHost", [Value::Url(url)]) => Value::text(&url.host),
        (".getHostname", [Value::Url(url)]) => {
            Value::text(url.host_and_port().0.trim_matches(['[', ']']))
        }
        (".getPort", [Value::Url(url)]) => Value::text(url.host_and_port().1),
        (".getEscapedPath", [Value::Url(url)]) => Value::text(&url.escaped_path().ok_or(LACKING)?),
        (".getQuery", [Value::Url(url)]) => url.query(),
        ("isIP", [Text(text)]) => Bool(parse_ip(text).is_some()),
        ("ip", [Text(text)]) => Ip(ip(text)?),
        ("ip.isCanonical", [Text(text)]) => Bool(ip(text)?.to_string() == **text),
        ("isCIDR", [Text(text)]) => Bool(parse_cidr(text).is_some()),
        ("cidr", [Text(text)]) => cidr(text)?,
        (".ip", [Cidr(address, _)]) => Ip(*address),
        (".prefixLength", [Cidr(_, bits)]) => Int((*bits).into()),
        (".masked", [Cidr(address, bits)]) => Cidr(masked(*address, *bits), *bits),
        (".containsIP", [range, Text(text)]) => apply(name, &[range.clone(), Ip(ip(text)?)])?,
        (".containsCIDR", [range, Text(text)]) => apply(name, &[range.clone(), cidr(text)?])?,
        (".containsIP", [Cidr(range, bits), Ip(address)]) => {
            Bool(masked(*range, *bits) == masked(*address, *bits))
        }
        (".containsCIDR", [Cidr(range, bits), Cidr(address, longer)]) => {
            Bool(longer >= bits && masked(*range, *bits) == masked(*address, *bits))
        }
        (".family", [Ip(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        (_, [Ip(address)]) => Bool(has_property(name, *address).ok_or(LACKING)?),
        _ => return Err(LACKING),
    })
}

fn has_property(name: &str, address: IpAddr) -> Option<bool> {
    let (is_local, is_local_multicast, is_broadcast) = match address {
        IpAddr::V4(v4) => (
            v4.is_link_local(),
            v4.octets()[..3] == [224, 0, 0],
            v4.is_broadcast(),
        ),
        IpAddr::V6(v6) => (
            v6.is_unicast_link_local(),
            v6.segments()[0] & 0xff0f == 0xff02,
            false,
        ),
    };
    Some(match name {
        ".isUnspecified" => address.is_unspecified(),
        ".isLoopback" => address.is_loopback(),
        ".isLinkLocalUnicast" => is_local,
        ".isLinkLocalMulticast" => is_local_multicast,
        ".isGlobalUnicast" => {
            !(address.is_unspecified()
                || address.is_loopback()
                || address.is_multicast()
                || is_local
                || is_broadcast)
        }
        _ => return None,
    })
}

/// The server refuses an IPv4 address written as IPv6.
fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse()
        .ok()
        .filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn parse_cidr(text: &str) -> Option<Value> {
    let (address, length) = text.split_once('/')?;
    let (address, bits) = (parse_ip(address)?, length.parse::<u32>().ok()?);
    (bits.to_string() == length && bits <= if address.is_ipv4() { 32 } else { 128 })
        .then_some(Cidr(address, bits))
}

fn masked(address: IpAddr, bits: u32) -> IpAddr {
    match address {
        IpAddr::V4(v4) => {
            IpAddr::V4((v4.to_bits() & !u32::MAX.checked_shr(bits).unwrap_or(0)).into())
        }
        IpAddr::V6(v6) => {
            IpAddr::V6((v6.to_bits() & !u128::MAX.checked_shr(bits).unwrap_or(0)).into())
        }
    }
}
