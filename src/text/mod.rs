//! Users' files as text, and places in them.

mod align;
pub mod atomic;
mod bounded;
mod conflict;
mod decode;
mod encoding;
mod file;
mod glob;
mod indent;
pub mod word_diff;
mod words;
mod yaml_writer;

pub use align::{align, align_within};
pub use bounded::{MAX_FILE_MB, read_bounded, too_large};
pub use conflict::{CONFLICT, conflict_marker};
pub use decode::{has_only_returns, with_line_feeds};
pub use encoding::{Encoding, decode};
pub use file::{File, Place, Precision, Secrets, Section};
pub use glob::glob_matches;
pub use indent::indentation;
pub use words::{closest, count, list, printable, shorten};
pub use yaml_writer::{Indentation, to_yaml, yaml_string};
