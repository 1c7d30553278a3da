//! The labels with which a Namespace asks for Pod Security.

use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::require_one_of;

pub fn check(labels: Node<'_>, check: &mut Check<'_, '_>) {
    if !check.since(23) {
        return;
    }
    for (key, value) in labels.entries() {
        match key.strip_prefix("pod-security.kubernetes.io/") {
            Some("enforce" | "warn" | "audit") if value.exists() => {
                require_one_of(value, &["privileged", "baseline", "restricted"], check);
            }
            Some("enforce-version" | "warn-version" | "audit-version")
                if value
                    .str()
                    .is_some_and(|text| pod_security_version(text).is_none()) =>
            {
                check.invalid(value, "must be latest, or a version such as v1.34");
            }
            _ => {}
        }
    }
}

/// The minor version that a label pins. `latest` is the highest.
pub fn pod_security_version(label: &str) -> Option<u64> {
    let is_plain = |minor: &&str| *minor == "0" || !minor.starts_with(['0', '+']);
    if label == "latest" {
        Some(u64::MAX)
    } else {
        label.strip_prefix("v1.").filter(is_plain)?.parse().ok()
    }
}
