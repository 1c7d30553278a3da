//! The implementation of the `kcheck` program. It has no library API: the command line and the file formats are the
//! interface.

mod base;
mod build;
mod cache;
mod catalog;
mod cli;
mod diff;
mod edit;
mod engine;
mod failure;
mod files;
mod finding;
mod fix;
mod helm;
mod kustomize;
mod load;
mod lsp;
mod meaning;
mod merge;
mod model;
mod outcome;
mod paths;
mod policy;
mod program;
mod progress;
mod project;
mod read;
mod redact;
mod remote;
mod report;
mod review;
mod rules;
mod settings;
mod spec;
mod stop;
mod sync;
mod template;
mod text;
mod validate;
mod yaml;

#[doc(hidden)]
pub use cli::run;
