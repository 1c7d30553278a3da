//! Finds what private inputs made of some objects, by holding them against their twins.
//!
//! The twins come from the same source, read again with stand-ins for the private values. A scalar that differs from its
//! twin depends on one of them, however a template encoded, hashed or cut it. It is marked, and keeps its value.
//!
//! A name cannot be hidden like that, because reports, the ledger and the baseline know objects and fields by their
//! names. So the private part of a name becomes a hole.

use foldhash::HashSet;

use super::StandIns;
use crate::model::{Node, Object, PrivateValue, PrivateValues, pattern, without_hash_suffix};
use crate::redact::{HIDDEN, Redacted};
use crate::template::hole::{self, Piece};
use crate::text::Precision;
use crate::yaml::{Id, Tree};

/// Marks the private values in `families`. Where `twins` lacks an object or a field, as when the second reading failed,
/// only what its source spells out is taken to be public.
pub fn mark(families: &mut [Vec<Object>], twins: &[Vec<Object>], stand_ins: &StandIns) {
    let paired = pair_families(families, twins);
    for (family, twin_family) in families.iter_mut().zip(paired) {
        for form in family {
            let twin = twin_family
                .iter()
                .find(|twin| twin.variants & form.variants != 0)
                .or(twin_family.first());
            if twin.is_some_and(|twin| form.root().is_identical(twin.root())) {
                continue;
            }
            *form = marked(form, twin, stand_ins);
        }
    }
}

/// The twin of each family, which is empty if it has none. Those whose names differ pair in order, kind by kind.
fn pair_families<'t>(families: &[Vec<Object>], twins: &'t [Vec<Object>]) -> Vec<&'t [Object]> {
    let mut unpaired: Vec<&[Object]> = twins.iter().map(Vec::as_slice).collect();
    let mut take = |is_twin: &dyn Fn(&Object) -> bool| match unpaired
        .iter()
        .position(|twin| is_twin(&twin[0]))
    {
        Some(position) => unpaired.remove(position),
        None => &[],
    };

    let mut paired = Vec::new();
    for family in families {
        let name = family[0].identity.lasting_name();
        paired.push(take(&|twin| {
            twin.kind() == family[0].kind() && twin.identity.lasting_name() == name
        }));
    }
    for (family, twin_family) in families.iter().zip(&mut paired) {
        if twin_family.is_empty() {
            *twin_family = take(&|twin| twin.kind() == family[0].kind());
        }
    }
    paired
}

fn marked(object: &Object, twin: Option<&Object>, stand_ins: &StandIns) -> Object {
    let mut marker = Marker {
        stand_ins,
        tree: object.document.tree.clone(),
        private: object.document.private.clone(),
        without_twin: Vec::new(),
        has_new_holes: false,
    };
    marker.visit(object.root(), twin.map(Object::root));

    let Marker {
        tree,
        mut private,
        without_twin,
        has_new_holes,
        ..
    } = marker;
    if !without_twin.is_empty() {
        // With no twin to go by, a value is told from others by where it is.
        let renamed = object.with_private_values(tree.clone(), private.clone(), has_new_holes);
        for id in without_twin {
            let path = renamed.path_of(Node::new(&renamed.document, id));
            private
                .entry(id)
                .and_modify(|value| value.label = format!("{} {path}", renamed.identity));
        }
    }
    object.with_private_values(tree, private, has_new_holes)
}

/// Collects the changes to one object.
struct Marker<'a> {
    stand_ins: &'a StandIns,
    tree: Tree,
    private: PrivateValues,
    without_twin: Vec<Id>,
    has_new_holes: bool,
}

impl Marker<'_> {
    fn visit(&mut self, node: Node<'_>, twin: Option<Node<'_>>) {
        if node.is_map() {
            self.visit_entries(node, twin);
        } else if node.is_list() {
            let twin_items: Vec<Node<'_>> = twin.into_iter().flat_map(Node::items).collect();
            for (index, item) in node.items().enumerate() {
                let is_level = twin_items.len() == node.len();
                self.visit(
                    item,
                    if is_level {
                        Some(twin_items[index])
                    } else {
                        item_like(item, &twin_items)
                    },
                );
            }
        } else if node.exists() {
            self.visit_scalar(
                node,
                twin.filter(|twin| twin.exists() && !twin.is_map() && !twin.is_list()),
            );
        }
    }

    fn visit_entries(&mut self, map: Node<'_>, twin: Option<Node<'_>>) {
        let keys: HashSet<&str> = map.entries().map(|(key, _)| key).collect();
        let twin_entries = twin.into_iter().flat_map(Node::entries);
        let renamed: Vec<(&str, Node<'_>)> = twin_entries
            .filter(|(key, _)| !keys.contains(key))
            .collect();
        let mut renamed = renamed.into_iter();

        for (name, value) in map.entries() {
            if let Some(twin_value) = twin.and_then(|twin| twin.find(name)) {
                self.visit(value, Some(twin_value));
                continue;
            }
            let Some(key) = value.key().filter(|key| !is_spelled_out(*key)) else {
                self.visit(value, None);
                continue;
            };

            let twin_entry = renamed.next();
            self.hide_name(key, twin_entry.map(|(twin_name, _)| twin_name));
            self.visit(value, twin_entry.map(|(_, twin_value)| twin_value));
        }
    }

    fn visit_scalar(&mut self, node: Node<'_>, twin: Option<Node<'_>>) {
        let text = node.text();
        let twin_text = twin.map(Node::text);
        if twin_text == Some(text) {
            return;
        }
        if is_spelled_out(node) {
            return;
        }

        // kustomize ends a generated name in a hash of the contents. Any other hash serves as well.
        let stem = without_hash_suffix(text);
        if stem != text && twin_text.is_none_or(|twin_text| without_hash_suffix(twin_text) == stem)
        {
            let is_public =
                twin_text.is_some() || self.stand_ins.real_values_in(text).next().is_none();
            if is_public {
                let name = twin_text.map_or_else(|| format!("{stem}-hhhhhhhhhh"), str::to_owned);
                return self.tree.set_text(node.id(), &name);
            }
        }

        if is_name(node) {
            self.hide_name(node, twin_text);
        } else {
            self.hide_value(node, twin_text);
        }
    }

    fn hide_name(&mut self, node: Node<'_>, twin_text: Option<&str>) {
        let name = match twin_text {
            Some(twin_text) => self
                .fitting_pattern(node.text(), twin_text)
                .unwrap_or_else(|| hole::marker("")),
            None if self.stand_ins.real_values_in(node.text()).next().is_some() => hole::marker(""),
            None => return,
        };
        self.tree.set_text(node.id(), &name);
        if let Some(map) = node.parent().filter(|_| node.is_key()) {
            self.tree.mark_open(map.id());
        }
        self.has_new_holes = true;
    }

    fn hide_value(&mut self, node: Node<'_>, twin_text: Option<&str>) {
        let text = node.text();
        let mut parts: Vec<String> = self
            .stand_ins
            .real_values_in(text)
            .map(str::to_owned)
            .collect();
        let mut shown = twin_text.map_or_else(
            || HIDDEN.to_owned(),
            |twin_text| self.public_part(text, twin_text),
        );
        // Two kinds of private input have a part in it, and each twin has the other's real value.
        if let Some(earlier) = self.private.remove(&node.id()) {
            parts.extend(earlier.parts);
            shown = HIDDEN.to_owned();
        }

        if twin_text.is_none() {
            self.without_twin.push(node.id());
        }
        let label = format!("{}: {}", node.name(), twin_text.unwrap_or_default());
        self.private.insert(
            node.id(),
            PrivateValue {
                shown,
                parts,
                label,
            },
        );
    }

    /// The twin's text with holes for its stand-ins, if that accounts for all that differs from `text`.
    fn fitting_pattern(&self, text: &str, twin_text: &str) -> Option<String> {
        let pattern = self.stand_ins.as_pattern(twin_text);
        pattern::bind(&pattern, text).is_some().then_some(pattern)
    }

    /// What may be shown of a text. It is taken from the twin's, so nothing private can slip into it.
    fn public_part(&self, text: &str, twin_text: &str) -> String {
        if let Some(pattern) = self.fitting_pattern(text, twin_text) {
            let piece_shown = |piece| {
                if let Piece::Literal(literal) = piece {
                    literal
                } else {
                    HIDDEN
                }
            };
            return hole::pieces(&pattern)
                .into_iter()
                .map(piece_shown)
                .collect();
        }

        let lines: Vec<&str> = text.split('\n').collect();
        let twin_lines: Vec<&str> = twin_text.split('\n').collect();
        if lines.len() == 1 || lines.len() != twin_lines.len() {
            return HIDDEN.to_owned();
        }
        let shown: Vec<String> = lines
            .iter()
            .zip(twin_lines)
            .map(|(line, twin_line)| self.public_part(line, twin_line))
            .collect();
        shown.join("\n")
    }
}

/// The twin of an item, in a list of another length.
fn item_like<'t>(item: Node<'_>, twin_items: &[Node<'t>]) -> Option<Node<'t>> {
    let fingerprint = |node: Node<'_>| {
        item.item_key()
            .map_or(node, |key| node.get(key))
            .fingerprint()
    };
    twin_items
        .iter()
        .copied()
        .find(|twin| fingerprint(*twin) == fingerprint(item))
}

/// Whether a source that is not private has this very text at the node's place.
fn is_spelled_out(node: Node<'_>) -> bool {
    let place = node.place();
    let written = place.file.text.get(place.range()).unwrap_or_default();
    place.precision == Precision::Exact
        && !Redacted::new(&place.file).is_private()
        && written.trim_matches(['"', '\'']) == node.text()
}

/// Whether a scalar names an object, an item of a list, or what a role grants.
fn is_name(node: Node<'_>) -> bool {
    let Some(parent) = node.parent() else {
        return false;
    };
    let is_in_item = parent.parent().is_some_and(Node::is_list);
    match node.name() {
        "apiVersion" | "kind" => parent.id() == 0,
        "name" | "namespace" | "generateName" => parent.name() == "metadata" || is_in_item,
        _ => {
            let is_of_role = node.document().root().get("kind").text().ends_with("Role");
            is_of_role
                && matches!(
                    parent.name(),
                    "apiGroups" | "resources" | "resourceNames" | "nonResourceURLs" | "verbs"
                )
        }
    }
}
