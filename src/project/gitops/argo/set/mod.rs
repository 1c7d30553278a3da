//! Expands an ApplicationSet into its Applications, as far as the repository alone allows.
//!
//! A generator produces sets of *parameters*, and each set fills the `{{ placeholders }}` of the template to make one
//! Application.
//!
//! - `generators.rs` runs a generator and its selector, and has `list`, `matrix` and `merge`. `git.rs` and
//!   `clusters.rs` have the other two that need no server.
//! - `parameters.rs` fills a text, in either of the two template languages.
//! - `applications.rs` fills the template and its patch, and makes the objects.
//!
//! A parameter that only the cluster knows is a hole. It stops no more than the sources that it ends up in.

mod applications;
mod clusters;
mod generators;
mod git;
mod parameters;

pub use applications::expand;
