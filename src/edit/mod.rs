//! Changes to the user's files as splices, so that every byte that is not touched stays as it is.

mod block;
mod documents;
mod editor;
mod flow;
mod patch;
mod render;
mod source;
mod statements;

pub use editor::{Editor, Refusal};
pub use patch::Revision;
pub use render::Variables;
pub use source::Source;
