//! Text to trees with spans.
//!
//! The dialect is kubectl's (sigs.k8s.io/yaml over go-yaml v2), not the YAML specification's: a manifest is valid
//! when kubectl takes it. [`split`] cuts a source into independent chunks and [`parse`] reads one of them.

mod anchors;
mod block;
mod diagnose;
mod document;
mod flow;
mod keys;
mod literal;
mod merge;
mod parser;
mod plain;
mod quoted;
mod resolve;
mod split;
mod tags;
#[cfg(test)]
mod tests;
mod tree;

pub use document::parse;
pub use resolve::plain_kind;
pub use split::split;
pub use tree::{Id, Kind, Span, Style, Tree, is_same_text};

/// The most collections that may enclose a node, so that walking a tree recursively is safe.
pub const MAX_DEPTH: usize = 500;

/// The most nodes in one document. A node takes more memory than its text may.
const MAX_NODES: usize = 8_000_000;

/// The most nodes that aliases may copy in one chunk. A small chunk is allowed fewer.
pub const MAX_ALIAS_NODES: usize = 1_000_000;

/// A fault in the text. The message never quotes a value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: ProblemKind,
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The document has no tree.
    Syntax,
    /// The tree at index `tree` keeps the last value. If `map` was itself overridden, it is the nearest kept ancestor.
    DuplicateKey { first: Span, map: Id, tree: usize },
    /// Past [`MAX_DEPTH`], [`MAX_NODES`] or [`MAX_ALIAS_NODES`]. The document has no tree.
    Limit,
    /// Text after the end of a document, which kubectl silently ignores. It gets a tree if it parses.
    LostDocument,
}

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub trees: Vec<Tree>,
    pub problems: Vec<Problem>,
}
