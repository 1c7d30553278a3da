//! What is known about a place in an open file, and where the name that stands there is defined.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Live, Slot};
use crate::diff;
use crate::files;
use crate::finding::Rule;
use crate::helm;
use crate::helm::CHART;
use crate::load;
use crate::model::{Crds, Document, Node, Object};
use crate::paths;
use crate::project::{Build, Source};
use crate::redact::{HIDDEN, Redacted};
use crate::rules::{Inputs, graph};
use crate::template::{self, Vars, hole};
use crate::text::{File, Place};

/// What a hover says about a place. It never holds a Secret's value.
pub enum Note {
    Finding(&'static Rule),
    /// `None` where upstream's object lacks the field.
    Upstream(Option<(Value, Place)>),
    /// What an expression gives, and the line of a values file that it comes from.
    Value(Value, Option<Place>),
}

impl Live {
    pub(super) fn is_in(&self, place: &Place, path: &Path) -> bool {
        files::split_revision(&place.file.name).is_none()
            && self.setup.view.real(Path::new(&place.file.name)) == path
    }

    fn holds(&self, place: &Place, path: &Path, offset: usize) -> bool {
        (place.range().start..=place.range().end).contains(&offset) && self.is_in(place, path)
    }

    /// `path` is an open file's.
    pub fn notes(&self, path: &Path, offset: usize) -> Vec<Note> {
        let Some(file) = self.setup.view.edited(path) else {
            return Vec::new();
        };
        let is_on_line =
            |place: &Place| place.line() == file.line_of(offset) && self.is_in(place, path);
        let findings = self.outcome.findings.iter();
        let mut rules: Vec<&Rule> = findings
            .filter(|it| is_on_line(&it.place) || self.holds(&it.place, path, offset))
            .map(|it| it.rule)
            .collect();
        rules.sort();
        rules.dedup();
        let upstream = self
            .slots_reading(path)
            .find_map(|slot| self.upstream_at(slot, path, offset));
        let values = self.values_at(&file, path, offset).into_iter();
        values
            .chain(upstream)
            .chain(rules.into_iter().map(Note::Finding))
            .collect()
    }

    pub fn definitions(&self, path: &Path, offset: usize) -> Vec<Place> {
        let Some(file) = self.setup.view.edited(path) else {
            return Vec::new();
        };
        let documents = self.values_files(path);
        let mut places: Vec<Place> = match chain_at(&file, offset).filter(|_| !documents.is_empty())
        {
            Some(keys) => {
                // What no file sets would go under the nearest key that one does.
                let mut found = (1..=keys.len())
                    .rev()
                    .map(|depth| nodes_at(&documents, &keys[..depth]));
                let nodes = found.find(|nodes| !nodes.is_empty()).unwrap_or_default();
                nodes
                    .into_iter()
                    .map(|node| node.key().unwrap_or(node).place())
                    .collect()
            }
            None => self
                .slots_reading(path)
                .flat_map(|slot| self.targets(slot, path, offset))
                .collect(),
        };
        let mut seen = foldhash::HashSet::default();
        places.retain(|place| seen.insert((place.file.name.clone(), place.span)));
        places
    }

    fn targets(&self, slot: &Slot, path: &Path, offset: usize) -> Vec<Place> {
        let Some(bundle) = slot.current_sides().map(|sides| &sides.ours.bundle) else {
            return Vec::new();
        };
        let crds = self.definitions.for_bundle(bundle);
        let inputs = Inputs::new(bundle, &crds, &slot.job.ours.settings);
        let references = self
            .objects_that_may_be_in(slot, path)
            .flat_map(graph::references);
        let meant = references.filter(|reference| self.is_field_at(reference.name, path, offset));
        meant
            .filter_map(|reference| Some(reference.target(&inputs)?.at("metadata.name").place()))
            .collect()
    }

    /// A build's objects may come from any of its files.
    fn objects_that_may_be_in<'a>(
        &self,
        slot: &'a Slot,
        path: &Path,
    ) -> impl Iterator<Item = &'a Object> {
        let objects = slot
            .current_sides()
            .into_iter()
            .flat_map(|sides| sides.ours.bundle.objects());
        objects.filter(move |object| {
            let provenance = &object.document.provenance;
            let is_own = || self.is_in(&Place::new(provenance.file(), 0..0), path);
            provenance.build().is_some() && provenance.chart().is_none() || is_own()
        })
    }

    fn is_field_at(&self, node: Node<'_>, path: &Path, offset: usize) -> bool {
        [Some(node), node.key()]
            .into_iter()
            .flatten()
            .any(|part| self.holds(&part.place(), path, offset))
    }

    /// The scalars that come from this place, each with its object.
    fn scalars_at<'a>(
        &self,
        slot: &'a Slot,
        path: &Path,
        offset: usize,
    ) -> impl Iterator<Item = (&'a Object, Node<'a>)> {
        self.objects_that_may_be_in(slot, path)
            .filter_map(move |object| {
                let mut scalars = object
                    .root()
                    .descendants()
                    .filter(|node| !node.is_key() && node.len() == 0);
                Some((
                    object,
                    scalars.find(|node| self.is_field_at(*node, path, offset))?,
                ))
            })
    }

    fn upstream_at(&self, slot: &Slot, path: &Path, offset: usize) -> Option<Note> {
        let sides = slot.current_sides()?;
        let (upstream, ours) = (&sides.upstream.as_ref()?.bundle, &sides.ours.bundle);
        let (object, node) = self.scalars_at(slot, path, offset).next()?;
        let crds = Crds::new(&[ours, upstream, &self.definitions.named]);
        let context = diff::Context::new(upstream, ours, &crds, &slot.job.ours.settings);
        let comparison = diff::compare(upstream, ours, &context);
        let pair = comparison
            .pairs
            .iter()
            .find(|pair| pair.new.iter().any(|form| std::ptr::eq(form, object)))?;
        let is_ours = |other: Node<'_>| {
            std::ptr::eq(other.document(), node.document()) && other.id() == node.id()
        };
        let theirs = match pair
            .differences
            .iter()
            .find(|it| it.new.is_written() && is_ours(it.new))
        {
            Some(difference) => Some(difference.old).filter(|theirs| theirs.is_written()),
            None => pair
                .old
                .iter()
                .find_map(|form| form.node_at(&object.path_of(node))),
        };
        Some(Note::Upstream(
            theirs.map(|theirs| (theirs.to_json(), theirs.place())),
        ))
    }

    fn values_at(&self, file: &Arc<File>, path: &Path, offset: usize) -> Vec<Note> {
        let Some(tag) = expression_at(file, offset) else {
            return Vec::new();
        };
        let is_secret = Redacted::new(file).hides(&tag);
        let shown = |value: Value, is_hidden: bool| {
            if is_secret || is_hidden {
                json!(HIDDEN)
            } else {
                value
            }
        };
        let documents = self.values_files(path);
        let given = chain_at(file, offset)
            .map(|keys| nodes_at(&documents, &keys))
            .unwrap_or_default();
        let given = given
            .into_iter()
            .filter(|node| node.len() == 0)
            .map(|node| {
                let place = node.place();
                Note::Value(
                    shown(
                        node.to_json(),
                        Redacted::new(&place.file).hides(&place.range()),
                    ),
                    Some(place),
                )
            });
        let given: Vec<Note> = given.collect();
        if !given.is_empty() {
            return given;
        }
        let mut values: Vec<Value> = Vec::new();
        for slot in self.slots_reading(path) {
            let mut own = written_by(file, &tag, &slot.job.ours.settings.vars);
            if own.is_empty() {
                let rendered = self.scalars_at(slot, path, offset).map(|(_, node)| node);
                own.extend(
                    rendered
                        .filter(|node| {
                            node.is_known() && !node.text().contains(&file.text[tag.clone()])
                        })
                        .map(Node::to_json),
                );
            }
            own.into_iter()
                .for_each(|value| values.extend((!values.contains(&value)).then_some(value)));
        }
        values
            .into_iter()
            .map(|value| Note::Value(shown(value, false), None))
            .collect()
    }

    /// The defaults of the chart that a file is in, and then each file of values that the chart is rendered with.
    fn values_files(&self, path: &Path) -> Vec<Document> {
        let view = &self.setup.view;
        let Some(folder) = path
            .ancestors()
            .find(|folder| view.is_file(&folder.join(CHART)))
        else {
            return Vec::new();
        };
        let mut files = vec![folder.join("values.yaml")];
        for Slot { job, .. } in self.slots_reading(path) {
            let sources = job
                .ours
                .sources()
                .unwrap_or_default()
                .into_iter()
                .flat_map(|(_, sources)| sources);
            for source in sources {
                let Source::Build(Build::Chart(release)) = source.bare() else {
                    continue;
                };
                let own = release.values_files().map(Path::to_owned);
                let given = job
                    .ours
                    .settings
                    .values
                    .iter()
                    .map(PathBuf::from)
                    .chain(own);
                for given in given
                    .map(|it| view.real(&it))
                    .filter(|_| view.real(&release.chart.folder) == folder)
                {
                    files.extend((!files.contains(&given)).then_some(given));
                }
            }
        }
        files
            .iter()
            .filter_map(|file| load::parse_data(&view.text(&paths::from_here(file)).ok()?).ok()?)
            .collect()
    }
}

/// The template tag or the `${NAME}` that holds an offset.
fn expression_at(file: &File, offset: usize) -> Option<Range<usize>> {
    let tags =
        template::tags(&file.text, template::dialect(&file.name, &file.text)).unwrap_or_default();
    let variable = || {
        let line = file.line_range(file.line_of(offset));
        let starts = file.text[line.clone()]
            .match_indices("${")
            .map(|(at, _)| line.start + at);
        let mut spans = starts
            .filter_map(|start| Some(start..start + 1 + file.text[start..line.end].find('}')?));
        spans.find(|span| span.contains(&offset))
    };
    tags.within(&(offset..offset + 1))
        .first()
        .map(|tag| tag.span.clone())
        .or_else(variable)
}

fn chain_at(file: &File, offset: usize) -> Option<Vec<&str>> {
    let tag = expression_at(file, offset)?;
    helm::chain_at(&file.text[tag.clone()], offset - tag.start)
}

fn nodes_at<'a>(documents: &'a [Document], keys: &[&str]) -> Vec<Node<'a>> {
    documents
        .iter()
        .filter_map(|document| {
            keys.iter()
                .try_fold(document.root(), |node, key| node.find(key))
        })
        .collect()
}

/// What these variables make a tag write.
fn written_by(file: &File, tag: &Range<usize>, vars: &Vars) -> Vec<Value> {
    let expansion = template::expand(&file.text, template::dialect(&file.name, &file.text), vars);
    let variants = expansion
        .map(|expansion| expansion.variants)
        .unwrap_or_default();
    let texts = variants.iter().flat_map(|it| {
        it.map
            .written_by(tag, it.text.len())
            .map(|range| &it.text[range])
    });
    texts
        .filter(|text| !text.is_empty() && !hole::has_holes(text))
        .map(Value::from)
        .collect()
}
