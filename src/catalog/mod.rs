//! What Kubernetes knows about its built-in kinds, for each minor version: which APIs it serves, and their fields.
//!
//! The tables come from `schemas/generate.py` and are compiled in. They are not user input, so the readers here panic
//! on a malformed line, and the tests read every line.

mod api;
mod api_version;
mod popular;
mod schema;
mod version;
mod zero_values;

pub use api::{Api, api, apis, apis_of_kind, is_builtin_group};
pub use api_version::ApiVersion;
pub use popular::{PopularKind, popular_kinds};
pub use schema::{Field, Struct, Type};
pub use version::{KubeVersion, VersionSet};
