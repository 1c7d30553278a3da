//! Lists the files, folders and addresses that one kustomization file names, each with what it is used for.
//!
//! Patches come before resources, and each list is read backwards. So whatever kustomize applies last comes first,
//! and the first file that sets a field is the one whose value is in the output.

use super::address;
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
    /// The string that holds the location.
    pub node: Node<'a>,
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

    references.add_resources(file.items("components"));
    references.add_resources(file.items("resources"));
    references.add_resources(file.items("bases"));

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

    references.add_string(file.openapi_path(), Role::Other);
    references.found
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
    fn add_resources(&mut self, items: impl Iterator<Item = Node<'a>>) {
        for item in backwards(items) {
            self.add_string(item, Role::Resource);
        }
    }

    fn add_string_or_list(&mut self, node: Node<'a>, role: Role) {
        for item in node.items() {
            self.add_string(item, role);
        }
        self.add_string(node, role);
    }

    fn add_string(&mut self, node: Node<'a>, role: Role) {
        let Some(text) = node.str() else {
            return;
        };

        // A text of several lines is inline YAML.
        if text.contains('\n') {
            return;
        }

        let location = if role == Role::Other && !address::is_http(text) {
            path_without_key(text)
        } else {
            text
        };
        self.found.push(Reference {
            node,
            location,
            role,
        });
    }
}
