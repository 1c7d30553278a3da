//! Jinja templates. The blocks are ours, and minijinja evaluates the expressions whose inputs are known.

mod environment;
mod eval;
mod scan;
mod tokens;

pub use eval::{Evaluator, enter_loop, indent_filter};
pub use scan::parse;
