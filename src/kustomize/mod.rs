//! Builds a kustomization with the real program, and traces its output back to bases and patches.

mod build;
mod culprit;
mod ineffective_edits;
pub mod kustomization;
mod patch;
mod private_files;
mod run;
mod trace;

pub use build::render;
pub use ineffective_edits::{INEFFECTIVE_EDIT, image_name};
pub use kustomization::{Kustomization, Role};
pub use patch::Target;
