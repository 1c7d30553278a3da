//! Compares the values of two Secrets by their bytes.
//!
//! A value may be in `data`, as base64, or in `stringData`, as plain text. To move it from one
//! section to the other is no difference.

use std::collections::BTreeMap;

use super::walk::{Trail, Walk};
use crate::finding::Change;
use crate::model::{Node, Step, decode_base64, pattern};

impl<'a> Walk<'a, '_> {
    /// Compares the `data` and `stringData` of two Secrets. Returns `false` when a template hides
    /// their keys, which leaves the fields to the ordinary walk.
    pub fn secret_data(&mut self, old_secret: Node<'a>, new_secret: Node<'a>) -> bool {
        let (Some(old_values), Some(new_values)) = (values(old_secret), values(new_secret)) else {
            return false;
        };

        for (key, &old) in &old_values {
            let Some(&new) = new_values.get(key) else {
                self.report_value(Change::Removed, old, lacking(new_secret, old));
                continue;
            };

            // This is called to record the two as counterparts.
            self.are_identical(old, new);

            if !agree(old, new) || self.lost_its_variable(old, new) {
                self.report_value(Change::Changed, old, new);
            }
        }

        for (key, &new) in &new_values {
            if !old_values.contains_key(key) {
                self.report_value(Change::Added, lacking(old_secret, new), new);
            }
        }
        true
    }

    /// Whether a template's variable gave way to a literal, which is a change even though the
    /// literal fits.
    fn lost_its_variable(&self, old: Node<'a>, new: Node<'a>) -> bool {
        self.is_same_template && !new.is_unknown() && !pattern::expressions(old.text()).is_empty()
    }

    /// Reports a difference at the path of the new value, or of the old one if it was removed.
    fn report_value(&mut self, change: Change, old: Node<'a>, new: Node<'a>) {
        let written = if change == Change::Removed { old } else { new };
        let key = Step::Key(written.shown_name().into_owned());

        self.below(Trail::Key(section_of(written)), |walk| {
            walk.below(Trail::Step(key), |walk| walk.report(change, old, new));
        });
    }
}

/// A Secret's values by key. Returns `None` unless each section is absent or a mapping whose keys
/// are all known.
fn values(secret: Node<'_>) -> Option<BTreeMap<&str, Node<'_>>> {
    let data = secret.get("data");
    let string_data = secret.get("stringData");
    if !has_known_keys(data) || !has_known_keys(string_data) {
        return None;
    }

    // `stringData` comes last, so that it wins over `data`, as on the server.
    Some(data.entries().chain(string_data.entries()).collect())
}

fn has_known_keys(section: Node<'_>) -> bool {
    section.is_absent() || (section.is_map() && !section.is_open())
}

/// `data` or `stringData`.
fn section_of(value: Node<'_>) -> &str {
    value.parent().map_or("data", Node::name)
}

/// The place in `secret` for a value that only the other Secret has.
fn lacking<'a>(secret: Node<'a>, value: Node<'a>) -> Node<'a> {
    secret.get(section_of(value)).lacking(value.name())
}

/// Whether two values can be the same bytes.
fn agree(old: Node<'_>, new: Node<'_>) -> bool {
    if old.is_unknown() || new.is_unknown() {
        // Text with an expression in it cannot be compared with base64, so the two are assumed to agree.
        return is_encoded(old) != is_encoded(new) || pattern::may_equal(old.text(), new.text());
    }

    bytes_of(old) == bytes_of(new)
}

fn is_encoded(value: Node<'_>) -> bool {
    value
        .parent()
        .is_some_and(|section| section.name() == "data")
}

/// A value's bytes. A value that is not valid base64 is taken as it is written.
fn bytes_of(value: Node<'_>) -> Vec<u8> {
    if is_encoded(value)
        && let Some(decoded) = decode_base64(value.text())
    {
        return decoded;
    }

    value.text().into()
}
