//! Keeps a stored base to the files of its own repository.
//!
//! kustomize does that for a base that it fetches. To kustomize a stored base is one more local folder, so the same is
//! checked here before the base is used.

use std::path::{Path, PathBuf};

use crate::files::View;
use crate::kustomize::address;
use crate::kustomize::kustomization::{Kustomization, Role};
use crate::kustomize::kustomization_file::KustomizationFile;
use crate::model::{Document, Node};
use crate::paths;
use crate::settings::Settings;

/// The keys that lead kustomize to files. It takes them in any case, and the walk takes them only as they are here.
const PATH_KEYS: [&str; 30] = [
    "additionalValuesFiles",
    "bases",
    "chartHome",
    "chartName",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "env",
    "envs",
    "files",
    "generators",
    "helmChartInflationGenerator",
    "helmCharts",
    "helmGlobals",
    "kind",
    "name",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "path",
    "replacements",
    "repo",
    "resources",
    "secretGenerator",
    "transformers",
    "validators",
    "values",
    "valuesFile",
];

/// The keys that have Helm load its settings and plugins from a folder.
const HELM_HOME_KEYS: [&str; 2] = ["confighome", "helmhome"];

/// The keys below which any other key is the user's own word.
const FREE_FORM_KEYS: [&str; 7] = [
    "annotations",
    "commonAnnotations",
    "commonLabels",
    "labels",
    "options",
    "valuesInline",
    "valuesLocal",
];

/// A stored base, with the real path of its repository's files.
pub struct Confinement<'a> {
    pub base: &'a Kustomization,
    pub tree: &'a Path,
    pub view: &'a View,
    /// Whether the user has told kustomize to load files from any folder.
    pub is_unrestricted: bool,
}

impl Confinement<'_> {
    /// Whether a path is in the base's repository, before and after its links are followed.
    pub fn holds(&self, path: &Path) -> bool {
        paths::tidy(path).starts_with(self.tree) && self.view.real(path).starts_with(self.tree)
    }

    /// Whether the base names a file or a folder outside its repository.
    pub fn is_broken(&self) -> bool {
        let base = self.base;
        let mut folders = base.bases.iter().chain(&base.trees).chain(&base.charts);
        if !self.holds(&base.folder) || folders.any(|folder| !self.holds(folder)) {
            return true;
        }

        // A word of a plugin's configuration, such as `/etc/hosts`, may only happen to be a file here. kustomize refuses to
        // read an absolute path.
        let is_read = |path: &&PathBuf| self.is_unrestricted || path.starts_with(self.tree);
        base.paths().filter(is_read).any(|path| !self.holds(path))
    }

    /// Whether the walk has seen all that the base can make kustomize read.
    pub fn is_certain(&self) -> bool {
        let mut documents = Vec::new();

        for path in self.base.paths_of(Role::Kustomization) {
            let text = self.view.text(path).ok();
            let Some(file) = text.as_ref().and_then(KustomizationFile::parse) else {
                return false;
            };
            if has_unfollowed_key(file.root()) {
                return false;
            }

            for plugin in file.plugins() {
                if self.is_unrestricted {
                    return false;
                }
                if plugin.text().contains('\n') {
                    documents.extend(Document::in_block(plugin));
                }
            }
        }

        for (path, _) in &self.base.plugin_files {
            if let Ok(file) = self.view.text(path) {
                documents.extend(Document::all_in(&file).unwrap_or_default());
            }
        }
        !documents.iter().map(Document::root).any(has_unfollowed_key)
    }
}

/// Whether the user lets kustomize load files from outside a kustomization's folder.
pub fn lifts_load_restrictions(settings: &Settings) -> bool {
    let mut given = settings.kustomize_args.iter();
    given.any(|argument| argument.ends_with("LoadRestrictionsNone") || argument.ends_with("none"))
}

/// Whether a plugin's configuration is remote or is itself built, so that what it names cannot be seen beforehand.
pub fn has_unseen_plugins(file: &KustomizationFile, folder: &Path, view: &View) -> bool {
    let mut locations = file
        .plugins()
        .map(Node::text)
        .filter(|it| !it.contains('\n'));
    locations.any(|it| address::is_remote(it) || view.is_folder(&folder.join(it)))
}

fn has_unfollowed_key(root: Node<'_>) -> bool {
    for key in root.descendants().filter(|node| node.is_key()) {
        let mut parents = key.ancestors().skip(1);
        if parents.any(|parent| FREE_FORM_KEYS.contains(&parent.name())) {
            continue;
        }

        // Going through upper case also folds letters such as the long s, as Go does.
        let folded = key.text().to_uppercase().to_lowercase();
        let is_respelt = |known: &&str| *known != key.text() && known.eq_ignore_ascii_case(&folded);
        if PATH_KEYS.iter().any(is_respelt) || HELM_HOME_KEYS.contains(&folded.as_str()) {
            return true;
        }
    }
    false
}
