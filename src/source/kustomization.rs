//! What a kustomization refers to. kustomize does the building; this only follows its references.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::read;
use crate::model::Node;
use crate::paths;
use crate::render::origin::Role;

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_one(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name))
}

/// The kustomization of a folder. Flux has a custom resource of that kind, which people save under that name.
pub fn file_in(folder: &Path) -> Option<PathBuf> {
    let file = NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())?;
    let text = std::fs::read(&file).unwrap_or_default();
    (!String::from_utf8_lossy(&text).lines().any(|line| line.starts_with("apiVersion: kustomize.toolkit")))
        .then_some(file)
}

/// Everything that a build reads, with what is applied last first.
#[derive(Default)]
pub struct Graph {
    pub files: Vec<(PathBuf, Role)>,
    /// The bases, components and charts below the root.
    pub folders: Vec<PathBuf>,
    pub is_component: bool,
    seen: HashSet<PathBuf>,
}

impl Graph {
    pub fn of(root: &Path) -> Self {
        let mut graph = Self::default();
        graph.visit(root);
        graph
    }

    pub fn reads(&self, absolute: &Path) -> bool {
        let is_chart = |folder: &&PathBuf| file_in(folder).is_none();
        self.files.iter().any(|(file, _)| paths::absolute(file) == absolute)
            || self.folders.iter().filter(is_chart).any(|folder| absolute.starts_with(paths::absolute(folder)))
    }

    fn visit(&mut self, folder: &Path) {
        let Some(file) = file_in(folder).filter(|file| self.seen.insert(file.canonicalize().unwrap_or_default()))
        else {
            return;
        };
        let parsed = read::read_text(&file, "").and_then(|text| read::parse_data(&text));
        self.files.push((file, Role::Kustomization));
        // kustomize will say what is wrong with one that cannot be read.
        let Ok(Some(document)) = parsed else { return };
        let root = document.root();
        self.is_component |= self.files.len() == 1 && root.get("kind").is("Component");
        let charts = root.get("helmCharts");
        if charts.len() > 0 {
            self.folders.push(folder.join(root.at("helmGlobals.chartHome").str().unwrap_or("charts")));
        }
        for (path, role) in references(root) {
            let path = folder.join(path);
            if path.is_dir() {
                self.folders.push(path.clone());
                self.visit(&path);
            } else {
                self.files.push((path, role));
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
    for field in ["configMapGenerator", "secretGenerator", "helmCharts", "replacements"] {
        add(field, &["files", "envs", "env", "valuesFile", "additionalValuesFiles", "path"], Role::Other);
    }
    for field in ["configurations", "crds", "generators", "transformers", "validators"] {
        add(field, &[], Role::Other);
    }
    found
}
