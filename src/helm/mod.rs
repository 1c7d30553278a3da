//! Renders a Helm chart with the real `helm template`, and traces its output back to the templates
//! and values that the user edits.
//!
//! What is rendered is a [`Release`] (`release.rs`): a chart (`chart.rs`) with values, a name and a
//! namespace. `render.rs` takes a release through these steps:
//!
//! 1. Read all that Helm will read (`inputs.rs`). That is the chart's files (`files.rs`) with its
//!    dependencies (`subcharts.rs`, `package.rs`, `chart_tree.rs`), and the layers of values
//!    (`values.rs`, `assignment.rs`). Some files are not read (`helmignore.rs`), and others cannot
//!    change the output (`deciding_files.rs`, `sibling_values.rs`). The releases of one chart share
//!    its files (`loaded_chart.rs`).
//! 2. Warn of values that no template reads (`read_values.rs`, `unread_values.rs`), and of slips in
//!    those that a template does read (`offered_values.rs`, `unoffered_values.rs`). The cache keeps
//!    these warnings (`value_findings.rs`, `kept_work.rs`).
//! 3. Get Helm's output for each Kubernetes version that can make a difference (`output.rs`). It
//!    comes from the cache, or from a run (`command.rs`) with that version's APIs
//!    (`capabilities.rs`). What is random or tells the time becomes a hole, the marker for an
//!    unknown value (`volatile.rs`).
//! 4. Parse the output into objects (`objects.rs`).
//! 5. If Helm fails, tell why (`error.rs`), and point at the file (`culprit.rs`) or the value
//!    (`values_schema.rs`, `schema_references.rs`) that is at fault. `unrendered.rs` then reads the
//!    templates as they are.
//! 6. If some input is private (`private_files.rs`), render again without its values, and mark what
//!    differs (`stand_ins.rs`).
//!
//! A chart that nothing deploys may leave values to its user, and `unset_values.rs` gives those a
//! stand-in. `used_files.rs` tells which of a chart's other files its templates read. `unpacked.rs`
//! opens a package for kustomize, which runs Helm by itself.
//!
//! `trial.rs` renders a chart with some of its options set.
//!
//! For a bump of a remote chart (`used_charts.rs`), `lost_values.rs` finds the values that lose their
//! effect, `moved_values.rs` where they went, and `live_upgrade.rs` what a real upgrade may do otherwise.
//!
//! Nothing is traced until a finding or an edit asks where a node came from. Then `trace.rs` finds
//! its line in the template. `template_source.rs` follows it further, through the expanded template
//! (`template_match.rs`) and what that includes (`chart_sources.rs`). `value_source.rs` finds the
//! value behind it. A packed chart has no line to show, so `user_value.rs` looks for the user's
//! value by likeness. Several of these steps scan a template's `{{ … }}` with `actions.rs`.

mod actions;
mod assignment;
mod capabilities;
mod chart;
mod chart_sources;
mod chart_tree;
mod command;
mod culprit;
mod data_files;
mod deciding_files;
mod error;
mod files;
mod helmignore;
mod inputs;
mod kept_work;
mod live_upgrade;
mod loaded_chart;
mod lost_values;
mod moved_values;
mod objects;
mod offered_values;
pub mod options;
mod output;
mod package;
mod private_files;
mod read_values;
mod release;
mod render;
mod schema_references;
mod sibling_values;
mod stand_ins;
mod subcharts;
mod template_match;
mod template_source;
mod trace;
mod trial;
mod unknown_values;
mod unoffered_values;
mod unpacked;
mod unread_values;
mod unrendered;
mod unset_values;
mod used_charts;
mod used_files;
mod user_value;
mod value_findings;
mod value_source;
mod values;
mod values_schema;
mod volatile;

pub use actions::chain_at;
pub use chart::CHART;
pub use files::is_template;
pub use helmignore::HelmIgnore;
pub use live_upgrade::LiveUpgrade;
pub use loaded_chart::size_of_chart;
pub use lost_values::{BumpSide, LostValue, lost_values};
pub use release::{
    LONGEST_RELEASE_NAME, Release, RemoteRelease, RenderOptions, STAND_IN_NAME, Values,
};
pub use render::{render, render_offered, render_with_stand_ins};
pub use sibling_values::{shared_files, values_may_read_files};
pub use trial::{Guards, Refusal, RefusalKind, Trials};
pub use unpacked::UnpackedChart;
pub use unread_values::UNREAD_VALUE;
pub use unrendered::add_local_files;
pub use unset_values::{templates_lacking_mappings, templates_lacking_values};
pub use used_charts::{UsedChart, used_charts};
pub use used_files::UsedFiles;
pub use values_schema::VALUES_SCHEMA;
