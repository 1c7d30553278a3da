//! Which webhook configuration in the user's files gets a webhook that upstream has added: an existing object or a new
//! one. (An APIService, or a CRD with a conversion webhook, counts as a configuration too.)
//!
//! The choice matters for the webhook's CA. An annotation such as `cert-manager.io/inject-ca-from` is on the
//! configuration, so only a new configuration may be given one. And an expression such as `caBundle: {{ ca }}`, copied
//! from another webhook, may work only in the file that defines `ca`.

use crate::model::Object;

/// The place of a new webhook.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// In this existing configuration, whose annotations stay as they are.
    Within(&'a Object),
    /// In a new configuration. The object here is its model: an existing object, after which the new one is written.
    NewObjectLike(&'a Object),
}

impl<'a> Destination<'a> {
    /// The existing object: the configuration that gets the webhook, or the model if the configuration is new.
    pub fn existing_object(self) -> &'a Object {
        match self {
            Self::Within(object) | Self::NewObjectLike(object) => object,
        }
    }

    pub fn is_new_object(self) -> bool {
        matches!(self, Self::NewObjectLike(_))
    }
}
