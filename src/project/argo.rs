//! What an Argo CD Application or ApplicationSet deploys from this repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use super::deployer::{DeployedSources, GitOpsContext, file_of};
use super::home::Target;
use super::{Build, Placement, Source, ThisRepository};
use crate::files::View;
use crate::helm::{Release, Values};
use crate::kustomize::Kustomization;
use crate::model::{Document, Node, Object, variable};
use crate::paths;

/// Past this many, a matrix is left unexpanded.
const MOST_GENERATED: usize = 500;

/// What a generator gives an ApplicationSet's template, by dotted name.
type Parameters = BTreeMap<String, String>;

/// One source of one Application.
pub struct Application<'a> {
    /// The mapping with its `metadata` and `spec`.
    root: Node<'a>,
    source: Node<'a>,
    parameters: Parameters,
}

pub fn applications<'a>(
    home: &ThisRepository,
    view: &View,
    object: &'a Object,
) -> Vec<Application<'a>> {
    let (root, generated) = match (object.group(), object.kind()) {
        ("argoproj.io", "Application") => (object.root(), vec![Parameters::new()]),
        ("argoproj.io", "ApplicationSet") => {
            let generators = object.at("spec.generators").items();
            (
                object.at("spec.template"),
                generators.flat_map(|it| generate(it, home, view)).collect(),
            )
        }
        _ => return Vec::new(),
    };
    let sources = root.at("spec.sources").items().chain(
        root.at("spec")
            .find("source")
            .filter(|_| root.at("spec.sources").is_empty()),
    );
    let each = |source| {
        generated.iter().map(move |parameters| Application {
            root,
            source,
            parameters: parameters.clone(),
        })
    };
    sources.flat_map(each).collect()
}

/// A generator that asks a cluster or a server gives one set with nothing in it, which fills no placeholder.
fn generate(generator: Node<'_>, home: &ThisRepository, view: &View) -> Vec<Parameters> {
    let (git, matrix) = (generator.get("git"), generator.at("matrix.generators"));
    if generator.at("list.elements").len() > 0 {
        generator
            .at("list.elements")
            .items()
            .map(|element| flatten(element, ""))
            .collect()
    } else if git.get("directories").len() > 0
        && home
            .is_at(git.get("repoURL").text(), git.get("revision").text())
            .is_some()
    {
        folders(git.get("directories"), home, view)
            .iter()
            .map(|folder| of_folder(folder))
            .collect()
    } else if let [first, second] = &matrix
        .items()
        .map(|it| generate(it, home, view))
        .collect::<Vec<_>>()[..]
        && first.len() * second.len() <= MOST_GENERATED
    {
        first
            .iter()
            .flat_map(|a| {
                second
                    .iter()
                    .map(|b| a.clone().into_iter().chain(b.clone()).collect())
            })
            .collect()
    } else {
        vec![Parameters::new()]
    }
}

fn flatten(node: Node<'_>, name: &str) -> Parameters {
    match node.is_map() {
        true => node
            .entries()
            .flat_map(|(key, value)| {
                flatten(value, format!("{name}.{key}").trim_start_matches('.'))
            })
            .collect(),
        false => Parameters::from([(name.to_owned(), node.text().to_owned())]),
    }
}

/// The folders that a git generator's patterns match, from the top of the repository.
fn folders(patterns: Node<'_>, home: &ThisRepository, view: &View) -> BTreeSet<String> {
    let matches = |pattern: Node<'_>, folder: &str| {
        let glob = regex::escape(
            pattern
                .get("path")
                .text()
                .trim_start_matches("./")
                .trim_end_matches('/'),
        );
        Regex::new(&format!(
            "^{}$",
            glob.replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
        ))
        .is_ok_and(|it| it.is_match(folder))
    };
    let (excluded, included): (Vec<_>, Vec<_>) =
        patterns.items().partition(|it| it.get("exclude").is_true());
    let mut found = BTreeSet::new();
    for pattern in included {
        let parts: Vec<&str> = pattern
            .get("path")
            .text()
            .split('/')
            .filter(|part| !["", "."].contains(part))
            .collect();
        let fixed: Vec<&str> = parts
            .iter()
            .copied()
            .take_while(|part| !part.contains(['*', '?', '[']))
            .collect();
        let files = view
            .list(&home.folder(&fixed.join("/")), None)
            .map(|listing| listing.files)
            .unwrap_or_default();
        let below = files
            .iter()
            .filter_map(|file| file.parent()?.strip_prefix(&home.top).ok());
        let candidates: BTreeSet<String> = below
            .map(|it| {
                paths::with_slashes(&it.iter().take(parts.len()).collect::<std::path::PathBuf>())
            })
            .collect();
        found.extend(
            candidates
                .into_iter()
                .filter(|it| matches(pattern, it) && !excluded.iter().any(|out| matches(*out, it))),
        );
    }
    found
}

fn of_folder(folder: &str) -> Parameters {
    let name = folder.rsplit('/').next().unwrap_or(folder);
    let named = [
        ("path", folder),
        ("path.path", folder),
        ("path.basename", name),
        ("path.basenameNormalized", name),
    ];
    let segments = folder.split('/').enumerate().flat_map(|(index, part)| {
        [
            format!("path[{index}]"),
            format!("index .path.segments {index}"),
        ]
        .map(|key| (key, part.to_owned()))
    });
    named
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .chain(segments)
        .collect()
}

impl<'a> Application<'a> {
    fn filled(&self, text: &str) -> Option<String> {
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{\s*\.?([^{}]*?)\s*\}\}").expect("it is valid"));
        let value = |found: &Captures<'_>| {
            self.parameters
                .get(&found[1])
                .map_or(&found[0], String::as_str)
                .to_owned()
        };
        Some(PLACEHOLDER.replace_all(text, value).into_owned())
            .filter(|text| !variable::is_in(text))
    }

    /// `None` unless it is there, and every placeholder in it has a value.
    fn text(&self, node: Node<'_>) -> Option<String> {
        self.filled(node.str()?)
    }

    pub fn target(&self, home: &ThisRepository) -> Option<Target<'a>> {
        let (node, revision) = (self.source.get("path"), self.source.get("targetRevision"));
        let sureness = home.is_at(
            &self.text(self.source.get("repoURL"))?,
            &self.filled(revision.text())?,
        )?;
        Some(Target {
            node,
            folder: home.folder(&self.text(node)?),
            sureness,
        })
    }

    fn namespace(&self) -> Option<String> {
        self.text(self.root.at("spec.destination.namespace"))
            .filter(|name| !name.is_empty())
    }

    fn release(
        &self,
        object: &Object,
        release: Release,
        around: GitOpsContext<'_>,
    ) -> Option<Release> {
        let (helm, mut values) = (self.source.get("helm"), Vec::new());
        for file in helm.get("valueFiles").items() {
            let path = match self.text(file)? {
                path if path.starts_with('$') => around.home.folder(path.split_once('/')?.1),
                path if path.starts_with('/') => around.home.folder(&path),
                path => paths::as_argument(&paths::tidy(&release.chart.folder.join(path))),
            };
            match around.view.is_file(&path) {
                true => values.push(Values::File(path)),
                false if helm.get("ignoreMissingValueFiles").is_true() => {}
                // It may be in another repository, or behind a plugin.
                false => return None,
            }
        }
        let inline = [helm.get("values"), helm.get("valuesObject")];
        if inline
            .iter()
            .flat_map(|it| it.descendants().chain([*it]))
            .any(|node| node.text().contains("{{"))
            && object.kind() != "Application"
        {
            return None;
        }
        match inline {
            [_, mapping] if mapping.is_map() => {
                values.push(Values::Inline(Arc::clone(&object.document), mapping.id()))
            }
            [text, _] => values.extend(
                Document::in_block(text)
                    .into_iter()
                    .map(|it| Values::Inline(Arc::new(it), 0)),
            ),
        }
        for parameter in helm.get("parameters").items() {
            let value = self
                .filled(parameter.get("value").text())?
                .replace(',', "\\,");
            values.push(Values::Assignment(format!(
                "{}={value}",
                parameter.get("name").text()
            )));
        }
        let name = self
            .text(self.source.at("helm.releaseName"))
            .or(self.text(self.root.at("metadata.name")));
        Some(Release {
            values,
            name: name.filter(|name| name.len() <= 53),
            namespace: self.namespace(),
            ..release
        })
    }

    fn kustomize_fields(&self) -> Option<Map<String, Value>> {
        let options = self.source.get("kustomize");
        let given = [
            "namePrefix",
            "nameSuffix",
            "namespace",
            "components",
            "patches",
            "replicas",
        ]
        .into_iter();
        let mut fields: Map<String, Value> = given
            .filter_map(|key| Some((key.to_owned(), options.find(key)?.to_plain_json())))
            .collect();
        fields.extend(
            options
                .find("images")
                .map(|images| ("images".to_owned(), images.strings().map(image).collect())),
        );
        let has_placeholder = options.descendants().any(|node| node.text().contains("{{"));
        (!has_placeholder).then_some(fields)
    }

    fn delivery(&self, object: &Object, around: GitOpsContext<'_>) -> Option<DeployedSources> {
        let folder = self
            .target(around.home)
            .filter(|it| around.view.is_folder(&it.folder) && !self.source.get("plugin").exists())?
            .folder;
        let sources = match Build::in_folder(around.view, &folder) {
            Some(Build::Chart(release)) => vec![Source::Build(Build::Chart(
                self.release(object, release, around)?,
            ))],
            Some(Build::Kustomization(own)) => {
                vec![Source::Build(Build::Kustomization(
                    match self.kustomize_fields()? {
                        fields if fields.is_empty() => own,
                        fields => Kustomization::rewritten(
                            around.view,
                            &folder,
                            Vec::new(),
                            fields,
                            &file_of(object),
                        )?,
                    },
                ))]
            }
            None => {
                let is_deep = self.source.at("directory.recurse").is_true();
                let is_read = |it: &Source| {
                    !it.is_build() && (is_deep || it.path().and_then(Path::parent) == Some(&folder))
                };
                around
                    .manifests_below(&folder)
                    .into_iter()
                    .filter(is_read)
                    .collect()
            }
        };
        let destination = self.root.at("spec.destination");
        let placement = Placement {
            namespace: self.namespace(),
            ..Placement::by(object)
        };
        let cluster = ["server", "name"]
            .into_iter()
            .find_map(|key| self.text(destination.get(key)))
            .unwrap_or_default();
        let is_own = cluster == "in-cluster" || cluster.contains("kubernetes.default");
        Some(DeployedSources {
            placement,
            sources,
            destination: if is_own { String::new() } else { cluster },
        })
    }
}

/// From `old=new:tag` or `name@digest` to an entry of a kustomization's `images`.
fn image(written: &str) -> Value {
    let (old, new) = written
        .split_once('=')
        .map_or((None, written), |(old, new)| (Some(old), new));
    let (name, key, version) = match (
        new.split_once('@'),
        new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')),
    ) {
        (Some((name, digest)), _) => (name, "digest", digest),
        (_, tagged) => tagged.map_or((new, "newTag", ""), |(name, tag)| (name, "newTag", tag)),
    };
    json!({"name": old.unwrap_or(name), "newName": name, key: version})
}

pub fn deliveries(object: &Object, around: GitOpsContext<'_>) -> Vec<DeployedSources> {
    applications(around.home, around.view, object)
        .iter()
        .filter_map(|it| it.delivery(object, around))
        .collect()
}
