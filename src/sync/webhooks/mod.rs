//! Sets up the CA of a webhook that upstream adds, in the same way as for its siblings in ours, the user's copy of
//! upstream.
//!
//! Upstream often writes a placeholder for the `caBundle`, or nothing, and leaves the CA to cert-manager. Our copy may
//! have a template expression, a certificate or another injector instead. There a webhook that was copied as it is
//! would fail every call. Its siblings are the webhooks of ours that call the same server, and so need the same CA.
//!
//! Every value of upstream's that ours lacks comes through `value`, which takes these steps for each webhook in it:
//!
//! 1. `settings` picks the siblings to copy, preferring those in the same object, and works out the CA fields that they
//!    agree on.
//! 2. `source_text` copies each of those fields as our file has it, with its expressions. Whether they can be copied
//!    depends on the `Destination`.
//! 3. `ca_supply` checks that something would then give the webhook a CA. If nothing would, the edit is refused, and
//!    the webhook is left for a person to add.
//! 4. `value` writes the fields into upstream's value.

mod ca_supply;
mod settings;
mod source_text;
mod value;

pub use settings::templated_sibling;
pub use value::{missing_value, value_with_ca};
