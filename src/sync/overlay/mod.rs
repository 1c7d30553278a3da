//! Finds where our kustomizations and patches name something that upstream has renamed or removed.
//!
//! An overlay names upstream's objects, containers and images. When a new release renames one, kustomize may say
//! nothing, and our change is no longer made. Each such name is a `StaleReference`, which `check` reports and `sync`
//! rewrites where it can. "The base" here is the release of upstream that we last followed, not a kustomize base.
//!
//! 1. `search.rs` reads our kustomization files and their patches into an `Overlay`.
//! 2. `resources.rs` reads the objects that those are applied to.
//! 3. `object_history.rs` follows each object of the base to upstream's new release, and to those resources.
//! 4. `search.rs` checks each reference against those histories. `objects.rs` judges a patch's target or header, by the
//!    rules in `matcher.rs`. `containers.rs`, `replicas.rs` and `images.rs` judge container names, `replicas` entries
//!    and `images` entries.
//! 5. `stale_reference.rs` has the result: the text, what it must say now, and the finding for it.

mod containers;
mod images;
mod matcher;
mod object_history;
mod objects;
mod replicas;
mod resources;
mod search;
mod stale_reference;

pub use resources::Resources;
pub use search::Overlay;
pub use stale_reference::StaleReference;
