//! Turns a source's `helm` options into the release that Argo CD has Helm render.

use std::path::PathBuf;
use std::sync::Arc;

use super::data_file;
use super::derived::{self, OwnedNode};
use super::not_followed::{Followed, NotFollowed, known_text};
use super::values_files::ValuesFiles;
use crate::helm::{Release, RenderOptions, Values};
use crate::model::{Document, Node, Obstacle, Provenance};
use crate::project::gitops::deployed::usable_release_name;
use crate::yaml::Style;

/// All of a release but its chart.
pub struct Installation {
    pub values: Vec<Values>,
    /// `None` if it is not known.
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub options: RenderOptions,
}

impl Installation {
    /// Reads the options of `files.variables.source`, which is a node of `document`.
    pub fn read(
        files: ValuesFiles<'_>,
        document: &Arc<Document>,
        looked_at: &mut Vec<PathBuf>,
    ) -> Followed<Self> {
        let application = files.variables.application.0;
        let helm = files.variables.source.get("helm");

        // Later values override earlier ones.
        let listed = files.listed(looked_at)?;
        let mut values: Vec<Values> = listed.into_iter().map(Values::File).collect();
        if has_unknown_option(helm) {
            return Err(NotFollowed::unknown("a Helm value"));
        }
        values.extend(inline_values(helm, document)?);
        values.extend(parameters(files)?);

        let name = first_given(helm.get("releaseName"), application.at("metadata.name"));
        let name = known_text(name, "the release's name").ok();
        let namespace = first_given(
            helm.get("namespace"),
            application.at("spec.destination.namespace"),
        );
        let namespace = known_text(namespace, "the namespace")?;

        Ok(Self {
            values,
            name: name.filter(|name| !name.is_empty()).map(str::to_owned),
            namespace: (!namespace.is_empty()).then(|| namespace.to_owned()),
            options: RenderOptions {
                skips_crds: helm.get("skipCrds").is_true(),
                skips_tests: helm.get("skipTests").is_true(),
                skips_schemas: helm.get("skipSchemaValidation").is_true(),
                api_versions: helm
                    .get("apiVersions")
                    .strings()
                    .map(str::to_owned)
                    .collect(),
            },
        })
    }

    pub fn of_chart(self, with_defaults: Release) -> Release {
        Release {
            values: self.values,
            name: self.name.and_then(usable_release_name),
            namespace: self.namespace,
            options: self.options,
            ..with_defaults
        }
    }
}

fn first_given<'a>(option: Node<'a>, fallback: Node<'a>) -> Node<'a> {
    if option.text().is_empty() {
        fallback
    } else {
        option
    }
}

/// A release whose name alone is unknown is still rendered, under a stand-in.
fn has_unknown_option(helm: Node<'_>) -> bool {
    let mut options = helm.entries();
    helm.is_open() || options.any(|(key, option)| key != "releaseName" && !option.is_fully_known())
}

/// The mapping `valuesObject`, or else the text of `values`.
fn inline_values(helm: Node<'_>, document: &Arc<Document>) -> Followed<Vec<Values>> {
    let mapping = helm.get("valuesObject");
    if mapping.is_map() {
        return Ok(vec![Values::Inline(Arc::clone(document), mapping.id())]);
    }

    let text = helm.get("values");
    let mut values = Vec::new();
    for layer in documents_in(text, document)? {
        if layer.node().is_map() {
            values.push(Values::Inline(layer.document, layer.id));
        }
    }
    Ok(values)
}

/// The YAML inside a string. Its nodes have their own lines if the string is a literal block of a plain file, and
/// otherwise the string's.
fn documents_in(string: Node<'_>, document: &Arc<Document>) -> Followed<Vec<OwnedNode>> {
    let parsed = data_file::parse_text(string)?;
    if matches!(document.provenance, Provenance::Plain(_)) && string.style() == Style::Literal {
        let in_place = Document::in_block(string);
        return Ok(in_place.into_iter().map(OwnedNode::root_of).collect());
    }

    let mut documents = Vec::new();
    for value in parsed {
        let derived = derived::derive(&value, OwnedNode::new(document, string), Vec::new());
        documents.push(
            derived
                .ok_or_else(|| NotFollowed::new(Obstacle::Failed, "its values are too large"))?,
        );
    }
    Ok(documents)
}

/// `parameters` and `fileParameters`, as Helm's `--set` flags take them.
fn parameters(files: ValuesFiles<'_>) -> Followed<Vec<Values>> {
    let helm = files.variables.source.get("helm");

    let mut values = Vec::new();
    for parameter in helm.get("parameters").items() {
        let name = parameter.get("name").text();
        let value = files
            .variables
            .fill(parameter.get("value"), "a Helm parameter")?;
        let assignment = format!("{name}={}", escape_commas(&value));
        let place = parameter.get("value").place();

        values.push(if parameter.get("forceString").is_true() {
            Values::StringAssignment(assignment, place)
        } else {
            Values::Assignment(assignment, place)
        });
    }

    for parameter in helm.get("fileParameters").items() {
        if let Some(path) = files.required(parameter.get("path"))? {
            let key = parameter.get("name").text().to_owned();
            values.push(Values::FileAssignment(key, path));
        }
    }
    Ok(values)
}

/// To `--set`, a bare comma starts another assignment, except in a list such as `{a,b}`.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.replace(r"\,", ",").replace(',', r"\,")
}
