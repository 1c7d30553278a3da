//! Builds a kustomization with the real program, and traces its output back to bases and patches.

mod build;
mod ineffective_edits;
pub mod kustomization;
mod patch;
mod run;
pub mod trace;

pub use ineffective_edits::{INEFFECTIVE_EDIT, image_name};
pub use kustomization::{Kustomization, Role};
pub use patch::Target;
