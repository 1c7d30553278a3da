//! Lists the files, folders and addresses that one kustomization file names, each with what it is used for.
//!
//! Patches come before resources, and each list is read backwards. So whatever kustomize applies last comes first,
//! and the first file that sets a field is the one whose value is in the output.
//!
//! `is_remote` says whether such a location is an address and not a path.

use super::entries::{PatchList, path_without_key};
use super::kustomization::Role;
use super::kustomization_file::KustomizationFile;
use crate::model::Node;

/// The lists of patches, starting with the one that kustomize applies last.
const PATCH_LISTS: [PatchList; 3] = [
    PatchList::Json6902,
    PatchList::Patches,
    PatchList::StrategicMerge,
];

/// The lists whose items name files of data, under any of `DATA_KEYS`.
const DATA_LISTS: [&str; 5] = [
    "configMapGenerator",
    "secretGenerator",
    "helmCharts",
    "helmChartInflationGenerator",
    "replacements",
];

const DATA_KEYS: [&str; 7] = [
    "files",
    "envs",
    "env",
    "values",
    "valuesFile",
    "additionalValuesFiles",
    "path",
];

/// The lists of files that tell kustomize about custom fields.
const CONFIGURATION_LISTS: [&str; 2] = ["configurations", "crds"];

/// Something that a kustomization file names.
pub struct Reference<'a> {
    /// A path from the kustomization's folder, or an address.
    pub location: &'a str,
    pub role: Role,
}

/// All that a kustomization file names, apart from its plugins and the charts themselves.
pub fn in_file(file: &KustomizationFile) -> Vec<Reference<'_>> {
    let mut references = References::default();

    for list in PATCH_LISTS {
        for entry in backwards(file.patches_in(list)) {
            if let Some(path) = entry.path {
                references.add_string_or_list(path, Role::Patch);
            }
            references.add_string(entry.node, Role::Patch);
        }
    }

    references.add_resources(file.components());
    references.add_resources(file.resources());
    references.add_resources(file.bases());

    for list in DATA_LISTS {
        for item in backwards(file.items(list)) {
            for key in DATA_KEYS {
                references.add_string_or_list(item.get(key), Role::Other);
            }
            references.add_string(item, Role::Other);
        }
    }

    for list in CONFIGURATION_LISTS {
        for item in backwards(file.items(list)) {
            references.add_string(item, Role::Other);
        }
    }

    let mut found = references.found;
    if let Some(location) = file.openapi_path() {
        let role = Role::Other;
        found.push(Reference { location, role });
    }
    found
}

fn backwards<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.reverse();
    items
}

#[derive(Default)]
struct References<'a> {
    found: Vec<Reference<'a>>,
}

impl<'a> References<'a> {
    fn add_resources(&mut self, locations: impl Iterator<Item = &'a str>) {
        for location in backwards(locations) {
            self.add(location, Role::Resource);
        }
    }

    fn add_string_or_list(&mut self, node: Node<'a>, role: Role) {
        for text in node.strings() {
            self.add(text, role);
        }
        self.add_string(node, role);
    }

    fn add_string(&mut self, node: Node<'a>, role: Role) {
        if let Some(text) = node.str() {
            self.add(text, role);
        }
    }

    fn add(&mut self, text: &'a str, role: Role) {
        // A text of several lines is inline YAML.
        if text.contains('\n') {
            return;
        }

        let location = if role == Role::Other {
            path_without_key(text)
        } else {
            text
        };
        self.found.push(Reference { location, role });
    }
}

/// Whether kustomize would take a location for an address, as it does `github.com/team/repo` and `git@host:repo`.
pub fn is_remote(location: &str) -> bool {
    if location.trim_start_matches("git::").starts_with("file://") {
        return false;
    }

    let host = location.split(['/', ':']).next().unwrap_or_default();
    let has_path = location.len() > host.len();
    location.contains("://") || host.contains('@') || (has_path && is_domain(host))
}

fn is_domain(host: &str) -> bool {
    let Some((name, ending)) = host.rsplit_once('.') else {
        return false;
    };

    let has_name = !name.trim_matches('.').is_empty();
    has_name && matches!(ending, "com" | "org" | "io" | "net")
}
