//! Text to objects, each node of which knows its origin. Nothing here reads a file.

mod contents;
pub mod documents;
pub mod envsubst;
mod file;
pub mod hidden_vars;
mod holes;
mod limit;
pub mod manifest;
pub mod private;
pub mod resemblance;
mod sops;
mod stand_ins;
mod substitution;
mod transcript;
mod unindented_block;
pub mod vars;

pub use contents::Contents;
pub use documents::{DUPLICATE_KEY, SYNTAX_ERROR, loses_objects};
pub use file::{KEPT_BASE_MARK, manifests, manifests_in, parse_data};
pub use holes::resolve as resolve_holes;
pub use limit::{PAST_LIMIT, PastLimit};
pub use stand_ins::StandIns;
pub use substitution::Substitution;
