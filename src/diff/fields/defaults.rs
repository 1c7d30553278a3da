//! Decides whether a field that only one side writes could be left out with no effect.
//!
//! A field can be left out if it holds what the server would fill in, as `protocol: TCP` does. The schema has the
//! constant defaults. Others depend on the fields around them, and must come out the same on both sides, or the two
//! objects would not get the same value.

use std::iter;

use super::computed_defaults::{has_computed_default, is_computed_default, is_overridden_default};
use super::server_fields::{is_assigned_by_server, is_server_annotation, is_server_field};
use crate::model::{Node, Object, Shape, quantity};
use crate::yaml::Kind;

/// A field that only one side writes.
pub struct LoneField<'a> {
    /// The object that has it.
    pub object: &'a Object,
    /// Its value.
    pub written: Node<'a>,
    /// Its place on the other side.
    pub lacking: Node<'a>,
    /// The namespace of an object that names no namespace.
    pub default_namespace: &'a str,
}

/// A mapping on the side that writes the field, and the same mapping on the other side.
#[derive(Clone, Copy)]
struct BothSides<'a> {
    own: Node<'a>,
    /// `None` if the other side lacks the mapping, or if a template hides some of it.
    other: Option<Node<'a>>,
}

impl<'a> BothSides<'a> {
    fn iter(self) -> impl Iterator<Item = Node<'a>> {
        iter::once(self.own).chain(self.other)
    }
}

impl<'a> LoneField<'a> {
    /// Whether the field could be left out with no effect. `parent_shape` describes the mapping
    /// that has it.
    pub fn is_redundant(&self, parent_shape: Shape<'_>) -> bool {
        self.is_redundant_value(self.written, parent_shape)
    }

    /// Like [`Self::is_redundant`], for the written value or a field at any depth in it.
    fn is_redundant_value(&self, value: Node<'a>, parent_shape: Shape<'_>) -> bool {
        let Some(parent) = value.parent() else {
            return false;
        };
        let parents = self.on_both_sides(parent);
        let parent_type = parent_shape.struct_name();
        let key = value.name();
        let shape = parent_shape.field(key);

        if parent_type == "JobSpec"
            && matches!(key, "completions" | "parallelism")
            && value.is_known()
        {
            return is_default_job_size(value, parents);
        }
        if let Some(is_default) = judge_overridden_default(value, parents, parent_shape) {
            return is_default;
        }

        if !value.exists()
            || value.is_splice()
            || shape.is_default(value)
            || is_server_field(parent_type, key)
        {
            return true;
        }

        // A template expression may evaluate to the default, if the field has a default.
        if value.is_unknown() {
            return shape.has_default() || has_computed_default(parent_type, key);
        }

        if self.is_filled_in_by_server(value, parents, parent_type) {
            return true;
        }

        match value.kind() {
            Kind::Map if key == "annotations" && parent_type == "ObjectMeta" => {
                value.entries().all(|(key, _)| is_server_annotation(key))
            }
            Kind::Map => !shape.empty_matters(value) && self.are_fields_redundant(value, shape),
            Kind::List => !shape.empty_matters(value) && value.len() == 0,
            _ => false,
        }
    }

    fn are_fields_redundant(&self, mapping: Node<'a>, shape: Shape<'_>) -> bool {
        mapping
            .entries()
            .all(|(_, value)| self.is_redundant_value(value, shape))
    }

    /// Whether the server would work out this value from other fields, or has chosen it.
    fn is_filled_in_by_server(
        &self,
        value: Node<'a>,
        parents: BothSides<'a>,
        parent_type: &str,
    ) -> bool {
        let is_computed = if parent_type == "ObjectMeta" && value.name() == "namespace" {
            value.is(self.default_namespace)
        } else {
            parents
                .iter()
                .all(|parent| is_computed_default(self.object, value, parent, parent_type))
        };

        is_computed
            || self.is_copied_amount(value)
            || is_assigned_by_server(self.object, value, parent_type)
    }

    /// Finds the other side's version of a mapping around the written field.
    fn on_both_sides(&self, own: Node<'a>) -> BothSides<'a> {
        let around_written = self.written.ancestors().skip(1);
        let around_lacking = self.lacking.ancestors().skip(1);

        let mut other = None;
        for (written, lacking) in around_written.zip(around_lacking) {
            if written.id() == own.id() && lacking.is_fully_known() {
                other = Some(lacking);
            }
        }
        BothSides { own, other }
    }

    /// Whether this is an amount of a resource that the server would copy from a sibling list, as
    /// it does a container's `requests.cpu` from its `limits.cpu`.
    fn is_copied_amount(&self, value: Node<'a>) -> bool {
        let Some(list) = value.parent() else {
            return false;
        };
        let Some(resources) = list.parent() else {
            return false;
        };

        let sources: &[&str] = match list.name() {
            "requests" if self.is_container_resources(resources) => &["limits"],
            "default" if self.is_container_limit_range(resources) => &["max"],
            "defaultRequest" if self.is_container_limit_range(resources) => {
                &["default", "max", "min"]
            }
            _ => return false,
        };

        let Some(amount) = quantity::parse(value.text()) else {
            return false;
        };

        for side in self.on_both_sides(resources).iter() {
            let source = sources
                .iter()
                .find_map(|source| side.find(source)?.find(value.name()));
            let copied = source.and_then(|source| quantity::parse(source.text()));
            if copied != Some(amount) {
                return false;
            }
        }
        true
    }

    /// Whether this is the `resources` of a container in a built-in kind.
    fn is_container_resources(&self, node: Node<'_>) -> bool {
        if self.object.api.is_none() || node.name() != "resources" {
            return false;
        }

        let list = node.parent().and_then(Node::parent);
        list.is_some_and(|list| matches!(list.name(), "containers" | "initContainers"))
    }

    /// Whether this is an item of a LimitRange that applies to containers.
    fn is_container_limit_range(&self, item: Node<'_>) -> bool {
        self.object.kind() == "LimitRange" && item.get("type").is("Container")
    }
}

/// Whether a Job's `completions` or `parallelism` is what the server would set.
///
/// The server sets both to 1 where a Job has neither. Where it has only `parallelism`,
/// `completions` stays unset, which makes the Job a work queue.
fn is_default_job_size(value: Node<'_>, job_specs: BothSides<'_>) -> bool {
    if value.int() != Some(1) {
        return false;
    }

    if value.name() == "completions" {
        let other = job_specs.other;
        !other.is_some_and(|other| other.get("parallelism").exists())
    } else {
        job_specs.own.get("completions").exists()
    }
}

/// Where a sibling field replaces a constant default on either side, whether the value is the default on both. Returns
/// `None` if no sibling field replaces the default.
fn judge_overridden_default(
    value: Node<'_>,
    parents: BothSides<'_>,
    parent_shape: Shape<'_>,
) -> Option<bool> {
    if !value.is_known() {
        return None;
    }

    let judge = |parent| is_overridden_default(value, parent, parent_shape.struct_name());
    if parents.iter().all(|parent| judge(parent).is_none()) {
        return None;
    }

    let is_constant_default = parent_shape.field(value.name()).is_default(value);
    let is_default = parents
        .iter()
        .all(|parent| judge(parent).unwrap_or(is_constant_default));
    Some(is_default)
}
