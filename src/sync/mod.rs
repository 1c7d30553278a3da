//! Turns upstream's changes into edits of our files, and accounts for each.

mod account;
mod chart_habits;
mod chart_objects;
mod due;
mod embedded;
mod fields;
mod givers;
mod grants;
mod objects;
pub mod overlay;
mod pass;
mod private;
mod text;
mod unrendered;
mod vars_files;
mod verify;
mod ways;
mod webhooks;

pub use due::Unmerged;
pub use objects::variables;
pub use pass::{Pass, Progress};
pub use unrendered::SourceFile;
pub use vars_files::VarsFiles;
pub use verify::verify;

use serde_json::Value;

use crate::diff::{Comparison, Mapper};
use crate::edit::{Refusal, SourceNode};
use crate::model::Node;
use crate::policy::Selection;

/// Who wins a conflict.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Winner {
    Upstream,
    Ours,
}

/// What may be edited, and how upstream's values become ours.
pub struct Scope<'a> {
    /// From upstream to ours.
    pub comparison: &'a Comparison<'a>,
    pub owns_file: &'a (dyn Fn(&str) -> bool + Sync),
    pub has_file: &'a (dyn Fn(&str) -> bool + Sync),
    pub vars_files: &'a VarsFiles,
    pub mapper: Option<&'a Mapper<'a>>,
    pub take: Option<(Winner, Selection<'a>)>,
    /// A file of upstream's that may hold objects which were not read.
    pub unread: Option<&'a str>,
}

impl Scope<'_> {
    fn allows(&self, node: Node<'_>) -> Result<(), Refusal> {
        let written = if node.is_written() {
            Some(node)
        } else {
            node.parent()
        };
        match written.map(SourceNode::of).transpose()? {
            Some(written)
                if (self.owns_file)(&written.file().name)
                    || self.vars_files.has(&written.file().name) =>
            {
                Ok(())
            }
            _ => Err(Refusal("its file is not one of ours")),
        }
    }

    /// Upstream's value, for writing into our file.
    fn value_of(&self, upstream: Node<'_>) -> Result<Value, Refusal> {
        /// Well past what an API server stores, and where copies of it start to crowd the memory.
        const LARGEST: usize = 16 << 20;
        if upstream
            .descendants()
            .chain([upstream])
            .any(|node| node.text().len() > LARGEST)
        {
            return Err(Refusal("upstream's value is over the limit of 16 MB"));
        }
        if upstream
            .descendants()
            .chain([upstream])
            .any(|node| node.private().is_some())
        {
            return Err(private::PRIVATE_VALUE);
        }
        let is_steady = |node: Node<'_>| {
            !node.is_splice() && !node.text().contains(&crate::template::hole::marker(""))
        };
        let is_whole = |node: Node<'_>| {
            !(node.len() > 0 && node.is_open())
                && node
                    .located()
                    .is_none_or(|at| !at.conditional && !at.repeated)
        };
        match upstream
            .descendants()
            .chain([upstream])
            .all(|node| is_steady(node) && is_whole(node))
        {
            true => Ok(self.mapped(upstream, upstream.to_plain_json())),
            false => Err(Refusal("upstream's value is computed when it is rendered")),
        }
    }

    /// The value of one of upstream's nodes with our namespaces, names and registries.
    fn mapped(&self, upstream: Node<'_>, mut value: Value) -> Value {
        let mut keys = std::iter::successors(Some(upstream), |node| node.parent())
            .map(Node::name)
            .filter(|key| !key.is_empty());
        let (key, owner) = (
            keys.next().unwrap_or_default(),
            keys.next().unwrap_or_default(),
        );
        self.mapper
            .iter()
            .for_each(|mapper| mapper.rewrite(owner, key, &mut value));
        value
    }
}
