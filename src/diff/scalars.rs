//! When two values that are spelled differently mean the same.

use super::Binding;
use super::walk::{Trail, Walk, join};
use crate::model::certificate::CaBundle;
use crate::model::{Document, Node, Shape, decode_base64, pattern, quantity, without_hash_suffix};
use crate::template::hole;
use crate::yaml::Kind;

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
        let (Some(a), Some(b)) = (theirs.str(), ours.str()) else { return false };
        if self.context.mapper.as_ref().is_some_and(|mapper| mapper.explains(a, b)) {
            return true;
        }
        if shape.is_bytes() {
            return decode_base64(a).is_some_and(|bytes| decode_base64(b) == Some(bytes));
        }
        if shape.is_duration() || self.is_cert_manager_duration() {
            return quantity::duration(a).is_some_and(|length| quantity::duration(b) == Some(length));
        }
        self.name_one_generated_object(a, b) || embedded_documents_agree(a, b, ours.name())
    }

    fn holes_fit(&mut self, theirs: Node<'a>, ours: Node<'a>) -> bool {
        let (a, b) = (theirs.text(), ours.text());
        // Nobody templates a caBundle in order to fill it with a placeholder.
        if theirs.name() == "caBundle" && matches!(CaBundle::read(ours), CaBundle::Absent | CaBundle::Placeholder(_)) {
            return false;
        }
        if self.is_edited_copy {
            let (before, after) = (pattern::expressions(a), pattern::expressions(b));
            if before.iter().any(|expression| !after.contains(expression)) {
                return false;
            }
            if !before.is_empty() && before.len() == after.len() {
                return a == b || embedded_documents_agree(a, b, ours.name());
            }
        }
        let is_scalar = |node: Node<'_>| node.exists() && !node.is_map() && !node.is_list();
        if !is_scalar(theirs) || !is_scalar(ours) {
            return theirs.is_splice()
                || ours.is_splice()
                || pattern::literal_length(a) + pattern::literal_length(b) == 0;
        }
        // Matching such text as one long pattern would let a hole swallow the lines around it.
        if let Some(agree) = compare_embedded(a, b, ours.name()) {
            return agree;
        }
        let a = if self.context.generated_names.contains(a) { without_hash_suffix(a) } else { a };
        if !theirs.is_unknown() && !ours.is_secret() && pattern::literal_length(b) < 200 {
            let bindings = pattern::bind(b, a).into_iter().flatten();
            self.outcome.bindings.extend(bindings.map(|(expression, value)| Binding { expression, value, ours }));
        }
        pattern::may_equal(a, b)
    }

    fn is_cert_manager_duration(&self) -> bool {
        self.ours.group().ends_with("cert-manager.io")
            && matches!(self.path[..], [Trail::Key("spec"), Trail::Key("duration" | "renewBefore")])
    }

    fn name_one_generated_object(&self, a: &str, b: &str) -> bool {
        let is_name = matches!(self.path.last(), Some(Trail::Key(key)) if *key == "name" || key.ends_with("Name"));
        let is_generated = |name| self.context.generated_names.contains(name);
        without_hash_suffix(a) == without_hash_suffix(b) && (is_name || is_generated(a) || is_generated(b))
    }
}

/// Whether two strings are the same JSON or YAML, laid out differently.
pub fn embedded_documents_agree(a: &str, b: &str, key: &str) -> bool {
    compare_embedded(a, b, key) == Some(true)
}

/// `None` unless both are JSON or YAML collections.
fn compare_embedded(a: &str, b: &str, key: &str) -> Option<bool> {
    // Scripts and other formats can parse as YAML by accident, and their comments and line breaks count.
    const OTHER_FORMATS: [&str; 9] = [".sh", ".py", ".md", ".txt", ".ini", ".toml", ".properties", ".lua", ".js"];
    let may_be_data = |text: &str| {
        let is_block = text.contains('\n') && (text.contains(": ") || text.contains(":\n") || text.contains("- "));
        (text.trim_start().starts_with(['{', '[']) || is_block)
            && !text.starts_with("#!")
            && !text.contains(hole::SPLICE)
    };
    if !may_be_data(a) || !may_be_data(b) || OTHER_FORMATS.iter().any(|extension| key.ends_with(extension)) {
        return None;
    }
    let collections =
        |text| Document::embedded(text).filter(|all| all.iter().all(|d| d.root().is_map() || d.root().is_list()));
    let (theirs, ours) = (collections(a)?, collections(b)?);
    let alike = theirs.iter().zip(&ours).all(|(theirs, ours)| data_fits(theirs.root(), ours.root()));
    (!theirs.is_empty()).then_some(theirs.len() == ours.len() && alike)
}

fn data_fits(a: Node<'_>, b: Node<'_>) -> bool {
    match (a.kind(), b.kind()) {
        (Kind::Map, Kind::Map) => join(a, b).into_iter().all(|(_, a, b)| data_fits(a, b)),
        (Kind::List, Kind::List) => a.len() == b.len() && a.items().zip(b.items()).all(|(a, b)| data_fits(a, b)),
        _ if a.is_written() != b.is_written() => [a, b].iter().any(|node| !node.is_written() && node.is_unknown()),
        _ if a.is_unknown() || b.is_unknown() => pattern::may_equal(a.text(), b.text()),
        _ => a.fingerprint() == b.fingerprint(),
    }
}
