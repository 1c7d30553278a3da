//! The limits of a sync, which takes upstream's changes into ours, the user's copy: which files it may edit, and which
//! of upstream's values it may copy into them.
//!
//! `engine` fills in a [`Scope`] for each round of edits. Code that makes an edit asks the scope before it touches a
//! node of ours, and gets upstream's value from the scope with our namespaces, names and registries put in.

use serde_json::Value;

use super::vars_files::VarsFiles;
use crate::diff::{Comparison, Mapper};
use crate::edit::{Refusal, SourceNode};
use crate::model::Node;
use crate::policy::Selection;
use crate::template::hole;

pub(super) const PRIVATE_VALUE: Refusal =
    Refusal("upstream's value is made from a private one, which must not be committed");

const NOT_OURS: Refusal = Refusal("its file is not one of ours");

/// The longest scalar that is copied, in bytes. It is well past what an API server stores, and about where copies
/// start to crowd the memory.
const LONGEST_SCALAR: usize = 16 << 20;

/// The side that wins a conflict.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Winner {
    Upstream,
    Ours,
}

/// What may be edited, and how upstream's values become ours.
pub struct Scope<'a> {
    /// Compares upstream (`old`) with ours (`new`).
    pub comparison: &'a Comparison<'a>,
    /// Whether the file with this name is ours to edit.
    pub owns_file: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether a file with this name exists.
    pub has_file: &'a (dyn Fn(&str) -> bool + Sync),
    pub vars_files: &'a VarsFiles,
    /// Turns upstream's namespaces, names and registries into ours.
    pub mapper: Option<&'a Mapper<'a>>,
    /// The side that `--take` chose, and the conflicts that it applies to.
    pub take: Option<(Winner, Selection<'a>)>,
    /// A file of upstream's that may hold objects which were not read.
    pub unread_file: Option<&'a str>,
}

impl Scope<'_> {
    /// Refuses a node whose source is in a file that may not be edited. A missing field is judged by its parent.
    pub(super) fn require_editable(&self, node: Node<'_>) -> Result<(), Refusal> {
        let written = if node.is_written() {
            node
        } else {
            node.parent().ok_or(NOT_OURS)?
        };

        let file = &SourceNode::of(written)?.file().name;
        if (self.owns_file)(file) || self.vars_files.has(file) {
            Ok(())
        } else {
            Err(NOT_OURS)
        }
    }

    /// Upstream's value for writing into our file, unless it is too large, private, or not fully known.
    pub(super) fn value_of(&self, upstream: Node<'_>) -> Result<Value, Refusal> {
        if subtree(upstream).any(|node| node.text().len() > LONGEST_SCALAR) {
            return Err(Refusal("upstream's value is over the limit of 16 MB"));
        }
        if subtree(upstream).any(|node| node.private().is_some()) {
            return Err(PRIVATE_VALUE);
        }
        if subtree(upstream).any(is_computed) {
            return Err(Refusal("upstream's value is computed when it is rendered"));
        }

        Ok(self.mapped(upstream, upstream.to_plain_json()))
    }

    /// Puts our namespaces, names and registries into `value`, which is a value for the field `upstream`.
    pub(super) fn mapped(&self, upstream: Node<'_>, mut value: Value) -> Value {
        let Some(mapper) = self.mapper else {
            return value;
        };

        // The last two keys of the path say what a value means, as in `secretRef.name`. List items have no key.
        let names = upstream.ancestors().map(Node::name);
        let mut keys = names.filter(|name| !name.is_empty());
        let key = keys.next().unwrap_or_default();
        let parent_key = keys.next().unwrap_or_default();

        mapper.rewrite(parent_key, key, &mut value);
        value
    }
}

/// A node and all the nodes below it.
fn subtree(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    root.descendants().chain([root])
}

/// Whether only a render can tell what a node of a template holds, or how often it is there.
fn is_computed(node: Node<'_>) -> bool {
    // A marker with no code in it replaces a value whose expression is not known.
    if node.is_splice() || node.text().contains(&hole::marker("")) {
        return true;
    }

    let may_have_more_children = node.len() > 0 && node.is_open();
    if may_have_more_children {
        return true;
    }

    node.located()
        .is_some_and(|location| location.conditional || location.repeated)
}
