//! Jinja templates. The blocks are ours, and minijinja evaluates the expressions whose inputs are known.

mod dump;
mod environment;
mod eval;
mod filters;
mod inline;
mod scan;
mod size;
mod slips;
mod syntax;
mod tokens;
mod variables;

pub use eval::{Evaluator, enter_loop, indent_filter};
pub use scan::parse;
pub use slips::{stray_in_loop, unindented_blocks};
pub use syntax::{HEADER, Spacing, Syntax};
