//! IP addresses and ranges.

use std::net::IpAddr;

use crate::validate::format::{self, parse_ip};

pub const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];

#[derive(Clone, Copy)]
pub struct Cidr {
    address: IpAddr,
    prefix: u32,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text
            .split_once('/')
            .filter(|(_, prefix)| !prefix.starts_with('+'))?;
        let (address, prefix) = (parse_ip(address)?, prefix.parse().ok()?);
        (prefix <= if address.is_ipv4() { 32 } else { 128 }).then_some(Self { address, prefix })
    }

    pub fn strictly_contains(self, inner: Self) -> bool {
        let shared_bits = match (self.address, inner.address) {
            (IpAddr::V4(ours), IpAddr::V4(theirs)) => {
                (ours.to_bits() ^ theirs.to_bits()).leading_zeros()
            }
            (IpAddr::V6(ours), IpAddr::V6(theirs)) => {
                (ours.to_bits() ^ theirs.to_bits()).leading_zeros()
            }
            _ => return false,
        };
        self.prefix < inner.prefix && self.prefix <= shared_bits
    }
}

pub fn cidr(text: &str) -> Option<String> {
    Cidr::parse(text)
        .is_none()
        .then(|| "must be a range such as 10.0.0.0/8".to_owned())
}

/// An address that means the same on every machine.
pub fn routable_ip(text: &str) -> Option<String> {
    let Some(address) = parse_ip(text).map(|address| address.to_canonical()) else {
        return format::ip(text);
    };
    let is_link_local = match address {
        IpAddr::V4(address) => {
            address.is_link_local() || address.octets().starts_with(&[224, 0, 0])
        }
        IpAddr::V6(address) => {
            address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02
        }
    };
    (is_link_local || address.is_loopback() || address.is_unspecified())
        .then(|| "must not be an unspecified, loopback or link-local address".to_owned())
}

/// The family as `ipFamilies` spells it.
pub fn family(text: &str) -> Option<&'static str> {
    parse_ip(text).map(|address| {
        if address.to_canonical().is_ipv4() {
            "IPv4"
        } else {
            "IPv6"
        }
    })
}
