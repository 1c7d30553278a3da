//! Gathers a HelmRelease's values: the files of its source, the ConfigMaps of `valuesFrom`, and its own `values`.

use std::path::PathBuf;
use std::sync::Arc;

use super::remote_chart;
use super::source::SourceResolver;
use crate::files::{View, path_of};
use crate::helm::Values;
use crate::load;
use crate::model::{Document, Node, Object};
use crate::project::gitops::applied::{AppliedObject, AppliedObjects};
use crate::project::gitops::deployed::file_of;
use crate::text::Place;

/// The values of one HelmRelease.
#[derive(Default)]
pub struct ReleaseValues {
    /// The last one wins.
    pub layers: Vec<Values>,
    /// Whether the cluster gives more values, from a Secret or from a ConfigMap that is not in the repository.
    pub are_partial: bool,
    /// The other files that values are written in.
    pub holder_files: Vec<PathBuf>,
}

pub fn of(
    object: &Object,
    applied: &AppliedObjects,
    resolver: SourceResolver<'_>,
) -> ReleaseValues {
    let mut values = ReleaseValues::default();

    let chart = object.at("spec.chart.spec");
    let ignores_missing = chart.get("ignoreMissingValuesFiles").is_true();
    for written in chart.get("valuesFiles").strings() {
        // Those of a packaged chart are inside it.
        if remote_chart::is_remote(object) {
            values.are_partial |= written != "values.yaml";
            continue;
        }

        let path = resolver.repository.resolve(written);
        if !ignores_missing || resolver.view.is_file(&path) {
            values.layers.push(Values::File(path));
        }
    }

    for reference in object.at("spec.valuesFrom").items() {
        let holder = applied.named_by(reference, object);
        match holder.filter(|holder| holder.object.kind() == "ConfigMap") {
            Some(holder) => values.add_from(reference, holder, resolver.view),
            None => values.are_partial = true,
        }
    }

    // Where nothing is known to apply the HelmRelease, a Kustomization may still fill it in.
    let with_holes = match object.deployer {
        Some(_) => None,
        None => object.with_substitutions_as_holes(),
    };
    let object = with_holes.as_ref().unwrap_or(object);

    let inline = object.at("spec.values");
    if inline.is_map() {
        let document = Arc::clone(&object.document);
        values.layers.push(Values::Inline(document, inline.id()));
    } else if inline.is_unknown() {
        values.are_partial = true;
    }
    values
}

impl ReleaseValues {
    fn add_from(&mut self, reference: Node<'_>, holder: &AppliedObject, view: &View) {
        self.holder_files.push(file_of(&holder.object));

        let key = reference.get("valuesKey").str().unwrap_or("values.yaml");
        let text = holder.object.at("data").get(key);
        if !text.exists() {
            // Flux passes over an optional key. For any other, the release does not get as far as Helm.
            self.are_partial |= !reference.get("optional").is_true();
            return;
        }
        if text.private().is_some() {
            self.are_partial = true;
            return;
        }

        if let Some(path) = reference.get("targetPath").str() {
            match text.str() {
                Some(value) => self.layers.push(assignment(path, value, reference.place())),
                None => self.are_partial = true,
            }
            return;
        }

        for document in documents_in(text, holder, view) {
            let root = document.root().id();
            if document.root().is_map() {
                let file = document.root().place().file.name.clone();
                self.holder_files
                    .extend((!file.is_empty()).then(|| path_of(&file)));
                self.layers.push(Values::Inline(Arc::new(document), root));
            }
        }
    }
}

/// Flux reads such a value as `--set` does, and one in quotes as a string.
fn assignment(path: &str, value: &str, place: Place) -> Values {
    let is_in = |quote| value.len() > 1 && value.starts_with(quote) && value.ends_with(quote);
    if is_in('"') || is_in('\'') {
        let bare = value.trim_matches(['"', '\'']);
        return Values::StringAssignment(format!("{path}={bare}"), place);
    }
    Values::Assignment(format!("{path}={value}"), place)
}

/// The values in a string of a ConfigMap. They are read where the user wrote them, so that each keeps its line.
fn documents_in(text: Node<'_>, holder: &AppliedObject, view: &View) -> Vec<Document> {
    let Some(mut documents) = as_written(text, holder, view) else {
        return Document::embedded(text.text()).unwrap_or_default();
    };

    if let Some(substitution) = holder.source.substitution() {
        let filled = documents.into_iter();
        documents = filled.map(|it| substitution.fill_embedded(it)).collect();
    }
    documents
}

/// The documents of a string, from the manifest or the file that it was built from, and before any variable is filled.
fn as_written(text: Node<'_>, holder: &AppliedObject, view: &View) -> Option<Vec<Document>> {
    if !holder.object.is_built() {
        return Some(Document::in_block(text));
    }

    // A generator takes a whole file, and a resource has the text in a block.
    for path in holder.source.reads(view) {
        let Ok(file) = view.text(&path) else {
            continue;
        };
        if is_same_but_for_variables(&file.text, text.text()) {
            return Some(load::parse_data(&file).ok()?.into_iter().collect());
        }

        if !file.text.contains(text.name()) {
            continue;
        }
        for manifest in Document::all_in(&file).unwrap_or_default() {
            let block = manifest.root().get("data").get(text.name());
            if block.exists() && is_same_but_for_variables(block.text(), text.text()) {
                return Some(Document::in_block(block));
            }
        }
    }
    None
}

/// Whether filling in variables may have made the one text from the other.
fn is_same_but_for_variables(written: &str, filled: &str) -> bool {
    let start = |line: &'_ str| line.split('$').next().unwrap_or_default().to_owned();
    let mut pairs = written.lines().zip(filled.lines());

    written.lines().count() == filled.lines().count()
        && pairs.all(|(written, filled)| {
            written == filled || written.contains('$') && filled.starts_with(&start(written))
        })
}
