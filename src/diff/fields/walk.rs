//! Walks the trees of an old and a new object side by side, and collects their differences.
//!
//! This file holds the state of the walk and compares mappings. Its siblings add the methods for
//! lists, scalars, Secrets and roles.
//!
//! Either object may come from a template. An expression whose value is unknown is then a *hole*,
//! which fits any value. A *splice* is a hole that writes whole lines.
//!
//! A template's object has a *form* for each choice of `if` branches, and the walk takes one form of each side. In a
//! three-way comparison, the *base* is the release of upstream that the user's copy last followed.

use std::mem;

use serde_json::Value;

use super::defaults::LoneField;
use super::server_fields::{is_server_annotation, is_server_field};
use crate::diff::context::Context;
use crate::diff::counterparts::Match;
use crate::diff::delta::Delta;
use crate::diff::difference::Difference;
use crate::diff::join::join_strictly;
use crate::finding::Change;
use crate::model::{Node, Object, Path, Shape, Step};
use crate::template::hole;
use crate::yaml::Kind;

/// Compares an old object with a new one. For a template, each is one form: the object for one choice of `if` branches.
pub fn compare_objects<'a>(old: &'a Object, new: &'a Object, context: &Context<'a>) -> Delta<'a> {
    let crds = context.crds;
    let schema = crds.schema_of(new).or_else(|| crds.schema_of(old));
    let described = if new.api.is_some() { new } else { old };
    let shape = Shape::of(described, schema);

    let mut walk = Walk {
        context,
        old,
        new,
        is_same_template: is_same_template(old, new, context),
        path: Vec::new(),
        delta: Delta::default(),
    };
    walk.node(old.root(), new.root(), shape);

    Delta {
        forms: Some((old, new)),
        ..walk.delta
    }
}

/// Whether two objects come from two versions of one template.
pub fn is_same_template<'a>(old: &'a Object, new: &'a Object, context: &Context<'a>) -> bool {
    let Some(old_template) = old.document.provenance.template() else {
        return false;
    };

    match new.document.provenance.template() {
        Some(new_template) => old_template.dialect == new_template.dialect,
        // A file whose last expression was replaced with a value no longer reads as a template.
        None => context.new_has_templates && file_name(old) == file_name(new),
    }
}

/// The name of an object's file, without its folders.
fn file_name(object: &Object) -> Option<&str> {
    object.document.provenance.file().name.rsplit('/').next()
}

/// One step of the walk's path. A key is borrowed and not copied, since most lead to no difference.
#[derive(Clone)]
pub enum Trail<'a> {
    Key(&'a str),
    Step(Step),
}

impl Trail<'_> {
    fn to_step(&self) -> Step {
        match self {
            Trail::Key(key) => Step::Key((*key).to_owned()),
            Trail::Step(step) => step.clone(),
        }
    }
}

/// A comparison of two objects that is under way.
pub struct Walk<'a, 'c> {
    pub context: &'c Context<'a>,
    pub old: &'a Object,
    pub new: &'a Object,
    /// Both sides are the same template, so its expressions are content, and not only room for a
    /// value.
    pub is_same_template: bool,
    /// The way from the root to the nodes that are being compared.
    pub path: Vec<Trail<'a>>,
    /// What has been found so far.
    pub delta: Delta<'a>,
}

impl<'a> Walk<'a, '_> {
    /// Compares two nodes and all below them. `shape` is what the schema says about them.
    pub fn node(&mut self, old: Node<'a>, new: Node<'a>, shape: Shape<'a>) {
        if self.are_identical(old, new) {
            return;
        }

        match (old.kind(), new.kind()) {
            (Kind::Map, Kind::Map) => self.map(old, new, shape),
            (Kind::List, Kind::List) => self.list(old, new, shape),
            _ => self.leaf(old, new, shape),
        }
    }

    /// Whether two nodes are the same tree. In a three-way comparison, it also records them as counterparts.
    pub fn are_identical(&mut self, old: Node<'a>, new: Node<'a>) -> bool {
        let is_identical = old.is_identical(new);

        if self.context.lineage.is_some() && old.is_written() && new.is_written() {
            self.delta.matches.push(Match {
                old,
                new,
                is_identical,
            });
        }
        is_identical
    }

    /// Whether the base, upstream's previous release, shows that upstream has just added this item of the old side.
    pub fn is_added_upstream(&self, old_item: Node<'a>) -> bool {
        match &self.context.lineage {
            Some(lineage) => lineage.is_added_upstream(old_item),
            None => false,
        }
    }

    /// Runs `visit` with one more step on the path.
    pub fn below(&mut self, step: Trail<'a>, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    /// How many differences two list items have. None of them is reported.
    pub fn distance(&mut self, old: Node<'a>, new: Node<'a>, shape: Shape<'a>) -> usize {
        let found_so_far = mem::take(&mut self.delta);

        let any_item = Trail::Step(Step::Index(0));
        self.below(any_item, |walk| walk.node(old, new, shape));

        let trial = mem::replace(&mut self.delta, found_so_far);
        trial.differences.len()
    }

    /// A difference at the current path.
    pub fn difference(&self, change: Change, old: Node<'a>, new: Node<'a>) -> Difference<'a> {
        Difference {
            change,
            path: Path(self.path.iter().map(Trail::to_step).collect()),
            old,
            new,
            shown: None,
            grants: Vec::new(),
        }
    }

    /// Reports a difference at the current path.
    pub fn report(&mut self, change: Change, old: Node<'a>, new: Node<'a>) {
        let difference = self.difference(change, old, new);
        self.delta.differences.push(difference);
    }

    /// Reports that two nodes differ, with what to show in place of their values.
    pub fn report_shown(&mut self, old: Node<'a>, new: Node<'a>, shown: [Value; 2]) {
        let mut difference = self.difference(Change::Changed, old, new);
        difference.shown = Some(shown);
        self.delta.differences.push(difference);
    }

    /// Notes that only a loop or a hole on the new side could supply this old node.
    pub fn leave_to_hole(&mut self, old: Node<'a>, new: Node<'a>) {
        let difference = self.difference(Change::Removed, old, new);
        self.delta.left_to_holes.push(difference);
    }

    /// Compares two nodes that are not both mappings or both lists.
    fn leaf(&mut self, old: Node<'a>, new: Node<'a>, shape: Shape<'a>) {
        if !self.scalars_agree(old, new, shape) {
            self.report(Change::Changed, old, new);
        } else if old.len() > 0 {
            // A collection agrees with nothing but a hole.
            self.leave_to_hole(old, new);
        }
    }

    fn map(&mut self, old: Node<'a>, new: Node<'a>, shape: Shape<'a>) {
        let already_compared = if self.path.is_empty() {
            self.special_fields(old, new)
        } else {
            &[]
        };

        let lineage = self.context.lineage.as_ref();
        let must_be_named = |field| lineage.is_some_and(|lineage| lineage.must_be_named(field));

        for (key, old_value, new_value) in join_strictly(old, new, must_be_named) {
            if already_compared.contains(&key) || self.is_ignored(key, shape) {
                continue;
            }
            self.below(Trail::Key(key), |walk| {
                walk.field(key, old_value, new_value, shape)
            });
        }
    }

    /// Compares the top-level fields whose meaning is not their structure, and returns their keys.
    fn special_fields(&mut self, old: Node<'a>, new: Node<'a>) -> &'static [&'static str] {
        let is_secret = self.new.group().is_empty() && self.new.kind() == "Secret";
        if is_secret && self.secret_data(old, new) {
            return &["data", "stringData"];
        }

        let is_role = self.new.group() == "rbac.authorization.k8s.io"
            && matches!(self.new.kind(), "Role" | "ClusterRole");
        if is_role && self.grants(old, new) {
            return &["rules"];
        }

        &[]
    }

    /// Whether a key of the mapping at the current path is no part of what the author asks for.
    fn is_ignored(&self, key: &str, parent: Shape<'a>) -> bool {
        match self.path[..] {
            [] if key == "sops" => self.new.is_encrypted() || self.old.is_encrypted(),
            [] => key == "status",
            [Trail::Key("metadata")] if key == "namespace" => {
                self.is_cluster_scoped(self.new) && self.new.kind() == self.old.kind()
            }
            [Trail::Key("metadata"), Trail::Key("annotations")] => is_server_annotation(key),
            _ => is_server_field(parent.struct_name(), key),
        }
    }

    fn is_cluster_scoped(&self, object: &'a Object) -> bool {
        if object.api.is_some_and(|api| !api.namespaced) {
            return true;
        }

        let crd = self.context.crds.defining(object);
        crd.is_some_and(|crd| crd.is_cluster_scoped())
    }

    /// Compares the values of one key. `parent` is the shape of the mapping that has it.
    fn field(&mut self, key: &'a str, old: Node<'a>, new: Node<'a>, parent: Shape<'a>) {
        if old.exists() && is_key_left_to_hole(key, new) {
            self.leave_to_hole(old, new);
        }
        if self.are_identical(old, new) {
            return;
        }

        match (old.exists(), new.exists()) {
            (true, true) => self.node(old, new, parent.field(key)),
            (true, false) => self.removed_field(key, old, new, parent),
            (false, true) => self.added_field(old, new, parent),
            (false, false) => {}
        }
    }

    fn removed_field(&mut self, key: &str, old: Node<'a>, new: Node<'a>, parent: Shape<'a>) {
        if new.is_unknown() {
            return;
        }

        // A hole may evaluate to the default, but nobody templates a caBundle in order to leave it empty.
        let is_lost_expression =
            old.is_unknown() && !old.is_splice() && (self.is_same_template || key == "caBundle");

        let field = LoneField {
            object: self.old,
            written: old,
            lacking: new,
            default_namespace: self.context.default_namespace,
        };
        if is_lost_expression || !field.is_redundant(parent) {
            self.report(Change::Removed, old, new);
        }
    }

    fn added_field(&mut self, old: Node<'a>, new: Node<'a>, parent: Shape<'a>) {
        if old.is_unknown() {
            return;
        }

        let field = LoneField {
            object: self.new,
            written: new,
            lacking: old,
            default_namespace: self.context.default_namespace,
        };
        if !field.is_redundant(parent) {
            self.report(Change::Added, old, new);
        }
    }
}

/// Whether the new side does not spell out this key, and has a hole that may write it.
fn is_key_left_to_hole(key: &str, new_value: Node<'_>) -> bool {
    let is_key_an_expression = new_value.document().has_holes
        && new_value.key().is_some_and(Node::is_unknown)
        && !hole::has_holes(key);

    is_key_an_expression || (!new_value.is_written() && new_value.is_unknown())
}
