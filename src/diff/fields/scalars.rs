//! When two values that are spelled differently mean the same.

use super::embedded;
use super::walk::{Trail, Walk};
use crate::diff::difference::Binding;
use crate::model::certificate::CaBundle;
use crate::model::{Node, Shape, decode_base64, pattern, quantity, without_hash_suffix};
use crate::template::hole;

impl<'a> Walk<'a, '_> {
    /// For any two nodes that are not both mappings or both lists.
    pub fn scalars_agree(&mut self, theirs: Node<'a>, ours: Node<'a>, shape: Shape<'a>) -> bool {
        if theirs.is_unknown() || ours.is_unknown() {
            return self.holes_fit(theirs, ours);
        }
        if theirs.fingerprint() == ours.fingerprint() {
            return true;
        }
        if shape.is_quantity() {
            return quantity::of(theirs).is_some_and(|amount| quantity::of(ours) == Some(amount));
        }
        let (Some(a), Some(b)) = (theirs.str(), ours.str()) else {
            return false;
        };
        if self
            .context
            .mapper
            .as_ref()
            .is_some_and(|mapper| mapper.explains(a, b))
        {
            return true;
        }
        if shape.is_bytes() {
            return decode_base64(a).is_some_and(|bytes| decode_base64(b) == Some(bytes));
        }
        if shape.is_duration() || self.is_cert_manager_duration() {
            return quantity::duration(a)
                .is_some_and(|length| quantity::duration(b) == Some(length));
        }
        self.name_one_generated_object(a, b)
            || embedded::agree(theirs, ours, pattern::may_equal) == Some(true)
    }

    fn holes_fit(&mut self, theirs: Node<'a>, ours: Node<'a>) -> bool {
        let (a, b) = (theirs.text(), ours.text());
        // Nobody templates a caBundle in order to fill it with a placeholder.
        if theirs.name() == "caBundle"
            && matches!(
                CaBundle::read(ours),
                CaBundle::Absent | CaBundle::Placeholder(_)
            )
        {
            return false;
        }
        if self.is_edited_copy {
            let (before, after) = (pattern::expressions(a), pattern::expressions(b));
            if before.iter().any(|expression| !after.contains(expression)) {
                return false;
            }
            if !before.is_empty() && before.len() == after.len() {
                return a == b || embedded::agree(theirs, ours, |a, b| a == b) == Some(true);
            }
        }
        let is_scalar = |node: Node<'_>| node.exists() && !node.is_map() && !node.is_list();
        if !is_scalar(theirs) || !is_scalar(ours) {
            return theirs.is_splice()
                || ours.is_splice()
                || pattern::literal_length(a) + pattern::literal_length(b) == 0;
        }
        let may_equal = if self.is_edited_copy {
            pattern::may_stay
        } else {
            pattern::may_equal
        };
        // Matching such text as one long pattern would let a hole swallow the lines around it.
        if let Some(agree) = embedded::agree(theirs, ours, may_equal) {
            return agree;
        }
        // With a base, a line that upstream adds must not pass for the end of an expression on the line before.
        let has_own_lines = || {
            b.lines().any(|line| {
                hole::has_holes(line) && !hole::pieces(line).iter().any(hole::Piece::has_words)
            })
        };
        if self.context.lineage.is_some()
            && !theirs.is_unknown()
            && b.lines().count() > 1
            && a.lines().count() != b.lines().count()
            && !has_own_lines()
        {
            return false;
        }
        let a = if self.context.generated_names.contains(a) {
            without_hash_suffix(a)
        } else {
            a
        };
        if !theirs.is_unknown() && !ours.is_secret() && pattern::literal_length(b) < 200 {
            let bindings = pattern::bind(b, a).into_iter().flatten();
            self.delta
                .bindings
                .extend(bindings.map(|(expression, value)| Binding {
                    expression,
                    value,
                    ours,
                }));
        }
        may_equal(a, b)
    }

    fn is_cert_manager_duration(&self) -> bool {
        self.new.group().ends_with("cert-manager.io")
            && matches!(
                self.path[..],
                [Trail::Key("spec"), Trail::Key("duration" | "renewBefore")]
            )
    }

    fn name_one_generated_object(&self, a: &str, b: &str) -> bool {
        let is_name = matches!(self.path.last(), Some(Trail::Key(key)) if *key == "name" || key.ends_with("Name"));
        let is_generated = |name| self.context.generated_names.contains(name);
        without_hash_suffix(a) == without_hash_suffix(b)
            && (is_name || is_generated(a) || is_generated(b))
    }
}
