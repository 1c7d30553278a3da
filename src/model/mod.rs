//! Kubernetes objects whose every node knows where it came from.

mod bundle;
pub mod certificate;
mod crd;
mod document;
mod image;
pub mod json_schema;
mod mask;
mod node;
mod object;
mod path;
pub mod pattern;
mod pod;
mod private;
pub mod quantity;
mod secret;
pub mod selector;
mod shape;
pub mod time;
mod value;
pub mod variable;
mod webhook;

pub use bundle::{Bundle, Family, Skipped, extent_of};
pub use crd::{Crd, CrdVersion, Crds};
pub use document::{BuildTracer, ChartTemplate, Document, Expanded, Provenance};
pub use image::ImageRef;
pub use node::Node;
pub use object::{Applied, Identity, Key, Object, canonical_group, without_hash_suffix};
pub use path::{Path, Step};
pub use pod::{Pod, WORKLOAD_KINDS};
pub use private::{PrivateValue, PrivateValues};
pub use shape::Shape;
pub use value::decode_base64;
pub use webhook::{CA_INJECTORS, INJECT_CA_FROM, WebhookClient};
