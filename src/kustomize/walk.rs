//! Finds every file that a build reads, without running kustomize.
//!
//! The walk starts at a folder's kustomization file, and records each file that it names. Where the file names a
//! folder, the walk goes on there, depth first. An address is recorded and not fetched. For a chart or an external
//! plugin, the whole folder is recorded, since any file in it may be read.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::entries::{Generator, HelmChart};
use super::kustomization::{self, Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use super::plugins;
use super::{address, references};
use crate::files::View;
use crate::model::{Document, Node};
use crate::text::File;

impl Kustomization {
    /// A folder's kustomization, with all that its bases and components read. `None` if the folder has none.
    pub fn in_folder(view: &View, folder: &Path) -> Option<Self> {
        Walk::run(view, folder, Depth::WithBases)
    }

    /// A folder's kustomization, without what its bases and components read.
    pub fn alone(view: &View, folder: &Path) -> Option<Self> {
        Walk::run(view, folder, Depth::Alone)
    }
}

/// Whether a walk enters the folders of bases and components. It always enters those that configure plugins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Alone,
    WithBases,
}

/// What the resources of a kustomization are used for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// They are objects of the output.
    Output,
    /// They configure plugins, because the folder is listed under `generators`, `transformers` or `validators`.
    Plugins,
}

struct Walk<'a> {
    view: &'a View,
    depth: Depth,
    found: Kustomization,
    /// The real paths of the kustomization files so far. A base may be listed twice, or in a circle.
    visited: HashSet<PathBuf>,
    /// The folder of the kustomization whose plugins are being followed.
    plugin_user: PathBuf,
}

impl<'a> Walk<'a> {
    fn run(view: &'a View, folder: &Path, depth: Depth) -> Option<Kustomization> {
        let mut walk = Self {
            view,
            depth,
            found: Kustomization {
                folder: folder.to_owned(),
                ..Kustomization::default()
            },
            visited: HashSet::default(),
            plugin_user: folder.to_owned(),
        };
        walk.visit(folder, Purpose::Output);

        if walk.found.files.is_empty() {
            return None;
        }
        Some(walk.found)
    }

    /// Records a folder's kustomization file, if it has one, and all that the file names.
    fn visit(&mut self, folder: &Path, purpose: Purpose) {
        let Some(path) = kustomization::file_in(self.view, folder) else {
            return;
        };

        let text = self.view.text(&path).ok();
        if text.as_deref().is_some_and(is_flux_object) {
            return;
        }

        let is_new = self.visited.insert(self.view.real(&path));
        if !is_new {
            return;
        }

        let is_root = self.found.files.is_empty();
        self.found.files.push((path, Role::Kustomization));

        // kustomize will say what is wrong with a file that cannot be read.
        let Some(file) = text.as_ref().and_then(KustomizationFile::parse) else {
            self.found.has_hidden_inputs = true;
            return;
        };

        if file.has_capitalized_key() || self.reads_environment(folder, &file) {
            self.found.has_hidden_inputs = true;
        }
        if is_root {
            self.found.is_component = file.is_component();
        }

        self.add_charts(folder, &file);
        self.add_references(folder, &file, purpose);
        self.add_plugins(folder, &file);
    }

    /// Whether a generator may read kustomize's own environment. Before version 5, kustomize looks there for each line
    /// of an env file that has no `=`.
    fn reads_environment(&self, folder: &Path, file: &KustomizationFile) -> bool {
        for name in file.generators().flat_map(Generator::env_files) {
            let Ok(env_file) = self.view.text(&folder.join(name)) else {
                continue;
            };
            if env_file.text.lines().any(is_key_without_value) {
                return true;
            }
        }
        false
    }

    fn add_charts(&mut self, folder: &Path, file: &KustomizationFile) {
        if !file.lists_charts() {
            return;
        }

        let chart_home = folder.join(file.chart_home());
        for chart in file.helm_charts() {
            self.add_chart(&chart_home, chart);
        }
        self.found.trees.push(chart_home);
    }

    /// Records a chart. kustomize downloads a chart that is not in `chart_home` yet, so such a chart counts as a
    /// remote.
    fn add_chart(&mut self, chart_home: &Path, chart: HelmChart<'_>) {
        self.found.charts.push(chart_home.join(chart.name));
        if chart.needs_pull(chart_home, self.view) {
            self.found.remotes.push(chart.repository.to_owned());
        }
    }

    fn add_references(&mut self, folder: &Path, file: &KustomizationFile, purpose: Purpose) {
        for reference in references::in_file(file) {
            if purpose == Purpose::Plugins && reference.role == Role::Resource {
                self.add(folder, reference.location, Role::Other, Purpose::Plugins);
            } else {
                self.add(folder, reference.location, reference.role, Purpose::Output);
            }
        }
    }

    fn add_plugins(&mut self, folder: &Path, file: &KustomizationFile) {
        let outer_user = std::mem::replace(&mut self.plugin_user, folder.to_owned());

        for plugin in file.plugins().map(Node::text) {
            let is_inline = plugin.contains('\n');

            if is_inline {
                let configurations = Document::embedded(plugin).unwrap_or_default();
                self.add_inputs_of_plugins(folder, &configurations);
            } else {
                self.add(folder, plugin, Role::Other, Purpose::Plugins);
            }
        }
        self.plugin_user = outer_user;
    }

    /// Records an address, a folder or a file that the kustomization in `folder` names.
    fn add(&mut self, folder: &Path, location: &str, role: Role, purpose: Purpose) {
        let path = folder.join(location);

        if address::is_remote(location) && self.view.kind(&path).is_none() {
            self.found.remotes.push(location.to_owned());
            return;
        }

        if self.view.is_folder(&path) {
            self.found.bases.push(path.clone());
            if self.depth == Depth::WithBases || purpose == Purpose::Plugins {
                self.visit(&path, purpose);
            }
            return;
        }

        if purpose == Purpose::Plugins {
            self.add_inputs_of_plugins_in(&path);
        }
        self.found.files.push((path, role));
    }

    /// Records what the plugins read that are configured in this file.
    fn add_inputs_of_plugins_in(&mut self, path: &Path) {
        let Ok(file) = self.view.text(path) else {
            return;
        };
        let Ok(configurations) = Document::all_in(&file) else {
            return;
        };

        let user = self.plugin_user.clone();
        self.found.plugin_files.push((path.to_owned(), user));

        // A plugin's paths start from the kustomization that uses it, which may be any of those met so far.
        let mut folders = self.found.bases.clone();
        folders.push(self.found.folder.clone());

        for folder in &folders {
            self.add_inputs_of_plugins(folder, &configurations);
        }
    }

    /// Records what plugins read when the kustomization in `folder` uses them.
    fn add_inputs_of_plugins(&mut self, folder: &Path, configurations: &[Document]) {
        for plugin in configurations.iter().map(Document::root) {
            self.add_files_named_by(folder, plugin);

            if let Some(home) = HelmChart::home_of_generator(plugin) {
                if self.view.real(folder) == self.view.real(&self.plugin_user) {
                    let chart_home = folder.join(home);
                    self.add_chart(&chart_home, HelmChart::new(plugin));
                    self.found.trees.push(chart_home);
                }
            } else if !plugin.get("apiVersion").is("builtin") {
                self.found.has_hidden_inputs = true;
                self.found.trees.push(folder.to_owned());

                if plugins::is_external(plugin) {
                    let kind = plugin.get("kind").text();
                    self.found.external_plugins.push(kind.to_owned());
                }
            }
        }
    }

    /// Records the files in a plugin's configuration. Each plugin has fields of its own, so any word that names a
    /// file counts.
    fn add_files_named_by(&mut self, folder: &Path, plugin: Node<'_>) {
        let role = if plugin.get("kind").text().starts_with("Patch") {
            Role::Patch
        } else {
            Role::Other
        };

        for word in words_in_values(plugin) {
            if word.contains("://") && !plugin.get("repo").is(word) {
                self.found.has_hidden_inputs = true;
            }

            let path = folder.join(word);
            if self.view.is_file(&path) {
                self.found.files.push((path, role));
            }
        }
    }
}

/// Whether a file holds Flux's custom resource of the kind Kustomization, which people save as `kustomization.yaml`.
fn is_flux_object(file: &File) -> bool {
    let mut lines = file.text.lines();
    lines.any(|line| line.starts_with("apiVersion: kustomize.toolkit"))
}

fn is_key_without_value(line: &str) -> bool {
    let line = line.trim();
    !line.contains('=') && !line.is_empty() && !line.starts_with('#')
}

/// The words of all the strings below a node, keys left out. `key=path` is two words.
fn words_in_values(root: Node<'_>) -> impl Iterator<Item = &str> {
    let values = root.descendants().filter(|node| !node.is_key());
    let strings = values.filter_map(Node::str);
    let words = strings.flat_map(|string| string.split(['\n', '=', ' ']));
    words.filter(|word| !word.is_empty())
}
