//! Go templates, as Helm uses them.

mod eval;
mod functions;
mod pipeline;
mod scan;

pub use eval::{Evaluator, enter_loop, enter_template, root};
pub use scan::parse;
