//! Compares objects that have several forms.

mod conditions;
mod question;
mod unwalked;
pub mod variants;
