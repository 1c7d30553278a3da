//! Compares an old and a new object where either may come from a template.
//!
//! A template is rendered several times, with different choices for the conditions that its values
//! do not decide. Each rendering is a *variant*, and each distinct object that they give is a
//! *form*. Sets of variants are bit masks.
//!
//! 1. If both sides are versions of one template, `conditions` reads the `if`s and loops of each,
//!    and `question` brings what they ask into one spelling.
//! 2. `correspondence` matches the old conditions with the new ones. That says which variants the
//!    same values would give, and which conditions were rewritten.
//! 3. `forms` chooses the forms to compare, and has `fields` compare them. A difference counts only if it shows against
//!    every form that may be the right counterpart.
//! 4. If no field differs, `unwalked` looks for changes that a comparison of fields cannot see,
//!    such as another list under a loop. `template_change` turns these, and the rewritten
//!    conditions, into differences.
//!
//! `variants` runs these steps, and merges their results into one `Pair`.

mod conditions;
mod correspondence;
mod forms;
mod question;
mod template_change;
mod unwalked;
pub mod variants;
