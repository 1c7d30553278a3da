//! Addresses and ranges that programs read in different ways.

use std::net::IpAddr;

use super::SUSPECT_VALUE;
use crate::model::Node;
use crate::validate::check::{Check, subject};
use crate::validate::format::parse_ip;

pub fn ip(node: Node<'_>, check: &mut Check<'_, '_>) {
    let Some(text) = node.str().filter(|text| !is_plain_ipv4(text)) else {
        return;
    };
    if let Some(address) = parse_ip(text) {
        spelling(node, text, &address.to_canonical().to_string(), check);
    }
}

pub fn cidr(node: Node<'_>, check: &mut Check<'_, '_>) {
    let Some((text, (written, length))) = node
        .str()
        .map(str::trim)
        .and_then(|it| Some(it).zip(it.split_once('/')))
    else {
        return;
    };
    let Some((parsed, prefix)) = written
        .parse()
        .ok()
        .or_else(|| parse_ip(written))
        .zip(length.parse().ok())
    else {
        return;
    };
    let width = |address: IpAddr| if address.is_ipv4() { 32 } else { 128 };
    let Some(host_bits) = u32::checked_sub(width(parsed), prefix) else {
        return;
    };
    let address = if host_bits <= 32 {
        parsed.to_canonical()
    } else {
        parsed
    };
    let prefix = width(address) - host_bits;
    let network: IpAddr = match address {
        IpAddr::V4(v4) => (v4.to_bits() & u32::MAX.unbounded_shl(host_bits))
            .to_be_bytes()
            .into(),
        IpAddr::V6(v6) => (v6.to_bits() & u128::MAX.unbounded_shl(host_bits))
            .to_be_bytes()
            .into(),
    };
    if network != address && check.since(33) {
        let message = format!(
            "{} may mean one address or its whole network",
            subject(node)
        );
        let help = format!("write {address}/{} or {network}/{prefix}", width(address));
        check.warning(SUSPECT_VALUE, node, message).help(help);
    } else if !is_plain_ipv4(written) || length.len() > 1 && length.starts_with('0') {
        spelling(node, text, &format!("{address}/{prefix}"), check);
    }
}

fn is_plain_ipv4(text: &str) -> bool {
    text.parse::<std::net::Ipv4Addr>().is_ok()
}

fn spelling(node: Node<'_>, text: &str, standard: &str, check: &mut Check<'_, '_>) {
    if text != standard {
        let message = format!("{} is not in the standard form", subject(node));
        check
            .warning(SUSPECT_VALUE, node, message)
            .help(format!("write {standard}"));
    }
}
