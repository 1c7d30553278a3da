//! A TLS Secret must hold a certificate and its key. No message shows either.

use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::Decode;

use super::SUSPECT_VALUE;
use crate::model::{Object, decode_base64, variable};
use crate::validate::check::Check;
use crate::validate::kinds::secret_bytes;

pub fn check(secret: &Object, check: &mut Check<'_, '_>) {
    if !secret.at("type").is("kubernetes.io/tls") || !check.since(28) || secret.is_encrypted() {
        return;
    }
    let [certificate, key] = ["tls.crt", "tls.key"].map(|name| {
        let plain = secret.at("stringData").get(name);
        let value = if plain.is_written() || plain.is_unknown() {
            plain
        } else {
            secret.at("data").get(name)
        };
        let is_settled = value.is_written() && !variable::is_in(value.text());
        Some(value).zip(secret_bytes(value).filter(|_| is_settled))
    });
    let public = certificate
        .as_ref()
        .and_then(|(_, pem)| public_key(&first_block(pem, "CERTIFICATE")?));
    let private = key
        .as_ref()
        .and_then(|(_, pem)| first_block(pem, "PRIVATE KEY"));
    let (value, message) = match (certificate, public, key, private) {
        (Some((value, _)), None, ..) => (value, "tls.crt holds no PEM certificate"),
        (.., Some((value, _)), None) => (value, "tls.key holds no PEM private key"),
        (_, Some(public), Some((value, _)), Some(private)) if are_strangers(&public, &private) => (
            value,
            "tls.key is not the key of the first certificate in tls.crt",
        ),
        _ => return,
    };
    check
        .warning(SUSPECT_VALUE, value, message)
        .help("nothing can serve TLS with this Secret until it is replaced");
}

/// The contents of the first PEM block whose label ends like this.
fn first_block(pem: &[u8], label_end: &str) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(pem);
    let mut blocks = text
        .split("-----BEGIN ")
        .skip(1)
        .filter_map(|block| block.split_once("-----"));
    let (_, rest) = blocks.find(|(label, _)| label.ends_with(label_end))?;
    let (body, _) = rest.split_once("-----END ")?;
    decode_base64(&body.replace([' ', '\t'], "")).filter(|der| !der.is_empty())
}

fn public_key(der: &[u8]) -> Option<Vec<u8>> {
    let certificate = CertificateInner::<Raw>::from_der(der).ok()?;
    Some(
        certificate
            .tbs_certificate()
            .subject_public_key_info()
            .subject_public_key
            .raw_bytes()
            .to_vec(),
    )
}

/// An RSA or elliptic-curve private key spells out its public half, unless it is too short to have room for it.
fn are_strangers(public: &[u8], private: &[u8]) -> bool {
    // Past any header, and within the modulus or the first coordinate.
    let sample = public
        .get(12..28)
        .filter(|_| private.len() > public.len() * 3 / 2);
    sample.is_some_and(|sample| memchr::memmem::find(private, sample).is_none())
}
