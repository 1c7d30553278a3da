//! Renders a Helm chart with the real program, and traces its output back to templates and values.

mod chart;
mod culprit;
mod files;
mod private_files;
mod release;
mod render;
mod sources;
mod template_source;
mod trace;
mod unread_values;
mod values;
mod values_schema;
mod volatile;

pub use chart::{CHART, Chart, Dependency};
pub use release::{Release, Values};
pub use render::render;
pub use values::chain_at;
