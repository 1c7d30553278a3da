//! Decides which tool Argo CD reads a source's folder with, after the folder's own files have had their say.

use std::path::{Path, PathBuf};

use super::data_file;
use super::derived::{self, OwnedNode};
use super::not_followed::{Followed, NotFollowed};
use crate::files::View;
use crate::helm::CHART;
use crate::kustomize::kustomization;
use crate::model::{Node, Obstacle};

/// What an `.argocd-source` file cannot change.
const FIXED_FIELDS: [&str; 4] = ["repoURL", "path", "targetRevision", "chart"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceType {
    Helm,
    Kustomize,
    Directory,
    Plugin,
}

const OPTIONS: [(&str, SourceType); 4] = [
    ("helm", SourceType::Helm),
    ("kustomize", SourceType::Kustomize),
    ("directory", SourceType::Directory),
    ("plugin", SourceType::Plugin),
];

/// Options for a tool choose that tool. Without any, the folder's files do.
pub fn of(source: Node<'_>, folder: &Path, view: &View) -> Followed<SourceType> {
    let mut chosen = Vec::new();
    for (key, source_type) in OPTIONS {
        let options = source.get(key);
        // Argo CD drops options that set nothing, except that `plugin: {}` asks it to find a plugin.
        if sets_anything(options) || (source_type == SourceType::Plugin && options.exists()) {
            chosen.push((options, source_type));
        }
    }

    match chosen[..] {
        [] if kustomization_file(folder, view).is_some() => Ok(SourceType::Kustomize),
        [] if view.is_file_as_spelled(&folder.join(CHART)) => Ok(SourceType::Helm),
        [] => Ok(SourceType::Directory),
        [(_, source_type)] => Ok(source_type),
        _ if !source.is_fully_known() => Err(NotFollowed::unknown("the tool")),
        [(first, _), (second, _), ..] => Err(NotFollowed::refused(
            second.place(),
            format!(
                "a source cannot have options for both {} and {}",
                first.name(),
                second.name()
            ),
            "remove the options of the tool that is not meant",
        )),
    }
}

pub fn kustomization_file(folder: &Path, view: &View) -> Option<PathBuf> {
    let mut candidates = kustomization::NAMES.iter().map(|name| folder.join(name));
    candidates.find(|path| view.is_file(path))
}

fn sets_anything(options: Node<'_>) -> bool {
    if options.is_map() {
        return options.entries().any(|(_, value)| sets_anything(value));
    }
    options.exists() && !options.is_empty() && options.bool() != Some(false)
}

/// The files in a source's folder that override its options, whether or not they are there. The last one wins.
pub fn override_files(folder: &Path, application_name: &str) -> Vec<PathBuf> {
    let mut files = vec![folder.join(".argocd-source.yaml")];
    if !application_name.contains(['/', '\\']) {
        files.push(folder.join(format!(".argocd-source-{application_name}.yaml")));
    }
    files
}

/// A source with those of `files` that exist laid over it.
pub fn overridden(source: OwnedNode, files: &[PathBuf], view: &View) -> Followed<OwnedNode> {
    let mut overrides = Vec::new();
    for path in files {
        if view.is_file(path) {
            let documents = data_file::read(path, view)?.into_iter();
            let mut mappings = documents.filter(|document| document.root().is_map());
            overrides.extend(mappings.next().map(OwnedNode::root_of));
        }
    }
    if overrides.is_empty() {
        return Ok(source);
    }

    let mut merged = source.node().to_plain_json();
    for file in &overrides {
        let mut patch = file.node().to_plain_json();
        if let Some(fields) = patch.as_object_mut() {
            fields.retain(|key, _| !FIXED_FIELDS.contains(&key.as_str()));
        }
        derived::merge_patch(&mut merged, patch);
    }

    derived::derive(&merged, source, overrides)
        .ok_or_else(|| NotFollowed::new(Obstacle::Failed, "its options are too large"))
}
