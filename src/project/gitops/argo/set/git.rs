//! The git generator: parameters for each directory, or from each file, of this repository that its patterns match.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::parameters::{Language, Parameters};
use crate::model::{Obstacle, variable};
use crate::paths;
use crate::project::gitops::argo::checkout::Checkout;
use crate::project::gitops::argo::data_file;
use crate::project::gitops::argo::glob::{Glob, Syntax};
use crate::project::gitops::argo::not_followed::{Followed, NotFollowed};
use crate::template::{hole, normalize_name};

/// The parameters before the generator's `values`. The files that are read are added to `looked_at`.
pub fn generate(
    git: &Value,
    language: Language,
    checkout: Checkout<'_>,
    looked_at: &mut Vec<PathBuf>,
) -> Followed<Vec<Parameters>> {
    checkout.recognize(known(&git["repoURL"])?, known(&git["revision"])?)?;
    let prefix = known(&git["pathParamPrefix"])?;

    let mut all = Vec::new();
    let directories = select(&git["directories"], |pattern| {
        directories_matching(pattern, checkout)
    })?;
    for directory in &directories {
        all.push(path_parameters(directory, None, prefix, language));
    }
    if git["directories"].get(0).is_some() {
        return Ok(all);
    }

    for name in select(&git["files"], |pattern| files_matching(pattern, checkout))? {
        let Some(path) = checkout.resolve(checkout.top(), &name) else {
            continue;
        };
        looked_at.push(path.clone());

        let (directory, file_name) = name.rsplit_once('/').unwrap_or((".", &name));
        for contents in mappings_in(&path, checkout)? {
            let mut parameters = language.shape(contents);
            parameters.extend(path_parameters(
                directory,
                Some(file_name),
                prefix,
                language,
            ));
            all.push(parameters);
        }
    }
    Ok(all)
}

fn known(field: &Value) -> Followed<&str> {
    let text = field.as_str().unwrap_or_default();
    if hole::has_holes(text) || variable::is_in(text) {
        return Err(NotFollowed::unknown("the git generator"));
    }
    Ok(text)
}

/// What any entry matches, but for what an entry with `exclude` matches, in whatever order they come.
fn select(entries: &Value, matching: impl Fn(&str) -> Vec<String>) -> Followed<BTreeSet<String>> {
    let mut included = BTreeSet::new();
    let mut excluded = BTreeSet::new();

    for entry in entries.as_array().into_iter().flatten() {
        let matches = matching(known(&entry["path"])?);
        if entry["exclude"] == true {
            excluded.extend(matches);
        } else {
            included.extend(matches);
        }
    }
    Ok(&included - &excluded)
}

/// Argo CD does not look into a directory whose name starts with a dot.
fn directories_matching(pattern: &str, checkout: Checkout<'_>) -> Vec<String> {
    let files = checkout.candidates_for(pattern);

    let mut directories = BTreeSet::new();
    for file in &files {
        for (end, _) in file.match_indices('/') {
            directories.insert(&file[..end]);
        }
    }

    let glob = Glob::new(pattern, Syntax::GoPath);
    let is_hidden = |directory: &str| directory.split('/').any(|part| part.starts_with('.'));
    directories.retain(|directory| glob.matches(directory) && !is_hidden(directory));
    directories.into_iter().map(str::to_owned).collect()
}

/// Argo CD asks `git ls-files`, to which a directory means all the files below it.
fn files_matching(pattern: &str, checkout: Checkout<'_>) -> Vec<String> {
    let pattern = paths::display_name(pattern.as_ref());
    let glob = Glob::new(&pattern, Syntax::Pathspec);
    let as_directory = format!("{pattern}/");

    let mut files = checkout.candidates_for(&pattern);
    files.retain(|file| glob.matches(file) || file.starts_with(&as_directory));
    files
}

/// A file holds one mapping, or a list of them. An empty file counts as an empty mapping.
fn mappings_in(path: &Path, checkout: Checkout<'_>) -> Followed<Vec<Parameters>> {
    let documents = data_file::read(path, checkout.view)?;
    let first = documents.iter().find(|document| document.root().exists());

    let items = match first.map(|document| document.root().to_plain_json()) {
        Some(Value::Array(items)) => items,
        Some(single) => vec![single],
        None => vec![json!({})],
    };

    let mut mappings = Vec::new();
    for item in items {
        let Value::Object(mapping) = item else {
            let name = checkout.name_of(path);
            let reason = format!("{name} is neither a mapping nor a list of mappings");
            return Err(NotFollowed::new(Obstacle::Failed, reason));
        };
        mappings.push(mapping);
    }
    Ok(mappings)
}

/// The parameters that say where a directory or a file is, such as `path.basename`.
fn path_parameters(
    directory: &str,
    file_name: Option<&str>,
    prefix: &str,
    language: Language,
) -> Parameters {
    let segments: Vec<&str> = directory.split('/').collect();
    let basename = directory.rsplit('/').next().unwrap_or(directory);

    let mut path = json!({"basename": basename, "basenameNormalized": normalize_name(basename)});
    if let Some(file_name) = file_name {
        path["filename"] = file_name.into();
        path["filenameNormalized"] = normalize_name(file_name).into();
    }

    if language == Language::Go {
        path["path"] = directory.into();
        path["segments"] = segments.into();

        let entry = if prefix.is_empty() {
            ("path".to_owned(), path)
        } else {
            (prefix.to_owned(), json!({"path": path}))
        };
        return Parameters::from_iter([entry]);
    }

    let name = if prefix.is_empty() {
        "path".to_owned()
    } else {
        format!("{prefix}.path")
    };
    let mut parameters = language.shape(Parameters::from_iter([(name.clone(), path)]));
    for (index, segment) in segments.into_iter().enumerate() {
        parameters.insert(format!("{name}[{index}]"), segment.into());
    }
    parameters.insert(name, directory.into());
    parameters
}
