//! Finds the values or variables that a templated scalar in ours (the user's copy of upstream) is made of, so that they
//! can follow upstream.
//!
//! Say ours has `image: {{ .Values.image.repository }}:{{ .Values.image.tag }}`, and upstream moves to a new tag. The
//! edit then belongs in the values. This file collects the values that may be the source: a chart or kustomization
//! names them, and for any other template they are the variables in its expressions. `assignments` picks among them.

use std::ops::Range;

use serde_json::Value;

use super::assignments::{self, Guess};
use super::scope::Scope;
use super::unmerged::Sides;
use crate::diff::UnmergedField;
use crate::edit::SourceNode;
use crate::model::{Node, Provenance, pattern};
use crate::template::hole;
use crate::text::word_diff::occurrences;

/// The guesses at how to make our scalar read as upstream's, the likeliest first.
pub fn guesses_for<'a>(field: &UnmergedField<'a>, scope: &Scope<'a>) -> Vec<Guess<'a>> {
    let Sides {
        base,
        upstream,
        ours,
    } = Sides::of(field);
    if !is_one_line(ours) || !is_one_line(upstream) || upstream.is_unknown() || ours.is_splice() {
        return Vec::new();
    }

    // Where our value is not known (a hole), it is assumed to be the value in the base, upstream's previous release.
    let old = if ours.is_unknown() {
        mapped_text(base.text(), upstream, scope)
    } else {
        ours.text().to_owned()
    };
    let new = match field.mirrored_image() {
        Some(image) => image,
        None => mapped_text(upstream.text(), upstream, scope),
    };

    let change = ScalarChange {
        ours: ours.text(),
        old: &old,
        new: &new,
    };
    let template = templated_source(ours);
    let source = template.map(SourceNode::range).unwrap_or_default();
    let values = change.possible_sources(ours, source, scope);

    // The template's own words are edited only if no values of its holes could produce the new text.
    if pattern::may_equal(change.ours, change.new) {
        assignments::guesses(&old, &new, &values, None)
    } else if pattern::may_equal(change.ours, change.old) {
        assignments::guesses(&old, &new, &values, template)
    } else {
        Vec::new()
    }
}

/// Like [`guesses_for`], for one setting within a string. `source` is where our file has that setting.
pub fn guesses_within<'a>(
    string: Node<'a>,
    source: Range<usize>,
    change: &ScalarChange<'_>,
    scope: &Scope<'a>,
) -> Vec<Guess<'a>> {
    let values = change.possible_sources(string, source, scope);
    assignments::guesses(change.old, change.new, &values, None)
}

/// How a scalar of ours is to change.
pub struct ScalarChange<'t> {
    /// Its text, which may have holes.
    pub ours: &'t str,
    /// What it is taken to render as.
    pub old: &'t str,
    pub new: &'t str,
}

impl ScalarChange<'_> {
    /// The values or variables that may give the part of `scalar` which its file has at `source`.
    fn possible_sources<'a>(
        &self,
        scalar: Node<'a>,
        source: Range<usize>,
        scope: &Scope<'a>,
    ) -> Vec<Node<'a>> {
        let is_unknown = hole::has_holes(self.ours);
        if let Provenance::Built(tracer) = &scalar.document().provenance
            && !is_unknown
        {
            return tracer.source_values(scalar);
        }

        let Some(template) = templated_source(scalar) else {
            return Vec::new();
        };
        if !pattern::may_equal(self.ours, self.old) {
            return Vec::new();
        }

        let mut variables = variables_in(template, source, scope);
        if is_unknown {
            variables.retain(|variable| !is_old_value_needed(*variable, scope));
        }
        variables
    }
}

fn is_one_line(node: Node<'_>) -> bool {
    let text = node.text();
    !text.is_empty() && !text.trim_end().contains('\n')
}

/// A text for the field `upstream`, rewritten with our namespaces, names and registries.
fn mapped_text(text: &str, upstream: Node<'_>, scope: &Scope<'_>) -> String {
    match scope.mapped(upstream, text.into()) {
        Value::String(mapped) => mapped,
        _ => text.to_owned(),
    }
}

/// The source of a scalar, if it has `{{ }}` or `{% %}` tags in it.
fn templated_source(scalar: Node<'_>) -> Option<SourceNode<'_>> {
    let source = SourceNode::of(scalar).ok()?;
    if source.tags().within(&source.range()).is_empty() {
        return None;
    }
    Some(source)
}

/// The scalars of the vars files that the tags in this part of a template name.
fn variables_in<'a>(
    template: SourceNode<'_>,
    source: Range<usize>,
    scope: &Scope<'a>,
) -> Vec<Node<'a>> {
    let mut code = String::new();
    for tag in template.tags().within(&source) {
        code += &template.text()[tag.span.clone()];
    }

    scope.vars_files.named_by(&code)
}

/// Whether some expression uses this variable in a place where upstream still has the variable's present text.
/// No render shows what a variable does if kcheck was not given its value, so this is checked before the edit.
fn is_old_value_needed(variable: Node<'_>, scope: &Scope<'_>) -> bool {
    for pair in &scope.comparison.pairs {
        for binding in &pair.bindings {
            if occurrences(binding.value, variable.text()).next().is_none() {
                continue;
            }

            let code = hole::decode(binding.expression);
            let used = scope.vars_files.named_by(&code);
            if used
                .iter()
                .any(|other| assignments::is_same_node(*other, variable))
            {
                return true;
            }
        }
    }
    false
}
