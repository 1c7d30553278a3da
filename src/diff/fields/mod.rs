//! Compares two objects field by field.

pub mod containers;
mod defaults;
mod embedded;
mod lists;
mod roles;
mod scalars;
mod secret;
pub mod walk;
