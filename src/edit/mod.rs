//! Changes to the user's files as splices, so that every byte that is not touched stays as it is.

mod additions;
mod bisector;
mod block;
mod documents;
mod editor;
mod extent;
mod flow;
mod format;
mod patch;
mod proof;
mod rearrangement;
mod second_reader;
mod source_node;
mod variables;

pub use bisector::{Bisector, SpliceIndex, VerifyError, require_none};
pub use editor::{Editor, Refusal, Splice};
pub use patch::Revision;
pub use proof::{errors_at, errors_in_text};
pub use source_node::SourceNode;
pub use variables::Variables;
