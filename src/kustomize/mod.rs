//! Builds a kustomization with the real kustomize, and traces its output back to the files that the user edits.
//!
//! kustomize does all the building. This module reads the kustomization files only to know what goes into a build,
//! and where each field of the output came from. `build.rs` drives steps 3 to 6.
//!
//! 1. A kustomization file is parsed into a `KustomizationFile` (`kustomization_file.rs`), whose lists give typed
//!    entries (`entries.rs`). Every other step reads the file through that type.
//! 2. `walk.rs` follows what each file names (`references.rs`) through bases and components. The result is a
//!    `Kustomization` (`kustomization.rs`): every file of the build, with its role. `rewrite.rs` first adds the fields
//!    that Flux or Argo CD would.
//! 3. `run.rs` gets the output from the cache or from the program, given the files (`inputs.rs`) and the flags
//!    (`arguments.rs`). If that fails, `error.rs` and `message.rs` say why, and `culprit.rs` in which file.
//!    `plugins.rs` knows the failure that only a plugin causes. `empty_schema.rs` makes most builds of custom
//!    resources quicker.
//! 4. Each built object keeps the build's `Origins` (`origins.rs`). When a finding needs a place, the files are parsed
//!    (`sources.rs`), the patches that apply are chosen (`patch.rs`, `target.rs`), and `trace.rs` picks the line.
//! 5. `ineffective_edits/` reports the patches and `images` entries that matched nothing.
//! 6. If the build read files that are kept out of git (`private_files.rs`), it runs again with made-up values in them.
//!    Whatever differs between the two outputs is kept out of reports.
//!
//! A build may name remote bases and files (`address.rs`) and remote charts (`charts.rs`). Before step 3, `stored/` looks
//! for them among those at hand, and `supplies.rs` makes them ready for the run. Each chart is also rendered by itself
//! (`releases.rs`), so that step 4 can follow a field through it (`remote_source.rs`) to the user's values.
//!
//! If there is no output, `unbuilt.rs` reads the resources and patches as they are written.

mod address;
mod arguments;
mod build;
mod charts;
mod culprit;
mod empty_schema;
mod entries;
mod error;
mod ineffective_edits;
mod inputs;
pub mod kustomization;
mod kustomization_file;
mod message;
mod origins;
mod patch;
mod plugins;
mod private_files;
mod references;
mod releases;
mod remote_source;
mod replaced_containers;
mod rewrite;
mod run;
mod sources;
mod stored;
mod supplies;
mod target;
mod trace;
mod unbuilt;
mod walk;

pub use build::render;
pub use culprit::lacks_only_ignored_files;
pub use entries::{ImageEntry, PatchEntry, PatchText, ReplicasEntry};
pub use ineffective_edits::INEFFECTIVE_EDIT;
pub use kustomization::{Kustomization, Role};
pub use kustomization_file::KustomizationFile;
pub use plugins::skip_for_plugin;
pub use private_files::private_paths;
pub use replaced_containers::ReplacedContainer;
pub use target::Target;
pub use unbuilt::add_local_files;
