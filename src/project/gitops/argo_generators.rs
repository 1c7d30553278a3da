//! Expands the generators of an Argo CD ApplicationSet, as far as the repository alone allows.
//!
//! A generator produces sets of parameters, and each set fills the `{{ placeholders }}` of the template to make one
//! Application. Three kinds can be expanded here: a list, the directories of this repository, and a matrix of two
//! generators. Any other kind produces one empty set, so that a template is still followed where it needs no parameter.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::this_repository::ThisRepository;
use crate::files::View;
use crate::model::{Node, variable};
use crate::paths;

/// A matrix that would give more sets than this is left unexpanded.
const MOST_GENERATED: usize = 500;

/// `{{ name }}`, or `{{ .name }}` as a Go template has it.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*\.?([^{}]*?)\s*\}\}").expect("it is valid"));

/// What a generator gives the template for one Application, by dotted name, such as `path.basename`.
#[derive(Clone, Default)]
pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    /// A text with its placeholders filled. `None` if a placeholder or another variable is left in it.
    pub fn fill(&self, text: &str) -> Option<String> {
        let filled = PLACEHOLDER.replace_all(text, |placeholder: &Captures<'_>| {
            match self.0.get(&placeholder[1]) {
                Some(value) => value.clone(),
                None => placeholder[0].to_owned(),
            }
        });

        if variable::is_in(&filled) {
            return None;
        }
        Some(filled.into_owned())
    }

    fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), value.to_owned());
    }

    /// Sets a parameter for each value in a node, so that `{cluster: {name: prod}}` gives `cluster.name`.
    fn set_all_in(&mut self, name: &str, node: Node<'_>) {
        if !node.is_map() {
            self.set(name, node.text());
            return;
        }

        for (key, value) in node.entries() {
            let dotted_name = format!("{name}.{key}");
            self.set_all_in(dotted_name.trim_start_matches('.'), value);
        }
    }

    /// The parameters of one element of a list generator.
    fn of_element(element: Node<'_>) -> Self {
        let mut parameters = Self::default();
        let no_prefix = "";
        parameters.set_all_in(no_prefix, element);
        parameters
    }

    /// The parameters that a git generator gives for one directory, by their names both with and without `goTemplate`.
    fn of_directory(directory: &str) -> Self {
        let basename = directory.rsplit('/').next().unwrap_or(directory);

        let mut parameters = Self::default();
        parameters.set("path", directory);
        parameters.set("path.path", directory);
        parameters.set("path.basename", basename);
        parameters.set("path.basenameNormalized", basename);

        for (index, segment) in directory.split('/').enumerate() {
            parameters.set(&format!("path[{index}]"), segment);
            parameters.set(&format!("index .path.segments {index}"), segment);
        }
        parameters
    }
}

/// The sets of parameters that one entry of `generators` gives.
pub fn generate(generator: Node<'_>, repository: &ThisRepository, view: &View) -> Vec<Parameters> {
    let elements = generator.at("list.elements");
    if elements.len() > 0 {
        return elements.items().map(Parameters::of_element).collect();
    }

    let git = generator.get("git");
    let patterns = git.get("directories");
    let url = git.get("repoURL").text();
    let revision = git.get("revision").text();
    if patterns.len() > 0 && repository.recognize(url, revision).is_some() {
        return matching_directories(patterns, repository, view)
            .iter()
            .map(|directory| Parameters::of_directory(directory))
            .collect();
    }

    let factors: Vec<Vec<Parameters>> = generator
        .at("matrix.generators")
        .items()
        .map(|factor| generate(factor, repository, view))
        .collect();
    if let [first, second] = &factors[..]
        && first.len() * second.len() <= MOST_GENERATED
    {
        return product(first, second);
    }

    // What a generator would get from a cluster or a server is unknown.
    vec![Parameters::default()]
}

/// Each set of one generator joined with each set of another. Where both have a name, the second wins.
fn product(first: &[Parameters], second: &[Parameters]) -> Vec<Parameters> {
    let mut product = Vec::new();
    for of_first in first {
        for of_second in second {
            let mut joined = of_first.clone();
            joined.0.extend(of_second.0.clone());
            product.push(joined);
        }
    }
    product
}

/// The directories that the entries of a git generator's `directories` select, from the top of the repository.
fn matching_directories(
    entries: Node<'_>,
    repository: &ThisRepository,
    view: &View,
) -> BTreeSet<String> {
    let mut included = Vec::new();
    let mut excluded = Vec::new();
    for entry in entries.items() {
        let pattern = entry.get("path").text();
        if entry.get("exclude").is_true() {
            excluded.push(pattern);
        } else {
            included.push(pattern);
        }
    }

    let mut directories = BTreeSet::new();
    for pattern in included {
        for candidate in candidates_for(pattern, repository, view) {
            if is_match(pattern, &candidate)
                && !excluded
                    .iter()
                    .any(|exclusion| is_match(exclusion, &candidate))
            {
                directories.insert(candidate);
            }
        }
    }
    directories
}

/// The directories that a pattern may match: those with files, that lie below its part before any wildcard, cut to the
/// pattern's depth. For `apps/*`, the file `apps/web/base/service.yaml` gives `apps/web`.
fn candidates_for(pattern: &str, repository: &ThisRepository, view: &View) -> BTreeSet<String> {
    let segments: Vec<&str> = pattern
        .split('/')
        .filter(|segment| !matches!(*segment, "" | "."))
        .collect();
    let literal_segments: Vec<&str> = segments
        .iter()
        .copied()
        .take_while(|segment| !segment.contains(['*', '?', '[']))
        .collect();

    let mut candidates = BTreeSet::new();
    let start = repository.resolve(&literal_segments.join("/"));
    let no_excludes = None;
    let Ok(listing) = view.list(&start, no_excludes) else {
        return candidates;
    };

    for file in &listing.files {
        if let Some(folder) = file.parent()
            && let Ok(from_top) = folder.strip_prefix(&repository.top)
        {
            let candidate: PathBuf = from_top.iter().take(segments.len()).collect();
            candidates.insert(paths::with_slashes(&candidate));
        }
    }
    candidates
}

/// Whether a whole directory matches a pattern, in which `*` and `?` match anything but a slash.
fn is_match(pattern: &str, directory: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let expression = regex::escape(pattern)
        .replace(r"\*", "[^/]*")
        .replace(r"\?", "[^/]");

    let regex = Regex::new(&format!("^{expression}$"));
    regex.is_ok_and(|regex| regex.is_match(directory))
}
