//! Changes to the user's files as splices, so that every byte that is not touched stays as it is.

mod block;
mod documents;
mod editor;
mod flow;
mod format;
mod patch;
mod statements;
mod written;

pub use editor::{Editor, Refusal};
pub use format::Variables;
pub use patch::Revision;
pub use written::Written;
