//! The templates that Terraform's `templatefile` renders, with `${ expression }`, `%{ if }` and `%{ for }`.

mod eval;
mod functions;
mod scan;
mod syntax;

pub use eval::{loop_head, output, term};
pub use scan::{escape, has_directive, has_own_interpolation, is_directive, parse};
