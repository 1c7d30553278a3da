//! What a caBundle holds.

use x509_cert::der::Decode;

use super::{Node, decode_base64};
use crate::text::count;

pub struct Certificate {
    pub subject: String,
    /// Seconds since 1970, and the same as a date.
    pub expires: u64,
    pub expiry_date: String,
}

impl Certificate {
    pub fn has_expired(&self) -> bool {
        self.expires < jiff::Timestamp::now().as_second().unsigned_abs()
    }
}

pub enum CaBundle {
    Absent,
    Unknown,
    Certificates(Vec<Certificate>),
    /// Set, with no certificate in it. The text says what it is instead.
    Placeholder(String),
}

impl CaBundle {
    pub fn read(node: Node<'_>) -> Self {
        if node.is_unknown() {
            return Self::Unknown;
        }
        if node.is_empty() {
            return Self::Absent;
        }
        match node.str().and_then(decode_base64) {
            Some(bytes) if bytes.is_empty() => Self::Absent,
            Some(bytes) => match certificates(&bytes) {
                found if found.is_empty() => Self::Placeholder(describe(&bytes)),
                found => Self::Certificates(found),
            },
            None if node.text().contains("-----BEGIN") => {
                Self::Placeholder("is PEM that is not base64-encoded".into())
            }
            None => Self::Placeholder("is not base64".into()),
        }
    }
}

/// The PEM certificates in these bytes. As in Go, other text and unreadable blocks are passed over.
pub fn certificates(bytes: &[u8]) -> Vec<Certificate> {
    let text = format!("\n{}", String::from_utf8_lossy(bytes));
    let blocks = text.split("\n-----BEGIN CERTIFICATE-----").skip(1);
    blocks
        .filter_map(|block| {
            let (body, _) = block.split_once("\n-----END CERTIFICATE-----")?;
            parse(&decode_base64(&body.replace([' ', '\t'], ""))?)
        })
        .collect()
}

fn parse(der: &[u8]) -> Option<Certificate> {
    // The raw profile takes the long serial numbers that Go takes.
    let certificate =
        x509_cert::certificate::CertificateInner::<x509_cert::certificate::Raw>::from_der(der)
            .ok()?;
    let end = certificate.tbs_certificate().validity().not_after;
    let date = super::time::civil(end.to_unix_duration().as_nanos().try_into().ok()?)?.date();
    Some(Certificate {
        subject: certificate.tbs_certificate().subject().to_string(),
        expires: end.to_unix_duration().as_secs(),
        expiry_date: date.to_string(),
    })
}

fn describe(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let cause = if bytes == b"\n" {
        "decodes to one newline"
    } else if text.trim().is_empty() {
        "decodes to white space"
    } else if parse(bytes).is_some() {
        "decodes to a DER certificate, not PEM"
    } else if decode_base64(text.trim()).is_some_and(|inner| !certificates(&inner).is_empty()) {
        "is base64-encoded twice"
    } else if text.contains("PRIVATE KEY-----") {
        "decodes to a private key"
    } else if text.contains("-----BEGIN CERTIFICATE-----") {
        "decodes to a PEM block that is cut short or damaged"
    } else {
        return format!(
            "decodes to {} with no certificate",
            count(bytes.len(), "byte")
        );
    };
    cause.to_owned()
}
