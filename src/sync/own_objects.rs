//! The objects that ours has and upstream does not, and what the edit of a variable may do to them.
//!
//! Such an object may share a variable with upstream's objects. Its fields may then follow, and the report says so. Its
//! name and namespace may not: that makes another object, and the old one is pruned with whatever data it holds.
//!
//! Where kcheck has a variable's value, the render shows what changes. Where it has not, as with a role's defaults,
//! this file finds the uses by the names in the expressions.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::assignments::{address_of, is_same_node};
use super::progress::Progress;
use super::scope::Scope;
use crate::edit::Refusal;
use crate::model::{Family, Identity, Node, Path, pattern};

pub const MOVES_OWN_OBJECT: Refusal = Refusal(
    "the variable also gives the name or namespace of an object that upstream does not have, which would be deleted \
     and made anew",
);

/// An object of ours alone that no edit was planned for.
pub struct OwnObject {
    pub identity: Arc<Identity>,
    /// The fields whose holes use a variable that the sync has changed.
    pub changed_holes: BTreeSet<Path>,
}

impl OwnObject {
    /// All of them, once the last pass is made.
    pub fn all(scope: &Scope<'_>, progress: &Progress) -> Vec<Self> {
        let mut objects = Vec::new();

        for family in families(scope) {
            let identity = &family[0].identity;
            if !progress.edited_objects.contains(identity) {
                objects.push(Self {
                    identity: Arc::clone(identity),
                    changed_holes: changed_holes(family, scope, progress),
                });
            }
        }
        objects
    }
}

/// Our objects that have no sure counterpart upstream.
pub fn families<'a>(scope: &Scope<'a>) -> Vec<Family<'a>> {
    let mut families = scope.comparison.added.clone();

    for pair in &scope.comparison.pairs {
        if pair.is_doubtful {
            families.push(pair.new);
        }
    }
    families
}

/// Refuses a variable that a hole in the name or namespace of an object of ours alone uses.
pub fn require_none_named_by(variable: Node<'_>, scope: &Scope<'_>) -> Result<(), Refusal> {
    for form in families(scope).into_iter().flatten() {
        for path in ["metadata.name", "metadata.namespace"] {
            let used = variables_in_holes(form.at(path), scope);
            if used.iter().any(|other| is_same_node(*other, variable)) {
                return Err(MOVES_OWN_OBJECT);
            }
        }
    }
    Ok(())
}

fn changed_holes(family: Family<'_>, scope: &Scope<'_>, progress: &Progress) -> BTreeSet<Path> {
    let mut paths = BTreeSet::new();
    if progress.changed_variables.is_empty() {
        return paths;
    }

    let is_changed = |variable| progress.changed_variables.contains(&address_of(variable));
    for form in family {
        for node in form.root().descendants() {
            if variables_in_holes(node, scope).into_iter().any(is_changed) {
                paths.insert(form.path_of(node));
            }
        }
    }
    paths
}

fn variables_in_holes<'a>(scalar: Node<'_>, scope: &Scope<'a>) -> Vec<Node<'a>> {
    let code = pattern::expressions(scalar.text()).join(" ");
    scope.vars_files.named_by(&code)
}
