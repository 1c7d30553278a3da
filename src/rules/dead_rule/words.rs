//! The verbs, subresources and names that rules use beside the resources that are served.

use crate::text::closest;

const VERBS: [&str; 8] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
];

/// Verbs that some authorizer asks about, though no request has them.
const SPECIAL_VERBS: [&str; 8] = [
    "use",
    "bind",
    "escalate",
    "impersonate",
    "approve",
    "sign",
    "attest",
    "proxy",
];

/// What people write who think of kubectl or HTTP.
const FALSE_VERBS: [&str; 11] = [
    "read", "write", "edit", "view", "describe", "apply", "remove", "replace", "exec", "post",
    "put",
];

const SUBRESOURCES: [&str; 13] = [
    "status",
    "scale",
    "log",
    "exec",
    "attach",
    "portforward",
    "proxy",
    "eviction",
    "binding",
    "ephemeralcontainers",
    "token",
    "approval",
    "finalizers",
];

pub enum Verb {
    Plain,
    /// It may go with names that are no resources.
    Special,
    /// A verb that matches no request, with the one that was probably meant.
    Dead(Option<&'static str>),
}

pub fn is_plain_verb(word: &str) -> bool {
    word == "*" || VERBS.contains(&word)
}

pub fn verb(word: &str) -> Verb {
    if is_plain_verb(word) {
        Verb::Plain
    } else if SPECIAL_VERBS.contains(&word) || super::literals::is_joined(word) {
        Verb::Special
    } else if FALSE_VERBS.contains(&word) {
        Verb::Dead(None)
    } else {
        closest(word, VERBS.into_iter().chain(SPECIAL_VERBS))
            .map_or(Verb::Special, |meant| Verb::Dead(Some(meant)))
    }
}

/// The subresource that this one is a misspelling of.
pub fn misspelt_subresource(word: &str) -> Option<&'static str> {
    let is_real = SUBRESOURCES.contains(&word) || matches!(word, "finalize" | "stats");
    closest(word, SUBRESOURCES).filter(|_| !is_real)
}

/// Whether a name is only for authorization, or left Kubernetes before the oldest version that kcheck knows.
pub fn is_unlisted(plural: &str) -> bool {
    matches!(
        plural,
        "users" | "groups" | "userextras" | "uids" | "signers" | "routers"
    ) || matches!(
        plural,
        "thirdpartyresources" | "initializerconfigurations" | "securitycontextconstraints"
    )
}
