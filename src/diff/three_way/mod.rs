//! Works out how far ours, the user's copy of upstream, has merged each change that upstream has made since the base,
//! the release that ours last followed.
//!
//! It lays three comparisons over each other, as diff3 does. Each is named after its `old` and its
//! `new` side:
//!
//! | name | `old` | `new` | what it holds |
//! |---|---|---|---|
//! | `base_to_upstream` | the base | upstream | upstream's *changes* |
//! | `base_to_ours` | the base | ours | our *edits* |
//! | `upstream_to_ours` | upstream | ours | the *differences* that there are today |
//!
//! A difference that no change causes is our own, and is left alone. A difference that a change causes is *unmerged*:
//! it is a conflict if an edit touches the same place, and otherwise ours has missed the change. Nothing here writes a
//! file.
//!
//! 1. `history.rs` makes the comparisons that start at the base, and runs the steps below.
//!    `held.rs` and `holders.rs` find the objects that ours keeps inside another, such as a
//!    ClusterServiceVersion.
//! 2. `objects.rs` goes through the objects that upstream changed, added and removed, and decides
//!    on whole objects. `held_changes.rs` does so for those that ours holds, and `bundled.rs` finds the
//!    place of a new one in a ClusterServiceVersion.
//! 3. `changed_object.rs` takes one changed object, and combines the results for each form of our template (each choice
//!    of its `if` branches). `diff3.rs` has the three comparisons for one form, which `nearby.rs` indexes and
//!    `overlap.rs` relates.
//! 4. `form.rs` classifies one form. `causes.rs` traces each difference to its changes, and
//!    `expressions.rs` finds the changes that a template expression hides, unless
//!    `literal_words.rs` finds them in the text beside it. Some values are merged
//!    part by part: RBAC rules (`grant_merge.rs`), removed collections (`removals.rs`), images
//!    (`image.rs`) and long texts (`text_merge.rs`, `text_settings.rs`, `setting_items.rs`, `text_lines.rs`).
//!    Before anything of a template is removed, `own_branches.rs` looks for lines of our own in its
//!    branches and loops, which `source_lines.rs` and `source_outline.rs` read.
//! 5. What is plainly our choice is dismissed: version labels (`conventions.rs`), fields that our
//!    kind does not have (`other_kinds.rs`), and a new webhook's CA (`ca_siblings.rs`).
//!
//! The result is a [`ThreeWay`]. Its types are in `unmerged.rs`, `state.rs` and `webhook.rs`, and
//! `container_names.rs` translates their paths where a container has another name in ours.

mod bundle_place;
mod bundled;
mod ca_siblings;
mod causes;
mod changed_object;
mod container_names;
mod conventions;
mod diff3;
mod expressions;
mod form;
mod grant_merge;
mod held;
mod held_changes;
mod history;
mod holders;
mod image;
mod literal_words;
mod nearby;
mod objects;
mod other_kinds;
mod overlap;
mod own_branches;
mod removals;
mod setting_items;
mod source_lines;
mod source_outline;
mod state;
mod text_lines;
mod text_merge;
mod text_settings;
mod unmerged;
mod webhook;

pub use bundle_place::{BundleEntry, BundlePlace};
pub use held::Held;
pub use history::History;
pub use state::MergeState;
pub use text_settings::{TextSettings, UnmergedSetting, parse_mapping};
pub use unmerged::{
    NewObject, OurBranches, RemovedObject, ThreeWay, UnmergedField, UpstreamChange,
};
pub use webhook::{CaField, NewWebhook, Sibling, Webhook};
