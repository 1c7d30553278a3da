//! Turns upstream's changes into edits of our files.

mod fields;
mod grants;
mod objects;
mod text;
mod verify;

pub use objects::variables;
pub use verify::Expectation;

use foldhash::HashSet;

use crate::diff::{Comparison, Mapper, ThreeWay, Uptake};
use crate::edit::{Editor, Refusal, Written};
use crate::finding::Finding;
use crate::model::{Identity, Node};
use crate::rules::upstream_change;

/// What one pass over the differences will do, and what it leaves to the user.
pub struct Pass<'a> {
    pub editor: Editor<'a>,
    pub expectation: Expectation,
    pub left: Vec<Finding>,
}

/// What may be edited, and how upstream's values become ours.
pub struct Scope<'a> {
    pub owns_file: &'a (dyn Fn(&str) -> bool + Sync),
    /// Objects whose edits did not read back as planned.
    pub spoiled: &'a HashSet<Identity>,
    pub mapper: Option<&'a Mapper<'a>>,
}

impl Scope<'_> {
    fn allows(&self, object: &Identity, node: Node<'_>) -> Result<(), Refusal> {
        let written = if node.is_written() { Some(node) } else { node.parent() };
        match written.map(Written::of).transpose()? {
            _ if self.spoiled.contains(object) => Err(Refusal("the edit did not read back as planned")),
            Some(source) if (self.owns_file)(&source.file().name) => Ok(()),
            _ => Err(Refusal("its file is not one of ours")),
        }
    }
}

impl<'a> Pass<'a> {
    pub fn plan(editor: Editor<'a>, sorted: &ThreeWay<'a>, comparison: &Comparison<'a>, scope: &Scope<'_>) -> Self {
        let mut pass = Self { editor, expectation: Expectation::default(), left: Vec::new() };
        for pending in &sorted.pending {
            let object = &pending.pair.ours[0];
            // Items are moved once they have been edited, in the next pass.
            let waits = pending.difference.is_reordering()
                && sorted.pending.iter().any(|other| {
                    other.verdict == Uptake::Missed
                        && fields::lies_below(other, pending)
                        && !scope.spoiled.contains(&object.identity)
                });
            if pending.verdict != Uptake::Missed || waits {
                pass.left.push(upstream_change::of_field(pending));
                continue;
            }
            match scope
                .allows(&object.identity, pending.difference.ours)
                .and_then(|()| fields::take(pending, scope, &mut pass.editor))
            {
                Ok(()) => pass.expectation.changes(pending),
                Err(refusal) => pass.leave(upstream_change::of_field(pending), refusal),
            }
        }
        for family in &sorted.new {
            match objects::add(family, comparison, scope, &mut pass.editor) {
                Ok(()) => pass.expectation.adds(&family[0]),
                Err(refusal) => pass.leave(upstream_change::of_new_object(&family[0]), refusal),
            }
        }
        for leftover in &sorted.leftovers {
            if leftover.is_changed {
                pass.left.push(upstream_change::of_leftover(leftover));
                continue;
            }
            match objects::remove(leftover.ours, scope, &mut pass.editor) {
                Ok(()) => pass.expectation.removes(&leftover.ours[0]),
                Err(refusal) => pass.leave(upstream_change::of_leftover(leftover), refusal),
            }
        }
        pass
    }

    fn leave(&mut self, mut finding: Finding, Refusal(why): Refusal) {
        finding.help(format!("make this change by hand: kcheck did not, because {why}"));
        self.left.push(finding);
    }
}

/// Upstream's value, for writing into our file.
fn value_of(upstream: Node<'_>, scope: &Scope<'_>) -> Result<serde_json::Value, Refusal> {
    let is_steady = |node: Node<'_>| !node.is_splice() && !node.text().contains(&crate::template::hole::marker(""));
    let is_whole = |node: Node<'_>| {
        !(node.len() > 0 && node.is_open()) && node.located().is_none_or(|at| !at.conditional && !at.repeated)
    };
    match upstream.descendants().chain([upstream]).all(|node| is_steady(node) && is_whole(node)) {
        true => {
            let mut keys = std::iter::successors(Some(upstream), |node| node.parent())
                .map(Node::name)
                .filter(|key| !key.is_empty());
            let (key, owner, mut value) =
                (keys.next().unwrap_or_default(), keys.next().unwrap_or_default(), upstream.to_plain_json());
            scope.mapper.iter().for_each(|mapper| mapper.rewrite(owner, key, &mut value));
            Ok(value)
        }
        false => Err(Refusal("upstream's value is computed when it is rendered")),
    }
}
