//! What a run has read.

mod definitions;
mod first_base;
mod gaps;
mod read;
mod sides;

pub use definitions::{Definitions, TreeSearch};
pub use read::Workspace;
pub use sides::{Origin, Sides};
