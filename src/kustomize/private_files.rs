//! Which of a kustomization's files are private, and the texts that stand in for them in a second build.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::kustomization::{Kustomization, Role};
use crate::build::private_files::{is_left_out, values_stand_in};
use crate::files::View;
use crate::load::{self, StandIns};
use crate::model::{Document, Node};
use crate::paths;
use crate::text::File;

/// How a kustomization uses a file that only gives values.
#[derive(Clone, Copy)]
enum Input {
    Env,
    SecretFile,
    ChartValues,
}

/// The private files of a kustomization, each with the text that stands in for it.
pub fn of_kustomization(
    kustomization: &Kustomization,
    view: &View,
    stand_ins: &mut StandIns,
) -> Vec<Arc<File>> {
    let home = &kustomization.files[0].0;
    let is_untracked = |(path, _): &&(PathBuf, Role)| view.is_file(path) && !view.is_tracked(path);
    let untracked: Vec<&(PathBuf, Role)> =
        kustomization.files.iter().filter(is_untracked).collect();
    if untracked.is_empty() {
        return Vec::new();
    }

    let inputs = inputs(kustomization, view);
    let mut files = Vec::new();
    for (path, role) in untracked {
        let input = inputs.get(&view.real(path));
        let is_private = match input {
            Some((_, owner)) => view.is_tracked(owner) || is_left_out(view, path, owner),
            None => is_left_out(view, path, home),
        };
        if !is_private {
            continue;
        }

        let name = paths::display_name(path);
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let file = view
            .text(path)
            .unwrap_or_else(|_| File::new(&name, String::new(), Default::default()));
        let text = match (input.map(|(input, _)| *input), role) {
            (Some(Input::Env), _) => env_stand_in(&file.text, stand_ins),
            (Some(Input::ChartValues), _) => values_stand_in(&file, stand_ins, &|_, _| false),
            (Some(Input::SecretFile), _) | (None, Role::Other) => {
                stand_ins.text(&file_name, &file.text)
            }
            (None, Role::Patch) => values_stand_in(&file, stand_ins, &|name, _| aims_patch(name)),
            (None, Role::Resource) => match secrets_stand_in(&file, stand_ins) {
                Some(text) => text,
                None => continue,
            },
            (None, Role::Kustomization) => continue,
        };
        files.push(File::new(name, text, Default::default()));
    }
    files
}

/// By real path, the files that only give values, each with the kustomization file that names it.
fn inputs<'k>(
    kustomization: &'k Kustomization,
    view: &View,
) -> HashMap<PathBuf, (Input, &'k Path)> {
    const FIELDS: [(&str, &str, Input); 7] = [
        ("configMapGenerator", "envs", Input::Env),
        ("configMapGenerator", "env", Input::Env),
        ("secretGenerator", "envs", Input::Env),
        ("secretGenerator", "env", Input::Env),
        ("secretGenerator", "files", Input::SecretFile),
        ("helmCharts", "valuesFile", Input::ChartValues),
        ("helmCharts", "additionalValuesFiles", Input::ChartValues),
    ];

    let mut inputs = HashMap::default();
    for (owner, _) in kustomization
        .files
        .iter()
        .filter(|(_, role)| *role == Role::Kustomization)
    {
        let Ok(Some(document)) = view.text(owner).and_then(|file| load::parse_data(&file)) else {
            continue;
        };
        for (list, field, input) in FIELDS {
            let values = document
                .root()
                .get(list)
                .items()
                .map(|item| item.get(field));
            for entry in values.flat_map(|value| value.strings().chain(value.str())) {
                // A generator's file may be given as `key=path`.
                let named = entry.rsplit('=').next().unwrap_or(entry);
                inputs.insert(
                    view.real(&owner.with_file_name(named)),
                    (input, owner.as_path()),
                );
            }
        }
    }
    inputs
}

fn env_stand_in(text: &str, stand_ins: &mut StandIns) -> String {
    let mut lines = String::new();
    for line in text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.split_once('=') {
            Some((key, value)) if !value.trim_matches('=').is_empty() => {
                lines += &format!("{key}={}\n", stand_ins.text(key, value));
            }
            Some((key, "")) => lines += &format!("{key}=\n"),
            // It may be the rest of a value, which kustomize takes for a key.
            _ => _ = stand_ins.text("", line.trim_end_matches('=')),
        }
    }
    lines
}

/// Whether the field with this dotted name says what a patch applies to, and not what it sets.
fn aims_patch(name: &str) -> bool {
    let key = name.rsplit('.').next().unwrap_or(name);
    matches!(
        key,
        "apiVersion"
            | "kind"
            | "name"
            | "namespace"
            | "mountPath"
            | "op"
            | "path"
            | "from"
            | "$patch"
    )
}

/// A file of resources with stand-ins for its Secrets' values. `None` if it has no Secret.
fn secrets_stand_in(file: &Arc<File>, stand_ins: &mut StandIns) -> Option<String> {
    let documents = Document::all_in(file).ok()?;
    let is_secret = |root: Node<'_>| root.get("kind").is("Secret");
    if !documents.iter().any(|document| is_secret(document.root())) {
        return None;
    }

    let mut texts = Vec::new();
    for root in documents
        .iter()
        .map(Document::root)
        .filter(|root| root.exists())
    {
        let mut object: Value = root.to_plain_json();
        for section in ["data", "stringData"] {
            if let Some(values) = object.get_mut(section).filter(|_| is_secret(root)) {
                stand_ins.replace(root.at("metadata.name").text(), values, &|_, _| false);
            }
        }
        texts.push(format!("{object}\n"));
    }
    Some(texts.join("---\n"))
}
