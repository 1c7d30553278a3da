//! ConfigMap and Secret.

use std::borrow::Cow;

use crate::model::{Node, Object, decode_base64};
use crate::validate::check::Check;
use crate::validate::{INVALID_VALUE, MISSING_FIELD, format};

const MOST_BYTES: usize = 1 << 20;

pub fn check_config_map(map: Node<'_>, check: &mut Check<'_, '_>) {
    let (text, binary) = (map.get("data"), map.get("binaryData"));
    keys(text)
        .chain(keys(binary))
        .for_each(|key| check.format(key, format::data_key));
    if binary.len() > 0 {
        check.unique(keys(text).chain(keys(binary)));
    }
    size(text, binary, check);
}

pub fn check_secret(secret: &Object, check: &mut Check<'_, '_>) {
    let (text, binary) = (secret.at("stringData"), secret.at("data"));
    keys(text)
        .chain(keys(binary))
        .for_each(|key| check.format(key, format::data_key));
    let Some(kind) = secret.at("type").str() else {
        return size(text, binary, check);
    };
    let when = format!("when type is {kind}");
    // stringData overrides data. Even a null makes a key exist.
    let entry = |key| Some(text.get(key)).filter(|value| value.is_written() || value.is_unknown());
    let entry = |key| entry(key).unwrap_or_else(|| binary.get(key));
    let lacks = |key| !entry(key).is_written() && !entry(key).is_unknown();
    let holder = if text.exists() && !binary.exists() {
        text
    } else {
        binary
    };
    let report = |keys: &str, check: &mut Check<'_, '_>| {
        check.error(
            MISSING_FIELD,
            holder,
            format!("data or stringData needs {keys} {when}"),
        );
    };
    match kind {
        "kubernetes.io/service-account-token" => {
            let account = secret.annotation("kubernetes.io/service-account.name");
            if account.is_empty() {
                let message =
                    format!("the annotation kubernetes.io/service-account.name is required {when}");
                check.error(MISSING_FIELD, account, message);
            }
        }
        "kubernetes.io/dockercfg" | "kubernetes.io/dockerconfigjson" => {
            let key = if kind.ends_with("json") {
                ".dockerconfigjson"
            } else {
                ".dockercfg"
            };
            if lacks(key) {
                report(key, check);
            } else if !secret.is_encrypted()
                && bytes(entry(key)).is_some_and(|json| !is_json_object(&json))
            {
                check.error(
                    INVALID_VALUE,
                    entry(key),
                    format!("{key} must hold a JSON object"),
                );
            }
        }
        "kubernetes.io/basic-auth" if lacks("username") && lacks("password") => {
            report("username or password", check)
        }
        "kubernetes.io/ssh-auth" if entry("ssh-privatekey").is_empty() => {
            report("a value for ssh-privatekey", check)
        }
        "kubernetes.io/tls" => {
            ["tls.crt", "tls.key"]
                .into_iter()
                .filter(|key| lacks(key))
                .for_each(|key| report(key, check));
        }
        _ => {}
    }
    size(text, binary, check);
}

fn keys(map: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    map.entries().filter_map(|(_, value)| value.key())
}

/// What a Secret holds under a key.
pub fn bytes(value: Node<'_>) -> Option<Cow<'_, [u8]>> {
    let text = value.str_or("")?;
    if value.parent()?.name() == "data" {
        decode_base64(text).map(Cow::Owned)
    } else {
        Some(text.as_bytes().into())
    }
}

fn is_json_object(json: &[u8]) -> bool {
    type JsonObject = std::collections::BTreeMap<String, serde::de::IgnoredAny>;
    serde_json::from_str::<Option<JsonObject>>(&String::from_utf8_lossy(json)).is_ok()
}

fn size(text: Node<'_>, binary: Node<'_>, check: &mut Check<'_, '_>) {
    let written = |map: Node<'_>| {
        map.entries()
            .filter_map(|(_, value)| value.str())
            .map(str::len)
            .sum::<usize>()
    };
    if written(text) + written(binary) <= MOST_BYTES || check.findings.object.is_encrypted() {
        return;
    }
    let overridden: foldhash::HashSet<_> = text.entries().map(|(key, _)| key).collect();
    let kept = binary
        .entries()
        .filter(|(key, _)| !overridden.contains(key));
    let total = written(text)
        + kept
            .filter_map(|(_, value)| Some(decode_base64(value.str()?)?.len()))
            .sum::<usize>();
    if total > MOST_BYTES {
        let larger = if written(text) > total / 2 {
            text
        } else {
            binary
        };
        check.error(
            INVALID_VALUE,
            larger,
            format!("the values hold {total} bytes, and may hold {MOST_BYTES}"),
        );
    }
}
