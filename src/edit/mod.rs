//! Changes to the user's files as splices, so that every byte that is not touched stays as it is.

mod additions;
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
mod bisector;
mod variables;
mod source_node;

pub use editor::{Editor, Refusal, Splice};
pub use patch::Revision;
pub use proof::{errors_at, errors_in_text};
pub use bisector::{VerifyError, SpliceIndex, Bisector, require_none};
pub use variables::Variables;
pub use source_node::SourceNode;
