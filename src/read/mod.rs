//! Reads files into a *bundle*: the objects that are applied together. The files are named by paths, or by a *unit*
//! that kcheck found itself, such as a cluster or an overlay.
//!
//! `Manifests` says where a bundle is and how to read it. `Manifests::load` returns a `Loaded`, which holds the bundle,
//! the findings about its text, and a record of what was not read. It takes these steps:
//!
//! 1. `manifests.rs` has `project` turn the paths or the unit into sources: files, kustomizations and charts.
//! 2. `all_sources.rs` reads the sources in parallel. `one_source.rs` hands a file to `load`, and `builds.rs` hands a
//!    build to `kustomize` or `helm`.
//! 3. `hidden_vars.rs` reads some of them again, to mark the values that come from variables which must not be shown.
//! 4. `loaded.rs` joins what the sources held, and `yields.rs` remembers what each build or deployed file gave.
//! 5. `secret_values.rs` marks the values that a deployer gives to a chart, and that end in a Secret.
//!
//! Four files add to `Loaded`. `coverage.rs` counts the releases and builds that were rendered, and `chart_uses.rs`
//! lists their remote charts.
//! `custom_resources.rs` distinguishes a custom resource from a tool's config file once the
//! CRDs are known. `unread.rs` distinguishes an object that is gone from one that may be in a file which was not read,
//! and `hidden_files.rs` looks into excluded files for it. `unseen_parts.rs` says the same of a build that was not
//! rendered.
//!
//! The language server loads through `source_cache.rs`, which reads again only the sources that an edit touches.

mod all_sources;
mod builds;
mod chart_uses;
mod coverage;
mod custom_resources;
mod hidden_files;
mod hidden_vars;
mod loaded;
mod manifests;
mod one_source;
mod post_render;
mod secret_values;
mod source_cache;
mod units;
mod unread;
mod unseen_parts;
mod yields;

pub use builds::with_defaults;
pub use chart_uses::ChartUse;
pub use loaded::{Loaded, ValueKeys};
pub use manifests::Manifests;
pub use source_cache::SourceCache;
pub use units::units;
pub use unseen_parts::UnseenParts;
