//! What a kustomization refers to. kustomize does the building; this only follows its references.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::files::View;
use crate::load;
use crate::model::{Document, Node};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Kustomization,
    Patch,
    Resource,
    /// Read by the build, and no source of fields.
    Other,
}

#[derive(Clone, Default)]
pub struct Kustomization {
    pub folder: PathBuf,
    /// Every file that the build reads or looks for, with what is applied last first.
    pub files: Vec<(PathBuf, Role)>,
    /// The bases and components below the root.
    pub bases: Vec<PathBuf>,
    /// Folders of which any file may be read: those of charts and of plugins.
    pub trees: Vec<PathBuf>,
    pub is_component: bool,
}

pub fn is_named_as_one(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name))
}

impl Kustomization {
    pub fn in_folder(view: &View, folder: &Path) -> Option<Self> {
        let mut search =
            Search { view, found: Self { folder: folder.to_owned(), ..Self::default() }, seen: HashSet::default() };
        search.visit(folder, false);
        Some(search.found).filter(|found| !found.files.is_empty())
    }

    pub(super) fn reads(&self, view: &View) -> Vec<PathBuf> {
        let markers = self.bases.iter().chain([&self.folder]).flat_map(|folder| NAMES.map(|name| folder.join(name)));
        let trees = self.trees.iter().flat_map(|tree| view.reach(tree));
        self.files.iter().map(|(file, _)| file.clone()).chain(markers).chain(trees).collect()
    }
}

struct Search<'a> {
    view: &'a View,
    found: Kustomization,
    seen: HashSet<PathBuf>,
}

impl Search<'_> {
    /// `gives_plugins` says that the folder's objects configure generators or transformers.
    fn visit(&mut self, folder: &Path, gives_plugins: bool) {
        let Some(path) = NAMES.iter().map(|name| folder.join(name)).find(|path| self.view.is_file(path)) else {
            return;
        };
        let file = self.view.text(&path).ok();
        // Flux has a custom resource of that kind, which people save under that name.
        let is_flux = |line: &str| line.starts_with("apiVersion: kustomize.toolkit");
        if file.iter().any(|file| file.text.lines().any(is_flux)) || !self.seen.insert(self.view.real(&path)) {
            return;
        }
        self.found.files.push((path, Role::Kustomization));
        // kustomize will say what is wrong with one that cannot be read.
        let Some(document) = file.and_then(|file| load::parse_data(&file).ok()?) else { return };
        let root = document.root();
        self.found.is_component |= self.found.files.len() == 1 && root.get("kind").is("Component");
        if root.get("helmCharts").len() + root.get("helmChartInflationGenerator").len() > 0 {
            self.found.trees.push(folder.join(root.at("helmGlobals.chartHome").str().unwrap_or("charts")));
        }
        for (path, role) in references(root) {
            self.add(folder, path, role, gives_plugins && role == Role::Resource);
        }
        for entry in
            ["generators", "transformers", "validators"].into_iter().flat_map(|field| root.get(field).strings())
        {
            match entry.contains('\n') {
                true => self.add_files_of_plugins(folder, &Document::embedded(entry).unwrap_or_default()),
                false => self.add(folder, entry, Role::Other, true),
            }
        }
    }

    fn add(&mut self, folder: &Path, path: &str, role: Role, is_plugin: bool) {
        let path = folder.join(path);
        if self.view.is_folder(&path) {
            self.found.bases.push(path.clone());
            return self.visit(&path, is_plugin);
        }
        if is_plugin && let Some(Ok(documents)) = self.view.text(&path).ok().map(|file| Document::all_in(&file)) {
            // A plugin's paths start from the kustomization that uses it, which may be any of those met so far.
            let roots: Vec<PathBuf> = self.found.bases.iter().chain([&self.found.folder]).cloned().collect();
            roots.iter().for_each(|root| self.add_files_of_plugins(root, &documents));
        }
        self.found.files.push((path, if is_plugin { Role::Other } else { role }));
    }

    /// Each plugin has fields of its own, so any word that names a file counts.
    fn add_files_of_plugins(&mut self, folder: &Path, configurations: &[Document]) {
        for root in configurations.iter().map(Document::root) {
            let words = root.descendants().filter(|node| !node.is_key()).filter_map(Node::str);
            let paths = words.flat_map(|word| word.split(['\n', '=', ' '])).filter(|word| !word.is_empty());
            let role = if root.get("kind").text().starts_with("Patch") { Role::Patch } else { Role::Other };
            let files = paths.map(|word| folder.join(word)).filter(|path| self.view.is_file(path));
            self.found.files.extend(files.map(|path| (path, role)));
            if root.get("kind").is("HelmChartInflationGenerator") {
                self.found.trees.push(folder.join(root.get("chartHome").str().unwrap_or("charts")));
            } else if !root.get("apiVersion").is("builtin") {
                self.found.trees.push(folder.to_owned());
            }
        }
    }
}

fn references(root: Node<'_>) -> Vec<(&str, Role)> {
    let mut found = Vec::new();
    let mut add = |field, inner: &'static [&'static str], role| {
        for item in root.get(field).items().collect::<Vec<_>>().into_iter().rev() {
            let values = inner.iter().map(|key| item.get(key)).flat_map(|value| value.items().chain([value]));
            let paths = values.chain([item]).filter_map(Node::str).filter(|path| !path.contains('\n'));
            // A generator's file may be given as `key=path`.
            let path = |text| if role == Role::Other { str::rsplit(text, '=').next().unwrap_or(text) } else { text };
            found.extend(paths.map(|text| (path(text), role)));
        }
    };
    for field in ["patchesJson6902", "patches", "patchesStrategicMerge"] {
        add(field, &["path"], Role::Patch);
    }
    for field in ["components", "resources", "bases"] {
        add(field, &[], Role::Resource);
    }
    for field in ["configMapGenerator", "secretGenerator", "helmCharts", "helmChartInflationGenerator", "replacements"]
    {
        add(field, &["files", "envs", "env", "values", "valuesFile", "additionalValuesFiles", "path"], Role::Other);
    }
    for field in ["configurations", "crds"] {
        add(field, &[], Role::Other);
    }
    found.extend(root.at("openapi.path").str().map(|path| (path, Role::Other)));
    found
}
