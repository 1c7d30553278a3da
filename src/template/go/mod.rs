//! Go templates, as Helm and helmfile use them.

mod complete_data;
mod eval;
mod execute;
mod functions;
mod helmfile_functions;
mod pipeline;
mod scan;

pub use complete_data::normalize_name;
pub use eval::{Evaluator, enter_loop, enter_template, root};
pub use execute::execute;
pub use scan::parse;
