//! Keeps the findings of an editor's open files current as the user types.
//!
//! The answers are those that `kcheck check --since HEAD` would give if the buffers were saved. A `Session` holds one
//! `LiveJob` for each job (a set of manifests that are checked together) that reads an open file, and the language
//! server drives it in a loop:
//!
//! 1. `plan` picks the jobs. It runs again only when an edit may change which jobs there are.
//! 2. `Session::edit` takes in a buffer's new text, and marks the jobs that read it.
//! 3. `load_task` hands out tasks that read those jobs' files again, so that kustomize or Helm can run on another
//!    thread.
//! 4. `Session::check` checks the jobs that were read again, and reuses the findings of the others.
//!
//! `hover`, `definitions` and `actions` answer questions about a place from the result. They find the objects at that
//! place through `places`, and the values of a template expression through `expressions`.

mod actions;
mod definitions;
mod expressions;
mod hover;
mod job;
mod load_task;
mod places;
mod plan;
mod session;

pub use actions::Action;
pub use hover::Note;
pub use load_task::FinishedLoad;
pub use plan::Buffers;
pub use session::Session;
