//! Decides whether two values that are spelled differently mean the same.
//!
//! Literal values agree if they are the same quantity (`1000m` and `1`), duration, bytes, or
//! embedded JSON or YAML, or if the user's mapping or kustomize's hash suffix explains the
//! difference. A value with a hole (a template expression whose value is unknown) agrees with any
//! text that the expression could produce.

use super::embedded;
use super::walk::{Trail, Walk};
use crate::diff::difference::Binding;
use crate::model::certificate::CaBundle;
use crate::model::{Node, Shape, decode_base64, pattern, quantity, without_hash_suffix};
use crate::template::hole::{self, Piece};

/// In a scalar with this much literal text or more, kcheck does not work out which value each expression would need.
const TOO_LONG_TO_BIND: usize = 200;

impl<'a> Walk<'a, '_> {
    /// Whether two nodes mean the same. They may be any two that are not both mappings or both
    /// lists.
    pub fn scalars_agree(&mut self, old: Node<'a>, new: Node<'a>, shape: Shape<'a>) -> bool {
        if old.is_unknown() || new.is_unknown() {
            return self.holes_fit(old, new);
        }
        if old.fingerprint() == new.fingerprint() {
            return true;
        }
        if shape.is_quantity() {
            return quantity::of(old).is_some_and(|amount| quantity::of(new) == Some(amount));
        }

        let (Some(old_text), Some(new_text)) = (old.str(), new.str()) else {
            return false;
        };

        if let Some(mapper) = &self.context.mapper
            && mapper.explains(old_text, new_text)
        {
            return true;
        }

        if shape.is_bytes() {
            let old_bytes = decode_base64(old_text);
            return old_bytes.is_some() && old_bytes == decode_base64(new_text);
        }

        if shape.is_duration() || self.is_at_cert_manager_duration() {
            let old_duration = quantity::duration(old_text);
            return old_duration.is_some() && old_duration == quantity::duration(new_text);
        }

        self.differ_only_in_hash_suffix(old_text, new_text)
            || embedded::agree(old, new, pattern::may_equal) == Some(true)
    }

    /// Whether two nodes can be the same, where at least one has a hole.
    fn holes_fit(&mut self, old: Node<'a>, new: Node<'a>) -> bool {
        // Nobody templates a caBundle in order to fill it with a placeholder.
        if old.name() == "caBundle" && is_empty_or_placeholder(new) {
            return false;
        }

        if self.is_same_template
            && let Some(agree) = expressions_agree(old, new)
        {
            return agree;
        }

        // Only a hole with no text around it can match a mapping, a list or nothing.
        if !is_scalar(old) || !is_scalar(new) {
            return old.is_splice()
                || new.is_splice()
                || pattern::literal_length(old.text()) + pattern::literal_length(new.text()) == 0;
        }

        self.texts_fit(old, new)
    }

    /// Whether two scalars can be the same text, where at least one has a hole.
    fn texts_fit(&mut self, old: Node<'a>, new: Node<'a>) -> bool {
        let may_equal = if self.is_same_template {
            pattern::may_stay
        } else {
            pattern::may_equal
        };

        // Matching JSON or YAML as one long pattern would let a hole swallow the lines around it.
        if let Some(agree) = embedded::agree(old, new, may_equal) {
            return agree;
        }

        // In a three-way comparison, a line that upstream adds must not be mistaken for the end of an expression on the
        // line before.
        if self.context.lineage.is_some()
            && !old.is_unknown()
            && line_counts_differ(old.text(), new.text())
        {
            return false;
        }

        let mut old_text = old.text();
        if self.context.generated_names.contains(old_text) {
            old_text = without_hash_suffix(old_text);
        }

        if !old.is_unknown() {
            self.record_bindings(old_text, new);
        }
        may_equal(old_text, new.text())
    }

    /// Records the value that each expression of `new` must have to give the old text.
    fn record_bindings(&mut self, old_text: &'a str, new: Node<'a>) {
        if new.is_secret() || pattern::literal_length(new.text()) >= TOO_LONG_TO_BIND {
            return;
        }
        let Some(bindings) = pattern::bind(new.text(), old_text) else {
            return;
        };

        for (expression, value) in bindings {
            self.delta.bindings.push(Binding {
                expression,
                value,
                node: new,
            });
        }
    }

    /// Whether the walk is at a field of cert-manager's that is a duration, whatever its schema
    /// says.
    fn is_at_cert_manager_duration(&self) -> bool {
        self.new.group().ends_with("cert-manager.io")
            && matches!(
                self.path[..],
                [Trail::Key("spec"), Trail::Key("duration" | "renewBefore")]
            )
    }

    /// Whether two strings name one ConfigMap or Secret that kustomize generates.
    fn differ_only_in_hash_suffix(&self, old: &str, new: &str) -> bool {
        if without_hash_suffix(old) != without_hash_suffix(new) {
            return false;
        }

        let is_name_field = match self.path.last() {
            Some(Trail::Key(key)) => *key == "name" || key.ends_with("Name"),
            _ => false,
        };
        let generated_names = &self.context.generated_names;
        is_name_field || generated_names.contains(old) || generated_names.contains(new)
    }
}

/// Compares two versions of a template's value by their expressions. Losing an expression is a change. Returns `None`
/// if that does not settle it, as when the new value has gained an expression.
fn expressions_agree(old: Node<'_>, new: Node<'_>) -> Option<bool> {
    let old_expressions = pattern::expressions(old.text());
    let new_expressions = pattern::expressions(new.text());

    let is_one_lost = old_expressions
        .iter()
        .any(|expression| !new_expressions.contains(expression));
    if is_one_lost {
        return Some(false);
    }
    if old_expressions.is_empty() || old_expressions.len() != new_expressions.len() {
        return None;
    }

    if old.text() == new.text() {
        return Some(true);
    }
    Some(embedded::agree(old, new, |old, new| old == new) == Some(true))
}

/// Whether a template of several lines has a different number of lines from the old text, and no line that is all
/// expression, which could write any number.
fn line_counts_differ(old: &str, template: &str) -> bool {
    let line_count = template.lines().count();

    line_count > 1 && old.lines().count() != line_count && !template.lines().any(is_all_expression)
}

fn is_all_expression(line: &str) -> bool {
    hole::has_holes(line) && !hole::pieces(line).iter().any(Piece::has_words)
}

fn is_empty_or_placeholder(ca_bundle: Node<'_>) -> bool {
    matches!(
        CaBundle::read(ca_bundle),
        CaBundle::Absent | CaBundle::Placeholder(_)
    )
}

fn is_scalar(node: Node<'_>) -> bool {
    node.exists() && !node.is_map() && !node.is_list()
}
