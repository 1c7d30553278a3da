//! What a hover says about a position in an open file: the value of an expression, upstream's value, and the rules of
//! the findings there.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::expressions::{expression_at, value_keys_at, values_under};
use super::job::LiveJob;
use super::places::Cursor;
use super::session::Session;
use crate::diff::{self, Pair};
use crate::finding::Rule;
use crate::model::{Crds, Node, Object};
use crate::redact::{HIDDEN, Redacted};
use crate::template::{self, Vars, hole};
use crate::text::{File, Place};

/// One paragraph of a hover. It never holds a Secret's value.
pub enum Note {
    Finding(&'static Rule),
    /// `None` where upstream's object lacks the field.
    Upstream(Option<(Value, Place)>),
    /// An expression's value, and the line of a values file that it comes from.
    Value(Value, Option<Place>),
}

impl Session {
    /// The paragraphs of the hover at an offset of the open file `path`.
    pub fn notes(&self, path: &Path, offset: usize) -> Vec<Note> {
        let Some(file) = self.setup.view.edited(path) else {
            return Vec::new();
        };
        let cursor = Cursor { path, offset };

        let mut notes = self.values_at(&file, cursor);
        notes.extend(
            self.jobs_reading(path)
                .find_map(|live| self.upstream_at(live, cursor)),
        );
        notes.extend(self.rules_at(&file, cursor).into_iter().map(Note::Finding));
        notes
    }

    /// The rules of the findings that start on the cursor's line, or that span the cursor.
    fn rules_at(&self, file: &File, cursor: Cursor<'_>) -> Vec<&'static Rule> {
        let line = file.line_of(cursor.offset);
        let mut rules = Vec::new();

        for finding in &self.outcome.findings {
            let is_on_line =
                finding.place.line() == line && self.is_in(&finding.place, cursor.path);

            if is_on_line || self.is_at(&finding.place, cursor) {
                rules.push(finding.rule);
            }
        }

        rules.sort();
        rules.dedup();
        rules
    }

    /// What upstream has for the scalar at the cursor. `None` if these manifests follow no upstream, or upstream lacks
    /// the object.
    fn upstream_at(&self, live: &LiveJob, cursor: Cursor<'_>) -> Option<Note> {
        let sides = live.current_sides()?;
        let upstream = &sides.upstream.as_ref()?.bundle;
        let ours = &sides.ours.bundle;
        let (object, scalar) = self.scalars_at(live, cursor).next()?;

        let crds = Crds::new(&[ours, upstream, &self.definitions.named]);
        let context = diff::Context::new(upstream, ours, &crds, &live.job.ours.settings);
        let comparison = diff::compare(upstream, ours, &context);

        let has_object = |pair: &&Pair<'_>| pair.new.iter().any(|form| std::ptr::eq(form, object));
        let pair = comparison.pairs.iter().find(has_object)?;

        let value = upstream_node(pair, object, scalar).map(|node| (node.to_json(), node.place()));
        Some(Note::Upstream(value))
    }

    /// The values of the expression at the cursor: those in the chart's values files, or else those that it wrote.
    fn values_at(&self, file: &Arc<File>, cursor: Cursor<'_>) -> Vec<Note> {
        let Some(tag) = expression_at(file, cursor.offset) else {
            return Vec::new();
        };
        let is_in_secret = Redacted::new(file).hides(&tag);
        let mut notes = Vec::new();

        let values_files = self.values_files(cursor.path);
        if let Some(keys) = value_keys_at(file, cursor.offset) {
            for node in values_under(&values_files, &keys) {
                if node.len() == 0 {
                    let place = node.place();
                    let is_hidden =
                        is_in_secret || Redacted::new(&place.file).hides(&place.range());
                    notes.push(value_note(node.to_json(), is_hidden, Some(place)));
                }
            }
        }

        if notes.is_empty() {
            for value in self.written_values(file, &tag, cursor) {
                notes.push(value_note(value, is_in_secret, None));
            }
        }
        notes
    }

    /// Each value that a `{{ }}` tag writes in some set of manifests that uses the file.
    fn written_values(&self, file: &File, tag: &Range<usize>, cursor: Cursor<'_>) -> Vec<Value> {
        let mut distinct: Vec<Value> = Vec::new();

        for live in self.jobs_reading(cursor.path) {
            let mut values = written_with(&live.job.ours.settings.vars, file, tag);

            if values.is_empty() {
                for (_, scalar) in self.scalars_at(live, cursor) {
                    let is_filled =
                        scalar.is_known() && !scalar.text().contains(&file.text[tag.clone()]);
                    if is_filled {
                        values.push(scalar.to_json());
                    }
                }
            }

            for value in values {
                if !distinct.contains(&value) {
                    distinct.push(value);
                }
            }
        }
        distinct
    }
}

fn value_note(value: Value, is_hidden: bool, place: Option<Place>) -> Note {
    let shown = if is_hidden {
        Value::from(HIDDEN)
    } else {
        value
    };
    Note::Value(shown, place)
}

/// Upstream's node for a scalar of our `object`, which is the new side of `pair`.
fn upstream_node<'a>(pair: &Pair<'a>, object: &Object, scalar: Node<'_>) -> Option<Node<'a>> {
    for difference in &pair.differences {
        let ours = difference.new;

        if ours.is_written()
            && std::ptr::eq(ours.document(), scalar.document())
            && ours.id() == scalar.id()
        {
            return if difference.old.is_written() {
                Some(difference.old)
            } else {
                None
            };
        }
    }

    let path = object.path_of(scalar);
    pair.old.iter().find_map(|form| form.node_at(&path))
}

/// What these variables make a tag write, for each choice of its template's `if` branches.
fn written_with(vars: &Vars, file: &File, tag: &Range<usize>) -> Vec<Value> {
    let Ok(expansion) =
        template::expand(&file.text, template::dialect(&file.name, &file.text), vars)
    else {
        return Vec::new();
    };

    let mut values = Vec::new();
    for variant in &expansion.variants {
        for range in variant.map.written_by(tag, variant.text.len()) {
            let text = &variant.text[range];

            if !text.is_empty() && !hole::has_holes(text) {
                values.push(Value::from(text));
            }
        }
    }
    values
}
