//! Reads the files that a chart or a kustomization is built from, or those of a folder of templates.
//!
//! A file's *key* is its path from that folder, such as `../rbac/role.yaml`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::template_folder::TemplateFolder;
use crate::build::private_files::is_left_out;
use crate::files::View;
use crate::helm::{self, CHART};
use crate::kustomize::{self, Kustomization, kustomization};
use crate::merge::SourceTree;
use crate::paths;
use crate::project::Build;

/// What makes the objects of a tree.
pub enum Maker {
    Chart,
    Kustomization(Box<Kustomization>),
    /// Jinja, Go or Terraform templates, which kcheck reads as they are.
    Templates(TemplateFolder),
}

/// A chart, a kustomization or a folder of templates, in the work tree or at a commit.
pub struct Root {
    pub view: View,
    pub maker: Maker,
    /// The folder that the keys start from.
    pub folder: PathBuf,
    /// The absolute paths of the files whose values are kept out of git, and so out of a merge.
    private: BTreeSet<PathBuf>,
}

impl Root {
    /// `None` if the path is none of those.
    pub fn find(view: &View, named: &str) -> Option<Self> {
        let (view, folder) = view.locate(named).ok()?;
        let maker = match Build::in_folder(&view, &folder) {
            Some(Build::Chart(_)) => Maker::Chart,
            Some(Build::Kustomization(build)) => Maker::Kustomization(Box::new(build)),
            None => Maker::Templates(TemplateFolder::find(&view, &folder)?),
        };

        let mut private = BTreeSet::new();
        if let Maker::Kustomization(build) = &maker {
            private.extend(kustomize::private_paths(build, &view));
        }
        Some(Self {
            view,
            maker,
            folder,
            private,
        })
    }

    pub fn is_chart(&self) -> bool {
        matches!(self.maker, Maker::Chart)
    }

    pub fn is_kustomization(&self) -> bool {
        matches!(self.maker, Maker::Kustomization(_))
    }

    pub fn path_of(&self, key: &str) -> PathBuf {
        paths::tidy(&self.folder.join(key))
    }

    pub fn key_of(&self, path: &Path) -> String {
        let from_folder = paths::relative(&paths::absolute(&self.folder), &paths::absolute(path));
        paths::with_slashes(&from_folder)
    }

    /// The keys of the files that the build reads.
    pub fn keys(&self) -> BTreeSet<String> {
        match &self.maker {
            Maker::Chart => self.keys_of_chart(),
            Maker::Kustomization(build) => self.keys_of(build),
            Maker::Templates(folder) => folder.paths.iter().map(|it| self.key_of(it)).collect(),
        }
    }

    fn keys_of_chart(&self) -> BTreeSet<String> {
        let paths = self.view.all_below(&self.folder).unwrap_or_default();
        let mut keys: BTreeSet<String> = paths.iter().map(|path| self.key_of(path)).collect();

        let mut code = String::new();
        for key in keys.iter().filter(|key| helm::is_template(Path::new(key))) {
            if let Ok(template) = self.view.text(&self.path_of(key)) {
                code.extend(template.text.lines().filter(|it| it.contains(".Files")));
            }
        }

        keys.retain(|key| is_helm_input(key) || may_be_read(key, &code));
        keys
    }

    fn keys_of(&self, build: &Kustomization) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();

        for (path, _) in &build.files {
            keys.insert(self.key_of(path));
        }
        for chart in &build.charts {
            let paths = self.view.all_below(chart).unwrap_or_default();
            keys.extend(paths.iter().map(|path| self.key_of(path)));
        }
        keys
    }

    /// The folder that holds every file of the build.
    pub fn top(&self) -> PathBuf {
        let mut top = paths::absolute(&self.folder);

        if let Maker::Kustomization(build) = &self.maker {
            for (path, _) in &build.files {
                let path = paths::absolute(path);
                while !path.starts_with(&top) && top.pop() {}
            }
        }
        top
    }

    /// The keys of what the tree's other kustomizations read, of those that `ours` has too. They share the build's
    /// bases, and would break if these were merged alone.
    pub fn keys_beside(&self, ours: &Self) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        if !self.is_kustomization() {
            return keys;
        }

        let top = self.top();
        for path in self
            .view
            .all_below(&paths::from_here(&top))
            .unwrap_or_default()
        {
            if kustomization::is_kustomization_file(&path)
                && ours.view.is_file(&ours.path_of(&self.key_of(&path)))
                && let Some(folder) = path.parent()
                && let Some(build) = Kustomization::in_folder(&self.view, folder)
            {
                let private = kustomize::private_paths(&build, &self.view);
                for key in self.keys_of(&build) {
                    let path = paths::absolute(self.path_of(&key));
                    if path.starts_with(&top) && !private.contains(&path) {
                        keys.insert(key);
                    }
                }
            }
        }
        keys
    }

    /// The keys of the YAML files in a kustomization's tree, whether or not a build reads them.
    pub fn keys_in_tree(&self) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        if !self.is_kustomization() {
            return keys;
        }

        let top = paths::from_here(&self.top());
        for path in self.view.all_below(&top).unwrap_or_default() {
            let key = self.key_of(&path);
            let is_yaml = key.ends_with(".yaml") || key.ends_with(".yml");
            let is_hidden = key.split('/').any(|it| it.starts_with('.') && it != "..");

            if is_yaml && !is_hidden {
                keys.insert(key);
            }
        }
        keys
    }

    pub fn is_private(&self, key: &str) -> bool {
        let path = self.path_of(key);
        let root_file = match &self.maker {
            Maker::Chart => self.folder.join(CHART),
            Maker::Kustomization(build) => build.root_file().to_owned(),
            Maker::Templates(folder) => folder.first_template.clone(),
        };

        self.private.contains(&paths::absolute(&path)) || is_left_out(&self.view, &path, &root_file)
    }

    /// The files with these keys that are there, and are text.
    pub fn read(&self, keys: &BTreeSet<String>) -> SourceTree {
        let paths: Vec<PathBuf> = keys.iter().map(|key| self.path_of(key)).collect();
        self.view.prepare(paths.iter().map(PathBuf::as_path));

        let mut tree = SourceTree::new();
        for (key, path) in keys.iter().zip(&paths) {
            if self.view.is_file(path)
                && let Ok(file) = self.view.text(path)
            {
                tree.insert(key.clone(), file);
            }
        }
        tree
    }
}

/// Whether Helm, or a chart's own tests of its values, reads a file by its name.
fn is_helm_input(key: &str) -> bool {
    const FOLDERS: [&str; 3] = ["templates", "crds", "ci"];
    const PREFIXES: [&str; 4] = ["Chart.", "values", "requirements.", ".helmignore"];

    match key.split_once('/') {
        Some(("charts", package)) if package.ends_with(".tgz") => true,
        Some(("charts", subchart)) => subchart
            .split_once('/')
            .is_some_and(|(_, inner)| is_helm_input(inner)),
        Some((folder, _)) => FOLDERS.contains(&folder),
        None => PREFIXES.iter().any(|prefix| key.starts_with(prefix)),
    }
}

/// Whether a template may read a file. `code` has the lines of the templates that use `.Files`.
fn may_be_read(key: &str, code: &str) -> bool {
    if code.is_empty() {
        return false;
    }

    // A path may be computed, so only documents, packages, unit tests and hidden files must be named to count.
    let first = key.split('/').next().unwrap_or(key);
    let is_for_people = key.ends_with(".md") || key.ends_with(".md.gotmpl");
    let is_package = key.ends_with(".tgz");
    let is_unlikely = is_for_people || is_package || first == "tests" || first.starts_with('.');
    !is_unlikely || code.contains(first)
}
