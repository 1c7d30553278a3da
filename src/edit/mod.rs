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
mod suspects;
mod variables;
mod written;

pub use editor::{Editor, Refusal, Splice};
pub use patch::Revision;
pub use proof::{damage_at, damaged_text};
pub use suspects::{Damage, SpliceIndex, Suspects, require_none};
pub use variables::Variables;
pub use written::Written;
