//! The places where one of upstream's changes could be made, in the order that a maintainer would try them.

use serde_json::{Value, json};

use super::givers::{self, Assignment};
use super::{Scope, Unmerged, fields, webhooks};
use crate::diff::{MergeState, UnmergedField};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::finding::Change;
use crate::model::{Node, Provenance, pattern};
use crate::template::hole;
use crate::text::Place;

pub enum EditSite<'a> {
    /// At the text that says it, which may be in a named template or the values.
    InPlace,
    /// As lines of the template, after the expression that writes its collection.
    AfterInclude(SourceNode<'a>),
    /// By changing what its expressions give.
    Values(Vec<Assignment<'a>>),
    /// By setting the value without which the template leaves it out: these keys below a node of the values.
    NewValue(Node<'a>, Vec<String>),
}

impl<'a> EditSite<'a> {
    /// `is_repeated` says that other objects have the same change due.
    pub fn all(due: Unmerged<'a>, is_repeated: bool, scope: &Scope<'a>) -> Vec<Self> {
        let Unmerged::Field(pending) = due else {
            return vec![Self::InPlace];
        };
        let in_place = (pending.state != MergeState::Expression).then_some(Self::InPlace);
        let (difference, ours) = (&pending.difference, pending.difference.new);
        match (difference.change, ours.document().provenance.chart()) {
            _ if difference.is_in_template() || !difference.grants.is_empty() => {
                in_place.into_iter().collect()
            }
            // A value follows upstream only from what the base had. What upstream adds says nothing about it.
            (Change::Changed, _)
                if pending.state == MergeState::Expression
                    && pending.change.change == Change::Added =>
            {
                Vec::new()
            }
            (Change::Changed, _) => in_place
                .into_iter()
                .chain(given(pending, scope).into_iter().map(Self::Values))
                .collect(),
            (Change::Removed, Some(chart)) if in_place.is_some() && !ours.is_written() => {
                let switched = chart
                    .unset_value(ours)
                    .map(|(nearest, keys)| Self::NewValue(nearest, keys));
                let holder = ours
                    .parent()
                    .and_then(|holder| chart.own_node(holder))
                    .filter(|it| it.is_splice());
                // Other values may make the same expression write `[]`, which no line can follow.
                let is_of_values = |it: &Node<'_>| {
                    it.text().contains("toYaml%20.Values")
                        || ours.parent().is_none_or(|it| it.len() == 0)
                };
                let beside = holder
                    .filter(|it| !is_of_values(it))
                    .and_then(|it| SourceNode::of(it).ok())
                    .map(Self::AfterInclude);
                // A helper for labels serves many objects.
                let is_own = !is_repeated && difference.path.keys().any(|key| key == "metadata");
                let rest = if is_own {
                    [beside, in_place]
                } else {
                    [in_place, beside]
                };
                switched
                    .into_iter()
                    .chain(rest.into_iter().flatten())
                    .collect()
            }
            _ => in_place.into_iter().collect(),
        }
    }

    /// Says what it does, if that is to text which other objects may be written from too.
    pub fn shared_deed(&self, due: Unmerged<'_>) -> Option<String> {
        let Unmerged::Field(UnmergedField { difference, .. }) = due else {
            return None;
        };
        let name = |node: Node<'_>| {
            let keys: Vec<&str> = std::iter::successors(Some(node), |it| it.parent())
                .map(Node::name)
                .collect();
            format!(
                "{}:{}:{}",
                node.document().provenance.file().name,
                node.document().root().place().line(),
                keys.join(".")
            )
        };
        let value = || difference.old.fingerprint();
        match self {
            Self::Values(all) if all.iter().all(|it| it.node.located().is_none()) => Some(
                all.iter()
                    .map(|it| format!("{}={} ", name(it.node), it.now))
                    .collect(),
            ),
            Self::InPlace if difference.grants.is_empty() => {
                let provenance = &difference.new.document().provenance;
                let source = provenance.chart().and(
                    SourceNode::of(Node::new(difference.new.document(), difference.new.id())).ok(),
                )?;
                let is_elsewhere = source.file().name != provenance.file().name;
                is_elsewhere.then(|| {
                    format!(
                        "{} {:?} {}",
                        name(source.0),
                        difference.path.0.last(),
                        value()
                    )
                })
            }
            _ => None,
        }
    }

    /// The line of a values or vars file that it changes.
    pub fn value_place(&self) -> Option<Place> {
        match self {
            Self::Values(assignments) => assignments.last().map(|it| it.node.place()),
            Self::NewValue(nearest, _) => Some(nearest.place()),
            Self::InPlace | Self::AfterInclude(_) => None,
        }
    }

    /// Makes the edit in this way. It does nothing for `InPlace`.
    pub fn make(
        &self,
        pending: &UnmergedField<'a>,
        scope: &Scope<'_>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        match self {
            Self::InPlace => Ok(()),
            Self::AfterInclude(expression) => {
                scope.allows(expression.0)?;
                editor.insert_beside(*expression, &fields::entry(pending, scope)?)
            }
            Self::Values(assignments) => assignments
                .iter()
                .try_for_each(|it| scope.allows(it.node).and_then(|()| it.make(editor))),
            Self::NewValue(nearest, keys) => {
                scope.allows(*nearest)?;
                let value = keys.iter().rev().fold(
                    webhooks::lacking_value(pending, scope)?,
                    |value, key| json!({key: value}),
                );
                match nearest.entries().last() {
                    Some((_, last)) if !keys.is_empty() => {
                        editor.insert(*nearest, Some(last), value)
                    }
                    _ => editor.set(*nearest, &value),
                }
            }
        }
    }
}

/// The guesses at what gives a scalar that a template writes.
fn given<'a>(pending: &UnmergedField<'a>, scope: &Scope<'a>) -> Vec<Vec<Assignment<'a>>> {
    let (base, upstream, ours) = (
        pending.change.old,
        pending.difference.old,
        pending.difference.new,
    );
    let is_word =
        |node: Node<'_>| !node.text().is_empty() && !node.text().trim_end().contains('\n');
    let provenance = &ours.document().provenance;
    if !is_word(ours) || !is_word(upstream) || upstream.is_unknown() || ours.is_splice() {
        return Vec::new();
    }
    let text_of = |node: Node<'_>| match scope.mapped(upstream, node.text().into()) {
        Value::String(text) => text,
        _ => node.text().to_owned(),
    };
    let template = SourceNode::of(ours)
        .ok()
        .filter(|it| !it.tags().within(&it.range()).is_empty());
    let (old, new) = (
        if ours.is_unknown() {
            text_of(base)
        } else {
            ours.text().to_owned()
        },
        text_of(upstream),
    );
    if let Provenance::Built(builder) = provenance
        && !ours.is_unknown()
    {
        return givers::guesses(&old, &new, &builder.values_in(ours), template);
    }
    let Some(written) = template.filter(|_| pattern::may_equal(ours.text(), &old)) else {
        return Vec::new();
    };
    let tags = written
        .tags()
        .within(&written.range())
        .iter()
        .map(|tag| &written.text()[tag.span.clone()]);
    let mut values = scope.vars_files.named_by(&tags.collect::<String>());
    values.retain(|value| !ours.is_unknown() || is_free_to_change(*value, scope));
    let is_spelled_wrong = !pattern::may_equal(ours.text(), &new);
    givers::guesses(&old, &new, &values, template.filter(|_| is_spelled_wrong))
}

/// No render shows what a variable with no given value does, so upstream must need its old text nowhere that it is used.
fn is_free_to_change(value: Node<'_>, scope: &Scope<'_>) -> bool {
    let bindings = scope
        .comparison
        .pairs
        .iter()
        .flat_map(|pair| &pair.bindings);
    let mut needing = bindings.filter(|binding| {
        givers::occurrences(binding.value, value.text())
            .next()
            .is_some()
    });
    !needing.any(|binding| {
        let used = scope.vars_files.named_by(&hole::decode(binding.expression));
        used.iter()
            .any(|it| std::ptr::eq(it.document(), value.document()) && it.id() == value.id())
    })
}
