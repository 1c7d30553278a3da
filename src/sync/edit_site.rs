//! The places where one of upstream's changes could be made, in the order that a maintainer would try them.
//!
//! The change is made in ours, the user's copy of upstream. In a plain manifest there is one place: the field itself.
//! Where a template writes the field, the change may belong in a value that the template reads, or in a line beside an
//! `include`. This file lists the sites, and makes the edit at the site that the planner picks.

use serde_json::json;

use super::assignments::{Assignment, Guess, address_of};
use super::fields::{self, FieldEdits};
use super::scope::{Scope, Winner};
use super::unmerged::Unmerged;
use super::{own_objects, source_values, text_keys, webhooks};
use crate::diff::{Difference, MergeState, UnmergedField};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::finding::Change;
use crate::model::{ChartTemplate, Node};
use crate::text::Place;

/// One place where a change could be made.
pub enum EditSite<'a> {
    /// The text that spells the field out, which may be in a named template or in the values.
    InPlace,
    /// Single settings of the JSON or YAML in a string.
    Settings,
    /// New lines of the template, after this expression, which writes the collection that lacks the field.
    AfterInclude(SourceNode<'a>),
    /// The values, variables or literal words that a templated scalar is made of.
    Values(Guess<'a>),
    /// A chart's value that is not set, and without which the template leaves the field out.
    NewValue {
        /// The deepest node on the value's path that the values file has.
        nearest: Node<'a>,
        /// The keys that lead from that node to the value.
        keys: Vec<String>,
    },
}

impl<'a> EditSite<'a> {
    /// The sites for a change, the best first. `is_repeated` says that this round of edits has another change at the
    /// same path.
    pub fn all(unmerged: Unmerged<'a>, is_repeated: bool, scope: &Scope<'a>) -> Vec<Self> {
        let Unmerged::Field(field) = unmerged else {
            return vec![Self::InPlace];
        };
        let difference = &field.upstream_to_ours;
        let is_expression = field.state == MergeState::Expression;
        let is_plain_field = !difference.is_in_template() && difference.grants.is_empty();

        if is_plain_field && difference.change == Change::Changed {
            return Self::for_changed_field(field, scope);
        }

        // An expression of ours is never overwritten.
        if is_expression {
            return Vec::new();
        }

        let ours = difference.new;
        let is_missing = difference.change == Change::Removed && !ours.is_written();
        if is_plain_field
            && is_missing
            && let Some(chart) = ours.document().provenance.chart()
        {
            return Self::for_missing_field(difference, chart, is_repeated);
        }

        vec![Self::InPlace]
    }

    /// The sites for a field that ours has with another value.
    fn for_changed_field(field: &UnmergedField<'a>, scope: &Scope<'a>) -> Vec<Self> {
        let mut sites = Vec::new();

        if field.state != MergeState::Expression {
            sites.push(Self::InPlace);
            if field.settings().is_some() {
                sites.push(Self::Settings);
            }
        } else if field.base_to_upstream.change == Change::Added {
            // A variable follows upstream only from the value in upstream's previous release, and a new field has no
            // such value.
            return sites;
        }

        for guess in source_values::guesses_for(field, scope) {
            sites.push(Self::Values(guess));
        }
        for guess in text_keys::guesses_for(field, scope) {
            sites.push(Self::Values(guess));
        }
        sites
    }

    /// The sites for a field or item that our chart does not render.
    fn for_missing_field(
        difference: &Difference<'a>,
        chart: &'a dyn ChartTemplate,
        is_repeated: bool,
    ) -> Vec<Self> {
        let missing = difference.new;
        let mut sites = Vec::new();

        if let Some((nearest, keys)) = chart.unset_value(missing) {
            sites.push(Self::NewValue { nearest, keys });
        }

        let Some(include) = include_that_writes_parent(missing, chart) else {
            sites.push(Self::InPlace);
            return sites;
        };

        // A helper for labels serves many objects, so a label for just one object is better put beside the `include`.
        let is_for_one_object = !is_repeated && difference.path.keys().any(|key| key == "metadata");
        if is_for_one_object {
            sites.push(Self::AfterInclude(include));
            sites.push(Self::InPlace);
        } else {
            sites.push(Self::InPlace);
            sites.push(Self::AfterInclude(include));
        }
        sites
    }

    /// A key for the edit, if it is in text that other objects may be written from too. All the objects that ask for
    /// the same edit get the same key.
    pub fn shared_key(&self, unmerged: Unmerged<'_>) -> Option<String> {
        let Unmerged::Field(field) = unmerged else {
            return None;
        };

        match self {
            Self::Values(guess) => shared_key_of_values(&guess.assignments),
            Self::InPlace => shared_key_in_place(&field.upstream_to_ours),
            Self::Settings | Self::AfterInclude(_) | Self::NewValue { .. } => None,
        }
    }

    /// The line of a values or vars file that the edit changes.
    pub fn value_place(&self) -> Option<Place> {
        match self {
            Self::Values(guess) => Some(guess.assignments.last()?.node.place()),
            Self::NewValue { nearest, .. } => Some(nearest.place()),
            Self::InPlace | Self::Settings | Self::AfterInclude(_) => None,
        }
    }

    /// Makes upstream's change to a field at this site. `winner` is set for a conflict.
    pub fn edit(
        &self,
        field: &UnmergedField<'a>,
        winner: Option<Winner>,
        field_edits: &mut FieldEdits<'a>,
        scope: &Scope<'_>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        match self {
            Self::InPlace => field_edits.take(field, winner, scope, editor),
            Self::Settings => text_keys::take(field, winner, scope, editor),
            Self::AfterInclude(include) => {
                scope.require_editable(include.0)?;
                let entry = fields::missing_entry(field, scope)?;
                editor.insert_beside(*include, &entry)
            }
            Self::Values(guess) => {
                for assignment in &guess.assignments {
                    scope.require_editable(assignment.node)?;
                    own_objects::require_none_named_by(assignment.node, scope)?;
                    assignment.apply(editor)?;
                }
                Ok(())
            }
            Self::NewValue { nearest, keys } => set_new_value(field, *nearest, keys, scope, editor),
        }
    }
}

/// The expression that writes the collection in which a field is missing, if lines can be added after it.
fn include_that_writes_parent<'a>(
    missing: Node<'a>,
    chart: &'a dyn ChartTemplate,
) -> Option<SourceNode<'a>> {
    let collection = missing.parent()?;
    let expression = chart.own_node(collection)?;
    if !expression.is_splice() {
        return None;
    }

    // With these values or others, the expression may write `[]`, which no line can follow. The marker for an
    // expression has its code percent-encoded, so `%20` is a space.
    let may_be_empty = expression.text().contains("toYaml%20.Values") || collection.len() == 0;
    if may_be_empty {
        return None;
    }

    SourceNode::of(expression).ok()
}

/// Writes upstream's value for a field into the values, at `keys` below the node `nearest`.
fn set_new_value<'a>(
    field: &UnmergedField<'a>,
    nearest: Node<'a>,
    keys: &[String],
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    scope.require_editable(nearest)?;

    let mut value = webhooks::missing_value(field, scope)?;
    for key in keys.iter().rev() {
        value = json!({key: value});
    }

    match nearest.entries().last() {
        Some((_, last)) if !keys.is_empty() => editor.insert(nearest, Some(last), value),
        _ => editor.set(nearest, &value),
    }
}

/// The key of assignments that are all to values or variables, or `None` if any assignment edits a template's own
/// words.
fn shared_key_of_values(assignments: &[Assignment<'_>]) -> Option<String> {
    let mut key = String::new();

    for assignment in assignments {
        let is_in_template = assignment.node.located().is_some();
        if is_in_template {
            return None;
        }
        key += &format!("{}={} ", address_of(assignment.node), assignment.new);
    }
    Some(key)
}

/// The key of an edit to a chart's field whose text is not in the object's own template, but in a helper or the values.
fn shared_key_in_place(difference: &Difference<'_>) -> Option<String> {
    let ours = difference.new;
    let provenance = &ours.document().provenance;
    if !difference.grants.is_empty() || provenance.chart().is_none() {
        return None;
    }

    // For a missing field, this is its parent.
    let written = Node::new(ours.document(), ours.id());
    let source = SourceNode::of(written).ok()?;
    if source.file().name == provenance.file().name {
        return None;
    }

    let address = address_of(source.0);
    let last_step = difference.path.0.last();
    let upstream_value = difference.old.fingerprint();
    Some(format!("{address} {last_step:?} {upstream_value}"))
}
