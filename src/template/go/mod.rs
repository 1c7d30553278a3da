//! Go templates, as Helm and helmfile use them.

mod complete_data;
mod eval;
mod execute;
mod flow;
mod functions;
mod helmfile_functions;
mod mentions;
pub(super) mod pipeline;
mod reads;
mod scan;

pub use complete_data::normalize_name;
pub use eval::{Evaluator, enter_loop, enter_template, root};
pub use execute::execute;
pub use flow::{Step, ValuePath};
pub use mentions::{Mention, mentions};
pub use reads::{ChartText, Reads, reads};
pub use scan::parse;
