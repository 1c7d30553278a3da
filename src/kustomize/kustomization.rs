//! What a kustomization refers to. kustomize does the building; this only follows its references.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::{Map, Value, json};

use crate::files::View;
use crate::model::{Document, Node};
use crate::text::File;
use crate::{load, paths};

pub const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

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
    /// The bases and charts that come over the network.
    pub remotes: Vec<String>,
    pub has_charts: bool,
    /// It may read an address or a variable that none of these fields shows.
    has_hidden_inputs: bool,
    /// The kustomization file as Flux or Argo CD rewrites it.
    pub rewritten: Option<Arc<File>>,
}

/// Whether kustomize would take this for an address, and not for a path.
fn is_remote(entry: &str) -> bool {
    let host = entry.split(['/', ':']).next().unwrap_or_default();
    let is_host = entry.len() > host.len()
        && host.rsplit_once('.').is_some_and(|(name, end)| {
            !name.trim_matches('.').is_empty() && ["com", "org", "io", "net"].contains(&end)
        });
    !entry.trim_start_matches("git::").starts_with("file://")
        && (entry.contains("://") || host.contains('@') || is_host)
}

pub fn is_named_as_one(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|own| NAMES.iter().any(|name| own == *name))
}

impl Kustomization {
    pub fn in_folder(view: &View, folder: &Path) -> Option<Self> {
        Self::search(view, folder, true)
    }

    /// A folder's kustomization, without what its bases and components read.
    pub fn alone(view: &View, folder: &Path) -> Option<Self> {
        Self::search(view, folder, false)
    }

    fn search(view: &View, folder: &Path, enters_bases: bool) -> Option<Self> {
        let found = Self {
            folder: folder.to_owned(),
            ..Self::default()
        };
        let mut search = Search {
            view,
            found,
            seen: HashSet::default(),
            enters_bases,
        };
        search.visit(folder, false);
        Some(search.found).filter(|found| !found.files.is_empty())
    }

    /// A folder's kustomization with `fields` added, as the Flux or Argo CD object in `deployer` does.
    /// A folder that has none gets one that lists `resources`.
    pub fn rewritten(
        view: &View,
        folder: &Path,
        resources: Vec<String>,
        fields: Map<String, Value>,
        deployer: &Path,
    ) -> Option<Self> {
        let own = NAMES
            .iter()
            .map(|name| folder.join(name))
            .find(|path| view.is_file(path));
        let mut root = match &own {
            Some(path) => load::parse_data(&view.text(path).ok()?)
                .ok()??
                .root()
                .to_plain_json(),
            None => json!({"resources": resources}),
        };
        for (key, value) in fields {
            match (
                root.as_object_mut()?.entry(key).or_insert(Value::Null),
                value,
            ) {
                (Value::Array(items), Value::Array(more)) => items.extend(more),
                (slot, value) => *slot = value,
            }
        }
        let name = paths::display_name(&own.unwrap_or_else(|| folder.join(NAMES[0])));
        let file = File::new(name, root.to_string(), Default::default());
        let mut found = Self::in_folder(&view.with_edits([Arc::clone(&file)]), folder)?;
        found
            .files
            .insert(0, (deployer.to_owned(), Role::Kustomization));
        Some(Self {
            rewritten: Some(file),
            ..found
        })
    }

    /// Each path at which kustomize looks for a kustomization file.
    pub fn markers(&self) -> impl Iterator<Item = PathBuf> {
        self.bases
            .iter()
            .chain([&self.folder])
            .flat_map(|folder| NAMES.map(|name| folder.join(name)))
    }

    /// Whether its files decide the output: no remote, chart or plugin has a part in it.
    pub fn reads_only_its_files(&self) -> bool {
        self.remotes.is_empty() && self.trees.is_empty() && !self.has_hidden_inputs
    }

    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        let trees = self.trees.iter().flat_map(|tree| view.reach(tree));
        self.files
            .iter()
            .map(|(file, _)| file.clone())
            .chain(self.markers())
            .chain(trees)
            .collect()
    }
}

struct Search<'a> {
    view: &'a View,
    found: Kustomization,
    seen: HashSet<PathBuf>,
    enters_bases: bool,
}

impl Search<'_> {
    /// `gives_plugins` says that the folder's objects configure generators or transformers.
    fn visit(&mut self, folder: &Path, gives_plugins: bool) {
        let Some(path) = NAMES
            .iter()
            .map(|name| folder.join(name))
            .find(|path| self.view.is_file(path))
        else {
            return;
        };
        let file = self.view.text(&path).ok();
        // Flux has a custom resource of that kind, which people save under that name.
        let is_flux = |line: &str| line.starts_with("apiVersion: kustomize.toolkit");
        if file.iter().any(|file| file.text.lines().any(is_flux))
            || !self.seen.insert(self.view.real(&path))
        {
            return;
        }
        self.found.files.push((path, Role::Kustomization));
        // kustomize will say what is wrong with one that cannot be read.
        let Some(document) = file.and_then(|file| load::parse_data(&file).ok()?) else {
            self.found.has_hidden_inputs = true;
            return;
        };
        let root = document.root();
        // kustomize takes `Resources` for `resources`.
        let has_odd_key = root
            .entries()
            .any(|(key, _)| key.starts_with(char::is_uppercase));
        self.found.has_hidden_inputs |= has_odd_key || self.reads_environment(folder, root);
        self.found.is_component |= self.found.files.len() == 1 && root.get("kind").is("Component");
        if root.get("helmCharts").len() + root.get("helmChartInflationGenerator").len() > 0 {
            let home = folder.join(root.at("helmGlobals.chartHome").str().unwrap_or("charts"));
            let charts = root
                .get("helmCharts")
                .items()
                .chain(root.get("helmChartInflationGenerator").items());
            charts.for_each(|chart| self.add_chart(&home, chart));
            self.found.trees.push(home);
        }
        for (path, role) in references(root) {
            self.add(folder, path, role, gives_plugins && role == Role::Resource);
        }
        for entry in ["generators", "transformers", "validators"]
            .into_iter()
            .flat_map(|field| root.get(field).strings())
        {
            match entry.contains('\n') {
                true => self
                    .add_files_of_plugins(folder, &Document::embedded(entry).unwrap_or_default()),
                false => self.add(folder, entry, Role::Other, true),
            }
        }
    }

    /// Before version 5, kustomize fills a line with no `=` in an env file from its own environment.
    fn reads_environment(&self, folder: &Path, root: Node<'_>) -> bool {
        let generators = ["configMapGenerator", "secretGenerator"]
            .into_iter()
            .flat_map(|key| root.get(key).items());
        let names = generators.flat_map(|it| it.get("envs").strings().chain(it.get("env").str()));
        let is_bare =
            |line: &str| !line.contains('=') && !line.is_empty() && !line.starts_with('#');
        names
            .filter_map(|name| self.view.text(&folder.join(name)).ok())
            .any(|it| it.text.lines().map(str::trim).any(is_bare))
    }

    /// kustomize pulls a chart that is not in its home yet.
    fn add_chart(&mut self, home: &Path, chart: Node<'_>) {
        let field = |keys: [&str; 2]| {
            keys.into_iter()
                .find_map(|key| chart.find(key))
                .map_or("", Node::text)
                .to_owned()
        };
        let (name, repository) = (
            field(["name", "chartName"]),
            field(["repo", "chartRepoUrl"]),
        );
        let pulled = [
            home.join(&name),
            home.join(format!("{name}-{}", field(["version", "chartVersion"]))),
        ];
        self.found.has_charts = true;
        if !repository.is_empty() && !pulled.iter().any(|folder| self.view.is_folder(folder)) {
            self.found.remotes.push(repository);
        }
    }

    fn add(&mut self, folder: &Path, entry: &str, role: Role, is_plugin: bool) {
        let path = folder.join(entry);
        if is_remote(entry) && self.view.kind(&path).is_none() {
            return self.found.remotes.push(entry.to_owned());
        }
        if self.view.is_folder(&path) {
            self.found.bases.push(path.clone());
            if self.enters_bases || is_plugin {
                self.visit(&path, is_plugin);
            }
            return;
        }
        if is_plugin
            && let Some(Ok(documents)) = self
                .view
                .text(&path)
                .ok()
                .map(|file| Document::all_in(&file))
        {
            // A plugin's paths start from the kustomization that uses it, which may be any of those met so far.
            let roots: Vec<PathBuf> = self
                .found
                .bases
                .iter()
                .chain([&self.found.folder])
                .cloned()
                .collect();
            roots
                .iter()
                .for_each(|root| self.add_files_of_plugins(root, &documents));
        }
        self.found
            .files
            .push((path, if is_plugin { Role::Other } else { role }));
    }

    /// Each plugin has fields of its own, so any word that names a file counts.
    fn add_files_of_plugins(&mut self, folder: &Path, configurations: &[Document]) {
        for root in configurations.iter().map(Document::root) {
            let words = root
                .descendants()
                .filter(|node| !node.is_key())
                .filter_map(Node::str);
            let paths = words
                .flat_map(|word| word.split(['\n', '=', ' ']))
                .filter(|word| !word.is_empty());
            let paths = paths.inspect(|word| self.found.has_hidden_inputs |= word.contains("://"));
            let role = if root.get("kind").text().starts_with("Patch") {
                Role::Patch
            } else {
                Role::Other
            };
            let files = paths
                .map(|word| folder.join(word))
                .filter(|path| self.view.is_file(path));
            self.found.files.extend(files.map(|path| (path, role)));
            if root.get("kind").is("HelmChartInflationGenerator") {
                let home = folder.join(root.get("chartHome").str().unwrap_or("charts"));
                self.add_chart(&home, root);
                self.found.trees.push(home);
            } else if !root.get("apiVersion").is("builtin") {
                self.found.trees.push(folder.to_owned());
            }
        }
    }
}

fn references(root: Node<'_>) -> Vec<(&str, Role)> {
    let mut found = Vec::new();
    let mut add = |field, inner: &'static [&'static str], role| {
        for item in root
            .get(field)
            .items()
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let values = inner
                .iter()
                .map(|key| item.get(key))
                .flat_map(|value| value.items().chain([value]));
            let paths = values
                .chain([item])
                .filter_map(Node::str)
                .filter(|path| !path.contains('\n'));
            // A generator's file may be given as `key=path`.
            let path = |text| {
                if role == Role::Other {
                    str::rsplit(text, '=').next().unwrap_or(text)
                } else {
                    text
                }
            };
            found.extend(paths.map(|text| (path(text), role)));
        }
    };
    for field in ["patchesJson6902", "patches", "patchesStrategicMerge"] {
        add(field, &["path"], Role::Patch);
    }
    for field in ["components", "resources", "bases"] {
        add(field, &[], Role::Resource);
    }
    for field in [
        "configMapGenerator",
        "secretGenerator",
        "helmCharts",
        "helmChartInflationGenerator",
        "replacements",
    ] {
        add(
            field,
            &[
                "files",
                "envs",
                "env",
                "values",
                "valuesFile",
                "additionalValuesFiles",
                "path",
            ],
            Role::Other,
        );
    }
    for field in ["configurations", "crds"] {
        add(field, &[], Role::Other);
    }
    found.extend(
        root.at("openapi.path")
            .str()
            .map(|path| (path, Role::Other)),
    );
    found
}
