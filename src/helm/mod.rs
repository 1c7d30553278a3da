//! Renders a Helm chart with the real program, and traces its output back to templates and values.

mod chart;
pub mod files;
mod render;
pub mod sources;
pub mod template_source;
mod unread_values;
pub mod values;
mod values_schema;
mod volatile;

pub use chart::{CHART, Chart, Dependency, Values};
pub use values::chain_at;
