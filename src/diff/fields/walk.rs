//! Walks two trees side by side.

use serde_json::Value;

use super::defaults;
use crate::diff::context::Context;
use crate::diff::delta::Delta;
use crate::diff::difference::Difference;
use crate::diff::join::join;
use crate::finding::Change;
use crate::model::{Node, Object, Path, Shape, Step};
use crate::template::hole;
use crate::yaml::Kind;

pub fn is_edited_copy<'a>(upstream: &'a Object, ours: &'a Object, context: &Context<'a>) -> bool {
    let dialect = |object: &Object| {
        object
            .document
            .provenance
            .template()
            .map(|template| template.dialect)
    };
    let file_name = |object: &'a Object| object.document.provenance.file().name.rsplit('/').next();
    match (dialect(upstream), dialect(ours)) {
        (Some(theirs), Some(own)) => theirs == own,
        // Pasting over a file's last expression leaves it plain.
        (Some(_), None) => context.ours_has_templates && file_name(upstream) == file_name(ours),
        (None, _) => false,
    }
}

pub fn compare_objects<'a>(
    upstream: &'a Object,
    ours: &'a Object,
    context: &Context<'a>,
) -> Delta<'a> {
    let is_edited_copy = is_edited_copy(upstream, ours, context);
    let mut walk = Walk {
        context,
        old: upstream,
        new: ours,
        is_edited_copy,
        path: Vec::new(),
        delta: Delta::default(),
    };
    let schema = context
        .crds
        .schema_of(ours)
        .or_else(|| context.crds.schema_of(upstream));
    let described = if ours.api.is_some() { ours } else { upstream };
    walk.node(upstream.root(), ours.root(), Shape::of(described, schema));
    Delta {
        forms: Some((upstream, ours)),
        ..walk.delta
    }
}

/// A step that is not yet copied, since most lead to no difference.
#[derive(Clone)]
pub enum Trail<'a> {
    Key(&'a str),
    Step(Step),
}

pub struct Walk<'a, 'c> {
    pub context: &'c Context<'a>,
    pub old: &'a Object,
    pub new: &'a Object,
    /// Both sides are the same template, so its expressions are content, and not only room for a value.
    pub is_edited_copy: bool,
    pub path: Vec<Trail<'a>>,
    pub delta: Delta<'a>,
}

impl<'a> Walk<'a, '_> {
    pub fn node(&mut self, theirs: Node<'a>, ours: Node<'a>, shape: Shape<'a>) {
        if self.are_identical(theirs, ours) {
            return;
        }
        match (theirs.kind(), ours.kind()) {
            (Kind::Map, Kind::Map) => self.map(theirs, ours, shape),
            (Kind::List, Kind::List) => self.list(theirs, ours, shape),
            _ if self.scalars_agree(theirs, ours, shape) => {
                if theirs.len() > 0 {
                    self.leave_to_hole(theirs, ours);
                }
            }
            _ => self.report(Change::Changed, theirs, ours),
        }
    }

    /// Whether two nodes are the same tree. With a base, it also records them as counterparts.
    pub fn are_identical(&mut self, theirs: Node<'a>, ours: Node<'a>) -> bool {
        let is_same = theirs.is_identical(ours);
        if self.context.lineage.is_some() && theirs.is_written() && ours.is_written() {
            self.delta.matches.push((theirs, ours, is_same));
        }
        is_same
    }

    pub fn below(&mut self, step: Trail<'a>, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    /// How many differences the two have, without reporting them.
    pub fn distance(&mut self, theirs: Node<'a>, ours: Node<'a>, shape: Shape<'a>) -> usize {
        let kept = std::mem::take(&mut self.delta);
        self.below(Trail::Step(Step::Index(0)), |walk| {
            walk.node(theirs, ours, shape)
        });
        std::mem::replace(&mut self.delta, kept).differences.len()
    }

    pub fn report(&mut self, change: Change, theirs: Node<'a>, ours: Node<'a>) {
        self.report_as(change, theirs, ours, None);
    }

    pub fn report_as(
        &mut self,
        change: Change,
        upstream: Node<'a>,
        ours: Node<'a>,
        shown: Option<[Value; 2]>,
    ) {
        let step = |trail: &Trail<'_>| match trail {
            Trail::Key(key) => Step::Key((*key).to_owned()),
            Trail::Step(step) => step.clone(),
        };
        let path = Path(self.path.iter().map(step).collect());
        self.delta.differences.push(Difference {
            change,
            path,
            old: upstream,
            new: ours,
            shown,
            grants: Vec::new(),
        });
    }

    /// Notes that only a loop or a hole of ours stands for this node of upstream's.
    pub fn leave_to_hole(&mut self, theirs: Node<'a>, ours: Node<'a>) {
        self.report(Change::Removed, theirs, ours);
        self.delta
            .left_to_holes
            .extend(self.delta.differences.pop());
    }

    fn map(&mut self, theirs: Node<'a>, ours: Node<'a>, shape: Shape<'a>) {
        let handled = if self.path.is_empty() {
            self.special_fields(theirs, ours)
        } else {
            &[]
        };
        for (key, their_value, our_value) in join(theirs, ours) {
            if !handled.contains(&key) && !self.is_not_content(key, shape) {
                self.below(Trail::Key(key), |walk| {
                    walk.field(key, their_value, our_value, shape)
                });
            }
        }
    }

    /// Compares the fields whose meaning is not their structure, and names them.
    fn special_fields(&mut self, theirs: Node<'a>, ours: Node<'a>) -> &'static [&'static str] {
        match (self.new.group(), self.new.kind()) {
            ("", "Secret") if self.secret_data(theirs, ours) => &["data", "stringData"],
            ("rbac.authorization.k8s.io", "Role" | "ClusterRole") if self.grants(theirs, ours) => {
                &["rules"]
            }
            _ => &[],
        }
    }

    fn is_not_content(&self, key: &str, owner: Shape<'a>) -> bool {
        match self.path[..] {
            [] => {
                key == "status"
                    || key == "sops" && (self.new.is_encrypted() || self.old.is_encrypted())
            }
            [Trail::Key("metadata")] if key == "namespace" => {
                let is_cluster_scoped = self.new.api.is_some_and(|api| !api.namespaced)
                    || self
                        .context
                        .crds
                        .defining(self.new)
                        .is_some_and(|crd| crd.is_cluster_scoped());
                is_cluster_scoped && self.new.kind() == self.old.kind()
            }
            [Trail::Key("metadata"), Trail::Key("annotations")] => {
                defaults::is_server_annotation(key)
            }
            _ => defaults::is_server_field(owner.struct_name(), key),
        }
    }

    fn field(&mut self, key: &'a str, theirs: Node<'a>, ours: Node<'a>, owner: Shape<'a>) {
        let is_key_filled = ours.document().has_holes
            && ours.key().is_some_and(Node::is_unknown)
            && !hole::has_holes(key);
        if theirs.exists() && (is_key_filled || !ours.is_written() && ours.is_unknown()) {
            self.leave_to_hole(theirs, ours);
        }
        if self.are_identical(theirs, ours) {
            return;
        }
        let shape = owner.field(key);
        let (change, value, lacking, object) = match (theirs.exists(), ours.exists()) {
            (true, true) => return self.node(theirs, ours, shape),
            (true, false) => (Change::Removed, theirs, ours, self.old),
            (false, true) => (Change::Added, ours, theirs, self.new),
            (false, false) => return,
        };
        let site = defaults::Site {
            object,
            written: value,
            lacking,
            default_namespace: self.context.default_namespace,
        };
        // A hole may stand for the default, but nobody templates a caBundle in order to leave it empty.
        let is_lost_expression = change == Change::Removed
            && value.is_unknown()
            && !value.is_splice()
            && (self.is_edited_copy || key == "caBundle");
        if !lacking.is_unknown() && (is_lost_expression || !site.says_nothing(value, owner)) {
            self.report(change, theirs, ours);
        }
    }
}
