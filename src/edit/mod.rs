//! Changes to the user's files as splices, so that every byte that is not touched stays as it is.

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
mod suspects;
mod written;

pub use editor::{Editor, Refusal, Splice};
pub use format::Variables;
pub use patch::Revision;
pub use proof::{damage_at, damaged_text};
pub use suspects::{Damage, SpliceIndex, Suspects, require_none};
pub use written::Written;
